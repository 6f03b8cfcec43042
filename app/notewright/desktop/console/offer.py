"""The card that offers a download, or says why there is no model. Nothing downloads without a click."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from notewright.desktop.model_state import ModelState
from notewright.desktop.widgets import (
    Bar,
    button,
    column,
    label,
    progress_text,
    row,
    say,
    set_role,
)
from notewright.models.catalogue import size_text
from notewright.models.embedders import ENGLISH


class Offer(QFrame):
    def __init__(self, model: ModelState, open_settings: Callable[[], object]) -> None:
        super().__init__()
        self._model = model
        self._name = ""
        self._declined = False
        self.setProperty("role", "card")
        self.setAccessibleName("Model")
        self.heading = label(role="heading")
        self.body = label(role="muted")
        self.notices = label(role="muted")
        self.error = label(role="danger")
        self.activity = label()
        self.bar = Bar("Download progress")
        self.download = button("Download", lambda: model.download(self._name), "primary")
        self.pause = button("Cancel", model.pause_download)
        self.retry = button("Check again", model.refresh)
        self.settings = button("Settings…", open_settings, "quiet")
        self.decline = button("Not now", self._decline, "quiet")
        buttons = row(self.download, self.pause, self.retry, self.settings, self.decline, None)
        self.setLayout(
            column(
                self.heading, self.body, self.notices, self.error, self.activity, self.bar, buttons, margin=14
            )
        )
        model.changed.connect(self._show)
        self.hide()

    def draw_attention(self) -> None:
        set_role(self, "attention")

    def _decline(self) -> None:
        self._declined = True
        self._show()

    def _show(self) -> None:
        model, status = self._model, self._model.status
        if status is None or (status.ready and (self._declined or not model.embedder_size)):
            set_role(self, "card")
            self.hide()
            return
        action = ""
        if status.ready:
            action = f"Download {size_text(model.embedder_size)}"
            self._name, heading = ENGLISH, "Help this model choose its tools"
            body = "A small extra download makes it pick the right tool more often. It runs on this machine."
        elif offer := status.offer:
            self._name = offer.name
            heading, body = "Get a model that runs on this machine", offer.description
            action = f"Download {size_text(offer.size)}"
        else:
            self._name, heading, body = "", "The model is not ready", status.reason
        mine = self._name == model.download_name
        progress = model.download_progress
        self.heading.setText(heading)
        self.body.setText(body)
        say(self.notices, "\n".join(model.download_notices) if mine else "")
        say(self.error, model.download_error if mine else "")
        say(self.activity, progress_text(progress) if progress else "")
        self.bar.show_progress(progress)
        self.download.setText(
            "Resume" if mine and (model.download_paused or model.download_error) else action
        )
        self.download.setVisible(bool(self._name) and not progress)
        self.pause.setVisible(bool(progress))
        self.retry.setVisible(not self._name and not progress)
        self.settings.setVisible(not status.ready and not progress)
        self.decline.setVisible(status.ready and not progress)
        self.show()
