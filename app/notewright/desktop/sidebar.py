"""The left pane: a search box over the file tree, which gives way to the results."""

import re
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from notewright.desktop.files import FileTree
from notewright.desktop.theme import colors, icon
from notewright.desktop.widgets import column, icon_button, label, row, say, tip
from notewright.desktop.worker import background, explain
from notewright.vault.text import split_lines
from notewright.workspace import Workspace

PLACE = Qt.ItemDataRole.UserRole
Index = QModelIndex | QPersistentModelIndex


def best_line(hit: dict[str, Any], query: str) -> tuple[int, str]:
    """The number of the passage's line that holds most of the words, and its text from near the first."""
    words = re.findall(r"\w+", query.lower())
    lines = split_lines(hit["text"]) or [""]
    offset = max(range(len(lines)), key=lambda n: sum(word in lines[n].lower() for word in words))
    text = " ".join(" ".join(line.lstrip("#>-* \t") for line in lines[offset:]).split())
    text = text.removeprefix(f"{hit['title']} ") if lines[offset].strip("# \r\n") == hit["title"] else text
    first = min((text.lower().find(word) for word in words if word in text.lower()), default=0)
    start = text.rfind(" ", 0, first - 20) + 1 if first > 30 else 0
    return hit["line"] + offset, ("…" if start else "") + text[start : start + 200]


class _TwoLines(QStyledItemDelegate):
    """Draws an item's first line as a title, and the rest as a muted excerpt."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 3 * option.fontMetrics.height() + 16)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        title, _, excerpt = index.data().partition("\n")
        box, height = option.rect.adjusted(8, 7, -8, -7), option.fontMetrics.height()
        painter.save()
        painter.setPen(QColor(colors().muted))
        painter.drawText(box.adjusted(0, height + 2, 0, 0), Qt.TextFlag.TextWordWrap, excerpt)
        font = QFont(option.font)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(QColor(colors().text))
        painter.drawText(box, 0, painter.fontMetrics().elidedText(title, option.textElideMode, box.width()))
        painter.restore()


class Sidebar(QWidget):
    # A path, and a line or None.
    chosen = Signal(str, object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._searching = False
        self.tree = FileTree(workspace)
        self.tree.chosen.connect(lambda path: self.chosen.emit(path, None))
        self.tree.listed.connect(self._changed)
        self.query = QLineEdit()
        self.query.setPlaceholderText("Search notes")
        self.query.setAccessibleName("Search notes")
        self.query.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition).setText("Search")
        self.query.textChanged.connect(self._changed)
        self.results = QListWidget()
        self.results.setAccessibleName("Search results")
        self.results.setProperty("role", "side")
        self.results.setItemDelegate(_TwoLines(self.results))
        self.results.itemClicked.connect(self._open)
        self.results.hide()
        self.hint = label(role="muted")
        self.hint.setMargin(6)
        self.hint.hide()
        self._timer = QTimer(self, singleShot=True, interval=150)
        self._timer.timeout.connect(self._search)
        name = label(workspace.vault.root.name, "heading")
        name.setWordWrap(False)
        name.setIndent(6)
        name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        name.setToolTip(tip(str(workspace.vault.root)))
        header = row(name, icon_button("square-edit-outline", "New note", self.tree.new_note))
        self.setLayout(column(header, self.query, self.hint, self.tree, self.results, spacing=10, margin=12))
        self.setMinimumWidth(190)

    def focus_search(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def focus_files(self) -> None:
        self.query.clear()
        self.tree.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search box and the results pass on."""
        item = self.results.currentItem() or self.results.item(0)
        if event.key() == Qt.Key.Key_Escape:
            self.focus_files()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and item:
            self._open(item)
        elif event.key() == Qt.Key.Key_Down and self.query.hasFocus():
            self.results.setCurrentRow(0)
            (self.results if item else self.tree).setFocus()
        else:
            super().keyPressEvent(event)

    def _open(self, item: QListWidgetItem) -> None:
        self.chosen.emit(*item.data(PLACE))

    def _changed(self) -> None:
        wanted = bool(self.query.text().strip())
        self.tree.setVisible(not wanted)
        self.results.setVisible(wanted)
        if wanted:
            say(self.hint, "" if self.results.count() else "Searching…")
            self._timer.start()
        else:
            self.results.clear()
            say(self.hint, "" if self.tree.topLevelItemCount() else "No notes yet. Make one with Ctrl+N.")

    def _search(self) -> None:
        query = self.query.text().strip()
        if self._searching or not query:
            return
        self._searching = True

        def ended(outcome: list[dict[str, Any]] | Exception) -> None:
            self._searching = False
            if query != self.query.text().strip():
                self._search()
                return
            self.results.clear()
            if isinstance(outcome, Exception):
                say(self.hint, explain(outcome))
                return
            say(self.hint, "" if outcome else f"No note mentions “{query}”. Try other words.")
            for hit in outcome:
                line, excerpt = best_line(hit, query)
                item = QListWidgetItem(f"{hit['title']}\n{excerpt}", self.results)
                item.setData(PLACE, (hit["path"], line))
                item.setToolTip(tip(f"{hit['path']}, line {line}"))

        background(self, lambda: self._workspace.search(query, k=30), ended, ended)
