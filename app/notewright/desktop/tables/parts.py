"""Joins tables to the main window. What shows one is imported on first use, since it is slow to load."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QTreeWidgetItem, QWidget

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.editor.other import OtherPage
from notewright.desktop.file_dialogs import file_dialog
from notewright.desktop.menus import action, add_to_menu
from notewright.desktop.side_tree import SideTree
from notewright.desktop.theme import icon
from notewright.desktop.widgets import button, column, label, row, tip
from notewright.vault.files import is_base, title_of
from notewright.vault.history import PERSON

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow

PATH = Qt.ItemDataRole.UserRole


class TableParts(QObject):
    """Make it once the window has its menus."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._listed: list[str] = []
        self.list = SideTree("Tables")
        self.list.setRootIsDecorated(False)
        for signal in (self.list.itemClicked, self.list.itemActivated):
            signal.connect(lambda item: window.tabs.open(item.data(0, PATH)))
        self._hint = label(
            "No tables yet. A table's rows are notes, and its cells their properties.", "muted"
        )
        self._hint.setMargin(6)
        pane = QWidget()
        buttons = row(button("New…", self.new_table), button("Import…", self.choose_import))
        pane.setLayout(column(self._hint, self.list, buttons))
        pane.setFocusProxy(self.list)
        window.sidebar.add_page("Tables", "table", pane)
        window.sidebar.tree.listed.connect(self._list)
        window.tabs.make_table = self._make_page
        making = action(window, "New ta&ble…", "", self.new_table)
        add_to_menu(
            window, "&File", "&Close note", making, action(window, "&Import a table…", "", self.choose_import)
        )
        going = action(window, "Go to tables", "Ctrl+9", partial(window.sidebar.enter_page, "Tables"))
        add_to_menu(window, "&View", "Go to &related notes", going)

    def new_table(self) -> None:
        workspace = self._window.workspace

        def work(name: str) -> str:
            folder, _, name = name.rpartition("/")
            edit = workspace.tables.table_edit(name, folder)
            return workspace.vault.write(edit.path, None, edit.after, PERSON).path

        about = "Its rows will be the notes in a folder of this name, such as Books or Work/Clients."
        dialog = NameDialog(self._window, "New table", about, "", work)
        dialog.succeeded.connect(self._window.tabs.open)
        dialog.open()

    def choose_import(self) -> None:
        kinds = "Spreadsheets (*.csv *.tsv *.xlsx)"
        dialog = file_dialog(
            self._window, "Import a table", Path.home(), QFileDialog.FileMode.ExistingFile, kinds
        )
        dialog.fileSelected.connect(lambda name: self.import_file(Path(name)))
        dialog.open()

    def import_file(self, file: Path) -> None:
        from notewright.desktop.tables.import_dialog import ImportDialog

        dialog = ImportDialog(self._window, self._window.workspace, file)
        dialog.succeeded.connect(self._window.tabs.open)
        dialog.open()

    def _make_page(self, path: str, line: int | None) -> OtherPage:
        from notewright.desktop.tables.page import TablePage

        window = self._window
        page = TablePage(window.workspace, path, line)
        page.note_chosen.connect(window.tabs.open)
        page.rename_asked.connect(window.links.renaming.rename)
        page.trash_asked.connect(window.sidebar.tree.trash_note)
        return page

    def _list(self) -> None:
        bases = sorted(
            filter(is_base, self._window.sidebar.tree.files()), key=lambda p: title_of(p).casefold()
        )
        if bases != self._listed:
            self._listed = bases
            self.list.clear()
            stems = [Path(path).stem for path in bases]
            for path in bases:
                item = QTreeWidgetItem(
                    self.list, [path[:-5] if stems.count(Path(path).stem) > 1 else Path(path).stem]
                )
                item.setData(0, PATH, path)
                item.setIcon(0, icon("table"))
                item.setToolTip(0, tip(path))
        self._hint.setVisible(not bases)
