"""Having agents work out a view's `ai` cells. It happens only when someone asks."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled
from notewright.expressions.values import to_data
from notewright.gate.grant import READ, Grant
from notewright.runs.events import Emit, Progress, ignore
from notewright.runs.run import Run
from notewright.tables.answers import AiTask
from notewright.tables.base import BODY, AiField, field_of
from notewright.tables.fields import YES_NO, number_of
from notewright.tables.result import Problem
from notewright.tables.table import Table

# After so many failures running, the fault is not the rows'.
MOST_FAILURES = 3
LONGEST_TEXT = 2000

# Runs an agent: its id, the prompt, the row as text, the trigger, the grant.
Ask = Callable[[str, str, str, dict[str, Any], Grant, Cancel], Run]


@dataclass
class Filled:
    filled: int = 0
    # Cells that are still missing or stale, those that failed included.
    left: int = 0
    errors: list[Problem] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {"filled": self.filled, "left": self.left, "errors": [each._asdict() for each in self.errors]}


class Filler:
    def __init__(self, ask: Ask, model: Callable[[], str]) -> None:
        self._ask = ask
        self._model = model

    def fill(self, table: Table, emit: Emit = ignore, cancel: Cancel | None = None) -> Filled:
        """Each cell is kept as soon as it is known, so cancelling loses nothing."""
        cancel, outcome, failures = cancel or Cancel(), Filled(), 0
        tried: set[tuple[str, str]] = set()
        # Asked anew each time: a cell may be another's input, and the person may be typing.
        while waiting := [
            each for each in table.unfilled(cancel) if (each.path, each.field.name) not in tried
        ]:
            emit(Progress("Filling", len(tried), len(tried) + len(waiting)))
            task, model = waiting[0], self._model()
            tried.add((task.path, task.field.name))
            run = self._run(table, task, cancel)
            try:
                if run.status != "done" or run.question or run.undone:
                    raise BadInput(run.error or run.answer)
                table.keep(task, model, typed(run.answer, task.field))
                outcome.filled, failures = outcome.filled + 1, 0
            except BadInput as error:
                outcome.errors.append(Problem(task.path, f"ai.{task.field.name}", str(error)))
                failures += run.status == "error"
                if failures == MOST_FAILURES:
                    break
        outcome.left = len(table.unfilled())
        return outcome

    def _run(self, table: Table, task: AiTask, cancel: Cancel) -> Run:
        # Whoever may read the row sees the answer, so it must rest on nothing beyond the row's branch.
        limit = Grant(READ, posixpath.dirname(task.path), denied=frozenset({"tables.fill"}))
        asked = task.field
        cell = {"table": task.table, "field": asked.name, "type": asked.type, "choices": list(asked.choices)}
        trigger = {"kind": "cell", "note": task.path, "cell": cell}
        run = self._ask(asked.agent, asked.prompt, _row(task), trigger, table.grant.narrowed(limit), cancel)
        if run.status == "cancelled":
            raise Cancelled
        return run


def _row(task: AiTask) -> str:
    def text(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(map(text, value))
        return re.sub(r"^\[\[(?:.*\|)?(.*)\]\]$", r"\1", str(value))

    given = {name: value for name, value in task.inputs.items() if value not in (None, "", [])}
    lines = [f"{field_of(name).key}: {text(value)}" for name, value in given.items() if name != BODY]
    return "\n\n".join(filter(None, ["\n".join(lines), given.get(BODY)]))


def typed(answer: str, asked: AiField) -> Any:
    """The answer as a value of the field's type. Any scene may be the agent, so code has the last word."""
    text = answer.strip()
    word = text.strip('."*').casefold()
    if asked.type == "number":
        return to_data(number_of(word, asked.name))
    if asked.type == "text":
        if not 0 < len(text) <= LONGEST_TEXT:
            raise BadInput(f"The answer must have 1 to {LONGEST_TEXT:,} characters. Ask for a short one.")
        return text
    allowed = YES_NO if asked.type == "checkbox" else {each.casefold(): each for each in asked.choices}
    for spelling in (text.casefold(), word):
        if spelling in allowed:
            return allowed[spelling]
    raise BadInput(f"“{text[:60]}” is not one of: {', '.join(asked.choices or ('yes', 'no'))}.")
