"""The left pane: a search box over the files and other pages, which give way to its results."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolButton, QWidget

from notewright.desktop.files import FileTree
from notewright.desktop.model_state import ModelState
from notewright.desktop.search.index_state import IndexState
from notewright.desktop.search.pane import SearchPane
from notewright.desktop.search.related import RelatedPane
from notewright.desktop.tasks import TasksPane
from notewright.desktop.widgets import column, icon_button, label, row, say, tip
from notewright.workspace import Workspace


class Sidebar(QWidget):
    # A path, and a line or None.
    chosen = Signal(str, object)

    def __init__(self, workspace: Workspace, index: IndexState, model: ModelState) -> None:
        super().__init__()
        self.page = "Files"
        self.search = SearchPane(workspace, index, model)
        self.search.chosen.connect(self.chosen)
        self.search.left.connect(lambda: self.enter_page(self.page))
        self.tree = FileTree(workspace)
        self.tree.chosen.connect(lambda path: self.chosen.emit(path, None))
        self.tree.listed.connect(self._listed)
        self.related = RelatedPane(workspace, index)
        self.related.chosen.connect(self.chosen)
        self.tree.changed.connect(self.related.notes_changed)
        self.tree.changed.connect(self.search.refresh)
        self.hint = label(role="muted")
        self.hint.setMargin(6)
        self.hint.hide()
        files = QWidget()
        files.setLayout(column(self.hint, self.tree, self.related))
        files.setFocusProxy(self.tree)
        self._pages: dict[str, tuple[QToolButton, QWidget]] = {}
        self._stack, self._buttons = QStackedWidget(), row(spacing=2)
        self.add_page(self.page, "folder-outline", files)
        self.tasks = TasksPane(workspace)
        self.tasks.chosen.connect(self.chosen)
        self.tree.changed.connect(self.tasks.refresh)
        self.add_page("Tasks", "checkbox-marked-circle-outline", self.tasks)
        browsing = QWidget()
        browsing.setLayout(column(self._buttons, self._stack))
        self.search.active_changed.connect(browsing.setHidden)
        name = label(workspace.vault.root.name, "heading")
        name.setWordWrap(False)
        name.setIndent(6)
        name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        name.setToolTip(tip(str(workspace.vault.root)))
        header = row(name, icon_button("square-edit-outline", "New note", self.tree.new_note))
        self.setLayout(column(header, self.search, browsing, spacing=10, margin=12))
        self.setMinimumWidth(190)

    def add_page(self, name: str, picture: str, page: QWidget) -> None:
        chooser = icon_button(picture, name, lambda: self.show_page(name))
        chooser.setProperty("role", "page")
        chooser.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        chooser.setCheckable(True)
        chooser.setAutoExclusive(True)
        chooser.setChecked(name == self.page)
        self._pages[name] = chooser, page
        self._buttons.addWidget(chooser)
        self._stack.addWidget(page)

    def show_page(self, name: str) -> None:
        if name in self._pages:
            self.page = name
            self._pages[name][0].setChecked(True)
            self._stack.setCurrentWidget(self._pages[name][1])

    def enter_page(self, name: str) -> None:
        """Show it, and put the keyboard there."""
        self.show()
        self.search.query.clear()
        self.show_page(name)
        self._pages[name][1].setFocus()

    def focus_files(self) -> None:
        self.enter_page("Files")

    def focus_related(self) -> None:
        self.enter_page("Files")
        self.related.enter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.enter_page(self.page)
        else:
            super().keyPressEvent(event)

    def _listed(self) -> None:
        say(self.hint, "" if self.tree.topLevelItemCount() else "No notes yet. Make one with Ctrl+N.")
