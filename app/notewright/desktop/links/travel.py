"""Back and forward through the places that the person has been."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QMouseEvent

from notewright.desktop.editor.page import NotePage
from notewright.desktop.editor.tabs import NoteTabs, Place
from notewright.desktop.theme import icon
from notewright.vault.relinking import after_move
from notewright.vault.vault import Vault

KEPT = 100


class Travel(QObject):
    def __init__(self, tabs: NoteTabs, vault: Vault) -> None:
        super().__init__(tabs)
        self._tabs = tabs
        self._vault = vault
        self._behind: list[Place] = []
        self._ahead: list[Place] = []
        self._closed: list[Place] = []
        self.back = QAction(icon("arrow-left"), "Go &back", self, enabled=False)
        self.forward = QAction(icon("arrow-right"), "Go for&ward", self, enabled=False)
        self.back.setIconVisibleInMenu(False)
        self.forward.setIconVisibleInMenu(False)
        self.back.triggered.connect(lambda: self._go(self._behind, self._ahead))
        self.forward.triggered.connect(lambda: self._go(self._ahead, self._behind))
        tabs.left.connect(self._left)
        tabs.page_closed.connect(self._closed.append)
        tabs.moved.connect(self._moved)
        tabs.page_added.connect(self._watch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        buttons = Qt.MouseButton
        if not isinstance(event, QMouseEvent) or event.button() not in (
            buttons.BackButton,
            buttons.ForwardButton,
        ):
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            (self.back if event.button() == buttons.BackButton else self.forward).trigger()
        return True

    def reopen(self) -> None:
        while self._closed:
            path, line = self._closed.pop()
            if path not in self._tabs.open_paths() and (self._vault.root / path).is_file():
                self._tabs.return_to((path, line))
                return

    def _watch(self, page: NotePage) -> None:
        def watch_reading() -> None:
            if page.reading:
                page.reading.viewport().installEventFilter(self)

        page.view.viewport().installEventFilter(self)
        page.reading_changed.connect(watch_reading)

    def _left(self, place: Place) -> None:
        if self._behind[-1:] != [place]:
            self._behind[:] = [*self._behind[-KEPT:], place]
        self._ahead.clear()
        self._enable()

    def _go(self, source: list[Place], other: list[Place]) -> None:
        here = self._tabs.place()
        while source and not self._tabs.is_opening():
            place = source.pop()
            if place != here and (self._vault.root / place[0]).is_file():
                other += [here] if here else []
                self._tabs.return_to(place)
                break
        self._enable()

    def _moved(self, old: str, new: str) -> None:
        for places in (self._behind, self._ahead, self._closed):
            places[:] = [(after_move(path, old, new), line) for path, line in places]

    def _enable(self) -> None:
        self.back.setEnabled(bool(self._behind))
        self.forward.setEnabled(bool(self._ahead))
