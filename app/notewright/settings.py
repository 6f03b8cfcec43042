"""The person's settings."""

import json
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from notewright.errors import BadInput, NotewrightError, json_fault
from notewright.folders import home_dir, locked_in_home, make_private, read_text, save_in_home

Tier = Literal["deep", "general", "mini"]
Strategy = Literal["direct", "guided"]


def is_paused() -> bool:
    """The switch that stops all agents and automations. It is a file, so every process sees it at once."""
    return (home_dir() / "paused").exists()


def set_paused(paused: bool) -> None:
    switch = home_dir() / "paused"
    try:
        make_private(switch.parent)
        switch.touch(0o600) if paused else switch.unlink(missing_ok=True)
    except OSError as error:
        raise NotewrightError(f"Cannot change {switch}: {error.strerror}.") from error


def require_unpaused() -> None:
    if is_paused():
        raise NotewrightError("All agents and automations are paused. Resume them: notewright resume")


def app_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("notewright")
    except metadata.PackageNotFoundError:
        return "(from source, not installed)"


class Price(BaseModel):
    """In USD for a million tokens."""

    prompt: float = Field(ge=0, allow_inf_nan=False)
    reply: float = Field(ge=0, allow_inf_nan=False)


class Settings(BaseModel):
    # Keys from a newer version survive a save.
    model_config = ConfigDict(extra="allow", validate_assignment=True)

    model: str = ""
    tiers: dict[Tier, str] = {}
    strategies: dict[str, Strategy] = {}
    openai_url: str = ""
    allow_remote: bool = False
    window_tokens: int = Field(8192, ge=512)
    idle_minutes: int = Field(15, ge=1)
    theme: Literal["system", "light", "dark"] = "system"
    # The editor shows all Markdown as it is typed.
    source_mode: bool = False
    # The size of a note's text, in percent.
    zoom: int = Field(100, ge=50, le=300)
    last_vault: str = ""
    # Last first.
    recent_vaults: list[str] = []
    # How long finished trails are kept, and with them the means to undo their runs.
    keep_days: int = Field(30, ge=1)
    # How many times over work may be handed from one agent to another.
    delegation_depth: int = Field(3, ge=0, le=7)
    # What all the model calls of one run may read and write. Tokens from a cache are free.
    run_tokens: int = Field(300_000, ge=1)
    # Closing the window leaves the app running in the tray, where there is one.
    stay_in_tray: bool = False
    # For search: "" for the default, a name from the catalogue, or "ollama:NAME".
    embedder: str = ""
    # Glob patterns for files and folders that are not indexed.
    skip: list[str] = []
    # What a turn's skills may take of the prompt. None goes by whether the model is local.
    skill_tokens: int | None = Field(None, ge=0)

    # Agents recall what the person has told them, and take advice from earlier runs.
    memory: bool = True
    learning: bool = True
    # By model name. A model with no price costs nothing.
    prices: dict[str, Price] = {}
    run_budget_usd: float | None = Field(None, ge=0, allow_inf_nan=False)
    month_budget_usd: float | None = Field(None, ge=0, allow_inf_nan=False)

    @classmethod
    def load(cls) -> "Settings":
        path = home_dir() / "settings.json"
        if not path.exists():
            return cls()
        try:
            return cls.model_validate_json(text := read_text(path))
        except ValidationError as error:
            fault = _not_json(text) or describe(error)
            raise BadInput(f"{path}: {fault}. Mend the file or delete it.") from error

    def reload(self) -> bool:
        """Take in what other processes have saved. Whether there was anything."""
        news = {key: value for key, value in Settings.load() if value != getattr(self, key, None)}
        for key, value in news.items():
            setattr(self, key, value)
        return bool(news)

    def change(self, **values: object) -> None:
        """Set and save these keys, keeping what another process saved meanwhile."""
        with locked_in_home("settings"):
            stored = Settings.load()
            try:
                for key, value in values.items():
                    setattr(stored, key, value)
            except ValidationError as error:
                raise BadInput(f"That setting is not valid: {describe(error)}.") from error
            save_in_home("settings.json", stored.model_dump_json(indent=2, exclude_defaults=True))
        for key in values:
            setattr(self, key, getattr(stored, key))


def describe(error: ValidationError) -> str:
    """Pydantic's faults on one line, without the input, which may be secret or huge."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" if fault["loc"] else fault["msg"]
        for fault in error.errors()
    )


def _not_json(text: str) -> str:
    with suppress(ValueError, RecursionError):
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            return f"line {error.lineno}, column {error.colno}: not JSON. {json_fault(error)}"
    return ""
