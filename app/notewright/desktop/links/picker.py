"""A box to type in over a list to choose from, laid over the window."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)
from shiboken6 import isValid

from notewright.desktop.theme import colors
from notewright.desktop.widgets import column, discard, label
from notewright.vault.choosing import Option

# The most that a list is given.
MOST = 50
Index = QModelIndex | QPersistentModelIndex
Picture = Callable[[Option], QIcon]


class OptionList(QListWidget):
    """The keyboard stays where the typing is, which hands over the keys that the list wants."""

    chosen = Signal(object)

    def __init__(self, name: str, picture: Picture | None = None) -> None:
        super().__init__()
        self.options: Sequence[Option] = ()
        self.picture = picture
        self.setAccessibleName(name)
        self.setProperty("role", "side")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Row(self))
        self.itemClicked.connect(lambda item: self.chosen.emit(self.options[self.row(item)]))

    @property
    def current(self) -> Option | None:
        return self.options[self.currentRow()] if self.options else None

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 14

    def offer(self, options: Sequence[Option], rows: int) -> None:
        if options != self.options:
            self.clear()
            self.options = options
            for option in options:
                # The text is for screen readers.
                QListWidgetItem(", ".join(filter(None, option[:2])), self)
            self.setCurrentRow(0)
        self.setFixedHeight(min(len(options), rows) * self.row_height + 2 * self.frameWidth())

    def take_key(self, key: int) -> bool:
        steps: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
        pages: dict[int, int] = {Qt.Key.Key_PageUp: -8, Qt.Key.Key_PageDown: 8}
        if self.options and key in steps:
            self.setCurrentRow((self.currentRow() + steps[key]) % self.count())
        elif self.options and key in pages:
            self.setCurrentRow(min(max(self.currentRow() + pages[key], 0), self.count() - 1))
        return key in steps or key in pages


class _Row(QStyledItemDelegate):
    def __init__(self, rows: OptionList) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._rows.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rows, metrics = self._rows, option.fontMetrics
        rows.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, rows)
        shown, box = rows.options[index.row()], option.rect.adjusted(10, 0, -10, 0)
        if rows.picture:
            rows.picture(shown).paint(painter, box.x(), box.center().y() - 7, 16, 16)
            box = box.adjusted(24, 0, 0, 0)
        room = max(box.width() - metrics.horizontalAdvance(shown.name) - 20, box.width() // 3)
        detail = metrics.elidedText(shown.detail, Qt.TextElideMode.ElideRight, room)
        room = box.width() - (metrics.horizontalAdvance(detail) + 16 if detail else 0)
        name = metrics.elidedText(shown.name, Qt.TextElideMode.ElideRight, room)
        middle = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute
        painter.save()
        painter.setPen(QColor(colors().muted))
        painter.drawText(box, middle | Qt.AlignmentFlag.AlignRight, detail)
        painter.setPen(QColor(colors().text))
        painter.drawText(box, middle | Qt.AlignmentFlag.AlignLeft, name)
        painter.restore()


class Picker(QWidget):
    chosen = Signal(object)
    # Shift+Enter, with what was typed.
    insisted = Signal(str)

    def __init__(
        self,
        window: QWidget,
        prompt: str,
        keys: str,
        find: Callable[[str], Sequence[Option]],
        picture: Picture | None = None,
    ) -> None:
        for other in window.findChildren(Picker):
            other.dismiss()
        # A picture of the window lies behind it. Seen through, the window would be painted at every key.
        self._behind = _dimmed(window)
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._window = window
        self._find = find
        self._before = QApplication.focusWidget()
        self.query = QLineEdit(placeholderText=prompt)
        self.query.setAccessibleName(prompt)
        self.query.setStyleSheet("font-size: 11.5pt; padding: 8px 10px;")
        self.query.textChanged.connect(self.refresh)
        self.rows = OptionList("Matches", picture)
        self.rows.chosen.connect(self._choose)
        self.nothing = label("Nothing matches. Try fewer letters.", "muted")
        self.nothing.setMargin(10)
        footer = label(keys, "muted")
        footer.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._card = QFrame(self)
        self._card.setProperty("role", "card")
        self._card.setLayout(column(self.query, self.rows, self.nothing, footer, spacing=8, margin=10))
        self.setGeometry(window.rect())
        self.query.installEventFilter(self)
        window.installEventFilter(self)
        self.refresh()
        self.show()
        self.query.setFocus()

    def refresh(self) -> None:
        found = self._find(self.query.text())
        self.rows.offer(found, max(min(10, (self._window.height() - 220) // self.rows.row_height), 2))
        self.rows.setVisible(bool(found))
        self.nothing.setVisible(not found)
        self._place()

    def dismiss(self) -> None:
        self._window.removeEventFilter(self)
        self.query.removeEventFilter(self)
        if self.query.hasFocus() and self._before and isValid(self._before):
            self._before.setFocus()
        discard(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._window:
            if event.type() == QEvent.Type.Resize:
                self.dismiss()
        elif event.type() == QEvent.Type.FocusOut:
            # Not for its own context menu, nor for a look at another program.
            if self.isActiveWindow() and self._window.focusWidget() is not self.query:
                self.dismiss()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self._take_key(event)
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._behind)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._card.geometry().contains(event.position().toPoint()):
            self.dismiss()

    def _place(self) -> None:
        width = min(600, self.width() - 40)
        self._card.setGeometry((self.width() - width) // 2, 80, width, self._card.heightForWidth(width))

    def _take_key(self, event: QKeyEvent) -> bool:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return self.rows.take_key(event.key()) or event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self.query.text().strip():
            self.dismiss()
            self.insisted.emit(self.query.text().strip())
        elif option := self.rows.current:
            self._choose(option)
        return True

    def _choose(self, option: Option) -> None:
        self.dismiss()
        self.chosen.emit(option)


def _dimmed(window: QWidget) -> QPixmap:
    picture = window.grab()
    with QPainter(picture) as painter:
        painter.fillRect(window.rect(), QColor(0, 0, 0, 70))
    return picture
