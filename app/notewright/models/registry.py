"""Which chat model answers: listing, choosing, fetching and opening them.

Providers are imported when they are first used, so that commands start fast.
"""

from __future__ import annotations

import builtins
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError, NoModel, NotewrightError
from notewright.folders import expanded
from notewright.models.base import Listing, Model
from notewright.models.catalogue import Entry, catalogue, size_text
from notewright.models.child import has_runtime, require_runtime
from notewright.models.embedders import ENGLISH, MULTILINGUAL, Embedders
from notewright.models.keys import save_key
from notewright.models.queued import Queued
from notewright.models.remote import NotAllowed
from notewright.runs.events import Emit, Notice
from notewright.settings import Settings, Tier


@dataclass(frozen=True)
class ModelStatus:
    name: str
    ready: bool
    local: bool
    # Why this model, or what is wrong.
    reason: str
    offer: Listing | None = None


def _parse(name: str) -> tuple[str, str]:
    provider, _, rest = name.strip().partition(":")
    if provider in ("ollama", "bundled", "gguf", "openai") and rest:
        return provider, rest
    if any(entry.name == name for entry in catalogue().models):
        return "bundled", name
    raise BadInput(
        f"{name!r} does not name a model. Write ollama:NAME, bundled:NAME, gguf:PATH or openai:NAME; "
        "`notewright models list` shows what there is."
    )


def _file(given: str) -> Path:
    return expanded(given).absolute()


def _remote_ollama(name: str) -> bool:
    """As far as can be told without the server."""
    from notewright.models import ollama, web

    with suppress(ModelError):
        return name.startswith("ollama:") and (
            ollama.named_cloud(name) or not web.is_loopback(ollama.address())
        )
    return False


def _listing(entry: Entry) -> Listing:
    installed, description = entry.path.is_file(), entry.description
    if installed:
        size = entry.path.stat().st_size
    else:
        extra = 0 if catalogue().has_embedder() else catalogue().embedder.size
        size, largest = entry.sources[0].size + extra, catalogue().largest_download(entry) + extra
        if largest > size:
            description += f" If its source refuses, up to {size_text(largest)} is downloaded instead."
    return Listing(f"bundled:{entry.name}", "bundled", True, installed, size, description)


