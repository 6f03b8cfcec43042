"""Completes `@` in a message with the title of a note or document."""

import heapq
import posixpath
import re
from collections import Counter

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QTextEdit

from notewright.desktop.editor.offsets import from_qt, to_qt
from notewright.desktop.theme import file_icon
from notewright.desktop.widgets import tip
from notewright.strings import fold
from notewright.vault.files import is_markdown, title_of

ROWS = 6
PATH = Qt.ItemDataRole.UserRole
# Not after a letter, where it belongs to an address.
_TYPED = re.compile(r"(?<![A-Za-z0-9_.])@(?:\[\[?)?(?!\s)([^@\[\]]{0,80})$")


class Mentions(QListWidget):
    """The titles on offer. The keyboard stays in the box, which hands over the keys that the list wants."""

    def __init__(self, box: QTextEdit) -> None:
        super().__init__()
        self._box = box
        self._paths: list[str] = []
        self._titles: dict[str, str] | None = None
        # The positions of the `@` being completed, and of one that is done with.
        self._start = self._dismissed = -1
        self.setAccessibleName("Notes and documents to mention")
        self.setProperty("role", "side")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setIconSize(QSize(16, 16))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._insert)
        box.cursorPositionChanged.connect(self._offer)
        box.textChanged.connect(self._offer)
        self.hide()

    def set_paths(self, paths: list[str]) -> None:
        self._paths, self._titles = paths, None

    def take_key(self, key: int) -> bool:
        """Whether the key was meant for the list."""
        if self.isHidden():
            return False
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.setCurrentRow((self.currentRow() + (1 if key == Qt.Key.Key_Down else -1)) % self.count())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab):
            self._insert(self.currentItem())
        elif key == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            return False
        return True

    def dismiss(self) -> None:
        self._dismissed = self._start
        self.hide()

    def _folded(self) -> dict[str, str]:
        if self._titles is None:
            self._titles = {path: fold(title_of(path)) for path in self._paths}
        return self._titles

    def _offer(self) -> None:
        cursor = self._box.textCursor()
        line = cursor.block().text()
        typed = _TYPED.search(line[: from_qt(line, cursor.positionInBlock())])
        self._start = cursor.block().position() + to_qt(line, typed.start()) if typed else -1
        if self._start != self._dismissed:
            self._dismissed = -1
        wanted = typed and self._start != self._dismissed and not cursor.hasSelection()
        paths = self._matching(fold(typed[1])) if typed and wanted else []
        self.clear()
        for path in paths:
            words = " · ".join(filter(None, (title_of(path), posixpath.dirname(path))))
            item = QListWidgetItem(file_icon(path), words, self)
            item.setData(PATH, path)
            item.setToolTip(tip(path))
        self.setVisible(bool(paths))
        if paths:
            self.setCurrentRow(0)
            self.setFixedHeight(len(paths) * self.sizeHintForRow(0) + 6)

    def _matching(self, typed: str) -> list[str]:
        titles = self._folded()
        if typed.endswith(" ") and typed.strip() in titles.values():
            return []
        found = (path for path, title in titles.items() if typed in (fold(path) if "/" in typed else title))

        def rank(path: str) -> tuple[bool, bool, int, str]:
            title = titles[path]
            return not title.startswith(typed), f" {typed}" not in f" {title}", len(title), path

        return heapq.nsmallest(ROWS, found, key=rank)

    def _insert(self, item: QListWidgetItem) -> None:
        path, titles = item.data(PATH), self._folded()
        name = title_of(path)
        if Counter(titles.values())[titles[path]] > 1:
            name = path[:-3] if is_markdown(path) else path
        cursor = self._box.textCursor()
        cursor.setPosition(self._start, QTextCursor.MoveMode.KeepAnchor)
        self.dismiss()
        cursor.insertText(f"@{name} " if re.fullmatch(r"\w+", name) else f"@[[{name}]] ")
        self._box.setFocus()
