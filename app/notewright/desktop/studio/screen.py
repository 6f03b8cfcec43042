"""The Studio. It only holds the pages, each of which loads what it shows when it is shown."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from notewright.desktop.studio.agent_form import AgentPage
from notewright.desktop.studio.builder import BuilderPage
from notewright.desktop.studio.graph.page import ScenesPage
from notewright.desktop.studio.importing import ImportPage
from notewright.desktop.widgets import button, column, label, row
from notewright.workspace import Workspace


class StudioScreen(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Studio")
        self.tabs = QTabWidget()
        self.tabs.tabBar().setProperty("role", "pages")
        self.tabs.tabBar().setAccessibleName("Pages")
        self.scenes = ScenesPage(workspace)
        self.agent = AgentPage(workspace)
        self.builder = BuilderPage(workspace)
        self.importing = ImportPage(workspace)
        self.pages = self.scenes, self.agent, self.builder, self.importing
        for page, title in zip(self.pages, ("Scenes", "Agent", "Builder", "Import"), strict=True):
            self.tabs.addTab(page, title)
        heading = row(label("Studio", "title"), None, button("Close", self.reject))
        self.setLayout(column(heading, self.tabs, spacing=6, margin=22))
        self.resize(QSize(1320, 860).boundedTo(self.screen().availableSize()))
        self.tabs.setFocus()

    def reject(self) -> None:
        self.scenes.leave(super().reject)