class Models(Embedders):
    def __init__(self, settings: Settings, fixed: Model | None = None) -> None:
        super().__init__(settings, bundled=not fixed)
        self._fixed = fixed
        self._lock = threading.Lock()
        self._open: dict[str, Queued] = {}
        self._opened_with = self._setup()
        # The model that was found when none is set, and why.
        self._found: tuple[str, str] | None = None

    def get(self, tier: str = "general") -> Model:
        return self._fixed or self._model(self._choice(tier)[0])

    def chosen(self) -> str:
        """The general model's name, if the person has chosen one. It asks no server."""
        return (
            os.environ.get("NOTEWRIGHT_MODEL") or self._settings.tiers.get("general") or self._settings.model
        )

    def name(self) -> str:
        """Of the general model, which need not be at hand. Empty if there is none."""
        with suppress(NotewrightError):
            return self._fixed.info.name if self._fixed else self._choice("general")[0]
        return ""

    def status(self) -> ModelStatus:
        if self._fixed:
            return ModelStatus(self._fixed.info.name, True, self._fixed.info.local, "Given by the caller.")
        name, local = "", True
        try:
            self._found = None
            name, reason = self._choice("general")
            model = self._model(name)
            local = model.info.local
            if check := getattr(model.model, "check", None):
                check()
            return ModelStatus(model.info.name, True, local, reason)
        except NoModel as error:
            entry = catalogue().entry(_parse(name)[1]) if name else catalogue().recommended()
            return ModelStatus(name, False, True, str(error), _listing(entry) if has_runtime() else None)
        except NotewrightError as error:
            local = local and not isinstance(error, NotAllowed) and not _remote_ollama(name)
            return ModelStatus(name, False, local, str(error))

    def list(self) -> builtins.list[Listing]:
        """Servers that are down, or remote and not allowed, are left out."""
        from notewright.models import ollama, openai, web

        found = [
            Listing(
                f"ollama:{model.name}",
                "ollama",
                web.is_loopback(ollama.address()) and not model.cloud,
                True,
                model.size,
                "Runs in Ollama's cloud." if model.cloud else model.description,
            )
            for model in self._remote.ollama_models("completion")
        ]
        found += map(_listing, catalogue().models)
        for name in sorted(self._named()):
            if name.startswith("gguf:"):
                path = _file(name.removeprefix("gguf:"))
                size = path.stat().st_size if path.is_file() else 0
                found.append(Listing(name, "gguf", True, size > 0, size, "Your own model file."))
        with suppress(NotewrightError):
            url = self._openai_url()
            if web.is_loopback(url) or self._settings.allow_remote:
                for name in openai.OpenAI(url, "", 0).names():
                    local = openai.OpenAI(url, name, 0).info.local
                    found.append(Listing(f"openai:{name}", "openai", local, True, 0, f"At {url}."))
        return found

    def pull(self, name: str, emit: Emit, cancel: Cancel) -> str:
        """Returns what was installed, which is a smaller model if the one asked for was refused."""
        from notewright.models import download, ollama

        if name in (ENGLISH, MULTILINGUAL):
            download.pull_embedder(emit, cancel, catalogue().multilingual if name == MULTILINGUAL else None)
            return name
        provider, rest = _parse(name)
        if provider == "ollama":
            ollama.pull(self._remote.ollama_host(name), rest, emit, cancel)
        elif provider == "bundled":
            rest = download.pull_model(catalogue().entry(rest), emit, cancel).name
            try:
                download.pull_embedder(emit, cancel)
            except ModelError as error:
                emit(Notice(f"The model is ready, but the embedder is not. {error}"))
        else:
            raise BadInput(
                f"{name} cannot be downloaded. Pull bundled:NAME, ollama:NAME, {ENGLISH} or {MULTILINGUAL}."
            )
        self._found = None
        return f"{provider}:{rest}"

    def use(self, name: str, tier: Tier | None = None) -> None:
        """An empty name goes back to the default. A bundled model may be chosen before it is downloaded."""
        if tier not in (None, *get_args(Tier)):
            raise BadInput(f"There is no tier {tier!r}. Choose from {', '.join(get_args(Tier))}.")
        if name:
            provider, rest = _parse(name)
            name = f"{provider}:{_file(rest) if provider == 'gguf' else rest}"
            with suppress(NoModel):
                self._model(name)
        if tier:
            tiers = {**self._settings.tiers, tier: name}
            self._settings.change(tiers={key: value for key, value in tiers.items() if value})
        else:
            # The general tier would hide the choice.
            tiers = {key: value for key, value in self._settings.tiers.items() if key != "general"}
            self._settings.change(model=name, tiers=tiers)
        self.reload()

    def reload(self) -> None:
        """Close the models that the settings no longer call for."""
        self._found = None
        setup, self._opened_with = self._opened_with, self._setup()
        wanted = self._named()
        if not (self._settings.model or os.environ.get("NOTEWRIGHT_MODEL")) and self._open:
            with suppress(NoModel):
                wanted.add(self._find()[0])
        self._close(wanted if setup == self._opened_with else set())

    def set_openai_key(self, key: str) -> None:
        save_key(self._openai_url(), key)
        self._close({name for name in self._open if not name.startswith("openai:")})

    def close(self) -> None:
        self._close(set())

    def _close(self, keep: set[str]) -> None:
        with self._lock:
            closing = [self._open.pop(name) for name in self._open.keys() - keep]
        for model in closing:
            model.close()

    def _setup(self) -> tuple[object, ...]:
        settings = self._settings
        return settings.window_tokens, settings.idle_minutes, settings.openai_url, settings.allow_remote

    def _named(self) -> set[str]:
        return {os.environ.get("NOTEWRIGHT_MODEL", ""), self._settings.model, *self._settings.tiers.values()}

    def _choice(self, tier: str) -> tuple[str, str]:
        if name := os.environ.get("NOTEWRIGHT_MODEL"):
            return name, "Set by NOTEWRIGHT_MODEL."
        tiers = {str(key): value for key, value in self._settings.tiers.items()}
        if name := tiers.get(tier) or tiers.get("general") or self._settings.model:
            return name, "Chosen in the settings."
        return self._find()

    def _find(self) -> tuple[str, str]:
        if found := self._found:
            return found
        served = [model for model in self._remote.ollama_models("completion") if not model.cloud]
        downloaded = [entry for entry in catalogue().models if entry.path.is_file()]
        if served:
            best = max(served, key=lambda model: "tools" in model.capabilities)
            found = f"ollama:{best.name}", "Ollama is running and has this chat model."
        elif downloaded and has_runtime():
            found = (
                f"bundled:{downloaded[0].name}",
                "It is downloaded, and Ollama offers no chat model.",
            )
        elif has_runtime():
            offer = _listing(catalogue().recommended())
            raise NoModel(
                f"There is no model yet. Run `notewright models pull {offer.name}` "
                f"({size_text(offer.size)}), or start Ollama with a chat model."
            )
        else:
            raise NoModel(
                'There is no model yet. Start Ollama with a chat model, or install the "bundled" extra.'
            )
        self._found = found
        return found

    def _model(self, name: str) -> Queued:
        provider, rest = _parse(name)
        if not (model := self._open.get(name)):
            # Making one starts nothing, so the loser of a race is simply dropped.
            model = Queued(self._make(provider, rest))
            with self._lock:
                model = self._open.setdefault(name, model)
        self._remote.allow(name, model.info.local)
        return model

    def _make(self, provider: str, rest: str) -> Model:
        name, window, idle = (
            f"{provider}:{rest}",
            self._settings.window_tokens,
            self._settings.idle_minutes * 60,
        )
        if provider == "ollama":
            from notewright.models import ollama

            self._remote.allow(name, not ollama.named_cloud(rest))
            return ollama.Ollama(self._remote.ollama_host(name), rest, window, idle)
        if provider == "openai":
            from notewright.models.openai import OpenAI

            return OpenAI(self._openai_url(), rest, window)
        from notewright.models.bundled import Bundled

        if provider == "gguf":
            return Bundled(name, _file(rest), window, idle)
        entry = catalogue().entry(rest)
        require_runtime()
        if not entry.path.is_file():
            size = size_text(_listing(entry).size)
            raise NoModel(f"{name} is not downloaded yet. Run `notewright models pull {name}` ({size}).")
        return Bundled(name, entry.path, window, idle)

    def _openai_url(self) -> str:
        from notewright.models import openai

        return openai.address(os.environ.get("NOTEWRIGHT_OPENAI_URL") or self._settings.openai_url)
