"""What does not stop a sound mod from loading, but its author should know."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from notewright.errors import BadInput, unknown
from notewright.mods.cases import read_cases
from notewright.mods.mod import Mod
from notewright.scenes.catalog import Call, Catalog
from notewright.scenes.scene import Scene, edge
from notewright.skills.scopes import built_in, skills_in


def _other_mods(mod: Mod, catalog: Catalog) -> Iterator[str]:
    for scene in mod.pack.scenes.values():
        for call in catalog.calls(scene):
            try:
                found = None if edge(call.name) else catalog.find(call.name, call.kind, mod.pack)
            except BadInput as error:
                yield mod.located(scene, call.node, call.field, str(error))
                continue
            needed = found.capabilities() if found else []
            if lacking := sorted({n for n in needed if not edge(n) and not mod.pack.grant.can_use(n)}):
                message = f"{call.name} uses {', '.join(lacking)}, which this mod does not declare."
                yield mod.located(scene, call.node, call.field, message)


def _cycles(mod: Mod, catalog: Catalog) -> Iterator[str]:
    told: set[frozenset[str]] = set()
    for scene in mod.pack.scenes.values():
        for call, called in _called(scene, catalog):
            if (way := _way(called, scene, catalog)) and frozenset(way) not in told:
                told.add(frozenset(way))
                message = (
                    f"This makes a cycle: {' -> '.join([scene.id, *way])}. "
                    "A call that goes round it too often is stopped by the depth guard."
                )
                yield mod.located(scene, call.node, call.field, message)


def _called(scene: Scene, catalog: Catalog) -> Iterator[tuple[Call, Scene]]:
    for call in catalog.calls(scene):
        with suppress(BadInput):
            yield call, catalog.get(call.name, call.kind, scene.pack)


def _way(start: Scene, goal: Scene, catalog: Catalog) -> list[str]:
    """The ids on the shortest chain of calls from one to the other. Empty if there is none."""
    ways, waiting = {start.id: [start.id]}, [start]
    for scene in waiting:
        if scene.id == goal.id:
            return ways[goal.id]
        for _, called in _called(scene, catalog):
            if called.id not in ways:
                ways[called.id] = [*ways[scene.id], called.id]
                waiting.append(called)
    return []


def _descriptions(mod: Mod, catalog: Catalog) -> Iterator[str]:
    for name, scene in mod.pack.scenes.items():
        if not scene.description.strip():
            yield f"{scene.file}: {name!r} has no description, so a model cannot tell when to choose it."


def _settings(mod: Mod, catalog: Catalog) -> Iterator[str]:
    try:
        mod.pack.settings()
    except BadInput as error:
        yield str(error)


def _cases(mod: Mod, catalog: Catalog) -> Iterator[str]:
    yield from read_cases(mod)[1]


def _skills(mod: Mod, catalog: Catalog) -> Iterator[str]:
    own = skills_in(mod.folder / "skills", "agent")
    yield from (problem for skill in own for problem in (*skill.faults, *skill.warnings))
    known = {skill.name for skill in (*own, *skills_in(built_in(), "built-in"))}
    for scene in mod.pack.scenes.values():
        for name in scene.listed("skills"):
            if not edge(name) and name not in known:
                yield f"{scene.file}: field 'skills': {unknown('skill', name, known)}"


CHECKS: list[Callable[[Mod, Catalog], Iterator[str]]] = [
    _skills,
    _other_mods,
    _cycles,
    _descriptions,
    _settings,
    _cases,
]


def find_warnings(mod: Mod, catalog: Catalog) -> list[str]:
    return [warning for check in CHECKS for warning in check(mod, catalog)]
