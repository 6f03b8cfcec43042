"""The window's actions for how notes are shown: live preview and zoom."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from notewright.desktop.editor.tabs import NoteTabs
from notewright.desktop.menus import action, add_to_menu, separator
from notewright.desktop.worker import Latest, explain
from notewright.desktop.zoom import zoom
from notewright.settings import Settings

_ZOOM_STEP = 10


class PreviewActions(QObject):
    def __init__(self, tabs: NoteTabs, settings: Settings, window: QMainWindow) -> None:
        super().__init__(tabs)
        self._tabs = tabs
        self._settings = settings
        self._saving: Latest[None] = Latest(self, self._saved)
        zoom.set(settings.zoom)
        self.source_mode = QAction("Source &mode", self, checkable=True, checked=settings.source_mode)
        self.source_mode.setShortcut(QKeySequence("Ctrl+Shift+M"))
        self.source_mode.toggled.connect(self._chosen)
        self.tick = action(self, "Tick or untick the task", "Ctrl+Shift+Return", self._tick)
        zooming = (
            action(self, "Zoom in", "Ctrl++; Ctrl+=", lambda: self._zoom(zoom.percent + _ZOOM_STEP)),
            action(self, "Zoom out", "Ctrl+-", lambda: self._zoom(zoom.percent - _ZOOM_STEP)),
            action(self, "Reset the zoom", "Ctrl+Shift+0", lambda: self._zoom(100)),
        )
        add_to_menu(window, "&View", "&Search notes", self.source_mode, self.tick, *zooming, separator(self))
        tabs.current_changed.connect(self._apply)

    def _chosen(self) -> None:
        self._apply()
        self._save()

    def _zoom(self, percent: int) -> None:
        zoom.set(percent)
        self._tabs.message.emit(f"Notes are shown at {zoom.percent}%.")
        self._save()

    def _save(self) -> None:
        chosen, percent = self.source_mode.isChecked(), zoom.percent
        self._saving.run(lambda: self._settings.change(source_mode=chosen, zoom=percent))

    def _saved(self, error: Exception | None) -> None:
        if error:
            self._tabs.message.emit(explain(error))

    def _apply(self) -> None:
        if page := self._tabs.current_page():
            page.view.preview.set_source_mode(self.source_mode.isChecked())
            page.view.reshaped.emit()

    def _tick(self) -> None:
        if (page := self._tabs.current_page()) and page.view.isVisible():
            page.blocks.ticking.toggle(page.view.textCursor().block())
