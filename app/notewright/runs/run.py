"""A run, as front ends and scripts see it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal[
    "running",
    "done",
    "needs_approval",
    "max_steps",
    "over_budget",
    "check_failed",
    "cancelled",
    "interrupted",
    "error",
]

# {"kind": "tool", "name", "args"} with "result" or "error", and "reply" if the tool renders one.
# A call of a peer has its id in "peer". The calls of any agent that ran inside it are its "steps".
# While one of those waits for an approval, it is "open", and its result is null.
Step = dict[str, Any]

# The error of a call that the person denied ends in one of these.
DECLINED = "The change was declined, so it was not made."
DECLINED_AGAIN = "Doing it again was declined."


@dataclass
class Run:
    id: str
    agent: str
    status: Status = "running"
    answer: str = ""
    steps: list[Step] = field(default_factory=list)
    # prompt_tokens, cached_tokens, reply_tokens, model_calls, model_seconds and seconds.
    usage: dict[str, float] = field(default_factory=dict)
    message: str = ""
    thread: str | None = None
    # {"kind", "note"}, and whatever else the starter needs when the run ends.
    trigger: dict[str, Any] = field(default_factory=dict)
    started: str = ""
    model: str = ""
    # Why the status is not `done`, with the mend.
    error: str = ""
    # The answer is a question for the person.
    question: bool = False
    # What stopped a call: the run's folders, its effects, a mod's permissions, or the person's no.
    refused: list[Literal["scope", "access", "forbidden", "denied"]] = field(default_factory=list)
    # The answer says that what was asked was not done: a tool failed, none could, or a claim was withheld.
    undone: bool = False
    # The id of the approval that the run is waiting for.
    approval: str | None = None
    # What bears the answer out: {"path", "line", "place", "title", "link"}.
    sources: list[dict[str, Any]] = field(default_factory=list)
    # How far the person's undoing of its changes has come.
    undo: Literal["", "begun", "done"] = ""


class Stopped(Exception):
    """Ends a run early, with a named status."""

    def __init__(self, status: Status, reason: str = "", answer: str = "") -> None:
        super().__init__(reason)
        self.status = status
        self.answer = answer


def every_step(steps: list[Step]) -> Iterator[Step]:
    """Each step, followed by those inside it."""
    for step in steps:
        yield step
        yield from every_step(step.get("steps", []))


def receipts(steps: list[Step]) -> list[str]:
    """What the steps changed, in their tools' words."""
    found: list[str] = []
    for step in steps:
        found += (
            [step["reply"]] if step.get("changed") and "reply" in step else receipts(step.get("steps", []))
        )
    return found


def is_declined(step: Step) -> bool:
    return str(step.get("error")).endswith((DECLINED, DECLINED_AGAIN))


def call_words(step: Step) -> str:
    """A tool call on one line."""

    def flat(value: Any) -> str:
        if isinstance(value, dict | list):
            return " ".join(map(flat, value.values() if isinstance(value, dict) else value))
        return str(value)

    args = step.get("args")
    values = args.values() if isinstance(args, dict) else [args]
    brief = " ".join(", ".join(flat(value)[:80] for value in values if value not in (None, "")).split())
    name = step["name"] + (" declined" if is_declined(step) else " failed" if "error" in step else "")
    return f"{name} · {brief}" if brief else str(name)
