"""Pages of captioned fields."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)


def form(*fields: QWidget) -> QWidget:
    """A page of fields, each captioned with its accessible name. A label explains the field above it."""
    page = QWidget()
    grid = QGridLayout(page)
    grid.setContentsMargins(0, 18, 0, 0)
    grid.setHorizontalSpacing(16)
    grid.setVerticalSpacing(8)
    grid.setColumnMinimumWidth(0, 130)
    grid.setColumnStretch(1, 1)
    for place, field in enumerate(fields):
        if field.accessibleName():
            caption = QLabel(field.accessibleName())
            caption.setBuddy(field)
            grid.addWidget(caption, place, 0)
            if isinstance(field, QPlainTextEdit):
                caption.setAlignment(Qt.AlignmentFlag.AlignTop)
                caption.setContentsMargins(0, 6, 0, 0)
        elif isinstance(field, QLabel):
            field.setContentsMargins(0, 0, 0, 8)
        grid.addWidget(field, place, 1)
    grid.setRowStretch(len(fields), 1)
    return page


def line_field(name: str, text: str, placeholder: str) -> QLineEdit:
    line = QLineEdit(text)
    line.setAccessibleName(name)
    line.setPlaceholderText(placeholder)
    return line


def number_field(name: str, least: int, value: int, unit: str) -> QSpinBox:
    box = QSpinBox()
    box.setAccessibleName(name)
    box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
    box.setRange(least, 10_000_000)
    box.setValue(min(value, box.maximum()))
    box.setSuffix(unit)
    return box
