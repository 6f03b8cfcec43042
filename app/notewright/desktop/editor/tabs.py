"""The middle of the window: every open note, one to a tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QLabel,
    QMessageBox,
    QStackedLayout,
    QTabBar,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from notewright.desktop.editor.page import NotePage
from notewright.desktop.opening import document_file, launch, locate
from notewright.desktop.theme import colors, icon
from notewright.desktop.widgets import icon_button, label, literal, message_box, tip
from notewright.desktop.worker import background, explain, on_ui
from notewright.runs.run import Run
from notewright.vault.files import is_document
from notewright.vault.vault import Note
from notewright.workspace import Workspace

_SHEET = """
QTabWidget::pane {{ border: none; border-top: 1px solid {c.border}; top: -1px; background: {c.base}; }}
QTabBar::tab {{
    background: transparent; color: {c.muted}; padding: 9px 6px 8px 14px; max-width: 200px;
    border: none; border-right: 1px solid {c.border}; border-top: 2px solid transparent;
}}
QTabBar::tab:hover {{ color: {c.text}; }}
QTabBar::tab:selected {{ background: {c.base}; color: {c.text}; border-top-color: {c.accent}; }}
QTabBar QToolButton {{ background: {c.window}; padding: 1px; }}
QTabBar QToolButton#close {{ background: transparent; margin-right: 4px; }}
QTabBar QToolButton#close:hover {{ background: {c.hover}; }}
QWidget#empty {{ background: {c.base}; }}
"""


class NoteTabs(QWidget):
    current_changed = Signal(object)
    # Text was selected in a note, or no longer is.
    selection_changed = Signal()
    continue_in_console = Signal(object)
    model_needed = Signal()
    message = Signal(str)

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Notes")
        self._workspace = workspace
        # Notes are read one at a time, so tabs open in the order asked.
        self._opening: list[tuple[Callable[[], tuple[Note, int | None]], bool]] = []
        self._shut = False
        self._tabs = QTabWidget(movable=True, elideMode=Qt.TextElideMode.ElideRight, usesScrollButtons=True)
        self._tabs.tabBar().setAccessibleName("Open notes")
        self._tabs.currentChanged.connect(self._switched)
        self._picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._empty = self._make_empty()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._tabs)
        self._restyle()
        saving = QShortcut(QKeySequence.StandardKey.Save, self, self.save_all)
        saving.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._unsubscribe = workspace.vault.subscribe(on_ui(self, self._files_changed))

    def open(self, path: str, line: int | None = None, *, focus: bool = True) -> None:
        """A document opens in another program."""
        page = self._page_of(path)
        if is_document(path):
            background(self, partial(document_file, self._workspace.vault, path), self._launch, self._failed)
        elif page and not self._opening:
            self._present(page, line, focus)
        else:
            self._enqueue(lambda: (self._workspace.vault.read_disk(path), line), focus)

    def follow_link(self, source: str, target: str) -> None:
        find = partial(locate, self._workspace.vault, source, target)
        background(self, find, lambda place: self.open(*place), self._failed)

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
        return [page.path for page in self.pages()]

    def close_current(self) -> None:
        if page := self.current_page():
            self._close(page)

    def run_at_cursor(self) -> None:
        if page := self.current_page():
            page.blocks.run_at_cursor()

    def focus_editor(self) -> None:
        if page := self.current_page():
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
            done(leaving)

        for page in self.pages():
            page.blocks.stop_all()
        self._settle(self.pages, settled)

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
            ("Choose one from the files, or press Ctrl+N to make one.", "muted"),
        ):
            words = label(text, role)
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(words)
        column.addStretch(3)
        return empty

    def _page_of(self, path: str) -> NotePage | None:
        return next((page for page in self.pages() if page.path == path), None)

    def _enqueue(self, read: Callable[[], tuple[Note, int | None]], focus: bool) -> None:
        self._opening.append((read, focus))
        if len(self._opening) == 1:
            background(self, read, self._opened, self._opened)

    def _opened(self, outcome: tuple[Note, int | None] | Exception) -> None:
        _, focus = self._opening.pop(0)
        if self._opening:
            background(self, self._opening[0][0], self._opened, self._opened)
        if isinstance(outcome, Exception):
            self.message.emit(explain(outcome))
        elif not self._shut:
            note, line = outcome
            self._present(self._page_of(note.path) or self._add(note), line, focus)

    def _present(self, page: NotePage, line: int | None, focus: bool) -> None:
        self._tabs.setCurrentWidget(page)
        if line is not None:
            page.view.point_out(line)
        if focus:
            page.setFocus()

    def _add(self, note: Note) -> NotePage:
        page = NotePage(self._workspace, note)
        page.close_asked.connect(partial(self._close, page))
        page.view.link_opened.connect(partial(self.follow_link, page.path))
        page.view.copyAvailable.connect(self.selection_changed)
        page.buffer.changed.connect(partial(self._label, page))
        page.buffer.copied.connect(self.open)
        page.buffer.message.connect(self.message)
        page.blocks.message.connect(self.message)
        page.blocks.model_needed.connect(self.model_needed)
        page.blocks.continue_in_console.connect(self.continue_in_console)
        closer = icon_button("close", f"Close {page.title}", page.close_asked.emit)
        closer.setObjectName("close")
        closer.setIconSize(QSize(14, 14))
        closer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        index = self._tabs.addTab(page, literal(page.title))
        self._tabs.setTabToolTip(index, tip(page.path))
        self._tabs.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, closer)
        self._label(page)
        # It may have changed between being read and being attached.
        page.buffer.check()
        return page

    def _label(self, page: NotePage) -> None:
        """The close button is a dot while the note is unsaved."""
        index, bar = self._tabs.indexOf(page), self._tabs.tabBar()
        closer = bar.tabButton(index, QTabBar.ButtonPosition.RightSide)
        if isinstance(closer, QToolButton):
            stuck = page.buffer.trouble not in ("", "read_only")
            unsaved = stuck or page.view.note.isModified()
            closer.setIcon(
                icon("circle-medium", "danger" if stuck else "accent") if unsaved else icon("close")
            )
            closer.setToolTip("Not saved yet. Close" if unsaved else "Close")
            bar.setAccessibleTabName(index, f"{page.title}, not saved" if unsaved else page.title)

    def _switched(self) -> None:
        self._stack.setCurrentWidget(self._tabs if self._tabs.count() else self._empty)
        self.current_changed.emit(self.current_path())

    def _files_changed(self, paths: set[str]) -> None:
        for page in self.pages():
            if any(path in ("", page.path) or page.path.startswith(f"{path}/") for path in paths):
                page.buffer.check()

    def _launch(self, file: Path) -> None:
        self.message.emit(launch(file))

    def _failed(self, error: Exception) -> None:
        self.message.emit(explain(error))

    def _close(self, page: NotePage) -> None:
        def settled(leaving: bool) -> None:
            if leaving and page in self.pages():
                page.buffer.release()
                self._tabs.removeTab(self._tabs.indexOf(page))
                page.deleteLater()
                self.focus_editor()

        page.blocks.stop_all()
        self._settle(lambda: [each for each in self.pages() if each is page], settled)

    def _settle(
        self,
        pages: Callable[[], list[NotePage]],
        done: Callable[[bool], None],
        given_up: tuple[NotePage, ...] = (),
    ) -> None:
        """Call `done` at a moment when the pages are all saved or given up. Typing may go on until then."""
        unsaved = [
            page for page in pages() if page not in given_up and (page.buffer.dirty or page.buffer.busy)
        ]
        if not unsaved or self._shut:
            done(True)
            return
        page = unsaved[0]
        again = partial(self._settle, pages, done, given_up)

        def tried() -> None:
            if page.buffer.dirty and page.buffer.trouble:
                self._ask(
                    page, again, partial(self._settle, pages, done, (*given_up, page)), partial(done, False)
                )
            else:
                again()

        page.buffer.save(tried)

    def _ask(
        self, page: NotePage, again: Callable[[], None], discard: Callable[[], None], stay: Callable[[], None]
    ) -> None:
        self._tabs.setCurrentWidget(page)
        reason = page.buffer.reason or "Another program changed or removed the note."
        box = message_box(self, f"Your changes to “{page.title}” are not saved.", reason)
        roles = QMessageBox.ButtonRole
        copy = box.addButton("Save mine as a copy", roles.AcceptRole)
        drop = box.addButton("Discard my changes", roles.DestructiveRole)
        keep = box.addButton("Keep editing", roles.RejectRole)
        box.setDefaultButton(keep)
        box.setEscapeButton(keep)

        def answered() -> None:
            if box.clickedButton() is copy:
                page.buffer.when_idle(page.buffer.save_copy)
                page.buffer.save(again)
            elif box.clickedButton() is drop:
                discard()
            else:
                stay()

        box.finished.connect(answered)
        box.open()
