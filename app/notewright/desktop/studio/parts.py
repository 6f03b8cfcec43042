"""Joins the Studio to the main window."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from notewright.desktop.studio.screen import StudioScreen
    from notewright.desktop.window import MainWindow


class StudioParts(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        # Made when first shown.
        self.screen: StudioScreen | None = None

    @property
    def busy(self) -> bool:
        return bool(self.screen and self.screen.scenes.busy)

    def open_screen(self) -> "StudioScreen":
        if self.screen is None:
            from notewright.desktop.studio.screen import StudioScreen

            window = self._window
            self.screen = StudioScreen(window.workspace, window)
            page = self.screen.scenes
            page.changed.connect(window.mods.refresh)
            page.trial.note_clicked.connect(self._open_note)
            page.trial.trail_asked.connect(window.records.show_run)
            window.console.stopping.connect(page.trial.stop)
        self.screen.show()
        self.screen.raise_()
        self.screen.activateWindow()
        return self.screen

    def show_run(self, run: str) -> None:
        screen = self.open_screen()
        screen.tabs.setCurrentWidget(screen.scenes)
        screen.scenes.show_run(run)

    def hide_screen(self) -> None:
        if self.screen:
            self.screen.hide()

    def may_quit(self, again: Callable[[], object], stay: Callable[[], object]) -> bool:
        """If a scene is not saved, the person is asked, and their answer leads to one of the two."""
        if not (self.screen and self.screen.scenes.dirty):
            return True
        self.open_screen().tabs.setCurrentWidget(self.screen.scenes)
        self.screen.scenes.leave(again, stay)
        return False

    def _open_note(self, target: str) -> None:
        self.hide_screen()
        self._window.activateWindow()
        self._window.tabs.follow_link("", target)
