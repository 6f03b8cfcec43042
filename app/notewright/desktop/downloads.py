"""The settings' page of bundled models to download."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from notewright.desktop.model_state import ModelState
from notewright.desktop.widgets import Bar, button, column, discard, label, progress_text, row, say
from notewright.models.base import Listing
from notewright.models.catalogue import size_text


class Downloads(QWidget):
    # A download was finished, paused or given up.
    ended = Signal()

    def __init__(self, model: ModelState) -> None:
        super().__init__()
        self._state = model
        self._downloading = False
        # By name, for the models that are not here yet.
        self.buttons: dict[str, QPushButton] = {}
        self._offers: list[QWidget] = []
        self._offer_rows = column(spacing=12)
        self.activity, self.notes = label(), label(role="muted")
        self.bar = Bar("Download progress")
        self.pause = button("Pause", model.pause_download)
        intro = label("Bundled models run on this machine and need no other program.", "muted")
        progress = row(column(self.activity, self.bar, spacing=4), self.pause, spacing=12)
        layout = column(intro, self._offer_rows, progress, self.notes, None, spacing=14)
        layout.setContentsMargins(0, 18, 0, 0)
        self.setLayout(layout)
        model.changed.connect(self._show_progress)
        self._show_progress()

    def show_models(self, listings: list[Listing]) -> None:
        while self._offers:
            discard(self._offers.pop())
        self.buttons = {}
        for each in listings:
            if each.provider != "bundled":
                continue
            words = "Downloaded" if each.installed else f"Download {size_text(each.size)}"
            action = button(words, partial(self._state.download, each.name))
            action.setAccessibleName(f"{each.name}: {words}")
            action.setMinimumWidth(150)
            action.setEnabled(False)
            if not each.installed:
                self.buttons[each.name] = action
            about = column(label(each.name, "heading"), label(each.description, "muted"), spacing=2)
            layout = row(about, action, spacing=12)
            layout.setStretch(0, 1)
            self._offers.append(QWidget())
            self._offers[-1].setLayout(layout)
            self._offer_rows.addWidget(self._offers[-1])
        self._show_progress()

    def _show_progress(self) -> None:
        state, progress = self._state, self._state.download_progress
        say(self.activity, progress_text(progress) if progress else "")
        say(self.notes, "\n".join([*state.download_notices, state.download_error]).strip())
        self.bar.show_progress(progress)
        self.pause.setVisible(bool(progress))
        for action in self.buttons.values():
            action.setEnabled(not progress)
        if self._downloading and not progress:
            self.ended.emit()
        self._downloading = bool(progress)
