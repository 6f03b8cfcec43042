"""Puts the automations' parts together, for the window."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from notewright.automations.registry import Automation
from notewright.desktop.automations.badges import Badges
from notewright.desktop.automations.confirmation import Confirmation
from notewright.desktop.automations.inbox import InboxScreen
from notewright.desktop.automations.screen import AutomationsScreen
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.editor.tabs import NoteTabs
from notewright.desktop.screens import present
from notewright.errors import BadInput


class AutomationParts(QObject):
    # A run's id.
    run_asked = Signal(str)

    def __init__(self, state: AutomationState, tabs: NoteTabs, window: QWidget) -> None:
        super().__init__(window)
        self._state = state
        self._tabs = tabs
        self._window = window
        self._screen: AutomationsScreen | None = None
        self._inbox: InboxScreen | None = None
        self._reviewing = False
        self.pause = QAction("&Pause all agents and automations", self, checkable=True)
        self.pause.setShortcut(QKeySequence("Ctrl+Shift+P"))
        self.pause.triggered.connect(self._toggle_pause)
        state.changed.connect(self._show_pause)
        tabs.current_changed.connect(self._add_badges)

    def open_screen(self, key: str = "") -> AutomationsScreen:
        if self._screen is None:
            self._screen = AutomationsScreen(self._state, self._window)
            self._screen.addAction(self.pause)
            self._screen.detail.review_asked.connect(self.review)
            self._screen.detail.block_asked.connect(self._go)
            self._screen.detail.run_asked.connect(self.run_asked)
        self._screen.choose(key)
        return present(self._screen)

    def open_inbox(self) -> InboxScreen:
        if self._inbox is None:
            self._inbox = InboxScreen(self._state, self._window)
            self._inbox.note_asked.connect(self._go)
            self._inbox.link_clicked.connect(self._follow)
            self._inbox.run_asked.connect(self.run_asked)
        return present(self._inbox)

    def review(self, automation: Automation) -> None:
        """Show its confirmation, as it is saved now."""
        workspace = self._state.workspace

        def load() -> tuple[Automation, dict[str, str]]:
            found = workspace.automations.current([automation.path])
            if not (shown := next((each for each in found if each.key == automation.key), None)):
                raise BadInput(f"{automation.id} has been changed or removed.")
            return shown, workspace.automations.confirmation(shown)

        def ask(loaded: tuple[Automation, dict[str, str]]) -> None:
            self._reviewing = False
            on_screen = self._screen if self._screen and self._screen.isActiveWindow() else None
            dialog = Confirmation(self._state, *loaded, on_screen or self._window)
            dialog.manage_asked.connect(self.open_screen)
            dialog.open()

        def failed(problem: str) -> None:
            self._reviewing = False
            self._state.message.emit(problem)

        if not self._reviewing:
            self._reviewing = True
            self._state.act(load, failed, ask)

    def hide_screens(self) -> None:
        for screen in filter(None, (self._screen, self._inbox)):
            screen.hide()

    def _toggle_pause(self) -> None:
        # The tick shows the switch as it is, which the change may fail to move.
        self._show_pause()
        self._state.set_paused(not self._state.now.paused)

    def _show_pause(self) -> None:
        self.pause.setChecked(self._state.now.paused)

    def _add_badges(self) -> None:
        if (page := self._tabs.current_page()) and not page.findChild(Badges):
            Badges(self._state, page).chosen.connect(self.review)

    def _go(self, path: str, line: int | None = None) -> None:
        self.hide_screens()
        self._window.activateWindow()
        self._tabs.open(path, line)

    def _follow(self, target: str) -> None:
        self.hide_screens()
        self._window.activateWindow()
        self._tabs.follow_link("", target)
