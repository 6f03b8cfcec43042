"""Joins the Studio to the main window."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from notewright.desktop.screens import present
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
        # The pages whose changes the person has given up, in the quit that is under way.
        self._dropped: list[object] = []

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
        return present(self.screen)

    def show_run(self, run: str) -> None:
        screen = self.open_screen()
        screen.tabs.setCurrentWidget(screen.scenes)
        screen.scenes.show_run(run)

    def hide_screen(self) -> None:
        if self.screen:
            self.screen.hide()

    def may_quit(self, again: Callable[[], object], stay: Callable[[], object]) -> bool:
        """If something is not saved, the person is asked, and their answer leads to one of the two."""
        if not (screen := self.screen):
            return True

        def stayed() -> None:
            self._dropped.clear()
            stay()

        def drop(page: object) -> None:
            self._dropped.append(page)
            again()

        for page, what in ((screen.agent, "this agent"), (screen.builder, "a plan that is not built yet")):
            if page.is_edited and page not in self._dropped:
                self.open_screen().tabs.setCurrentWidget(page)
                question, lost = f"Discard the changes to {what}?", "They are not saved."
                confirm(screen, question, lost, "Discard", partial(drop, page), stayed)
                return False
        if screen.scenes.dirty:
            self.open_screen().tabs.setCurrentWidget(screen.scenes)
            screen.scenes.leave(again, stayed)
            return False
        self._dropped.clear()
        return True

    def _open_note(self, target: str) -> None:
        self.hide_screen()
        self._window.activateWindow()
        self._window.tabs.follow_link("", target)
