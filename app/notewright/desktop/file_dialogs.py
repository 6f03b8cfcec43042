"""Asking for a file or a folder."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget


def file_dialog(
    parent: QWidget, title: str, folder: Path, mode: QFileDialog.FileMode, kinds: str = ""
) -> QFileDialog:
    """`kinds` is a filter, such as "Images (*.png)". The caller connects it and opens it."""
    dialog = QFileDialog(parent, title, str(folder), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    return dialog


def save_as(parent: QWidget, title: str, file: Path, chosen: Callable[[Path], object]) -> None:
    """Ask where to save a file of this kind, and offer this one."""
    kind = file.suffix[1:]
    dialog = file_dialog(
        parent, title, file.parent, QFileDialog.FileMode.AnyFile, f"{kind.upper()} (*.{kind})"
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(kind)
    dialog.selectFile(file.name)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()
