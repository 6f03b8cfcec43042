"""Asking for a file, without blocking."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

Chosen = Callable[[Path], object]


def ask_to_open(parent: QWidget, title: str, kinds: str, chosen: Chosen) -> None:
    """`kinds` is as "Zip files (*.zip);;All files (*)". With none, it asks for a folder."""
    dialog = _dialog(parent, title, kinds, chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile if kinds else QFileDialog.FileMode.Directory)
    dialog.open()


def ask_where_to_save(parent: QWidget, title: str, kinds: str, offered: Path, chosen: Chosen) -> None:
    """A name that is typed without a suffix gets that of the chosen kind."""

    def follow(kind: str) -> None:
        dialog.setDefaultSuffix(kind.rpartition(".")[2].removesuffix(")"))

    dialog = _dialog(parent, title, kinds, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDirectory(str(offered.parent))
    dialog.selectFile(offered.name)
    follow(dialog.nameFilters()[0])
    dialog.filterSelected.connect(follow)
    dialog.open()


def _dialog(parent: QWidget, title: str, kinds: str, chosen: Chosen) -> QFileDialog:
    dialog = QFileDialog(parent, title, "", kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    return dialog
