"""The Mods screen. It only holds the pages, each of which loads what it shows when it is shown."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from notewright.desktop.widgets import button, column, label, row
from notewright.workspace import Workspace


class ModsScreen(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Mods")
        self.tabs = QTabWidget()
        self.tabs.tabBar().setProperty("role", "pages")
        self.tabs.tabBar().setAccessibleName("Pages")
        heading = row(label("Mods", "title"), None, button("Close", self.reject))
        self.setLayout(column(heading, self.tabs, spacing=6, margin=22))
        self.resize(QSize(1040, 680).boundedTo(self.screen().availableSize()))
        self.tabs.setFocus()
