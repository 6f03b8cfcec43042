"""A capability: one typed function that touches the world."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from notewright.gate.grant import Effect, Grant


class Args(BaseModel):
    """The base of every capability's arguments."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Caller:
    grant: Grant
    # When the run began, so that "tomorrow" means the same before and after an approval.
    now: datetime
    who: str = "person"
    run: str | None = None
    # The note that the run is inside, if any.
    note: str | None = None
    # The folders that the agent at work answers from. Empty means all in scope.
    library: tuple[str, ...] = ()
    # The installed agent whose run this is. Unlike `who`, no scene or automation can borrow the name.
    agent: str | None = None
    # Whether loose words may be taken for this task's text or this note's path, in order to change it.
    may_guess: Callable[[str], bool] = lambda name: True


@dataclass(frozen=True)
class Proposal:
    """A change that has been worked out but not made. Only the gate calls `apply`."""

    summary: str
    diff: str
    # What a yes is bound to: the same for the same change, even if other lines have moved.
    meaning: str
    apply: Callable[[], Any]
    # The note that it changes, and where that path leads. A mere `write` with none changes only `state`.
    paths: tuple[str, ...] = ()
    # With `paths`: what `apply` is expected to give, for a run that dies before it can record that.
    result: Any = None
    # The hosts that it would contact, where a mod's `hosts` should bound them.
    hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Capability:
    name: str
    description: str
    effects: frozenset[Effect]
    args: type[Args]
    # Returns JSON data, or a Proposal if it has any effect but `read`.
    function: Callable[[Caller, Any], Any]
