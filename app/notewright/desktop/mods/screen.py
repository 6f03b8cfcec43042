"""The Mods screen. It only holds the pages, each of which loads what it shows when it is shown."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from notewright.desktop.mods.page import ModsPage
from notewright.desktop.mods.servers import ServersPage
from notewright.desktop.mods.skills import SkillsPage
from notewright.desktop.widgets import button, column, label, row
from notewright.workspace import Workspace


class ModsScreen(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Mods")
        self.tabs = QTabWidget()
        self.tabs.tabBar().setProperty("role", "pages")
        self.tabs.tabBar().setAccessibleName("Pages")
        self.mods = ModsPage(workspace)
        self.tabs.addTab(self.mods, "Mods")
        self.skills = SkillsPage(workspace)
        self.tabs.addTab(self.skills, "Skills")
        self.servers = ServersPage(workspace)
        self.tabs.addTab(self.servers, "Servers")
        heading = row(label("Mods", "title"), None, button("Close", self.reject))
        self.setLayout(column(heading, self.tabs, spacing=6, margin=22))
        self.resize(QSize(1040, 680).boundedTo(self.screen().availableSize()))
        self.tabs.setFocus()
