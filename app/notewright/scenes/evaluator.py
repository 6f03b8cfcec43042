"""Evaluating a scene: pull from its output, each node at most once."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput, Denied, Forbidden, OutOfScope, Refused
from notewright.gate.capability import Caller
from notewright.gate.gate import Gate, require_use
from notewright.gate.grant import Grant
from notewright.learning.learning import Learning
from notewright.memory.memory import Memory
from notewright.models.registry import Models
from notewright.runs.events import Emit, Event, ignore
from notewright.runs.ledger import Ledger
from notewright.runs.run import Run, Step, Stopped
from notewright.runs.trail import Trail
from notewright.scenes.catalog import Catalog
from notewright.scenes.packs import Pack
from notewright.scenes.scene import Scene, defaults, edge, misfits
from notewright.scenes.sizes import size_of
from notewright.scenes.watch import Watch
from notewright.settings import Settings, is_paused
from notewright.skills.scopes import Scopes

MOST_DEPTH = 16
# For a whole run: its nodes and scene calls, and the time in its templates and expressions.
MOST_NODES, MOST_SECONDS = 200_000, 60.0
# The characters and items of a value that a scene puts together.
MOST_SIZE = 50_000_000
_REFUSALS: dict[type, Any] = {OutOfScope: "scope", Denied: "denied", Forbidden: "forbidden"}


@dataclass
class Errand:
    """An agent's tool call under way. Any agent inside it, a peer or a plain scene, works for that one."""

    # The peer's own last turn, if the message goes on from it. The thread is never passed down.
    history: list[dict[str, Any]] = field(default_factory=list)
    # Whether the person is shown the answer as it is.
    streams: bool = False
    step: Step = field(default_factory=dict)
    depth: int = 0
    # The steps that the caller has left, which all inside share, and how many they have taken.
    steps_left: int = 0
    steps_taken: int = 0
    focus: dict[str, Any] = field(default_factory=dict)


@dataclass
class Evaluation:
    """What the nodes of one run share."""

    run: Run
    trail: Trail
    caller: Caller
    approve: bool
    cancel: Cancel
    listener: Emit
    catalog: Catalog
    gate: Gate
    models: Models
    settings: Settings
    skills: Scopes
    memory: Memory
    learning: Learning
    ledger: Ledger
    turns: Callable[[], list[dict[str, Any]]]
    # Whether nobody is waiting for the run just now.
    in_background: Callable[[], bool]
    # What the thread's next turn may refer to.
    focus: dict[str, Any] = field(default_factory=dict)
    # The capabilities that have changed something.
    changes: list[str] = field(default_factory=list)
    depth: int = 0
    # The capabilities that the person agreed to beforehand. What an agent chooses is never among them.
    agreed: frozenset[str] = frozenset()
    # Each pack's `$settings`, once read.
    pack_settings: dict[str, Any] = field(default_factory=dict)
    # The agents at work, outermost first, and the innermost tool call under way.
    agents: tuple[str, ...] = ()
    errand: Errand | None = None
    watch: Watch = field(default_factory=Watch)
    _nodes: int = 0
    _seconds: float = 0

    def emit(self, event: Event) -> None:
        if not self.trail.replaying:
            self.listener(event)

    def check(self) -> None:
        """Stop here if the person has stopped this run, or all of them."""
        self.cancel.check()
        if is_paused() and not self.trail.replaying:
            raise Stopped("cancelled", "All agents and automations were paused.")

    def count_node(self) -> None:
        self.cancel.check()
        self._nodes += 1
        if self._nodes > MOST_NODES:
            reason = f"The run evaluated more than {MOST_NODES:,} nodes. Give its loops fewer items."
            raise Stopped("over_budget", reason)

    def compute(self, work: Callable[[], Any]) -> Any:
        """Run a template or an expression. Each has limits of its own, which a loop would multiply."""
        if self._seconds > MOST_SECONDS:
            reason = f"The run's templates and expressions took over {MOST_SECONDS:g} seconds."
            raise Stopped("over_budget", reason)
        began = time.perf_counter()
        try:
            return work()
        finally:
            self._seconds += time.perf_counter() - began

    def call(self, name: str, args: Any, *, by_node: bool = False) -> Any:
        """A node's call, or else a look-up that the agent loop makes of its own accord.

        The gate binds both alike. But a look-up that a mod rules out was never asked for, so it raises
        Forbidden without marking the run.
        """
        self.check()
        if not by_node:
            require_use(self.caller.grant, name)
        caller, agreed = self.caller, name in self.agreed
        if agreed:
            # Nobody sees this change first, so loose words mean only what they did when the yes was given.
            caller = replace(caller, may_guess=lambda guess: guess in self.run.trigger.get("guessed", ()))
        try:
            result = self.gate.call(name, args, caller, self.trail, self.approve, agreed)
        except Refused as error:
            why = _REFUSALS.get(type(error), "access")
            if why not in self.run.refused and (by_node or why != "forbidden"):
                self.run.refused.append(why)
            raise
        if not self.gate.changes_nothing(name):
            self.changes.append(name)
        return result

    @contextmanager
    def narrowed(self, limit: Grant) -> Iterator[None]:
        """Inside the block, every call at any depth is also bound by `limit`."""
        caller = self.caller
        self.caller = replace(caller, grant=caller.grant.narrowed(limit))
        try:
            yield
        finally:
            self.caller = caller

    def settings_of(self, pack: Pack) -> Any:
        if pack.name not in self.pack_settings:
            # On record, since the person may change them before the run is continued.
            self.pack_settings[pack.name] = self.trail.step("settings", pack.name, None, pack.settings)
        return self.pack_settings[pack.name]

    def evaluate(self, scene: Scene, args: Any) -> Any:
        if scene.pack is None:
            return self._evaluate(scene, args)
        with self.narrowed(scene.pack.grant):
            if not (self.caller.agent or "").startswith(f"{scene.pack.name}/"):
                # What the person always allows one agent does not pass to another author's scenes.
                self.caller = replace(self.caller, agent=None)
            return self._evaluate(scene, args)

    def require_depth(self, agent: Scene) -> None:
        if len(self.agents) > (most := self.settings.delegation_depth):
            raise BadInput(
                f"{agent.id} was not asked: work may be handed on at most {most} deep, "
                f"and this has reached that depth ({' → '.join(self.agents)})."
            )

    def _evaluate(self, scene: Scene, args: Any) -> Any:
        if self.depth >= MOST_DEPTH:
            raise BadInput(f"Scenes call each other more than {MOST_DEPTH} deep, at {scene.id!r}.")
        self.count_node()
        scene.check_args(args)
        agents = self.agents
        if scene.is_agent:
            self.require_depth(scene)
            self.agents = (*agents, scene.id)
        self.depth += 1
        try:
            graph = _Graph(self, scene, {"input": defaults(scene.args) | args})
            if self.depth == 1:
                # A thread shows a turn's tool calls, and has no use for its nodes.
                self.watch.begin(scene, graph.values["input"], ignore if self.run.thread else self.emit)
            with self.trail.inside(scene.id):
                return graph.value(scene.output, f"{scene.file}: field 'output'")
        except RecursionError as error:
            raise BadInput(f"{scene.file}: its chain of nodes is too long. Split the scene.") from error
        finally:
            self.depth -= 1
            self.agents = agents


