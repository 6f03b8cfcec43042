"""Joins the Mods screen to the main window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from notewright.desktop.mods.screen import ModsScreen
    from notewright.desktop.window import MainWindow


class ModParts(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        # Made when first shown.
        self.screen: ModsScreen | None = None

    def open_screen(self) -> "ModsScreen":
        if self.screen is None:
            from notewright.desktop.mods.screen import ModsScreen

            self.screen = ModsScreen(self._window.workspace, self._window)
        self.screen.show()
        self.screen.raise_()
        self.screen.activateWindow()
        return self.screen

    def hide_screen(self) -> None:
        if self.screen:
            self.screen.hide()
