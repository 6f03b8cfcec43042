"""The middle of the window: every open note, one to a tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedLayout, QWidget

from notewright.desktop.editor.leaving import Leaving
from notewright.desktop.editor.other import OtherPage
from notewright.desktop.editor.page import NotePage
from notewright.desktop.editor.read_queue import ReadQueue
from notewright.desktop.editor.tab_strip import Page, TabStrip
from notewright.desktop.opening import document_file, launch, reach
from notewright.desktop.widgets import empty_page
from notewright.desktop.worker import background, explain, on_ui, wait_for_ui
from notewright.runs.run import Run
from notewright.vault.files import is_base, is_markdown
from notewright.vault.relinking import after_move
from notewright.vault.vault import Note
from notewright.workspace import Workspace

# A note and a line.
Place = tuple[str, int]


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
        self._reads = ReadQueue(workspace.vault, self)
        self._shut = self._returning = False
        self._shown: Page | None = None
        self.make_table: Callable[[str, int | None], OtherPage] = partial(OtherPage, picture="table")
        self._restoring: list[Place] = []
        self.strip = TabStrip()
        self.strip.currentChanged.connect(self._switched)
        self.strip.tabBarClicked.connect(self._enter)
        self.strip.close_asked.connect(self._close)
        self._leaving = Leaving(self.strip, lambda: self._shut)
        hint = "Press Ctrl+O to find one, or Ctrl+N to make one."
        self._empty = empty_page("file-document-edit-outline", "No note is open", hint)
        self._empty.setObjectName("page")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self.strip)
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
        self.strip.setCurrentWidget(page)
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
            self.strip.setCurrentWidget(page)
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
        reads = sorted(places, key=lambda place: place[0] != current)

        def arrived(place: Place, note: Note | Exception) -> None:
            if place == reads[-1]:
                self._restoring = []
            if isinstance(note, Note) and note.path not in self.open_paths():
                earlier = order[: order.index(note.path)]
                index = sum(path in earlier for path in self.open_paths())
                if is_base(note.path):
                    self._add_other(note.path, None, index)
                    return
                page = self._add(note, index)
                page.view.go_to(place[1])
                if page is self.current_page():
                    page.setFocus()

        self._restoring = list(places)
        for place in reads:
            self._reads.read(place[0], partial(arrived, place))

    def place(self) -> Place | None:
        page = self.strip.current()
        return _place_of(page) if page else None

    def places(self) -> list[Place]:
        return list((dict(self._restoring) | dict(map(_place_of, self._files()))).items())

    def is_opening(self) -> bool:
        return self._reads.busy

    def turn(self, step: int) -> None:
        if self.strip.count():
            self._enter((self.strip.currentIndex() + step) % self.strip.count())

    def pages(self) -> list[NotePage]:
        return [page for page in self.strip.pages() if isinstance(page, NotePage)]

    def current_page(self) -> NotePage | None:
        page = self.strip.currentWidget()
        return page if isinstance(page, NotePage) else None

    def current_path(self) -> str | None:
        page = self.current_page()
        return page.path if page else None

    def shown_path(self) -> str | None:
        """That of the note or the table."""
        page = self.strip.current()
        return page.path if page else None

    def open_paths(self) -> list[str]:
        return [page.path for page in self._files()]

    def close_current(self) -> None:
        if page := self.strip.current():
            self._close(page)

    def close_path(self, path: str) -> None:
        for page in self._files():
            if page.path == path:
                self._close(page)

    def run_at_cursor(self) -> None:
        if page := self.current_page():
            page.blocks.run_at_cursor()

    def focus_editor(self) -> None:
        if page := self.strip.currentWidget():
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
                self._reads.close()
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
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            # The person may be on their way to another program that has the note open.
            self.save_all()

    def _others(self) -> list[OtherPage]:
        return [page for page in self.strip.pages() if isinstance(page, OtherPage)]

    def _files(self) -> list[Page]:
        """The tabs that show a whole file."""
        return [page for page in self.strip.pages() if isinstance(page, NotePage) or not page.line]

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

        if (page := self._page_of(path)) and not self._reads.busy:
            then(page)
        else:
            self._reads.read(path, arrived)

    def _present(self, page: NotePage, line: int | None, focus: bool) -> None:
        if page is self._shown and line not in (None, _place_of(page)[1]):
            self.left.emit(_place_of(page))
        self.strip.setCurrentWidget(page)
        if line is not None:
            page.point_out(line)
        if focus:
            page.setFocus()

    def _add(self, note: Note, index: int = -1) -> NotePage:
        page = NotePage(self._workspace, note)
        page.close_asked.connect(partial(self._close, page))
        page.view.link_opened.connect(lambda target: self.follow_link(page.path, target))
        page.view.copyAvailable.connect(self.selection_changed)
        page.buffer.changed.connect(partial(self.strip.label, page))
        page.buffer.copied.connect(self.open)
        page.buffer.message.connect(self.message)
        page.blocks.message.connect(self.message)
        page.blocks.model_needed.connect(self.model_needed)
        page.blocks.continue_in_console.connect(self.continue_in_console)
        page.table_opened.connect(self.open_table)
        self.strip.insert(page, index)
        # It may have changed between being read and being attached.
        page.buffer.check()
        self.page_added.emit(page)
        return page

    def _add_other(self, path: str, line: int | None, index: int = -1) -> OtherPage:
        page = self.make_table(path, line)
        page.message.connect(self.message)
        self.strip.insert(page, index)
        return page

    def _enter(self, index: int) -> None:
        """Qt alone would leave the keyboard in the pane that had it."""
        self.strip.setCurrentIndex(index)
        self.focus_editor()

    def _switched(self) -> None:
        self._stack.setCurrentWidget(self.strip if self.strip.count() else self._empty)
        before, self._shown = self._shown, self.strip.current()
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
            self.strip.label(each)
        for page in self.pages():
            path = after_move(page.path, old, new)
            if path == page.path or not is_markdown(path):
                continue
            if other := self._page_of(path):
                # It shows the file that was replaced, and is about to show this one.
                if page is self._shown:
                    self.strip.setCurrentWidget(other)
                if not page.buffer.dirty:
                    self._close(page)
                continue
            page.path, page.title = path, PurePosixPath(path).stem
            page.view.setAccessibleName(f"Note: {page.title}")
            page.buffer.move_to(path)
            self.strip.label(page)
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

    def _close(self, page: Page) -> None:
        def settled(leaving: bool) -> None:
            if leaving and page in self.strip.pages():
                (page.buffer if isinstance(page, NotePage) else page).release()
                self.strip.removeTab(self.strip.indexOf(page))
                self.page_closed.emit(_place_of(page))
                page.deleteLater()
                self.focus_editor()

        if isinstance(page, NotePage):
            page.blocks.stop_all()
        self._leaving.settle(lambda: [each for each in self.pages() if each is page], settled)


def _place_of(page: Page) -> Place:
    if isinstance(page, OtherPage):
        return page.path, page.line or 1
    return page.path, page.view.textCursor().blockNumber() + 1
