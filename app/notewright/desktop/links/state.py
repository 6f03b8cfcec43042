"""What the switcher, completion and the panes know of the vault."""

import re
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QObject, Signal

from notewright.desktop.worker import Latest, explain, on_ui
from notewright.vault.choosing import Options, file_options
from notewright.vault.files import is_listed
from notewright.vault.links import Links
from notewright.vault.overview import Overview
from notewright.vault.vault import Vault

RECENT = 30
_ENDING = re.compile(r"\.\d?[A-Za-z]\w*$")
Read = tuple[dict[str, list[str]], dict[str, int], Options | None]


class LinkState(QObject):
    """Notes are read only once something wants their aliases, tags or links."""

    # The notes have been read again.
    changed = Signal()
    # They have changed since.
    outdated = Signal()
    message = Signal(str)

    def __init__(self, vault: Vault, parent: QObject) -> None:
        super().__init__(parent)
        self.vault = vault
        self.overview = Overview(vault)
        self.paths: Sequence[str] = ()
        # None until the notes have been read.
        self.tags: dict[str, int] | None = None
        # The notes that were looked at, last first.
        self.recent: list[str] = []
        self._aliases: Mapping[str, Sequence[str]] = {}
        self._options: Options | None = None
        self._links: Links | None = None
        self._changed: set[str] = set()
        self._fresh = False
        self._latest: Latest[Read] = Latest(self, self._read)
        self.unsubscribe = vault.subscribe(on_ui(self, self.note_changes))

    @property
    def files(self) -> Options:
        self._options = self._options or file_options(self.paths, self._aliases)
        return self._options

    @property
    def links(self) -> Links:
        self._links = self._links or Links(self.paths)
        return self._links

    def is_missing(self, name: str, source: str) -> bool:
        """False where there is no telling: before the first listing, and for kinds that are never listed."""
        known = bool(self.paths) and (is_listed(name) or not _ENDING.search(name))
        return known and not self.links.find(name, source)

    def set_paths(self, paths: Sequence[str]) -> None:
        self.paths, self._options, self._links = paths, None, None
        self.note_changes(set())

    def visit(self, path: str | None) -> None:
        if path:
            self.recent = list(dict.fromkeys([path, *self.recent]))[:RECENT]

    def note_changes(self, paths: set[str]) -> None:
        self._changed |= paths
        self._fresh = False
        self.outdated.emit()

    def want(self) -> None:
        """Read what has changed. `changed` follows, if anything had."""
        if self._fresh:
            return
        self._fresh, paths, changed, known = True, self.paths, set(self._changed), self._aliases

        def read() -> Read:
            self.overview.refresh(paths, changed)
            aliases = self.overview.aliases()
            return aliases, self.overview.tags(), None if aliases == known else file_options(paths, aliases)

        self._latest.run(read)

    def _read(self, outcome: Read | Exception) -> None:
        if isinstance(outcome, Exception):
            self._fresh = False
            self.message.emit(explain(outcome))
            return
        self._aliases, self.tags, options = outcome
        if self._fresh:
            self._changed.clear()
        if options:
            self._options = options if self._fresh else None
        self.changed.emit()
