"""The status bar: brief messages, background progress, and the model with where it runs."""

from collections.abc import Callable
from pathlib import PurePath

from PySide6.QtWidgets import QStatusBar, QWidget

from notewright.desktop.model_state import ModelState
from notewright.desktop.search.index_bar import IndexBar
from notewright.desktop.search.index_state import IndexState
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Bar, button, label, literal, progress_text, say, set_role, tip


class StatusBar(QStatusBar):
    def __init__(
        self, model: ModelState, index: IndexState, open_settings: Callable[[], object], inbox: QWidget
    ) -> None:
        super().__init__()
        self._model = model
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.activity = label(role="muted")
        self.activity.setWordWrap(False)
        self.bar = Bar("Background progress")
        self.bar.setFixedWidth(110)
        self.model_button = button("Looking for a model…", open_settings, "quiet")
        self.index_bar = IndexBar(index)
        for widget in (self.index_bar, self.activity, self.bar, inbox, self.model_button):
            self.addPermanentWidget(widget)
        model.changed.connect(self._show)
        self._show()

    def tell(self, text: str) -> None:
        # Longer messages stay longer.
        self.showMessage(" ".join(text.split()), 5000 + 60 * len(text))

    def _show(self) -> None:
        progress = self._model.download_progress or self._model.warming
        say(self.activity, progress_text(progress) if progress else "")
        self.bar.show_progress(progress)
        status = self._model.status
        if status is None:
            return
        name = PurePath(status.name).name if status.name.startswith("gguf:") else status.name
        role, picture = "remote", icon("cloud-upload-outline", "danger")
        if not status.local:
            text = f"Remote: {name} · {'your text leaves this machine' if status.ready else 'not in use'}"
        elif remote := self._model.remote_helpers:
            text = f"Remote for some work: {', '.join(dict.fromkeys(remote))} · text may leave this machine"
        elif status.ready:
            role, text, picture = "quiet", f"{name} · on this machine", icon("laptop", "accent")
        else:
            text = f"{name} · not ready" if name else "No model yet"
            role, picture = "quiet", icon("alert-circle-outline")
        if role != self.model_button.property("role"):
            set_role(self.model_button, role)
        self.model_button.setText(literal(f" {text}"))
        self.model_button.setIcon(picture)
        self.model_button.setToolTip(tip(status.reason))
        self.model_button.setAccessibleName(f"Model: {text}. Open the settings")
