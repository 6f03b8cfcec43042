"""The middle of the window: every open note, one to a tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QLabel,
    QStackedLayout,
    QTabBar,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from notewright.desktop.editor.leaving import Leaving
from notewright.desktop.editor.other import OtherPage
from notewright.desktop.editor.page import NotePage
from notewright.desktop.opening import document_file, launch, reach
from notewright.desktop.theme import colors, icon
from notewright.desktop.widgets import icon_button, label, literal, row, tip
from notewright.desktop.worker import background, explain, on_ui, wait_for_ui
from notewright.runs.run import Run
from notewright.vault.files import is_base, is_markdown
from notewright.vault.relinking import after_move
from notewright.vault.vault import Note
from notewright.workspace import Workspace

# A note and a line.
Place = tuple[str, int]

_SHEET = """
QTabWidget::pane {{ border: none; border-top: 1px solid {c.border}; top: -1px; background: {c.base}; }}
QTabWidget > QTabBar::tab {{
    background: transparent; color: {c.muted}; padding: 9px 6px 8px 14px; min-width: 84px; max-width: 200px;
    border: none; border-right: 1px solid {c.border}; border-top: 2px solid transparent;
}}
QTabWidget > QTabBar::tab:hover {{ color: {c.text}; }}
QTabWidget > QTabBar::tab:selected {{ background: {c.base}; color: {c.text}; border-top-color: {c.accent}; }}
QTabBar QToolButton {{ background: {c.window}; padding: 1px; }}
QTabBar QToolButton#close {{ background: transparent; margin-right: 4px; }}
QTabBar QToolButton#close:hover {{ background: {c.hover}; }}
QWidget#empty {{ background: {c.base}; }}
"""


class _Bar(QTabBar):
    def minimumTabSizeHint(self, index: int) -> QSize:
        """Many tabs scroll, where Qt would first cut every name to a few letters."""
        return self.tabSizeHint(index)


class NoteTabs(QWidget):
    current_changed = Signal(object)
    # Text was selected in a note, or no longer is.
    selection_changed = Signal()
    continue_in_console = Signal(object)
    model_needed = Signal()
    message = Signal(str)
    page_added = Signal(object)
    # Each gives a Place: the one that the person has gone away from, and that of a tab which closed.
    left = Signal(object)
    page_closed = Signal(object)
    # A file or folder has a new path.
    moved = Signal(str, str)

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Notes")
        self._workspace = workspace
        # Notes are read one at a time, so tabs open in the order asked.
        self._opening: list[tuple[str, Callable[[Note | Exception], None]]] = []
        self._shut = self._returning = False
        self._shown: NotePage | OtherPage | None = None
        self.make_table: Callable[[str, int | None], OtherPage] = partial(OtherPage, picture="table")
        self._restoring: list[Place] = []
        self._tabs = QTabWidget()
        self._tabs.setTabBar(
            _Bar(self._tabs, movable=True, elideMode=Qt.TextElideMode.ElideRight, usesScrollButtons=True)
        )
        self._tabs.tabBar().setDrawBase(False)
        self._tabs.tabBar().setAccessibleName("Open notes")
        self._tabs.currentChanged.connect(self._switched)
        self._leaving = Leaving(self._tabs, lambda: self._shut)
        self._picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._empty = self._make_empty()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._tabs)
        self._restyle()
        saving = QShortcut(QKeySequence.StandardKey.Save, self, self.save_all)
        saving.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._unsubscribe = workspace.vault.subscribe(on_ui(self, self._files_changed))
        workspace.vault.followers.append(self._follow)

    def open(self, path: str, line: int | None = None, *, focus: bool = True) -> None:
        """What is not a note opens in another program."""
        if is_base(path):
            self.open_table(path, focus=focus)
        elif not is_markdown(path):
            background(self, partial(document_file, self._workspace.vault, path), self._launch, self._failed)
        else:
            self._with_page(path, lambda page: self._present(page, line, focus))

    def open_table(self, path: str, line: int | None = None, view: str = "", *, focus: bool = True) -> None:
        """A base, or with a `line` the table that a note shows there."""
        same = (each for each in self._others() if (each.path, each.line) == (path, line))
        page = next(same, None) or self._add_other(path, line)
        if view:
            page.show_view(view)
        self._tabs.setCurrentWidget(page)
        if focus:
            page.setFocus()

    def follow_link(self, source: str, target: str) -> None:
        """A link in a note makes the note that it names, if there is none."""
        self._reach(source, target, bool(source))

    def open_or_create(self, name: str) -> None:
        self._reach(self.current_path() or "", name, True)

    def return_to(self, place: Place) -> None:
        """Go there, with no word of what is left."""

        def arrive(page: NotePage) -> None:
            self._returning = True
            self._tabs.setCurrentWidget(page)
            self._returning = False
            if _place_of(page) != place:
                page.point_out(place[1])
            page.setFocus()

        if is_base(place[0]):
            self._returning = True
            self.open_table(place[0])
            self._returning = False
        else:
            self._with_page(place[0], arrive)

    def restore(self, places: list[Place], current: str | None) -> None:
        """The current note comes first, so that it takes typing while the others load."""
        order = [path for path, _ in places]

        def arrived(line: int, note: Note | Exception) -> None:
            if not self._opening:
                self._restoring = []
            if isinstance(note, Note) and note.path not in self.open_paths():
                earlier = order[: order.index(note.path)]
                index = sum(path in earlier for path in self.open_paths())
                if is_base(note.path):
                    self._add_other(note.path, None, index)
                    return
                page = self._add(note, index)
                page.view.go_to(line)
                if page is self.current_page():
                    page.setFocus()

        self._restoring = list(places)
        for path, line in sorted(places, key=lambda place: place[0] != current):
            self._enqueue(path, partial(arrived, line))

    def place(self) -> Place | None:
        page = self._tabs.currentWidget()
        return _place_of(page) if isinstance(page, NotePage | OtherPage) else None

    def places(self) -> list[Place]:
        return list((dict(self._restoring) | dict(map(_place_of, self._files()))).items())

    def is_opening(self) -> bool:
        return bool(self._opening)

    def turn(self, step: int) -> None:
        if self._tabs.count():
            self._tabs.setCurrentIndex((self._tabs.currentIndex() + step) % self._tabs.count())
            self.focus_editor()

    def show_actions(self, *actions: QAction) -> None:
        """As buttons before the tabs."""
        corner, buttons = QWidget(), [QToolButton() for _ in actions]
        for each, action in zip(buttons, actions, strict=True):
            each.setDefaultAction(action)
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(*buttons, spacing=0)
        layout.setContentsMargins(6, 0, 4, 4)
        corner.setLayout(layout)
        self._tabs.setCornerWidget(corner, Qt.Corner.TopLeftCorner)

    def pages(self) -> list[NotePage]:
        widgets = map(self._tabs.widget, range(self._tabs.count()))
        return [page for page in widgets if isinstance(page, NotePage)]

    def current_page(self) -> NotePage | None:
        page = self._tabs.currentWidget()
        return page if isinstance(page, NotePage) else None

    def current_path(self) -> str | None:
        page = self.current_page()
        return page.path if page else None

    def open_paths(self) -> list[str]:
        return [page.path for page in self._files()]

    def close_current(self) -> None:
        if isinstance(page := self._tabs.currentWidget(), NotePage | OtherPage):
            self._close(page)

    def close_path(self, path: str) -> None:
        for page in self._files():
            if page.path == path:
                self._close(page)

    def run_at_cursor(self) -> None:
        if page := self.current_page():
            page.blocks.run_at_cursor()

    def focus_editor(self) -> None:
        if page := self._tabs.currentWidget():
            page.setFocus()

    def save_all(self) -> None:
        for page in self.pages():
            page.buffer.save()

    def run_ended(self, run: Run) -> None:
        for page in self.pages():
            page.blocks.run_ended(run)

    def shutdown(self, done: Callable[[bool], None]) -> None:
        """Stop every run and save every note. `done` gets False if the person chose to stay."""

        def settled(leaving: bool) -> None:
            if leaving and not self._shut:
                self._shut = True
                self._unsubscribe()
                for page in self.pages():
                    page.buffer.release()
                for other in self._others():
                    other.release()
            done(leaving)

        for page in self.pages():
            page.blocks.stop_all()
        self._leaving.settle(self.pages, settled)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self._colors != colors():
            self._restyle()
        elif event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            # The person may be on their way to another program that has the note open.
            self.save_all()

    def _restyle(self) -> None:
        self._colors = colors()
        self.setStyleSheet(_SHEET.format(c=self._colors))
        self._picture.setPixmap(icon("file-document-edit-outline", "border").pixmap(64, 64))

    def _make_empty(self) -> QWidget:
        empty = QWidget()
        empty.setObjectName("empty")
        column = QVBoxLayout(empty)
        column.setSpacing(8)
        column.addStretch(2)
        column.addWidget(self._picture)
        for text, role in (
            ("No note is open", "title"),
            ("Press Ctrl+O to find one, or Ctrl+N to make one.", "muted"),
        ):
            words = label(text, role)
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(words)
        column.addStretch(3)
        return empty

    def _others(self) -> list[OtherPage]:
        return [
            page for page in map(self._tabs.widget, range(self._tabs.count())) if isinstance(page, OtherPage)
        ]

    def _files(self) -> list[NotePage | OtherPage]:
        """The tabs that show a whole file."""
        pages: list[NotePage | OtherPage] = [
            *self.pages(),
            *(each for each in self._others() if not each.line),
        ]
        return sorted(pages, key=self._tabs.indexOf)

    def _page_of(self, path: str) -> NotePage | None:
        return next((page for page in self.pages() if page.path == path), None)

    def _reach(self, source: str, target: str, create: bool) -> None:
        def reached(found: tuple[str, int | None, str]) -> None:
            if is_base(found[0]):
                self.open_table(found[0], view=target.partition("#")[2])
            else:
                self.open(*found[:2])
            if found[2]:
                self.message.emit(found[2])

        background(self, partial(reach, self._workspace.vault, source, target, create), reached, self._failed)

    def _with_page(self, path: str, then: Callable[[NotePage], None]) -> None:
        def arrived(note: Note | Exception) -> None:
            if isinstance(note, Exception):
                self._failed(note)
            else:
                then(self._page_of(note.path) or self._add(note))

        if (page := self._page_of(path)) and not self._opening:
            then(page)
        else:
            self._enqueue(path, arrived)

    def _enqueue(self, path: str, then: Callable[[Note | Exception], None]) -> None:
        self._opening.append((path, then))
        if len(self._opening) == 1:
            self._read_next()

    def _read_next(self) -> None:
        background(
            self, partial(self._workspace.vault.read_disk, self._opening[0][0]), self._opened, self._opened
        )

    def _opened(self, outcome: Note | Exception) -> None:
        _, then = self._opening.pop(0)
        if self._opening:
            self._read_next()
        if not self._shut:
            then(outcome)

    def _present(self, page: NotePage, line: int | None, focus: bool) -> None:
        if page is self._shown and line not in (None, _place_of(page)[1]):
            self.left.emit(_place_of(page))
        self._tabs.setCurrentWidget(page)
        if line is not None:
            page.point_out(line)
        if focus:
            page.setFocus()

    def _add(self, note: Note, index: int = -1) -> NotePage:
        page = NotePage(self._workspace, note)
        page.close_asked.connect(partial(self._close, page))
        page.view.link_opened.connect(lambda target: self.follow_link(page.path, target))
        page.view.copyAvailable.connect(self.selection_changed)
        page.buffer.changed.connect(partial(self._label, page))
        page.buffer.copied.connect(self.open)
        page.buffer.message.connect(self.message)
        page.blocks.message.connect(self.message)
        page.blocks.model_needed.connect(self.model_needed)
        page.blocks.continue_in_console.connect(self.continue_in_console)
        page.table_opened.connect(self.open_table)
        self._insert(page, index)
        self._label(page)
        # It may have changed between being read and being attached.
        page.buffer.check()
        self.page_added.emit(page)
        return page

    def _add_other(self, path: str, line: int | None, index: int = -1) -> OtherPage:
        page = self.make_table(path, line)
        page.message.connect(self.message)
        self._tabs.setTabIcon(self._insert(page, index), icon(page.picture))
        return page

    def _insert(self, page: NotePage | OtherPage, index: int) -> int:
        closer = icon_button("close", f"Close {page.title}", partial(self._close, page))
        closer.setObjectName("close")
        closer.setIconSize(QSize(14, 14))
        closer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        index = self._tabs.insertTab(index, page, literal(page.title))
        self._tabs.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, closer)
        return index

    def _label(self, page: NotePage) -> None:
        """The close button is a dot while the note is unsaved."""
        index, bar = self._tabs.indexOf(page), self._tabs.tabBar()
        closer = bar.tabButton(index, QTabBar.ButtonPosition.RightSide)
        if isinstance(closer, QToolButton):
            self._tabs.setTabText(index, literal(page.title))
            self._tabs.setTabToolTip(index, tip(page.path))
            closer.setAccessibleName(f"Close {page.title}")
            stuck = page.buffer.trouble not in ("", "read_only")
            unsaved = stuck or page.view.note.isModified()
            closer.setIcon(
                icon("circle-medium", "danger" if stuck else "accent") if unsaved else icon("close")
            )
            closer.setToolTip("Not saved yet. Close" if unsaved else "Close")
            bar.setAccessibleTabName(index, f"{page.title}, not saved" if unsaved else page.title)

    def _switched(self) -> None:
        self._stack.setCurrentWidget(self._tabs if self._tabs.count() else self._empty)
        page = self._tabs.currentWidget()
        before, self._shown = self._shown, page if isinstance(page, NotePage | OtherPage) else None
        if before and before is not self._shown and not self._returning:
            self.left.emit(_place_of(before))
        self.current_changed.emit(self.current_path())

    def _follow(self, old: str, new: str) -> None:
        """Any thread may call it. It waits, so that the links are then rewritten in the notes that moved."""
        if not self._shut:
            wait_for_ui(lambda: None if self._shut else self._retitle(old, new))

    def _retitle(self, old: str, new: str) -> None:
        self.moved.emit(old, new)
        for each in self._others():
            each.move_to(after_move(each.path, old, new))
            self._tabs.setTabText(self._tabs.indexOf(each), literal(each.title))
        for page in self.pages():
            path = after_move(page.path, old, new)
            if path == page.path or not is_markdown(path):
                continue
            if other := self._page_of(path):
                # It shows the file that was replaced, and is about to show this one.
                if page is self._shown:
                    self._tabs.setCurrentWidget(other)
                if not page.buffer.dirty:
                    self._close(page)
                continue
            page.path, page.title = path, PurePosixPath(path).stem
            page.view.setAccessibleName(f"Note: {page.title}")
            page.buffer.move_to(path)
            self._label(page)
            if page is self._shown:
                self.current_changed.emit(path)

    def _files_changed(self, paths: set[str]) -> None:
        for page in self.pages():
            if any(path in ("", page.path) or page.path.startswith(f"{path}/") for path in paths):
                page.buffer.check()

    def _launch(self, file: Path) -> None:
        self.message.emit(launch(file))

    def _failed(self, error: Exception) -> None:
        self.message.emit(explain(error))

    def _close(self, page: NotePage | OtherPage) -> None:
        def settled(leaving: bool) -> None:
            if leaving and page in (*self.pages(), *self._others()):
                (page.buffer if isinstance(page, NotePage) else page).release()
                self._tabs.removeTab(self._tabs.indexOf(page))
                self.page_closed.emit(_place_of(page))
                page.deleteLater()
                self.focus_editor()

        if isinstance(page, NotePage):
            page.blocks.stop_all()
        self._leaving.settle(lambda: [each for each in self.pages() if each is page], settled)


def _place_of(page: NotePage | OtherPage) -> Place:
    if isinstance(page, OtherPage):
        return page.path, page.line or 1
    return page.path, page.view.textCursor().blockNumber() + 1
