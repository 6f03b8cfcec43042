"""The widgets that edit one value, by its field's type."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCharFormat
from PySide6.QtWidgets import (
    QCalendarWidget,
    QCompleter,
    QLineEdit,
    QMenu,
    QStyledItemDelegate,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from notewright.desktop.links.picker import MOST, Picker
from notewright.desktop.theme import icon
from notewright.expressions.files import File, Link
from notewright.expressions.values import to_text
from notewright.tables.notes import DATE
from notewright.tables.result import Column, Failed
from notewright.vault.choosing import Option, Options
from notewright.vault.dates import parse_date
from notewright.vault.files import title_of

_HINTS = {"date": "2026-03-02, or Friday", "list": "One, another", "number": "0"}


def items_in(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]


def is_plain(value: Any) -> bool:
    """Whether one line of text can stand for it without loss."""
    return not any(isinstance(each, dict | list) for each in items_in(value))


class ValueEdit(QLineEdit):
    # A day or a choice was picked, which needs no Enter.
    picked = Signal()

    def __init__(self, column: Column, value: Any, today: date, parent: QWidget | None = None) -> None:
        super().__init__(parent, maxLength=2**24, placeholderText=_HINTS.get(column.type, ""))
        self._column, self._today = column, today
        self._items = [] if isinstance(value, Failed) else items_in(value)
        self._given = as_typed(self._items)
        self.setAccessibleName(column.label)
        self.setText(self._given)
        if column.type == "date":
            calendar = self.addAction(icon("calendar-outline"), QLineEdit.ActionPosition.TrailingPosition)
            calendar.setText("Choose a day")
            calendar.triggered.connect(self._calendar)
        elif column.choices and not column.multiple:
            completer = QCompleter(list(column.choices), self)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
            self.setCompleter(completer)
            if popup := completer.popup():
                popup.setProperty("role", "choices")
                popup.setItemDelegate(QStyledItemDelegate(popup))
            completer.activated.connect(self._pick)

    @property
    def is_changed(self) -> bool:
        return self.text() != self._given

    def value(self) -> Any:
        text = self.text().strip()
        if self._column.type == "date" and not DATE.fullmatch(text):
            return parse_date(text, self._today) or text
        if not self._column.multiple:
            return text
        # An item that has a comma in it stays one item.
        kept = {_written(each).strip(): each for each in self._items}
        whole = "".join(f"{re.escape(each)}(?=\\s*(?:,|$))|" for each in kept if "," in each)
        found = re.findall(rf"\s*({whole}(?:\[\[.*?\]\]|[^,])+)", text)
        return [kept.get(each.strip(), each.strip()) for each in found if each.strip()]

    def offer_choices(self) -> None:
        if completer := self.completer():
            if popup := completer.popup():
                # It is as wide as the cell otherwise, which cuts the choices short.
                popup.setMinimumWidth(popup.sizeHintForColumn(0) + 24)
            completer.complete()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = completer.popup() if (completer := self.completer()) else None
        if not (popup and popup.isVisible() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)
            return
        # Qt would only close the list if nothing matches, and take the first choice for an empty cell.
        popup.hide()
        typed = self.text().strip()
        begun = [each for each in self._column.choices if each.casefold().startswith(typed.casefold())]
        whole = [each for each in begun if len(each) == len(typed)]
        is_final = not typed or not self.is_changed or typed in begun
        self._pick(self.text() if is_final else [*whole, *begun, typed][0])

    def _pick(self, text: str) -> None:
        self.setText(text)
        self.picked.emit()

    def _calendar(self) -> None:
        menu, calendar = QMenu(self), _themed_calendar()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        day = QDate.fromString(self.text()[:10], Qt.DateFormat.ISODate)
        calendar.setSelectedDate(day if day.isValid() else QDate(*self._today.timetuple()[:3]))
        # A time of day stays.
        time = self.text()[10:] if day.isValid() else ""

        def chosen(day: QDate) -> None:
            menu.close()
            self._pick(day.toString(Qt.DateFormat.ISODate) + time)

        calendar.clicked.connect(chosen)
        calendar.activated.connect(chosen)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(calendar)
        menu.addAction(holder)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        calendar.setFocus()


def _themed_calendar() -> QCalendarWidget:
    """Qt's own has red weekends and black arrows, whatever the theme."""
    calendar = QCalendarWidget()
    calendar.setMinimumSize(300, 240)
    calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
    for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
        calendar.setWeekdayTextFormat(day, QTextCharFormat())
    for name, picture in (("prevmonth", "chevron-left"), ("nextmonth", "chevron-right")):
        if arrow := calendar.findChild(QToolButton, f"qt_calendar_{name}"):
            arrow.setIcon(icon(picture))
    return calendar


def as_typed(value: Any) -> str:
    """The text that gives this value back, with links whole."""
    return ", ".join(map(_written, items_in(value)))


def _written(item: Any) -> str:
    return str(item) if isinstance(item, Link) else to_text(item)


def pick_relation(
    window: QWidget, column: Column, value: Any, paths: Sequence[str], chosen: Callable[[Any], object]
) -> Picker:
    """Choosing a note that is linked already takes it out."""
    held = [] if isinstance(value, Failed) else items_in(value)
    linked = {(each.path if isinstance(each, Link | File) else None) or to_text(each): each for each in held}
    options = Options(
        Option(
            title_of(path), "Linked. Enter takes it out" if path in linked else path.rpartition("/")[0], path
        )
        for path in dict.fromkeys([*linked, *paths])
    )

    def choose(path: str) -> None:
        if path in linked:
            chosen([each for each in held if each is not linked[path]])
        else:
            chosen([*held, path] if column.multiple else path)

    def find(typed: str) -> list[Option]:
        name, found = typed.strip(), options.matching(typed.strip(), MOST, list(linked))
        known = not name or any(each.name.casefold() == name.casefold() for each in found)
        return [*found, *([] if known else [Option(name, "Link to a note that is yet to be made", name)])]

    picker = Picker(window, f"Choose a note for {column.label}", "Enter links   ·   Esc closes", find)
    picker.nothing.setText("There is no note to link to yet. Type a name.")
    picker.chosen.connect(lambda option: choose(option.value))
    return picker
