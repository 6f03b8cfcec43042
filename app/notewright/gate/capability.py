"""A capability: one typed function that touches the world."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from notewright.cancel import Cancel
from notewright.errors import BadInput
from notewright.gate.grant import Effect, Grant
from notewright.settings import describe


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
    # For a capability that waits on something outside.
    cancel: Cancel = field(default_factory=Cancel)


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
    # With `paths`: the text that each file would then have. None if it goes, and "" for what is no note.
    texts: Callable[[], Mapping[str, str | None]] = dict
    # The hosts that it would contact, where a mod's `hosts` should bound them.
    hosts: tuple[str, ...] = ()
    # The setting by which the person always allows it, in words. It does not hold inside a mod.
    always: str = ""
    # True: only a yes to this very proposal will do. False: the person gave its address, so it needs none.
    needs_yes: bool | None = None


@dataclass(frozen=True)
class Capability:
    name: str
    description: str
    effects: frozenset[Effect]
    args: type[Args]
    # Returns JSON data, or a Proposal if it has any effect but `read`.
    function: Callable[[Caller, Any], Any]
    # In place of `args`, where they are only known as the app runs. The function then gets a dict.
    schema: dict[str, Any] | None = None
    # No yes given beforehand, such as an automation's, covers it.
    always_asks: bool = False
    # An argument and its value, with which it changes nothing. This guides agents; the gate ignores it.
    looks_up_with: tuple[str, str] | None = None

    @property
    def takes(self) -> list[str]:
        """The names of its arguments."""
        return list(self.args.model_fields if self.schema is None else self.schema["properties"])

    def accepts(self, argument: str) -> bool:
        return argument in self.takes or bool(self.schema and self.schema.get("additionalProperties", True))

    def checked(self, args: Any) -> Any:
        """The arguments as the function gets them."""
        if self.schema is None:
            try:
                return self.args.model_validate(args)
            except ValidationError as error:
                wrong = describe(error)
        else:
            from jsonschema import Draft202012Validator

            errors = Draft202012Validator(self.schema).iter_errors(args)
            faults = (f"{'.'.join(map(str, each.absolute_path))}: {each.message[:300]}" for each in errors)
            if not (wrong := "; ".join(fault.removeprefix(": ") for fault in faults)):
                return args
        takes = ", ".join(self.takes) or "no arguments"
        raise BadInput(f"Bad arguments for {self.name}: {wrong}. It takes {takes}.")
