"""Joins the Mods screen to the main window, and keeps the window's agents those that are installed."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer

from notewright.desktop.screens import present
from notewright.desktop.worker import Latest, explain

if TYPE_CHECKING:
    from notewright.desktop.mods.screen import ModsScreen
    from notewright.desktop.window import MainWindow

# Other processes are followed this often. When nothing has changed, no mod is read.
LOOK_MS = 2000

# The catalog's version, and its agents.
_Agents = tuple[object, list[dict[str, Any]]]


class ModParts(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        # Made when first shown.
        self.screen: ModsScreen | None = None
        self._known: _Agents = None, []
        self._trouble = ""
        self._looks: Latest[_Agents] = Latest(self, self._looked)
        self._timer = QTimer(self, singleShot=True, interval=LOOK_MS)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    @property
    def busy(self) -> bool:
        return bool(self.screen and self.screen.mods.busy)

    def open_screen(self) -> "ModsScreen":
        if self.screen is None:
            from notewright.desktop.mods.screen import ModsScreen

            window = self._window
            self.screen = ModsScreen(window.workspace, window)
            page = self.screen.mods
            page.changed.connect(self.refresh)
            page.agent_asked.connect(self._ask)
            page.note_clicked.connect(self._open_note)
            page.trail_asked.connect(window.records.show_run)
            window.console.stopping.connect(page.stop_all)
        return present(self.screen)

    def hide_screen(self) -> None:
        if self.screen:
            self.screen.hide()

    def refresh(self) -> None:
        """Read the mods too, since editing one in place does not change the catalog's version."""
        self._known = None, self._known[1]
        self._look()

    def close(self) -> None:
        self._timer.stop()
        self._looks.drop()

    def _look(self) -> None:
        workspace, known = self._window.workspace, self._known

        def work() -> _Agents:
            version = workspace.catalog.version
            return known if version == known[0] else (version, workspace.agents())

        self._timer.stop()
        self._looks.run(work)

    def _looked(self, outcome: _Agents | Exception) -> None:
        self._timer.start()
        if isinstance(outcome, Exception):
            if self._trouble != explain(outcome):
                self._trouble = explain(outcome)
                self._window.status.tell(self._trouble)
            return
        before, self._known = self._known, outcome
        if outcome[1] != before[1]:
            self._window.console.show_agents(outcome[1])
            for page in self._window.tabs.pages():
                # Which lines can be run depends on the agents, and this reads the note's blocks anew.
                page.blocks.marks.find(page.view.textCursor(), lambda _: None)

    def _ask(self, agent: str) -> None:
        console = self._window.console
        self._back()
        console.show()
        console.show_thread(None, agent)
        console.setFocus()

    def _open_note(self, target: str) -> None:
        self._back()
        self._window.tabs.follow_link("", target)

    def _back(self) -> None:
        self.hide_screen()
        self._window.activateWindow()
