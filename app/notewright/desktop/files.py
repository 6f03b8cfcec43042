"""The tree of the vault's folders, notes, documents and attachments."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QSize, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QTreeWidgetItem

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.side_tree import SideTree
from notewright.desktop.theme import file_icon, icon
from notewright.desktop.widgets import confirm, local_files, message_box, tip
from notewright.desktop.worker import background, explain, on_ui
from notewright.errors import NotewrightError
from notewright.vault.attachments import copy_into
from notewright.vault.files import is_base, is_listed, is_markdown, is_note_or_document, scan, title_of
from notewright.vault.history import PERSON
from notewright.vault.relinking import after_move
from notewright.vault.vault import Vault
from notewright.workspace import Workspace

PATH = Qt.ItemDataRole.UserRole


def _natural(path: str) -> list[str | int]:
    """Sorts "Week 2" before "Week 10"."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", path.casefold()))]


def _list(vault: Vault) -> dict[str, list[str]]:
    """Each folder's entries in order, parents before children. A folder's path ends in "/"."""
    entries = defaultdict(list)
    notes, listed = scan(vault.root, wanted=is_listed)
    folders = set(listed)
    for path in [*notes, *folders]:
        while path := posixpath.dirname(path):
            folders.add(path)
    for path in [f"{each}/" for each in sorted(folders - {""}, key=_natural)] + sorted(notes, key=_natural):
        parent = posixpath.dirname(path.rstrip("/"))
        entries[parent and f"{parent}/"].append(path)
    return dict(sorted(entries.items()))


