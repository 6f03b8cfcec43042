"""The frames that the screens share."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QFrame, QLayout, QScrollArea, QSplitter, QTabWidget, QWidget

from notewright.desktop.widgets import button, column, label, row

Screen = TypeVar("Screen", bound=QWidget)


def tabbed(name: str, pages: Mapping[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.tabBar().setProperty("role", "pages")
    tabs.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs


class TabbedScreen(QDialog):
    """It only holds the pages, each of which loads what it shows when it is shown."""

    def __init__(self, parent: QWidget, title: str, pages: Mapping[str, QWidget], size: QSize) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.tabs = tabbed("Pages", pages)
        heading = row(label(title, "title"), None, button("Close", self.reject))
        self.setLayout(column(heading, self.tabs, spacing=6, margin=22))
        self.resize(size.boundedTo(self.screen().availableSize()))
        self.tabs.setFocus()


def present(screen: Screen) -> Screen:
    screen.show()
    screen.raise_()
    screen.activateWindow()
    return screen


class Nothing(QWidget):
    """What a screen shows when it has nothing to."""

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.text = label(role="title"), label(role="muted")
        for each in (self.heading, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, self.heading, self.text, None, margin=40))

    def say(self, heading: str, text: str) -> None:
        self.heading.setText(heading)
        self.text.setText(text)


def side_by_side(left: QLayout, right: QWidget, width: int) -> QSplitter:
    side = QWidget()
    side.setLayout(left)
    side.setMinimumWidth(220)
    panes = QSplitter(childrenCollapsible=False, handleWidth=1)
    panes.addWidget(side)
    panes.addWidget(right)
    panes.setStretchFactor(1, 1)
    panes.setSizes([width, 1])
    return panes


def scrolling(content: QLayout) -> QScrollArea:
    page = QWidget()
    page.setLayout(content)
    area = QScrollArea(widgetResizable=True)
    area.setProperty("role", "bare")
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


def reveal(area: QScrollArea, part: QWidget) -> None:
    """Scroll to its top. `ensureWidgetVisible` would show only the line of a text's cursor."""

    def scroll() -> None:
        bar = area.verticalScrollBar()
        bar.setValue(bar.value() + part.mapTo(area.viewport(), QPoint()).y() - 16)

    # Its place is known only once the page has been laid out.
    QTimer.singleShot(50, part, scroll)