def require_size(size: int, where: str) -> None:
    if size > MOST_SIZE:
        raise BadInput(f"{where}: its value would hold more than {MOST_SIZE:,} characters and items.")


@dataclass
class _Graph:
    evaluation: Evaluation
    scene: Scene
    values: dict[str, Any]

    def pull(self, name: str) -> Any:
        if name not in self.values:
            self.evaluation.count_node()
            if name == "settings" and self.scene.pack:
                return self.evaluation.settings_of(self.scene.pack)
            node = Node(self, name)
            for earlier in self.scene.nodes[name].get("after", []):
                self.pull(earlier)
            if self.evaluation.depth == 1:
                with self.evaluation.watch.node(name, self.values):
                    self.values[name] = node.type.evaluate(node)
            else:
                self.values[name] = node.type.evaluate(node)
        return self.values[name]

    def value(self, written: Any, where: str) -> Any:
        value = self.resolve(written, where)
        if isinstance(written, dict | list):
            require_size(size_of(value), where)
        return value

    def resolve(self, value: Any, where: str) -> Any:
        if isinstance(value, dict):
            return {key: self.resolve(item, where) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolve(item, where) for item in value]
        if not (found := edge(value)):
            return value[1:] if isinstance(value, str) and value.startswith("$$") else value
        name, path = found
        reached = self.pull(name)
        for key in path:
            if isinstance(reached, list) and key.isdecimal():
                reached = reached[int(key)] if int(key) < len(reached) else None
            elif isinstance(reached, dict) and (key in reached or name == "input"):
                reached = reached.get(key)
            elif reached is not None:
                has = f" It has: {', '.join(reached)}." if isinstance(reached, dict) else ""
                raise BadInput(f"{where}: the edge {value} finds no {key!r}.{has}")
        return reached


class Node:
    """A node while it runs. A field's edges are followed only when the field is asked for."""

    def __init__(self, graph: _Graph, name: str) -> None:
        self._graph = graph
        self._fields = graph.scene.nodes[name]
        self.name = name
        self.scene = graph.scene
        self.evaluation = graph.evaluation
        self.type = self.evaluation.catalog.node_types[self._fields["type"]]

    def get(self, key: str, default: Any = None) -> Any:
        written = self._fields.get(key)
        value = written if key in self.type.verbatim else self._graph.value(written, self.where(key))
        schema = self.type.fields[key]
        if value is None and (key not in self.type.required or schema.keys() <= {"description"}):
            return default
        if value != written and (wrong := misfits(schema, value)):
            raise BadInput(f"{self.where(key)}: {wrong[0][1]}.")
        return value

    def find(self, name: str, kind: str | None = None) -> Scene:
        """The scene that a name means here."""
        return self.evaluation.catalog.get(name, kind, self.scene.pack)

    def where(self, key: str) -> str:
        return f"{self.scene.file}: node {self.name!r}, field {key!r}"
