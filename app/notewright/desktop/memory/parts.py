"""Joins the Memory and Usage screens, and feedback on answers, to the main window."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDialog

from notewright.desktop.file_dialogs import save_as
from notewright.desktop.menus import action, menu_named
from notewright.desktop.worker import background, explain
from notewright.folders import home_dir

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow


class MemoryParts(QObject):
    """Make it once the window has its menus."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        menu = menu_named(window, "&Agent")
        menu.addSeparator()
        menu.addActions(
            [
                action(window, "M&emory…", "Ctrl+0", self.show_memory),
                action(window, "Usa&ge…", "", self.show_usage),
            ]
        )
        window.console.case_asked.connect(self._save_case)

    def show_memory(self) -> QDialog:
        from notewright.desktop.memory.screen import MemoryScreen

        screen = MemoryScreen(self._window.workspace, self._window)
        # Forgetting changes past threads too.
        screen.finished.connect(self._window.console.reload)
        return self._open(screen)

    def show_usage(self) -> QDialog:
        from notewright.desktop.memory.usage import UsageScreen

        return self._open(UsageScreen(self._window.workspace, self._window))

    def _open(self, dialog: QDialog) -> QDialog:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
        return dialog

    def _save_case(self, run: str) -> None:
        window, tell = self._window, self._window.status.tell

        def save(file: Path) -> None:
            said = f"Saved {file}, with the notes that the run met. Say in its “expect” what would be right."
            work = partial(window.workspace.save_case, run, file)
            background(self, work, lambda _: tell(said), lambda error: tell(explain(error)))

        offered = home_dir() / "mods" / "case.json"
        save_as(window, "Save it in a mod's tests folder", offered, save)
