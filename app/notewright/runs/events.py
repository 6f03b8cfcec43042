"""What the backend reports while it works. Events arrive on the thread that does the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from notewright.runs.run import Step


@dataclass(frozen=True)
class Started:
    run: str
    thread: str | None


@dataclass(frozen=True)
class Text:
    """More of the answer. It is a preview: the finished run's `answer` replaces it."""

    text: str


@dataclass(frozen=True)
class Progress:
    """Slow work, such as a download or a long prompt. `total` is 0 when unknown."""

    what: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Notice:
    """Something the person should be told, such as a source that refused or history left out."""

    text: str


@dataclass(frozen=True)
class ToolStarted:
    """Text streamed before this was not the answer."""

    name: str
    args: Any
    # How many calls it lies inside: a peer's own calls have 1.
    depth: int = 0


@dataclass(frozen=True)
class ToolFinished:
    step: Step
    depth: int = 0


@dataclass(frozen=True)
class NodeState:
    """A node of the run's outermost scene has begun or ended."""

    name: str
    # `waiting` is for an approval, or for a node that did not end.
    status: Literal["running", "done", "failed", "waiting"]
    # The start of its value, or else why it failed.
    text: str = ""
    # Without the time of the nodes that it pulled.
    seconds: float = 0


Event = Started | Text | Progress | Notice | ToolStarted | ToolFinished | NodeState
Emit = Callable[[Event], None]


def ignore(event: Event) -> None:
    """For callers that want only the result."""
