"""A list to tick things in, with a field that narrows it."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QAbstractItemModel, QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from notewright.desktop.forms import line_field
from notewright.desktop.listing import Index
from notewright.desktop.theme import icon
from notewright.desktop.widgets import column, tip

_KEY = Qt.ItemDataRole.UserRole


class _Ticks(QStyledItemDelegate):
    """The style draws its own boxes black on a clear background. And here the whole row can be clicked."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        features = QStyleOptionViewItem.ViewItemFeature
        option.features = option.features & ~features.HasCheckIndicator | features.HasDecoration
        ticked = option.checkState == Qt.CheckState.Checked
        option.icon = icon("checkbox-marked", "accent") if ticked else icon("checkbox-blank-outline")
        option.decorationSize = QSize(18, 18)

    def editorEvent(
        self, event: QEvent, model: QAbstractItemModel, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if not isinstance(event, QMouseEvent):
            return super().editorEvent(event, model, option, index)
        if event.type() != QEvent.Type.MouseButtonRelease or event.button() != Qt.MouseButton.LeftButton:
            return False
        role, states = Qt.ItemDataRole.CheckStateRole, Qt.CheckState
        ticked = states(index.data(role)) == states.Checked
        return model.setData(index, states.Unchecked if ticked else states.Checked, role)


class Checklist(QWidget):
    edited = Signal()

    def __init__(self, name: str, find: str = "") -> None:
        """With no words for `find`, it has no such field."""
        super().__init__()
        self.query = line_field(find, "", find)
        self.query.textChanged.connect(self._narrow)
        self.items = QListWidget()
        self.items.setAccessibleName(name)
        self.items.setProperty("role", "side")
        self.items.setItemDelegate(_Ticks(self.items))
        self.items.setUniformItemSizes(True)
        self.items.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.items.itemChanged.connect(self.edited)
        self.setLayout(column(self.query, self.items, spacing=6))
        if not find:
            self.query.hide()

    def show_items(self, texts: Mapping[str, str], ticked: Collection[str]) -> None:
        """The ticked come first. One that is not on offer is listed too, so that saving does not lose it."""
        with QSignalBlocker(self.items):
            self.items.clear()
            for key in dict.fromkeys([*ticked, *texts]):
                item = QListWidgetItem(texts.get(key, key))
                item.setData(_KEY, key)
                item.setToolTip(tip(item.text()))
                item.setCheckState(Qt.CheckState.Checked if key in ticked else Qt.CheckState.Unchecked)
                self.items.addItem(item)
        self._narrow()

    @property
    def ticked(self) -> list[str]:
        return [each.data(_KEY) for each in self._all() if each.checkState() == Qt.CheckState.Checked]

    def tick(self, keys: Collection[str], on: bool = True) -> None:
        with QSignalBlocker(self.items):
            for each in self._all():
                if each.data(_KEY) in keys:
                    each.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
        self.edited.emit()

    def tick_shown(self, on: bool) -> None:
        self.tick({each.data(_KEY) for each in self._all() if not each.isHidden()}, on)

    def _all(self) -> list[QListWidgetItem]:
        return [self.items.item(place) for place in range(self.items.count())]

    def _narrow(self) -> None:
        words = self.query.text().casefold().split()
        for each in self._all():
            each.setHidden(not all(word in each.text().casefold() for word in words))
