"""Joins the Studio to the main window."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from notewright.desktop.widgets import confirm

if TYPE_CHECKING:
    from notewright.desktop.studio.screen import StudioScreen
    from notewright.desktop.window import MainWindow


class StudioParts(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        # Made when first shown.
        self.screen: StudioScreen | None = None
        self._agent_dropped = False

    @property
    def busy(self) -> bool:
        screen = self.screen
        return bool(
            screen and (screen.scenes.busy or screen.builder.busy or screen.importing.trying.runner.busy)
        )

    def open_screen(self) -> "StudioScreen":
        if self.screen is None:
            from notewright.desktop.studio.screen import StudioScreen

            window = self._window
            screen = self.screen = StudioScreen(window.workspace, window)
            trial = screen.scenes.trial
            for page in screen.pages:
                page.changed.connect(window.mods.refresh)
            for clicked in (trial.note_clicked, screen.builder.note_clicked):
                clicked.connect(self._open_note)
            for asked in (trial.trail_asked, screen.importing.trail_asked):
                asked.connect(window.records.show_run)
            for stop in (trial.stop, screen.builder.stop_all, screen.importing.trying.runner.stop):
                window.console.stopping.connect(stop)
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
        """If something is not saved, the person is asked, and their answer leads to one of the two."""
        if self.screen and self.screen.agent.is_edited and not self._agent_dropped:
            self.open_screen().tabs.setCurrentWidget(self.screen.agent)
            stay()

            def drop() -> None:
                self._agent_dropped = True
                self._window.quit()

            confirm(self.screen, "Quit without saving this agent?", "Its form has changes.", "Quit", drop)
            return False
        if not (self.screen and self.screen.scenes.dirty):
            return True
        self.open_screen().tabs.setCurrentWidget(self.screen.scenes)
        self.screen.scenes.leave(again, stay)
        return False

    def _open_note(self, target: str) -> None:
        self.hide_screen()
        self._window.activateWindow()
        self._window.tabs.follow_link("", target)
