"""One rendering of a note: what it may read, how much it may embed, and what went wrong."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from notewright.errors import BadInput, NotewrightError, explained
from notewright.rendering.code import code_html
from notewright.rendering.medium import Medium
from notewright.rendering.painter import NotYet
from notewright.rendering.pictures import MOST_BYTES
from notewright.vault import files
from notewright.vault.links import Links
from notewright.vault.vault import Vault

if TYPE_CHECKING:
    from notewright.rendering.plugins import Renderer


@dataclass(frozen=True)
class Problem:
    path: str
    line: int
    cause: str


@dataclass(frozen=True)
class Place:
    """Where the Markdown that is being rendered stands."""

    path: str
    # The whole note, and how many of its lines lie before what was parsed.
    text: str = ""
    lines: Sequence[str] = ()
    offset: int = 0
    line: int = 1
    # How many boxes and lists are around it.
    depth: int = 0
    in_reply: bool = False
    # The notes and parts that lead here, the note that is shown first.
    trail: tuple[tuple[str, str], ...] = ()
    # The parser's link references and footnotes, and what sets their anchors apart from another note's.
    env: dict[str, Any] = field(default_factory=dict)
    serial: int = 0


@dataclass
class Page:
    vault: Vault
    renderers: Mapping[str, "Renderer"] = field(default_factory=dict)
    medium: Medium = field(default_factory=Medium)
    problems: list[Problem] = field(default_factory=list)
    # Whether something was left out because the medium would not wait for it.
    unfinished: bool = False
    # How many notes, and characters of them, are embedded so far.
    embeds: int = 0
    embedded: int = 0

    @cached_property
    def _entries(self) -> dict[str, files.Entry]:
        return files.scan(self.vault.root, wanted=lambda _: True)[0]

    @cached_property
    def links(self) -> Links:
        return Links(self._entries)

    def find(self, name: str, source: str) -> str:
        """The listing holds no hidden file and no link out of the vault, so neither can be found."""
        if path := self.links.find(name, source):
            return path
        raise BadInput(f"There is no “{name}” in the vault.")

    def read(self, path: str) -> bytes:
        with explained(f"read {path}"):
            file = self.vault.root / self._entries[path].real
            if file.stat().st_size > MOST_BYTES:
                raise BadInput(f"{path} is too large to show: the limit is {MOST_BYTES // 10**6} MB.")
            return file.read_bytes()

    def attempt(self, make: Callable[[], str], source: str, place: Place, *, inline: bool = False) -> str:
        """What `make` gives, or else the source as code, with the cause."""
        try:
            return make()
        except NotYet:
            self.unfinished = True
            if inline:
                return f"<code>{escape(source)}</code>"
            return self.medium.box("code", '<p class="caption">Drawing…</p>', place.depth)
        except NotewrightError as error:
            cause = str(error)
        except RecursionError:
            cause = "It is nested too deeply to show."
        except Exception as error:
            logging.getLogger(__name__).exception("Rendering failed")
            cause = f"It cannot be shown ({type(error).__name__}: {error})."
        return self.as_code(source, cause, place, inline=inline)

    def as_code(self, source: str, cause: str, place: Place, *, inline: bool = False) -> str:
        self.problems.append(Problem(place.path, place.line, cause))
        if inline:
            return f'<code>{escape(source)}</code> <span class="cause">({escape(cause)})</span>'
        return self.medium.box(
            "code", f'<p class="cause">{escape(cause)}</p>{code_html(source)}', place.depth
        )
