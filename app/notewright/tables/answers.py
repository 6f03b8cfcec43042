"""What agents worked out for `ai` cells. It is kept in `state`, so that notes stay as they are."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from notewright.store.database import Database, to_json
from notewright.tables.base import AiField

# For each cell, so that undoing an edit or going back to a model costs nothing.
KEPT = 5


@dataclass(frozen=True)
class AiTask:
    """All that one `ai` cell is worked out from."""

    # The base's path. For a block: its note's, then "#" and the block's number.
    table: str
    path: str
    field: AiField
    # JSON data by field, the note's text under "file.body".
    inputs: dict[str, Any]


class Answer(NamedTuple):
    value: Any
    # It was worked out from other inputs, another prompt or another model.
    stale: bool = False


class Answers:
    def __init__(self, state: Database, model: Callable[[], str]) -> None:
        """`model` names the model that would answer now, or gives "" if there is none."""
        self._state = state
        self.model = model

    def get(self, task: AiTask, model: str) -> Answer | None:
        """With no model at hand, any model's answer is fresh. A moved row keeps its answer."""
        same = "SELECT value FROM answers WHERE digest = ? AND ? IN (model, '') ORDER BY id DESC LIMIT 1"
        for (value,) in self._state.query(same, _digest(task), model):
            return Answer(json.loads(value))
        last = "SELECT value FROM answers WHERE base = ? AND field = ? AND path = ? ORDER BY id DESC LIMIT 1"
        for (value,) in self._state.query(last, task.table, task.field.name, task.path):
            return Answer(json.loads(value), stale=True)
        return None

    def put(self, task: AiTask, model: str, value: Any) -> None:
        cell = task.table, task.field.name, task.path
        with self._state.transaction():
            self._state.query(
                "INSERT INTO answers (base, field, path, digest, model, value) VALUES (?, ?, ?, ?, ?, ?)",
                *(*cell, _digest(task), model, to_json(value)),
            )
            self._state.query(
                "DELETE FROM answers WHERE id IN (SELECT id FROM answers"
                " WHERE base = ? AND field = ? AND path = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                *(*cell, KEPT),
            )

    def latest(self) -> int:
        """A mark for `since`."""
        return int(self._state.query("SELECT coalesce(max(id), 0) FROM answers")[0][0])

    def since(self, mark: int) -> set[str]:
        """The rows that any process has answered for."""
        return {path for (path,) in self._state.query("SELECT path FROM answers WHERE id > ?", mark)}


def _digest(task: AiTask) -> str:
    field = task.field
    asked = [field.prompt, field.agent, field.type, field.choices, task.inputs]
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
