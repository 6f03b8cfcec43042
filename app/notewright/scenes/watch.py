"""What each node of a run's outermost scene gave, and how long it took."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from notewright.errors import NotewrightError
from notewright.runs.events import Emit, NodeState, ignore
from notewright.runs.run import Stopped
from notewright.scenes.scene import Scene
from notewright.store.database import to_json
from notewright.strings import storable
from notewright.vault.files import digest

# Of each value. The trail holds the whole of what capabilities and models gave.
MOST_CHARACTERS = 2000
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def version_of(nodes: Any) -> str:
    """Tells whether a scene's nodes have changed since a run."""
    return digest(to_json(nodes))[:16]


def start_of(value: Any) -> str:
    text = ""
    # Piece by piece, since a value may be huge.
    for piece in [value] if isinstance(value, str) and value else _ENCODER.iterencode(value):
        if len(text := text + piece[: MOST_CHARACTERS + 1]) > MOST_CHARACTERS:
            return storable(text[:MOST_CHARACTERS]) + "…"
    return storable(text)


class Watch:
    def __init__(self) -> None:
        self._states: dict[str, NodeState] = {}
        self._emit: Emit = ignore
        self._version = ""
        # The time that nodes have been charged with so far.
        self._charged = 0.0
        self._failure: BaseException | None = None

    def begin(self, scene: Scene, args: Any, emit: Emit) -> None:
        self._version, self._emit = version_of(scene.nodes), emit
        if scene.kind == "agent":
            # The run itself says what set it off.
            args = {key: value for key, value in args.items() if key != "trigger"}
        self._states["input"] = NodeState("input", "done", start_of(args))

    @contextmanager
    def node(self, name: str, values: Mapping[str, Any]) -> Iterator[None]:
        """The block puts the node's value in `values`."""
        self._emit(NodeState(name, "running"))
        began, charged = time.perf_counter(), self._charged
        failure = ""
        try:
            yield
        except (NotewrightError, Stopped) as error:
            # It passes through every node that pulled this one, and those are not at fault.
            if self._failure not in (error, error.__cause__ or error):
                failure = str(error) or "It was stopped."
            self._failure = error
            raise
        finally:
            seconds = time.perf_counter() - began - (self._charged - charged)
            self._charged += seconds
            if name in values:
                state = NodeState(name, "done", start_of(values[name]), seconds)
            else:
                state = NodeState(
                    name, "failed" if failure else "waiting", failure[:MOST_CHARACTERS], seconds
                )
            self._states[name] = state
            self._emit(state)

    def record(self) -> dict[str, Any]:
        """For the trail's `end` entry."""
        return {"version": self._version, "nodes": [asdict(state) for state in self._states.values()]}
