"""Joins the Runs screen, versions and the trash to the main window."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from notewright.desktop.runs.restoring import RestoreDialog, Source, trash_of, versions_of
from notewright.desktop.runs.screen import RunsScreen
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
            self.screen.note_clicked.connect(self._open_note)
            window.console.stopping.connect(self.screen.stop_all)
            window.closed.connect(self.screen.hide)
        self.screen.show()
        self.screen.raise_()
        self.screen.activateWindow()
        self.screen.show_run(run_id)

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
    # Each goes before the separator of that number, or last.
    entries: list[tuple[str, int | None, str, str, Callable[[], object]]] = [
        ("&File", 0, "Earlier &versions…", "Ctrl+Shift+H", records.show_versions),
        ("&File", 0, "T&rash…", "", records.show_trash),
        ("&Agent", None, "Send to the &background", "Ctrl+B", console.send_to_background),
        ("&Agent", None, "R&uns…", "Ctrl+Shift+R", records.show_runs),
    ]
    menus = {menu.title(): menu for menu in window.menuBar().findChildren(QMenu)}
    for title, group, words, keys, act in entries:
        action = QAction(words, window)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda _checked=False, act=act: act())
        if group is None:
            menus[title].addAction(action)
        else:
            menus[title].insertAction([a for a in menus[title].actions() if a.isSeparator()][group], action)
    console.trail_asked.connect(records.show_run)
    console.message.connect(window.status.tell)
    window.sidebar.tree.versions_asked.connect(records.show_versions)
    background(
        window,
        window.workspace.recover_typing,
        lambda told: window.status.tell(" ".join(told)) if told else None,
    )
    return records
