"""The one interface in front of every provider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from notewright.cancel import Cancel
from notewright.runs.events import Progress, Text


@dataclass(frozen=True)
class ToolCall:
    name: str
    # The raw text, where the model's arguments were not a JSON object.
    args: dict[str, Any] | str
    id: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    # An assistant's native calls, or the one call that a tool message answers.
    calls: tuple[ToolCall, ...] = ()
    # It holds some of the person's memory, so a saved state of it must go when that is forgotten.
    personal: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    args: dict[str, Any]


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    # How many leading messages recur in later requests, so that their state is worth keeping.
    stable: int = 0
    # Only for a model with `native_tools`.
    tools: Sequence[ToolSpec] = ()
    schema: dict[str, Any] | None = None
    max_tokens: int = 512
    temperature: float = 0.0
    background: bool = False


@dataclass(frozen=True)
class Tokens:
    prompt: int = 0
    # The part of the prompt that did not have to be read again.
    cached: int = 0
    reply: int = 0


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    # It stopped at `max_tokens` or the window's end.
    cut: bool = False
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True)
class Scores:
    # One per choice, normalised over the choices.
    logprobs: tuple[float, ...]
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True)
class ModelInfo:
    # As in NOTEWRIGHT_MODEL, such as "ollama:qwen3:4b".
    name: str
    local: bool
    window: int
    native_tools: bool
    # False where there is one cache slot, so every step should extend one shared prefix.
    keeps_prefixes: bool


@dataclass(frozen=True)
class Listing:
    name: str
    provider: str
    local: bool
    installed: bool
    # Bytes on disk, or to download if it is not installed.
    size: int
    description: str


Listener = Callable[[Text | Progress], None]


class Model(Protocol):
    """Methods raise ModelError or Cancelled, and may be called from any thread."""

    @property
    def info(self) -> ModelInfo: ...

    def count(self, text: str) -> int:
        """Tokens in the text: exact where the tokenizer is at hand, else an estimate on the high side."""

    def chat(self, request: Request, cancel: Cancel, listen: Listener) -> Reply: ...

    def score(self, request: Request, choices: Sequence[str], cancel: Cancel, listen: Listener) -> Scores:
        """How likely each choice is as the whole reply."""

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        """Load the model and read the request's stable messages."""

    def close(self) -> None: ...

    def __hash__(self) -> int: ...
