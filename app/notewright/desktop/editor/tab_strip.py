"""How the tabs look: their names, their close buttons and the buttons before them."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabBar, QTabWidget, QToolButton, QWidget

from notewright.desktop.editor.other import OtherPage
from notewright.desktop.editor.page import NotePage
from notewright.desktop.theme import icon
from notewright.desktop.widgets import icon_button, literal, row, tip

Page = NotePage | OtherPage
_SIDE = QTabBar.ButtonPosition.RightSide


class _Bar(QTabBar):
    def minimumTabSizeHint(self, index: int) -> QSize:
        """Many tabs scroll, where Qt would first cut every name to a few letters."""
        return self.tabSizeHint(index)


class TabStrip(QTabWidget):
    close_asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        bar = _Bar(self, movable=True, elideMode=Qt.TextElideMode.ElideRight, usesScrollButtons=True)
        self.setTabBar(bar)
        bar.setDrawBase(False)
        bar.setAccessibleName("Open notes")

    def pages(self) -> list[Page]:
        return [page for page in map(self.widget, range(self.count())) if isinstance(page, Page)]

    def current(self) -> Page | None:
        page = self.currentWidget()
        return page if isinstance(page, Page) else None

    def insert(self, page: Page, index: int) -> None:
        closer = icon_button("close", "Close", partial(self.close_asked.emit, page))
        closer.setObjectName("close")
        closer.setIconSize(QSize(14, 14))
        closer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        index = self.insertTab(index, page, literal(page.title))
        self.tabBar().setTabButton(index, _SIDE, closer)
        if isinstance(page, OtherPage):
            self.setTabIcon(index, icon(page.picture))
        self.label(page)

    def label(self, page: Page) -> None:
        """The close button is a dot while the note is unsaved."""
        index, bar = self.indexOf(page), self.tabBar()
        closer = bar.tabButton(index, _SIDE)
        if not isinstance(closer, QToolButton):
            return
        stuck = isinstance(page, NotePage) and page.buffer.trouble not in ("", "read_only")
        unsaved = stuck or (isinstance(page, NotePage) and page.view.note.isModified())
        self.setTabText(index, literal(page.title))
        self.setTabToolTip(index, tip(page.path))
        bar.setAccessibleTabName(index, f"{page.title}, not saved" if unsaved else page.title)
        closer.setAccessibleName(f"Close {page.title}")
        closer.setIcon(icon("circle-medium", "danger" if stuck else "accent") if unsaved else icon("close"))
        closer.setToolTip("Not saved yet. Close" if unsaved else "Close")

    def show_actions(self, *actions: QAction) -> None:
        """As buttons before the tabs."""
        corner, buttons = QWidget(), [QToolButton() for _ in actions]
        for each, action in zip(buttons, actions, strict=True):
            each.setDefaultAction(action)
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(*buttons, spacing=0)
        layout.setContentsMargins(6, 0, 4, 4)
        corner.setLayout(layout)
        self.setCornerWidget(corner, Qt.Corner.TopLeftCorner)
