"""Joins the Runs screen, versions and the trash to the main window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from notewright.desktop.menus import action, add_to_menu, menu_named
from notewright.desktop.runs.restoring import RestoreDialog, Source, trash_of, versions_of
from notewright.desktop.runs.screen import RunsScreen
from notewright.desktop.screens import present
from notewright.desktop.worker import background
from notewright.runs.run import Run

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow


class Records(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        # Made when first shown.
        self.screen: RunsScreen | None = None

    def show_runs(self) -> None:
        self.show_run(None)

    def show_run(self, run_id: str | None) -> None:
        window = self._window
        if self.screen is None:
            self.screen = RunsScreen(window.workspace, window)
            self.screen.changed.connect(self._changed)
            self.screen.thread_asked.connect(self._open_thread)
            self.screen.graph_asked.connect(window.studio.show_run)
            self.screen.note_clicked.connect(self._open_note)
            window.console.stopping.connect(self.screen.stop_all)
            window.closed.connect(self.screen.hide)
        present(self.screen).show_run(run_id)

    def show_versions(self, path: str | None = None) -> None:
        if path := path or self._window.tabs.current_path():
            self._offer(versions_of(self._window.workspace, path))
        else:
            self._window.status.tell("Open a note to see its earlier versions.")

    def show_trash(self) -> None:
        self._offer(trash_of(self._window.workspace))

    def _offer(self, source: Source) -> None:
        window = self._window
        dialog = RestoreDialog(source, window)
        dialog.restored.connect(window.tabs.open)
        dialog.restored.connect(lambda path: window.status.tell(f"Restored {path}."))
        dialog.open()

    def _changed(self, run: Run) -> None:
        self._window.console.refresh()
        self._window.tabs.run_ended(run)

    def _open_thread(self, run: Run) -> None:
        self._back()
        self._window.console.show()
        self._window.console.show_run(run)

    def _open_note(self, target: str) -> None:
        self._back()
        self._window.tabs.follow_link("", target)

    def _back(self) -> None:
        if self.screen:
            self.screen.hide()
        self._window.show()
        self._window.activateWindow()


def install(window: "MainWindow") -> Records:
    """Call it once the window has its menus."""
    records, console = Records(window), window.console
    versions = action(window, "Earlier &versions…", "Ctrl+Shift+H", records.show_versions)
    add_to_menu(window, "&File", "", versions, action(window, "T&rash…", "", records.show_trash))
    agent = menu_named(window, "&Agent")
    agent.addAction(action(window, "Send to the &background", "Ctrl+Alt+B", console.send_to_background))
    agent.addAction(action(window, "R&uns…", "Ctrl+Shift+R", records.show_runs))
    console.trail_asked.connect(records.show_run)
    console.message.connect(window.status.tell)
    window.sidebar.tree.versions_asked.connect(records.show_versions)
    background(
        window,
        window.workspace.recover_typing,
        lambda told: window.status.tell(" ".join(told)) if told else None,
    )
    return records