class FileTree(SideTree):
    chosen = Signal(str)
    created = Signal(str)
    trashed = Signal(str)
    versions_asked = Signal(str)
    rename_asked = Signal(str)
    move_asked = Signal(str)
    undo_asked = Signal()
    # A new one, inside this one.
    folder_asked = Signal(str)
    # A path, and the folder that it was dropped on.
    dropped = Signal(str, str)
    # The paths of all notes and documents, after each listing.
    listed = Signal(object)
    # Some file was saved, made or removed.
    changed = Signal()
    message = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Notes")
        self._workspace = workspace
        self._items: dict[str, QTreeWidgetItem] = {}
        self._icons = {"/": icon("folder-outline")}
        # Folders to unfold once they are listed.
        self._to_unfold: set[str] = set()
        self._changed: set[str] = set()
        self._listing = False
        self._current: str | None = None
        self.setIconSize(QSize(16, 16))
        self.setDragDropMode(SideTree.DragDropMode.DragDrop)
        self.setDropIndicatorShown(False)
        self.setAutoExpandDelay(700)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.itemClicked.connect(self._activate)
        self._timer = QTimer(self, singleShot=True, interval=100)
        self._timer.timeout.connect(self._refresh)
        self.unsubscribe = workspace.vault.subscribe(on_ui(self, self.note_changes))
        self._refresh()

    def paths(self) -> list[str]:
        return list(filter(is_note_or_document, self._items))

    def files(self) -> list[str]:
        """Attachments too."""
        return sorted(path for path in self._items if not path.endswith("/"))

    def folders(self) -> list[str]:
        return sorted(path for path in self._items if path.endswith("/"))

    def unfolded(self) -> list[str]:
        return [*self._to_unfold, *(path for path in self.folders() if self._items[path].isExpanded())]

    def unfold(self, folders: list[str]) -> None:
        self._to_unfold.update(folders)

    def follow(self, old: str, new: str) -> None:
        """A folder that moves stays unfolded."""
        self.unfold([after_move(path, old, new) for path in self.unfolded() if path.startswith(f"{old}/")])

    def new_folder(self) -> None:
        self.folder_asked.emit(posixpath.dirname(self.selected()))

    def reveal(self, path: str | None) -> None:
        self._current = path
        if item := self._items.get(path or ""):
            self.setCurrentItem(item)
            self.scrollToItem(item)
        else:
            self.clearSelection()

    def new_note(self) -> None:
        """Ask for a name, and make the note beside the selected one."""
        folder = posixpath.dirname(self.selected())

        def work(name: str) -> str:
            path = posixpath.join(folder, name if name.lower().endswith(".md") else f"{name}.md")
            return str(self._workspace.call("notes.create", {"path": path, "text": ""})["path"])

        about = f"It goes in {folder or self._workspace.vault.root.name}. Work/Ideas makes a folder too."
        dialog = NameDialog(self.window(), "New note", about, "", work)
        dialog.succeeded.connect(self.created.emit)
        dialog.open()

    def trash_note(self, path: str | None) -> None:
        if not path or not (is_markdown(path) or is_base(path)):
            return
        vault = self._workspace.vault

        def move() -> None:
            background(
                self,
                lambda: vault.write(path, vault.read(path).text, None, PERSON),
                lambda change: self.trashed.emit(change.path),
                lambda error: message_box(self, "The note was not moved.", explain(error)).open(),
            )

        question = f"Move “{title_of(path)}” to the trash?"
        confirm(self, question, "File › Trash brings it back.", "Move to trash", move)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        if item and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate(item)
        elif event.key() == Qt.Key.Key_Delete:
            self.trash_note(self.selected())
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undo_asked.emit()
        else:
            super().keyPressEvent(event)

    def mimeData(self, items: Sequence[QTreeWidgetItem]) -> QMimeData:
        """As files too, so that one that is dropped on a note is linked there."""
        data, root = super().mimeData(items), self._workspace.vault.root
        data.setUrls([QUrl.fromLocalFile(root / item.data(0, PATH)) for item in items])
        return data

    def supportedDropActions(self) -> Qt.DropAction:
        """No other program may take a file out of the vault."""
        return Qt.DropAction.CopyAction

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        super().dragEnterEvent(event)
        self._take_as_copy(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)
        self._take_as_copy(event)

    def _take_as_copy(self, event: QDropEvent) -> None:
        """Told of a move, a file manager would delete the originals."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(bool(local_files(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        """The rows follow the disk, so Qt must not move them."""
        item = self.itemAt(event.position().toPoint())
        self.stopAutoScroll()
        self.setState(SideTree.State.NoState)
        event.ignore()
        folder = posixpath.dirname(item.data(0, PATH)) if item else ""
        if event.source() is not self and (sources := local_files(event.mimeData())):
            self._take_as_copy(event)
            self._copy(sources, folder)
        elif path := self.selected():
            self.dropped.emit(path, folder)

    def _copy(self, sources: list[Path], folder: str) -> None:
        root = self._workspace.vault.root

        def work() -> str:
            copies, faults = [], []
            for source in sources:
                try:
                    copies.append(copy_into(root, folder, source))
                except NotewrightError as error:
                    faults.append(str(error))
            return " ".join([*faults, f"Copied to {', '.join(copies)}." * bool(copies)]).strip()

        def done(said: str) -> None:
            self.message.emit(said)
            self.unfold([f"{folder}/"])
            self.note_changes({""})

        background(self, work, done)

    def selected(self) -> str:
        return next((str(item.data(0, PATH)) for item in self.selectedItems()), "")

    def _activate(self, item: QTreeWidgetItem) -> None:
        path = item.data(0, PATH)
        if path.endswith("/"):
            item.setExpanded(not item.isExpanded())
        else:
            self.chosen.emit(path)

    def _show_menu(self, at: QPoint) -> None:
        item = self.itemAt(at)
        path = item.data(0, PATH) if item else ""
        if not item:
            self.clearSelection()
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("New note…", self.new_note)
        menu.addAction("New folder…", self.new_folder)
        if path:
            menu.addSeparator()
            menu.addAction("Rename…", lambda: self.rename_asked.emit(path))
            menu.addAction("Move to folder…", lambda: self.move_asked.emit(path))
        if is_markdown(path) or is_base(path):
            menu.addAction("Earlier versions…", lambda: self.versions_asked.emit(path))
            menu.addAction("Move to trash…", lambda: self.trash_note(path))
        menu.popup(self.viewport().mapToGlobal(at))

    def note_changes(self, paths: set[str]) -> None:
        self._changed |= paths
        if not self._timer.isActive():
            self._timer.start()

    def _refresh(self) -> None:
        if self._listing:
            self._timer.start()
            return
        self._listing = True
        changed, self._changed = self._changed, set()
        known = bool(changed) and all(path in self._items for path in changed)
        vault = self._workspace.vault

        def work() -> dict[str, list[str]] | None:
            # Most changes are saves, which need no walk of the vault.
            return None if known and all(map(vault.exists, changed)) else _list(vault)

        background(self, work, self._show, self._failed)

    def _failed(self, error: Exception) -> None:
        self._listing = False
        self.message.emit(explain(error))

    def _show(self, entries: dict[str, list[str]] | None) -> None:
        """Add and remove only what differs, so expansion, selection and scrolling stay."""
        self._listing = False
        self.changed.emit()
        if entries is None:
            return
        wanted = {path for paths in entries.values() for path in paths}
        for path in sorted(self._items.keys() - wanted, reverse=True):
            item = self._items.pop(path)
            (item.parent() or self.invisibleRootItem()).removeChild(item)
        for folder, paths in entries.items():
            parent = self._items[folder] if folder else self.invisibleRootItem()
            for place, path in enumerate(paths):
                if path not in self._items:
                    self._items[path] = self._item(path)
                    parent.insertChild(place, self._items[path])
                    if path == self._current:
                        self.reveal(path)
        for path in self._to_unfold & self._items.keys():
            self._items[path].setExpanded(True)
        self._to_unfold.clear()
        self.listed.emit(self.paths())

    def _item(self, path: str) -> QTreeWidgetItem:
        is_folder = path.endswith("/")
        item = QTreeWidgetItem([posixpath.basename(path[:-1]) if is_folder else title_of(path)])
        item.setData(0, PATH, path)
        kind = "/" if is_folder else posixpath.splitext(path)[1]
        if kind not in self._icons:
            self._icons[kind] = file_icon(path)
        item.setIcon(0, self._icons[kind])
        item.setToolTip(0, tip(path))
        return item
