"""The Studio."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from notewright.desktop.screens import TabbedScreen
from notewright.desktop.studio.agent_form import AgentPage
from notewright.desktop.studio.builder import BuilderPage
from notewright.desktop.studio.graph.page import ScenesPage
from notewright.desktop.studio.importing import ImportPage
from notewright.workspace import Workspace


class StudioScreen(TabbedScreen):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        self.scenes, self.agent = ScenesPage(workspace), AgentPage(workspace)
        self.builder, self.importing = BuilderPage(workspace), ImportPage(workspace)
        self.pages = self.scenes, self.agent, self.builder, self.importing
        titles = "Scenes", "Agent", "Builder", "Import"
        super().__init__(parent, "Studio", dict(zip(titles, self.pages, strict=True)), QSize(1320, 860))

    def reject(self) -> None:
        self.scenes.leave(super().reject)
