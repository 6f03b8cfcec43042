"""The Mods screen."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from notewright.desktop.mods.page import ModsPage
from notewright.desktop.mods.servers import ServersPage
from notewright.desktop.mods.skills import SkillsPage
from notewright.desktop.screens import TabbedScreen
from notewright.workspace import Workspace


class ModsScreen(TabbedScreen):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        self.mods, self.skills, self.servers = (
            ModsPage(workspace),
            SkillsPage(workspace),
            ServersPage(workspace),
        )
        pages = {"Mods": self.mods, "Skills": self.skills, "Servers": self.servers}
        super().__init__(parent, "Mods", pages, QSize(1040, 680))
