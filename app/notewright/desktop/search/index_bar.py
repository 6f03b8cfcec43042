"""The index's corner of the status bar: its progress, pause, and the files that it skipped."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from notewright.desktop.search.index_state import IndexState
from notewright.desktop.theme import file_icon, icon
from notewright.desktop.widgets import Bar, button, column, icon_button, label, progress_text, row, say, tip

# The work after one save is over sooner, and should not flash by.
QUIET_MS = 700


class IndexBar(QWidget):
    def __init__(self, index: IndexState) -> None:
        super().__init__()
        self._index = index
        self._lasting = False
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._lasted)
        self.activity = label(role="muted")
        self.activity.setWordWrap(False)
        self.bar = Bar("Progress of indexing")
        self.bar.setFixedWidth(90)
        self.pause = icon_button("pause", "Pause indexing", index.toggle_pause)
        self.pause.setIconSize(QSize(15, 15))
        self.skipped = button("Skipped files", self.show_skipped, "quiet")
        self.skipped.setIcon(icon("file-alert-outline"))
        self.setLayout(row(self.activity, self.bar, self.pause, self.skipped, spacing=6))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        index.changed.connect(self._show)
        self._show()

    def show_skipped(self) -> None:
        SkippedFiles(self._index.status.skipped, self.window()).open()

    def _lasted(self) -> None:
        self._lasting = True
        self._show()

    def _show(self) -> None:
        status, progress = self._index.status, self._index.progress()
        paused = status.paused
        if not progress:
            self._lasting = False
            self._timer.stop()
        elif not self._lasting and not self._timer.isActive():
            self._timer.start()
        shown = progress if self._lasting or paused else None
        halt = "Indexing is paused" if paused else "Indexing has stopped" if status.error else ""
        say(self.activity, halt or (progress_text(shown) if shown else ""))
        self.activity.setToolTip(tip(status.error))
        self.bar.show_progress(shown if shown and shown.total else None)
        self.pause.setVisible(paused or bool(shown))
        self.pause.setIcon(icon("play" if paused else "pause"))
        self.pause.setAccessibleName("Resume indexing" if paused else "Pause indexing")
        self.pause.setToolTip(self.pause.accessibleName())
        count = len(status.skipped)
        self.skipped.setText(f" {count:,} file{'s' * (count != 1)} skipped")
        self.skipped.setVisible(bool(count))


class SkippedFiles(QDialog):
    def __init__(self, skipped: dict[str, str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Skipped files")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.files = QListWidget()
        self.files.setAccessibleName("Skipped files")
        self.files.setProperty("role", "side")
        self.files.setWordWrap(True)
        self.files.setIconSize(QSize(20, 20))
        self.files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for path, reason in sorted(skipped.items()):
            name = path.rpartition("/")[2]
            reason = f"It{reason.removeprefix(name)}" if reason.startswith(f"{name} ") else reason
            QListWidgetItem(file_icon(path), f"{path}\n{reason}", self.files)
        intro = "Search and agents cannot read these files, or parts of them."
        intro += " Each is tried again when it changes."
        close = button("Close", self.accept)
        close.setDefault(True)
        heading = label(intro if skipped else "No file was skipped.", "muted")
        self.setLayout(column(heading, self.files, row(None, close), spacing=12, margin=20))
        self.resize(560, 340)
