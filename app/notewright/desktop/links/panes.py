"""The sidebar's backlinks, outline and tags."""

from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from notewright.desktop.editor.page import NotePage
from notewright.desktop.links.state import LinkState
from notewright.desktop.plain import LINK, plain
from notewright.desktop.search.hits import HitList, Result
from notewright.desktop.search.snippet import Snippet
from notewright.desktop.side_tree import SideTree
from notewright.desktop.theme import colors
from notewright.desktop.widgets import column, label, say, tip
from notewright.desktop.worker import Latest, explain
from notewright.vault.files import title_of
from notewright.vault.overview import Backlink

MOST_BACKLINKS = 300
VALUE = Qt.ItemDataRole.UserRole


class _Pane(QWidget):
    """Rows below a hint. `look` brings them up to date, and is not called while they are out of sight."""

    def __init__(self, rows: QWidget, look: Callable[[], None]) -> None:
        super().__init__()
        self._look = look
        self.hint = label(role="muted")
        self.hint.setContentsMargins(6, 2, 6, 2)
        layout = column(self.hint, rows, spacing=4)
        layout.setStretchFactor(rows, 1)
        self.setLayout(layout)
        self.setFocusProxy(rows)
        # Changes come in bursts.
        self._timer = QTimer(self, singleShot=True, interval=300)
        self._timer.timeout.connect(self.look_now)

    def look_now(self) -> None:
        if self.isVisible():
            self._look()

    def look_soon(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._look()


class _Rows(SideTree):
    chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.items: list[QTreeWidgetItem] = []
        self._rows: list[tuple[int, str, str, Any]] = []
        self.setColumnCount(2)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemClicked.connect(lambda item: self.chosen.emit(item.data(0, VALUE)))

    def show_rows(self, rows: Iterable[tuple[int, str, str, Any]]) -> None:
        """Each is a depth, a text, what stands at its right, and a value. What was folded stays so."""
        rows = list(rows)
        if [row[:3] for row in rows] != [row[:3] for row in self._rows]:
            self._build(rows)
        self._rows = rows
        for item, row in zip(self.items, rows, strict=True):
            item.setData(0, VALUE, row[3])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (item := self.currentItem()):
            self.chosen.emit(item.data(0, VALUE))
        else:
            super().keyPressEvent(event)

    def _build(self, rows: list[tuple[int, str, str, Any]]) -> None:
        folded = {item.text(0) for item in self.items if item.childCount() and not item.isExpanded()}
        scrolled = self.verticalScrollBar().value()
        self.items, above = [], [(0, self.invisibleRootItem())]
        self.clear()
        self.setColumnHidden(1, not any(row[2] for row in rows))
        for depth, text, aside, _ in rows:
            above = [each for each in above if each[0] < depth]
            item = QTreeWidgetItem(above[-1][1], [text, aside])
            item.setToolTip(0, tip(text))
            item.setForeground(1, QColor(colors().muted))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setExpanded(text not in folded)
            above.append((depth, item))
            self.items.append(item)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)


class OutlinePane(_Pane):
    # A path and a line.
    chosen = Signal(str, object)

    def __init__(self) -> None:
        self.rows = _Rows("Outline")
        super().__init__(self.rows, self._update)
        self._page: NotePage | None = None
        self._watched: WeakSet[NotePage] = WeakSet()
        self.rows.chosen.connect(lambda line: self._page and self.chosen.emit(self._page.path, line))

    def follow(self, page: NotePage | None) -> None:
        self._page = page
        self.look_now()

    def _update(self) -> None:
        page = self._page
        if page and page not in self._watched:
            self._watched.add(page)
            page.view.structure.changed.connect(self.look_soon)
            page.view.cursorPositionChanged.connect(self.look_soon)
        headings = page.view.structure.headings() if page else []
        self.rows.show_rows((level, plain(text), "", line) for line, level, text in headings)
        empty = (
            "No headings yet. Begin a line with # to make one."
            if page
            else "Open a note to see its headings."
        )
        say(self.hint, "" if headings else empty)
        if page and not self.rows.hasFocus():
            here = page.view.textCursor().blockNumber() + 1
            above = sum(line <= here for line, _, _ in headings)
            if above:
                self.rows.setCurrentItem(self.rows.items[above - 1])
            else:
                self.rows.clearSelection()


class TagsPane(_Pane):
    chosen = Signal(str)

    def __init__(self, state: LinkState) -> None:
        self.rows = _Rows("Tags")
        super().__init__(self.rows, self._update)
        self._state = state
        self.rows.chosen.connect(self.chosen.emit)
        state.outdated.connect(self.look_soon)
        state.changed.connect(self._show)

    def _update(self) -> None:
        self._state.want()
        self._show()

    def _show(self) -> None:
        if self.isVisible():
            tags = self._state.tags
            self.rows.show_rows(
                (tag.count("/") + 1, tag.rpartition("/")[2] if "/" in tag else f"#{tag}", str(count), tag)
                for tag, count in (tags or {}).items()
            )
            empty = (
                "Reading the notes…" if tags is None else "No tags yet. Write one in a note, such as #idea."
            )
            say(self.hint, "" if tags else empty)


class BacklinksPane(_Pane):
    chosen = Signal(str, object)

    def __init__(self, state: LinkState) -> None:
        self.hits = HitList("Backlinks", lines=2)
        super().__init__(self.hits, self._update)
        self._state = state
        self._path: str | None = None
        self._latest: Latest[list[Backlink]] = Latest(self, self._found)
        self.hits.chosen.connect(self.chosen)
        state.outdated.connect(self.look_soon)
        state.changed.connect(self._find)
        self.follow(None)

    def follow(self, path: str | None) -> None:
        self._path = path
        self._latest.drop()
        self.hits.show_results([])
        say(self.hint, "Looking…" if path else "Open a note to see which others link to it.")
        self.look_now()

    def _update(self) -> None:
        self._state.want()
        self._find()

    def _find(self) -> None:
        if (path := self._path) and self.isVisible() and self._state.tags is not None:
            self._latest.run(lambda: self._state.overview.backlinks(path))

    def _found(self, outcome: list[Backlink] | Exception) -> None:
        if isinstance(outcome, Exception):
            say(self.hint, explain(outcome))
            return
        self.hits.show_results([_result(each) for each in outcome[:MOST_BACKLINKS]])
        notes, title = len({each.path for each in outcome}), title_of(self._path or "")
        more = f" The first {MOST_BACKLINKS} links are shown." * (len(outcome) > MOST_BACKLINKS)
        some = f"{notes} {'note links' if notes == 1 else 'notes link'} to {title}.{more}"
        say(self.hint, some if notes else f"No note links here yet. Write [[{title}]] in another.")


def _result(found: Backlink) -> Result:
    text, link = found.text, found.link
    whole = next(
        (each.span() for each in LINK.finditer(text) if each.start() <= link.start < each.end()), None
    )
    start, end = whole or (link.start, link.end)
    before, words = plain(text[max(start - 200, 0) : start]).lstrip(), plain(text[start:end]) or link.name
    after = plain("." + text[end : end + 200])[1:]
    if found.key:
        before, after = f"{found.key}: ", ""
    span = len(before), len(before) + len(words)
    shown = Snippet(before + words + after, [span], span, link.line)
    return Result(found.path, title_of(found.path), [], "", shown)
