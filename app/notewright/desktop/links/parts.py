"""Joins links and the ways of getting around to the main window."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QObject, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from notewright.desktop.editor.page import NotePage
from notewright.desktop.links.completion import Completion
from notewright.desktop.links.layout import Layout
from notewright.desktop.links.palette import open_palette
from notewright.desktop.links.panes import BacklinksPane, OutlinePane, TagsPane
from notewright.desktop.links.picker import Picker
from notewright.desktop.links.renaming import Renaming
from notewright.desktop.links.state import LinkState
from notewright.desktop.links.switcher import open_switcher
from notewright.desktop.links.travel import Travel
from notewright.desktop.menus import action, add_to_menu, menu_named
from notewright.desktop.widgets import literal
from notewright.desktop.worker import background
from notewright.vault.relinking import after_move

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow


class LinkParts(QObject):
    """Make it once the window has its menus."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        vault, sidebar = window.workspace.vault, window.sidebar
        self.state = LinkState(vault, self)
        self.travel = Travel(window.tabs, vault)
        self.renaming = Renaming(window, vault, sidebar.tree)
        self.outline, self.backlinks, self.tags = (
            OutlinePane(),
            BacklinksPane(self.state),
            TagsPane(self.state),
        )
        sidebar.add_page("Outline", "format-list-text", self.outline)
        sidebar.add_page("Backlinks", "link-variant", self.backlinks)
        sidebar.add_page("Tags", "tag-outline", self.tags)
        window.tabs.strip.show_actions(self.travel.back, self.travel.forward)
        self._file = window.workspace.state.path.with_name("window.json")
        self._layout = Layout.load(self._file)
        # Whether the vault has been open before, so that no note need be chosen for the person.
        self.restored = self._layout.tabs is not None
        self._sides = {"sidebar": window.sidebar, "console": window.console}
        # Closing saves it too. This is for a window that never gets to close.
        self._saving = QTimer(self, singleShot=True, interval=5000)
        self._saving.timeout.connect(lambda: background(self, partial(self._present().save, self._file)))
        self._add_actions()
        self._connect()
        # Once the other parts have added their pages and are listening for tabs.
        QTimer.singleShot(0, self, self._restore_notes)
        self._restore_frame()

    def switch(self) -> Picker:
        tabs = self._window.tabs
        return open_switcher(self._window, self.state, tabs.current_path(), tabs.open, tabs.open_or_create)

    def search_tag(self, tag: str) -> None:
        sidebar = self._window.sidebar
        sidebar.show()
        sidebar.search.query.setText(f"tag:{tag}")
        sidebar.search.query.setFocus()

    def close(self) -> None:
        self._saving.stop()
        self._present().save(self._file)
        self.state.unsubscribe()

    def _connect(self) -> None:
        window, tabs, tree = self._window, self._window.tabs, self._window.sidebar.tree
        tree.listed.connect(self._listed)
        tree.rename_asked.connect(self.renaming.rename)
        tree.move_asked.connect(self.renaming.choose_folder)
        tree.dropped.connect(self.renaming.move)
        tree.folder_asked.connect(self.renaming.new_folder)
        tree.undo_asked.connect(self.renaming.undo)
        tabs.page_added.connect(self._attach)
        tabs.current_changed.connect(self._switched)
        tabs.moved.connect(self._moved)
        self.outline.chosen.connect(tabs.open)
        self.backlinks.chosen.connect(tabs.open)
        self.tags.chosen.connect(self.search_tag)
        for source in (self.state, self.renaming):
            source.message.connect(window.status.tell)
        for signal in (tabs.current_changed, tabs.page_closed, window.panes.splitterMoved):
            signal.connect(self._save_soon)

    def _listed(self) -> None:
        self.state.set_paths(self._window.sidebar.tree.files())
        for page in self._window.tabs.pages():
            self._check_links(page)

    def _check_links(self, page: NotePage) -> None:
        page.view.preview.highlighter.check_links(partial(self.state.is_missing, source=page.path))

    def _save_soon(self) -> None:
        self._saving.start()

    def _attach(self, page: NotePage) -> None:
        window = self._window
        Completion(page, self.state, window.workspace, window.writing.blocks).message.connect(
            window.status.tell
        )
        page.view.tag_opened.connect(self.search_tag)
        self._check_links(page)
        if page.path in self._layout.reading:
            self._layout.reading.remove(page.path)
            page.set_reading(True)

    def _switched(self, path: str | None) -> None:
        self.state.visit(path)
        self.backlinks.follow(path)
        self.outline.follow(self._window.tabs.current_page())

    def _moved(self, old: str, new: str) -> None:
        self.state.recent = [after_move(path, old, new) for path in self.state.recent]
        self._window.sidebar.tree.follow(old, new)

    def _on_chosen(self, act: Callable[[str], object]) -> None:
        """On what is selected in the files if the keyboard is there, else on the open tab."""
        tree = self._window.sidebar.tree
        if path := (tree.hasFocus() and tree.selected()) or self._window.tabs.shown_path():
            act(path)
        else:
            self._window.status.tell("Open a note first, or choose one in the files.")

    def _add_actions(self) -> None:
        window, make, renaming = self._window, partial(action, self._window), self.renaming
        add_to_menu(window, "&File", "New ta&ble…", make("New &folder…", "", window.sidebar.tree.new_folder))
        add_to_menu(
            *(window, "&File", "Move note to &trash…"),
            make("R&ename…", "F2", partial(self._on_chosen, renaming.rename)),
            make("Move to fol&der…", "", partial(self._on_chosen, renaming.choose_folder)),
            make("&Undo rename…", "", renaming.undo),
        )
        recent = self._recent_vaults(menu_named(window, "&File"))
        add_to_menu(window, "&File", "&Mods, skills and servers…", recent.menuAction())
        for name, key in (("Outline", "L"), ("Backlinks", "B"), ("Tags", "G")):
            enter = partial(window.sidebar.enter_page, name)
            add_to_menu(
                window,
                "&View",
                "Go to &related notes",
                make(f"Go to {name.lower()}", f"Ctrl+Shift+{key}", enter),
            )
        for step, key in ((self.travel.back, "Left"), (self.travel.forward, "Right")):
            # On macOS, Alt and an arrow move by words.
            keys = [f"Alt+{key}", f"Ctrl+Alt+{key}"][sys.platform == "darwin" :]
            step.setShortcuts([QKeySequence(each) for each in keys])
        go = QMenu("&Go", window.menuBar())
        go.addAction(make("&Quick switcher…", "Ctrl+O", self.switch))
        go.addAction(make("&Command palette…", "Ctrl+P", lambda: open_palette(window, self._layout.commands)))
        go.addSeparator()
        go.addActions([self.travel.back, self.travel.forward])
        go.addSeparator()
        go.addAction(make("&Next tab", "Ctrl+PgDown; Ctrl+Tab", partial(window.tabs.turn, 1)))
        go.addAction(make("&Previous tab", "Ctrl+PgUp; Ctrl+Shift+Tab", partial(window.tabs.turn, -1)))
        go.addAction(make("&Reopen closed tab", "Ctrl+Shift+T", self.travel.reopen))
        window.menuBar().insertMenu(menu_named(window, "&Agent").menuAction(), go)

    def _recent_vaults(self, parent: QMenu) -> QMenu:
        window, menu = self._window, QMenu("Recent v&aults", parent)
        for vault in map(Path, window.workspace.settings.recent_vaults):
            if vault != window.workspace.vault.root:
                words = literal(f"{vault.name}  ({vault.parent})")
                menu.addAction(action(window, words, "", partial(window.vault_chosen.emit, vault)))
        if menu.isEmpty():
            menu.addAction("No other vault has been open").setEnabled(False)
        return menu

    def _restore_frame(self) -> None:
        window, layout = self._window, self._layout
        window.restoreGeometry(QByteArray.fromHex(layout.geometry.encode()))
        window.panes.restoreState(QByteArray.fromHex(layout.panes.encode()))
        window.sidebar.tree.unfold(layout.folders)
        for name in self._sides.keys() & layout.hidden:
            self._sides[name].hide()
        self.state.recent = layout.recent

    def _restore_notes(self) -> None:
        self._window.sidebar.show_page(self._layout.page)
        self._window.tabs.restore(self._layout.tabs or [], self._layout.current)

    def _present(self) -> Layout:
        window = self._window
        return Layout(
            tabs=window.tabs.places(),
            current=window.tabs.shown_path(),
            reading=[page.path for page in window.tabs.pages() if page.is_reading],
            recent=self.state.recent,
            commands=self._layout.commands,
            page=window.sidebar.page,
            folders=window.sidebar.tree.unfolded(),
            hidden=[name for name, side in self._sides.items() if side.isHidden()],
            panes=bytes(window.panes.saveState().data()).hex(),
            geometry=bytes(window.saveGeometry().data()).hex(),
        )
