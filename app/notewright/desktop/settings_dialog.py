"""The settings dialog."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QWidget,
)

from notewright.desktop.connectors import ConnectorSettings
from notewright.desktop.downloads import Downloads
from notewright.desktop.forms import form, line_field, number_field
from notewright.desktop.model_state import ModelState
from notewright.desktop.runs.settings import AgentSettings
from notewright.desktop.screens import tabbed
from notewright.desktop.search.settings import SearchSettings
from notewright.desktop.widgets import (
    Choice,
    button,
    column,
    label,
    say,
)
from notewright.desktop.worker import background, explain
from notewright.errors import BadInput, NotewrightError
from notewright.models.base import Listing
from notewright.settings import Tier
from notewright.workspace import Workspace

TIERS: dict[Tier, str] = {"deep": "For hard work", "mini": "For small jobs"}
STRATEGIES = {
    "": "Automatic",
    "direct": "Direct: the model calls tools itself",
    "guided": "Guided: one small step at a time",
}
THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
SERVER = "openai:"


class SettingsDialog(QDialog):
    # The stored settings may have changed.
    saved = Signal()

    def __init__(self, workspace: Workspace, model: ModelState, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._state = model
        self._listings: list[Listing] = []
        self._strategies: dict[str, str] = dict(workspace.settings.strategies)
        self.setWindowTitle("Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.downloads = Downloads(model)
        self.downloads.ended.connect(self._list)
        self.search = SearchSettings(workspace.settings, model)
        self.agents = AgentSettings(workspace)
        self.connectors = ConnectorSettings(workspace.connectors)
        pages = {
            "Model": self._model_page(),
            "Downloads": self.downloads,
            "Search": self.search,
            "Server": self._server_page(),
            "General": self._general_page(),
            "Agents": self.agents,
            "Connectors": self.connectors,
        }
        self.pages = tabbed("Settings", pages)
        self.problem = label(role="danger")
        self.save = button("Save", self._save, "primary")
        self.save.setDefault(True)
        buttons = QDialogButtonBox()
        buttons.addButton(self.save, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(button("Cancel", self.reject), QDialogButtonBox.ButtonRole.RejectRole)
        self.setLayout(column(self.pages, self.problem, buttons, spacing=12, margin=20))
        self.problem.hide()
        self.resize(680, 560)
        self._fill_models()
        self._show_status()
        model.changed.connect(self._show_status)
        self._list()
        # Ollama may have gained an embedder.
        model.list_embedders()

    def _model_page(self) -> QWidget:
        self.model = Choice("Model")
        self.model.currentIndexChanged.connect(self._show_strategy)
        self.tiers = {tier: Choice(f"{words} ({tier})") for tier, words in TIERS.items()}
        self.strategy = Choice("Strategy")
        for value, words in STRATEGIES.items():
            self.strategy.addItem(words, value)
        self.strategy.currentIndexChanged.connect(self._keep_strategy)
        self.allow_remote = QCheckBox("Allow models that are not on this machine")
        self.allow_remote.setChecked(self._workspace.settings.allow_remote)
        self.reason = label(role="muted")
        warning = label("A remote model receives your messages and the notes that agents read.", "muted")
        return form(self.model, self.reason, self.strategy, *self.tiers.values(), self.allow_remote, warning)

    def _server_page(self) -> QWidget:
        settings = self._workspace.settings
        self.url = line_field("Address", settings.openai_url, "http://localhost:8080/v1")
        named = settings.model.removeprefix(SERVER) if settings.model.startswith(SERVER) else ""
        self.server_model = line_field("Model name", named, "As the server lists it")
        self.server_model.textEdited.connect(self._use_server_model)
        self.key = line_field("Key", "", "Leave empty to keep the saved key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        return form(
            self.url,
            label("Any OpenAI-compatible server, such as llama.cpp, LM Studio or vLLM.", "muted"),
            self.server_model,
            label("Typing a name here makes it the model.", "muted"),
            self.key,
            label("The key goes in the system's keyring, never in a file.", "muted"),
        )

    def _general_page(self) -> QWidget:
        settings = self._workspace.settings
        self.theme = Choice("Theme")
        for value, words in THEMES.items():
            self.theme.addItem(words, value)
        self.theme.choose(settings.theme)
        self.window_tokens = number_field("Model window", 512, settings.window_tokens, " tokens")
        self.window_tokens.setSingleStep(512)
        self.idle_minutes = number_field("Unload after", 1, settings.idle_minutes, " idle minutes")
        return form(
            self.theme,
            self.window_tokens,
            label("A larger window fits longer notes and threads, and takes more memory.", "muted"),
            self.idle_minutes,
            label("An idle model gives its memory back, and loads again when needed.", "muted"),
        )

    def _list(self) -> None:
        def done(listings: list[Listing]) -> None:
            self._listings = listings
            self._fill_models()
            self.downloads.show_models(listings)

        background(self, self._workspace.models.list, done, lambda error: say(self.problem, explain(error)))

    def _fill_models(self) -> None:
        settings = self._workspace.settings
        pickers = [(self.model, "Automatic", settings.tiers.get("general") or settings.model)]
        pickers += [(self.tiers[tier], "The same model", settings.tiers.get(tier, "")) for tier in TIERS]
        for picker, default, stored in pickers:
            chosen = picker.currentData() if picker.count() else stored
            names = {"": default}
            for each in self._listings:
                mark = " · remote" if not each.local else "" if each.installed else " · not downloaded"
                names[each.name] = each.name + mark
            picker.clear()
            for name, words in (names | {chosen: names.get(chosen, chosen)}).items():
                picker.addItem(words, name)
            picker.choose(chosen)

    def _show_status(self) -> None:
        status = self._state.status
        reason = status.reason if status else ""
        if status and status.ready:
            reason = f"Answers come from {status.name}. {reason}"
        if status and status.offer:
            reason = "No model is ready. Fetch one under Downloads, or start Ollama."
        say(self.reason, reason)
        self._show_strategy()

    def _use_server_model(self, name: str) -> None:
        listed = {each.name for each in self._listings}
        if self.model.currentData().startswith(SERVER) and self.model.currentData() not in listed:
            self.model.removeItem(self.model.currentIndex())
        name = SERVER + name.strip() if name.strip() else ""
        if self.model.findData(name) < 0:
            self.model.addItem(name, name)
        self.model.choose(name)

    def _model_name(self) -> str:
        """The model that the strategy is for: the chosen one, else the one that was picked automatically."""
        return self.model.currentData() or (self._state.status.name if self._state.status else "")

    def _show_strategy(self) -> None:
        self.strategy.setEnabled(bool(self._model_name()))
        self.strategy.choose(self._strategies.get(self._model_name(), ""))

    def _keep_strategy(self) -> None:
        if self._model_name():
            self._strategies[self._model_name()] = self.strategy.currentData()

    def _save(self) -> None:
        if self.connectors.is_edited:
            self.connectors.is_edited = False
            self.pages.setCurrentWidget(self.connectors)
            say(
                self.problem,
                f"Press {self.connectors.on.text()} to keep this connector, or Save again to leave it.",
            )
            return
        values: dict[str, Any] = {
            "model": self.model.currentData(),
            "tiers": {tier: each.currentData() for tier, each in self.tiers.items() if each.currentData()},
            "strategies": {name: value for name, value in self._strategies.items() if value},
            "openai_url": self.url.text().strip(),
            "allow_remote": self.allow_remote.isChecked(),
            "window_tokens": self.window_tokens.value(),
            "idle_minutes": self.idle_minutes.value(),
            "theme": self.theme.currentData(),
            **self.search.values(),
            **self.agents.values(),
        }
        workspace = self._workspace
        changed = {key: value for key, value in values.items() if value != getattr(workspace.settings, key)}
        self.save.setEnabled(False)
        background(
            self, partial(_store, workspace, changed, self.key.text().strip()), self._stored, self._failed
        )

    def _stored(self, _: object) -> None:
        self.saved.emit()
        self.accept()

    def _failed(self, error: Exception) -> None:
        self.saved.emit()
        self.save.setEnabled(True)
        say(self.problem, explain(error))


def _store(workspace: Workspace, changed: dict[str, Any], key: str) -> None:
    from notewright.models.openai import address

    if changed.get("openai_url"):
        address(changed["openai_url"])
    workspace.settings.change(**changed)
    workspace.models.reload()
    # Last, since a key is kept for the address that is in the settings.
    if key:
        try:
            workspace.models.set_openai_key(key)
        except NotewrightError as error:
            raise BadInput(f"The settings were saved, but the key was not. {error}") from error
