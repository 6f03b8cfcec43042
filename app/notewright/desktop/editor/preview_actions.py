"""The window's actions for live preview."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from notewright.desktop.editor.tabs import NoteTabs
from notewright.desktop.menus import action, add_to_menu, separator
from notewright.desktop.worker import background
from notewright.settings import Settings


class PreviewActions(QObject):
    def __init__(self, tabs: NoteTabs, settings: Settings, window: QMainWindow) -> None:
        super().__init__(tabs)
        self._tabs = tabs
        self._settings = settings
        self.source_mode = QAction("Source &mode", self, checkable=True, checked=settings.source_mode)
        self.source_mode.setShortcut(QKeySequence("Ctrl+Shift+M"))
        self.source_mode.toggled.connect(self._chosen)
        self.tick = action(self, "Tick or untick the task", "Ctrl+Shift+Return", self._tick)
        add_to_menu(window, "&View", "&Search notes", self.source_mode, self.tick, separator(self))
        tabs.current_changed.connect(self._apply)

    def _chosen(self) -> None:
        self._apply()
        chosen = self.source_mode.isChecked()
        background(self, lambda: self._settings.change(source_mode=chosen))

    def _apply(self) -> None:
        if page := self._tabs.current_page():
            page.view.preview.set_source_mode(self.source_mode.isChecked())
            page.view.reshaped.emit()

    def _tick(self) -> None:
        if (page := self._tabs.current_page()) and page.view.isVisible():
            page.blocks.ticking.toggle(page.view.textCursor().block())
