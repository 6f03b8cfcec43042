"""A run's append-only record.

To continue a run, its scene is evaluated again from the start: each step that the trail already holds
gives its recorded outcome instead of being done twice.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

from notewright import errors
from notewright.errors import NotewrightError, Question
from notewright.runs.run import Stopped
from notewright.store.database import Database, to_json

# Entries that only tell what happened, and are not replayed.
REMARKS = ("approval", "applying", "withheld", "end")


class Trail:
    def __init__(self, state: Database, run: str, clock: Callable[[], datetime]) -> None:
        self._state = state
        self._run = run
        self._clock = clock
        self._entries = read_trail(state, run)
        self._count = self._entries[-1]["number"] if self._entries else 0
        self._recorded = [entry for entry in self._entries if entry["kind"] not in REMARKS]
        # How many steps this evaluation has passed.
        self.position = 0
        self._within: list[str] = []

    @property
    def replaying(self) -> bool:
        return self.position < len(self._recorded)

    def step(self, kind: str, name: str, given: Any, work: Callable[[], Any]) -> Any:
        """Do the work and record its JSON result or its failure, unless that is on record already."""
        if self.replaying:
            return self._replay(kind, name, given)
        began = time.perf_counter()
        try:
            result = work()
        except NotewrightError as error:
            failure: dict[str, Any] = {"error": str(error), "type": type(error).__name__}
            if isinstance(error, Question):
                failure |= {"options": error.options, "argument": error.argument}
            self.append(kind, name, {"given": given, **failure}, time.perf_counter() - began)
            self.position += 1
            raise
        self.append(kind, name, {"given": given, "result": result}, time.perf_counter() - began)
        self.position += 1
        return result

    def step_if_any(
        self, kind: str, name: str, work: Callable[[], list[Any]], given: Any = None
    ) -> list[Any]:
        """A step that leaves no entry if it finds nothing. Another step must follow it."""
        if self.replaying:
            entry = self._recorded[self.position]
            recorded = (entry["kind"], entry["name"], entry["data"]["given"]) == (kind, name, given)
            return list(self._replay(kind, name, None)) if recorded else []
        found = work()
        return found and list(self.step(kind, name, given, lambda: found))

    def append(self, kind: str, name: str, data: Any, seconds: float = 0) -> None:
        row = (self._run, self._count + 1, self._clock().isoformat(), kind, name, to_json(data))
        # The outermost scene holds every entry, so it says nothing.
        within = to_json(self._within[1:])
        self._state.query("INSERT INTO trail VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row, seconds, within)
        self._count += 1

    @contextmanager
    def inside(self, scene: str) -> Iterator[None]:
        """Entries made in the block belong to this use of the scene."""
        self._within.append(f"{self.position} {scene}")
        try:
            yield
        finally:
            self._within.pop()

    def transaction(self) -> AbstractContextManager[None]:
        return self._state.transaction()

    def died_applying(self) -> dict[str, Any] | None:
        """The entry with which an earlier process began this step's change, and then recorded no outcome."""
        begun = (e for e in reversed(self._entries) if e["kind"] == "applying")
        return next((e for e in begun if e["data"]["step"] == self.position), None)

    def _replay(self, kind: str, name: str, given: Any) -> Any:
        entry = self._recorded[self.position]
        other_call = kind == "call" and entry["data"]["given"] != json.loads(to_json(given))
        if (entry["kind"], entry["name"]) != (kind, name) or other_call:
            raise Stopped(
                "error",
                "A scene has changed since this run began, or the model has. It cannot go on: ask again.",
            )
        self.position += 1
        data = entry["data"]
        if "error" not in data:
            return data["result"]
        if "options" in data:
            raise Question(data["error"], tuple(data["options"]), data["argument"])
        raise getattr(errors, data["type"], NotewrightError)(data["error"])


def read_trail(state: Database, run: str) -> list[dict[str, Any]]:
    sql = "SELECT number, at, kind, name, data, seconds, within FROM trail WHERE run = ? ORDER BY number"
    return [
        {"number": number, "at": at, "kind": kind, "name": name, "data": json.loads(data)}
        | {"seconds": seconds, "within": json.loads(within)}
        for number, at, kind, name, data, seconds, within in state.query(sql, run)
    ]
