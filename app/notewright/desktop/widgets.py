"""Small widgets that the panes share. Whatever text they are given stays plain text."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData, QRect, QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from notewright.desktop.theme import icon
from notewright.runs.events import Progress

# In a row or a column, None is stretch.
Part = QWidget | QLayout | None


def label(text: str = "", role: str = "") -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(True)
    made.setMinimumWidth(1)
    made.setProperty("role", role)
    return made


def say(target: QLabel, text: str) -> None:
    """Set a label that takes no room when it has nothing to say."""
    target.setText(text)
    target.setVisible(bool(text))


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(literal(text))
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: clicked())
    return made


def icon_button(picture: str, name: str, clicked: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setIcon(icon(picture))
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(name)
    made.setToolTip(name)
    made.clicked.connect(lambda: clicked())
    return made


def row(*parts: Part, spacing: int = 8) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, spacing, 0)
    return layout


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, spacing, margin)
    return layout


def _fill(layout: QHBoxLayout | QVBoxLayout, parts: tuple[Part, ...], spacing: int, margin: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)


def empty_page(picture: str, title: str, text: str, *more: QWidget) -> QWidget:
    """What a screen shows when it has nothing to list."""
    drawn = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
    drawn.setPixmap(icon(picture).pixmap(44, 44))
    words = label(title, "title"), label(text, "muted")
    for each in words:
        each.setAlignment(Qt.AlignmentFlag.AlignCenter)
    page = QWidget()
    page.setLayout(column(None, drawn, *words, *(row(None, each, None) for each in more), None, spacing=10))
    return page


def set_role(widget: QWidget, role: str) -> None:
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def literal(text: str) -> str:
    """Text for a button or a menu, where "&" marks a shortcut."""
    return text.replace("&", "&&")


def tip(text: str) -> str:
    """Text for a tooltip, which guesses whether it was given HTML."""
    return f"<span style='white-space: pre-wrap'>{html.escape(text)}</span>" if text else ""


def message_box(parent: QWidget | None, heading: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("Notewright")
    box.setContentsMargins(4, 10, 12, 8)
    box.setTextFormat(Qt.TextFormat.PlainText)
    # The informative text ignores the text format, so everything goes in the main text.
    box.setText(f"{heading}\n\n{text}")
    return box


def confirm(
    parent: QWidget,
    question: str,
    text: str,
    action: str,
    yes: Callable[[], object],
    no: Callable[[], object] = lambda: None,
) -> None:
    """Ask before something destructive. Enter and Escape both mean no."""
    box = message_box(parent, question, text)
    agree = box.addButton(action, QMessageBox.ButtonRole.AcceptRole)
    set_role(agree, "danger")
    agree.clicked.connect(lambda: yes())
    box.finished.connect(lambda: None if box.clickedButton() is agree else no())
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.open()


def show_folder(folder: str) -> str:
    """Open it in the file manager. Gives what to tell the person if there is none."""
    opened = QDesktopServices.openUrl(QUrl.fromLocalFile(folder + "/"))
    return "" if opened else f"No program is set to open folders. This one is at {folder}"


def local_files(data: QMimeData) -> list[Path]:
    """Those that were dropped or pasted."""
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Choice(QComboBox):
    """A combo box with the theme's chevron, whose width does not depend on its longest item."""

    def __init__(self, name: str, role: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("role", role)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self._chevron = icon("chevron-down")

    def choose(self, data: object) -> None:
        self.setCurrentIndex(max(0, self.findData(data)))

    def fitted(self) -> QStyleOptionComboBox:
        """What is drawn. Qt would cut a long text in the middle of a letter."""
        self.initStyleOption(option := QStyleOptionComboBox())
        field = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        room = field.width() - (0 if option.currentIcon.isNull() else option.iconSize.width() + 4)
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        return option

    def paintEvent(self, event: QPaintEvent) -> None:
        option, painter = self.fitted(), QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
            self._chevron.paint(painter, QRect(self.width() - 23, (self.height() - 16) // 2, 16, 16))


class WideButton(QPushButton):
    """A button that takes the width it is given, and shortens its text to fit."""

    def __init__(self, text: str, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_full_text(text)

    def set_full_text(self, text: str) -> None:
        self.setAccessibleName(text)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        text = self.fontMetrics().elidedText(
            self.accessibleName(), Qt.TextElideMode.ElideRight, self.width() - 44
        )
        self.setText(literal(text if self.icon().isNull() else f" {text}"))


class Bar(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTextVisible(False)

    def show_progress(self, progress: Progress | None) -> None:
        self.setVisible(progress is not None)
        if progress:
            # Thousandths, since a download's byte count overflows Qt's int.
            self.setRange(0, 1000 if progress.total else 0)
            self.setValue(1000 * progress.done // progress.total if progress.total else 0)


def progress_text(progress: Progress) -> str:
    if not progress.total:
        return f"{progress.what}…"
    return f"{progress.what} · {100 * progress.done // progress.total}%"
