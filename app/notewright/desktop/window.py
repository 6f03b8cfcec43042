"""The main window. It only puts the parts together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QWidget

from notewright.desktop.automations.bars import InboxButton, PauseStrip
from notewright.desktop.automations.parts import AutomationParts
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.automations.tray import Tray
from notewright.desktop.console.pane import Console
from notewright.desktop.door import Door
from notewright.desktop.editor.preview_actions import PreviewActions
from notewright.desktop.editor.tabs import NoteTabs
from notewright.desktop.file_dialogs import file_dialog
from notewright.desktop.links.parts import LinkParts
from notewright.desktop.memory.parts import MemoryParts
from notewright.desktop.menus import action
from notewright.desktop.model_state import ModelState
from notewright.desktop.mods.parts import ModParts
from notewright.desktop.reading.menus import Reading
from notewright.desktop.runs import menus as run_menus
from notewright.desktop.search.index_state import IndexState
from notewright.desktop.settings_dialog import SettingsDialog
from notewright.desktop.sidebar import Sidebar
from notewright.desktop.splitter import Splitter
from notewright.desktop.status import StatusBar
from notewright.desktop.studio.parts import StudioParts
from notewright.desktop.tables.parts import TableParts
from notewright.desktop.theme import apply_theme
from notewright.desktop.widgets import column
from notewright.desktop.worker import background, once
from notewright.desktop.writing.parts import WritingParts
from notewright.runs.run import Run
from notewright.vault.files import is_markdown
from notewright.workspace import Workspace

STOP_SECONDS = 5


class MainWindow(QMainWindow):
    vault_chosen = Signal(object)
    # Its runs have ended and its notes are saved.
    closed = Signal()
    # The person chose not to close after all.
    stayed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._closing = False
        self._saved = False
        self._quitting = False
        self.model = ModelState(workspace, self)
        self.index = IndexState(workspace.index, self)
        self.sidebar = Sidebar(workspace, self.index, self.model)
        self.tabs = NoteTabs(workspace)
        self.console = Console(workspace, self.model, self.open_settings)
        self.schedule = AutomationState(workspace, self)
        self.automations = AutomationParts(self.schedule, self.tabs, self)
        self.mods = ModParts(self)
        self.studio = StudioParts(self)
        self.inbox_button = InboxButton(self.schedule, self.automations.open_inbox)
        self.pause_strip = PauseStrip(self.schedule)
        self.tray = self._make_tray()
        self._door = Door(workspace.vault.root, self)
        self._door.knocked.connect(self.present)
        self.status = StatusBar(self.model, self.index, self.open_settings, self.inbox_button)
        self.setStatusBar(self.status)
        self.panes = panes = Splitter(self.sidebar, self.tabs, self.console)
        layout = column(self.pause_strip, panes, spacing=0)
        layout.setStretchFactor(panes, 1)
        middle = QWidget()
        middle.setLayout(layout)
        self.setCentralWidget(middle)
        self.resize(1280, 800)
        self._add_menus()
        self._connect()
        self.setWindowTitle(f"{workspace.vault.root.name} – Notewright")
        self.model.refresh()
        background(self, workspace.vault.watch, self._watching)
        self.index.start()
        self.schedule.start()
        self.records = run_menus.install(self)
        self.reading = Reading(self)
        PreviewActions(self.tabs, workspace.settings, self)
        self.automations.run_asked.connect(self.records.show_run)
        self.memory = MemoryParts(self)
        self.tables = TableParts(self)
        self.writing = WritingParts(self)
        self.links = LinkParts(self)

    def present(self) -> None:
        """Come back from the tray, or to the front."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def quit(self) -> None:
        """Close for good, where the window's own button may only send it to the tray."""
        self._quitting = True
        if any(page.buffer.dirty and page.buffer.trouble for page in self.tabs.pages()):
            # The person is about to be asked.
            self.present()
        self.close()

    def open_settings(self) -> SettingsDialog:
        dialog = SettingsDialog(self.workspace, self.model, self)
        dialog.saved.connect(lambda: apply_theme(self.workspace.settings.theme))
        dialog.saved.connect(self.model.refresh)
        dialog.saved.connect(self.index.start)
        dialog.open()
        return dialog

    def choose_vault(self) -> None:
        beside = self.workspace.vault.root.parent
        dialog = file_dialog(self, "Open a folder of notes", beside, QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda folder: self.vault_chosen.emit(Path(folder)))
        dialog.open()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and not self._closing:
            self.console.refresh()
            self.schedule.refresh()
            self.mods.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        """The first request starts the shutdown, which closes the window again when it is safe."""
        event.setAccepted(self._saved)
        if self._closing:
            return
        self.automations.hide_screens()
        self.mods.hide_screen()
        self.studio.hide_screen()
        if not self._quitting and self.workspace.settings.stay_in_tray and self.tray.hold():
            self.tabs.save_all()
            self.hide()
            if self.records.screen:
                self.records.screen.hide()
            return
        if not self.studio.may_quit(self.quit, self._stay):
            return
        self._closing = True
        # Runs end first, since they may still write to an open note.
        self.console.setEnabled(False)
        self.console.stop_all()
        self.schedule.stop_all()
        once(self, self._at_rest, lambda: self.tabs.shutdown(self._close), STOP_SECONDS)

    def _at_rest(self) -> bool:
        return not (self.console.busy or self.schedule.busy or self.mods.busy or self.studio.busy)

    def _stay(self) -> None:
        self._closing = self._quitting = False
        self.present()
        self.console.setEnabled(True)
        self.stayed.emit()

    def _close(self, saved: bool) -> None:
        if not saved:
            self._stay()
            return
        self._saved = True
        self.links.close()
        self.model.close()
        self.index.close()
        self.schedule.close()
        self.mods.close()
        self.tray.close()
        self._door.close()
        self.sidebar.tree.unsubscribe()
        self.console.unsubscribe()
        self.close()
        self.closed.emit()

    def _make_tray(self) -> Tray:
        def present(screen: Callable[[], object]) -> None:
            self.present()
            screen()

        inbox = partial(present, self.automations.open_inbox)
        screen = partial(present, self.automations.open_screen)
        tray = Tray(
            self.schedule, self, {"Open Notewright": self.present, "Inbox": inbox, "Automations": screen}
        )
        tray.menu.addSeparator()
        tray.menu.addAction(self.automations.pause)
        tray.menu.addAction("Quit", self.quit)
        tray.window_asked.connect(self.present)
        tray.inbox_asked.connect(inbox)
        return tray

    def _watching(self, _: None) -> None:
        # Files may change between the first listing and the start of the watch.
        self.sidebar.tree.note_changes({""})
        self.schedule.notes_changed({""})

    def _connect(self) -> None:
        tree, tabs, console = self.sidebar.tree, self.tabs, self.console
        self.sidebar.chosen.connect(tabs.open)
        tree.created.connect(tabs.open)
        tree.trashed.connect(self._trashed)
        tree.listed.connect(self._open_first, Qt.ConnectionType.SingleShotConnection)
        tabs.current_changed.connect(lambda: tree.reveal(tabs.shown_path()))
        tree.listed.connect(console.composer.mentions.set_paths)
        tabs.current_changed.connect(self.sidebar.related.follow)
        tabs.current_changed.connect(self._offer_context)
        tabs.selection_changed.connect(self._offer_context)
        self.model.downloaded.connect(self.index.start)
        tabs.continue_in_console.connect(self._continue)
        tabs.model_needed.connect(self._need_model)
        console.block_ended.connect(tabs.run_ended)
        console.note_clicked.connect(lambda target: tabs.follow_link("", target))
        self.schedule.run_ended.connect(tabs.run_ended)
        self.schedule.run_ended.connect(console.refresh)
        for source in (tree, tabs, self.sidebar.tasks, self.model, self.index, self.schedule):
            source.message.connect(self.status.tell)

    def _add_menus(self) -> None:
        sidebar, tabs, console = self.sidebar, self.tabs, self.console
        menus: dict[str, list[tuple[str, str, Callable[[], object]] | QAction | None]] = {
            "&File": [
                ("&New note…", "Ctrl+N", sidebar.tree.new_note),
                ("&Close note", "Ctrl+W", tabs.close_current),
                ("Move note to &trash…", "", lambda: sidebar.tree.trash_note(tabs.shown_path())),
                None,
                ("&Open vault…", "Ctrl+Shift+O", self.choose_vault),
                ("&Mods, skills and servers…", "Ctrl+7", self.mods.open_screen),
                ("Stu&dio…", "Ctrl+Shift+D", self.studio.open_screen),
                ("&Settings…", "Ctrl+,", self.open_settings),
                None,
                ("&Quit", "Ctrl+Q", self.quit),
            ],
            "&View": [
                ("&Search notes", "Ctrl+Shift+F", lambda: self._go(sidebar, sidebar.search.enter)),
                ("Go to &files", "Ctrl+1", lambda: self._go(sidebar, sidebar.focus_files)),
                ("Go to &note", "Ctrl+2", tabs.focus_editor),
                ("Go to &console", "Ctrl+3", lambda: self._go(console, console.setFocus)),
                ("Go to &tasks", "Ctrl+8", partial(sidebar.enter_page, "Tasks")),
                ("Go to &related notes", "Ctrl+5", lambda: self._go(sidebar, sidebar.focus_related)),
                None,
                ("Show or hide files", "Ctrl+Shift+E", lambda: sidebar.setVisible(sidebar.isHidden())),
                ("Show or hide console", "Ctrl+J", lambda: console.setVisible(console.isHidden())),
                None,
                ("&Pause or resume indexing", "", self.index.toggle_pause),
                ("S&kipped files…", "", self.status.index_bar.show_skipped),
            ],
            "&Agent": [
                ("&Run block at cursor", "Ctrl+Return", tabs.run_at_cursor),
                None,
                ("Ask about the note or s&election", "Ctrl+L", lambda: self._go(console, console.ask_about)),
                ("&New thread", "Ctrl+T", lambda: self._go(console, console.new_thread)),
                ("&Stop", "Ctrl+.", self._stop),
                ("Go to &approval", "Ctrl+4", lambda: self._go(console, console.focus_approval)),
                None,
                ("&Find a thread…", "Ctrl+Shift+J", lambda: self._go(console, console.keeping.find)),
                ("Rena&me thread…", "", console.keeping.rename),
                ("E&xport thread…", "", console.keeping.export),
                ("&Delete thread…", "", console.delete_thread),
            ],
            "A&utomations": [
                ("&Automations and reminders…", "Ctrl+6", self.automations.open_screen),
                ("&Inbox…", "Ctrl+Shift+I", self.automations.open_inbox),
                None,
                self.automations.pause,
            ],
        }
        for title, entries in menus.items():
            menu = self.menuBar().addMenu(title)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, QAction):
                    menu.addAction(entry)
                else:
                    menu.addAction(action(self, *entry))

    def _go(self, pane: QWidget, then: Callable[[], object]) -> None:
        pane.show()
        then()

    def _stop(self) -> None:
        self.console.stop()
        if page := self.tabs.current_page():
            page.blocks.stop_all()

    def _open_first(self, paths: list[str]) -> None:
        notes = list(filter(is_markdown, paths))
        if notes and not (self.links.restored or self.tabs.open_paths()):
            self.tabs.open(min(notes, key=lambda path: (path != "Welcome.md", "/" in path)))

    def _trashed(self, path: str) -> None:
        self.status.tell(f"Moved {path} to the trash.")
        self.tabs.close_path(path)

    def _continue(self, run: Run) -> None:
        self.console.show()
        self.console.show_run(run)

    def _need_model(self) -> None:
        self.console.show()
        self.console.need_model()

    def _offer_context(self) -> None:
        page = self.tabs.current_page()
        selected = page.view.selected if page and page.view.textCursor().hasSelection() else None
        self.console.composer.chips.follow(self.tabs.current_path(), selected)
