"""The dialogs that bring text back: a note's earlier versions, and the trash."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from notewright.desktop.console.markup import diff_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.listing import Listing, Row
from notewright.desktop.screens import Nothing, scrolling, side_by_side
from notewright.desktop.widgets import button, column, label, row, say
from notewright.desktop.wording import when
from notewright.desktop.worker import Latest, background, explain
from notewright.vault.files import title_of
from notewright.vault.history import PERSON, UNDO
from notewright.workspace import Workspace

LONGEST = 100_000


@dataclass(frozen=True)
class Source:
    """What a dialog offers. Its functions run on a worker, and take a row's key."""

    title: str
    subject: str
    # Above the preview.
    caption: str
    action: str
    # A heading and a text, for when there are no rows.
    empty: tuple[str, str]
    rows: Callable[[], list[Row]]
    preview: Callable[[str], str]
    # Gives the path of the note.
    restore: Callable[[str], str]


def versions_of(workspace: Workspace, path: str) -> Source:
    versions = workspace.versions

    def rows() -> list[Row]:
        now = workspace.clock()
        return [
            Row(
                each.id,
                when(each.at, now),
                each.author,
                "account-outline"
                if each.who == PERSON
                else "robot-outline"
                if each.run and each.who != UNDO
                else "history",
            )
            for each in versions.of(path)
        ]

    def preview(version: str) -> str:
        diff = versions.diff(path, version)
        return _capped(diff_html, diff) if diff else plain_html("Only line ends differ.", "caption")

    def restore(version: str) -> str:
        versions.restore(path, version)
        return path

    return Source(
        "Earlier versions",
        path,
        "Restoring brings back the green lines and removes the red. The present text stays as a version.",
        "Restore this version",
        ("No earlier version yet", "One is kept each time you or an agent change this note."),
        *(rows, preview, restore),
    )


def trash_of(workspace: Workspace) -> Source:
    versions = workspace.versions

    def rows() -> list[Row]:
        now = workspace.clock()
        return [
            Row(
                each.name,
                title_of(each.path),
                " · ".join(filter(None, [when(each.at, now), each.path.rpartition("/")[0]])),
                "file-document-outline",
            )
            for each in versions.trash()
        ]

    return Source(
        "Trash",
        "In the vault's .trash folder",
        "It goes back where it was, and never replaces another note.",
        "Restore this note",
        ("The trash is empty", "Notes that you or an agent delete wait here."),
        rows,
        lambda name: _capped(partial(plain_html, style="mono"), versions.trashed_text(name)),
        versions.untrash,
    )


def _capped(html: Callable[[str], str], text: str) -> str:
    rest = plain_html(f"and {len(text) - LONGEST:,} more characters", "caption") * (len(text) > LONGEST)
    return html(text[:LONGEST]) + rest


class RestoreDialog(QDialog):
    # The path of the note that was restored.
    restored = Signal(str)

    def __init__(self, source: Source, parent: QWidget) -> None:
        super().__init__(parent)
        self._source = source
        self._key = ""
        self._previews: Latest[str] = Latest(self, self._show_preview)
        self.setWindowTitle(source.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.listing = Listing(source.title)
        self.listing.picked.connect(self._pick)
        self.heading, self.problem = label(role="title"), label(role="danger")
        self.preview = TextView("Preview", "code", margin=10)
        self.restore = button(source.action, self._restore, "primary")
        self.restore.setDefault(True)
        self.nothing, chosen, self._pages = Nothing(), QWidget(), QStackedWidget()
        about = column(self.heading, label(source.caption, "muted"), spacing=4)
        chosen.setLayout(column(about, scrolling(column(self.preview, None)), spacing=12))
        self._pages.addWidget(self.nothing)
        self._pages.addWidget(chosen)
        right = QWidget()
        buttons = row(None, button("Close", self.reject), self.restore)
        right.setLayout(column(self._pages, self.problem, buttons, spacing=12, margin=20))
        header = column(label(source.title, "title"), label(source.subject, "muted"), spacing=4)
        header.setContentsMargins(8, 8, 8, 4)
        self.setLayout(column(side_by_side(column(header, self.listing, margin=12), right, 270)))
        self.problem.hide()
        self.restore.hide()
        self.resize(QSize(920, 600).boundedTo(self.screen().availableSize()))
        background(self, source.rows, self._show_rows, self._failed)

    def _show_rows(self, rows: list[Row]) -> None:
        self.nothing.say(*self._source.empty)
        self._pages.setCurrentIndex(bool(rows))
        self.restore.setVisible(bool(rows))
        if rows:
            self.listing.show_rows(rows, rows[0].key)
            self.listing.setFocus()
            self._pick(rows[0].key)

    def _pick(self, key: str) -> None:
        self._key = key
        self.heading.setText(next(each.title for each in self.listing.rows if each.key == key))
        # Nothing is restored unseen.
        self.restore.setEnabled(False)
        self._previews.run(partial(self._source.preview, key))

    def _show_preview(self, html: str | Exception) -> None:
        say(self.problem, explain(html) if isinstance(html, Exception) else "")
        self.preview.show_html("" if isinstance(html, Exception) else html)
        self.restore.setEnabled(not isinstance(html, Exception))

    def _restore(self) -> None:
        def done(path: str) -> None:
            self.restored.emit(path)
            self.accept()

        self.restore.setEnabled(False)
        background(self, partial(self._source.restore, self._key), done, self._failed)

    def _failed(self, error: Exception) -> None:
        say(self.problem, explain(error))
        self.restore.setEnabled(True)
