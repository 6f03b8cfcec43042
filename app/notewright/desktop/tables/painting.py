"""How a cell's value looks, in the grid and on a card."""

from decimal import Decimal
from typing import Any

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter

from notewright.desktop.theme import colors, icon
from notewright.expressions.files import File, Link
from notewright.tables.result import Column, Failed, cell_text

ICONS = {
    "text": "text-short",
    "number": "pound",
    "checkbox": "checkbox-marked-outline",
    "date": "calendar-outline",
    "select": "menu-down-outline",
    "list": "format-list-bulleted",
    "relation": "link-variant",
}
# More is never visible, and is slow to measure.
_LONGEST = 300
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute


def picture_of(column: Column) -> str:
    own = {"formula": "function-variant", "ai": "creation"}.get(column.id.partition(".")[0])
    return own or ("file-document-outline" if column.id == "file.name" else ICONS[column.type])


def is_editable(column: Column) -> bool:
    return not column.computed or column.id.startswith("ai.")


def one_line(value: Any) -> str:
    return " ".join(cell_text(value)[:_LONGEST].split())


def write(painter: QPainter, box: QRect, text: str, ink: str, right: bool = False) -> None:
    painter.setPen(QColor(getattr(colors(), ink)))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, _RIGHT if right else _LEFT, shown)


def paint_value(
    painter: QPainter, box: QRect, column: Column, value: Any, ai: str = "", *, lined_up: bool = False
) -> None:
    """`ai` is the cell's state, if it has one. Numbers that are `lined_up` stand at the right."""
    if isinstance(value, Failed) or ai == "stale":
        sign, ink = ("alert-circle-outline", "danger") if isinstance(value, Failed) else ("history", "muted")
        icon(sign, ink).paint(painter, box.x(), box.center().y() - 7, 15, 15)
        text = value.cause if isinstance(value, Failed) else f"{one_line(value)} (stale)"
        write(painter, box.adjusted(20, 0, 0, 0), " ".join(text.split()), ink)
    elif ai == "missing":
        write(painter, box, "Not filled", "muted")
    elif isinstance(value, bool) or (column.type == "checkbox" and value is None):
        picture = icon("checkbox-marked", "accent") if value else icon("checkbox-blank-outline")
        picture.paint(painter, box.x(), box.center().y() - 8, 18, 18)
    elif isinstance(value, list) or (column.type == "select" and value):
        _pills(painter, box, value if isinstance(value, list) else [value])
    else:
        ink = "accent" if isinstance(value, Link | File) else "text"
        write(painter, box, one_line(value), ink, lined_up and isinstance(value, Decimal))


def _pills(painter: QPainter, box: QRect, items: list[Any]) -> None:
    metrics, left = painter.fontMetrics(), box.x()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for place, item in enumerate(items):
        room = box.right() - left - 26 * (place + 1 < len(items))
        if room < 40 and place:
            write(
                painter,
                QRect(left, box.y(), box.right() - left, box.height()),
                f"+{len(items) - place}",
                "muted",
            )
            return
        width, height = min(metrics.horizontalAdvance(one_line(item)) + 16, room), metrics.height() + 4
        pill = QRect(left, box.center().y() - height // 2 + 1, width, height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors().code))
        painter.drawRoundedRect(pill, 6, 6)
        write(
            painter,
            pill.adjusted(7, 0, -6, 0),
            one_line(item),
            "accent" if isinstance(item, Link) else "text",
        )
        left += width + 4
