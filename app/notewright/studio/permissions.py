"""The least that a mod must ask for, so that its scenes can run."""

from collections.abc import Iterable
from contextlib import suppress

from notewright.errors import BadInput
from notewright.scenes.catalog import Catalog
from notewright.scenes.scene import Scene, edge


def needed(scenes: Iterable[Scene], catalog: Catalog) -> list[str]:
    """The capabilities that these sound scenes name, and those of all the tools and peers that they name."""
    waiting = list(scenes)
    seen = {scene.id for scene in waiting}
    for scene in waiting:
        for call in catalog.calls(scene):
            # What an edge names is not known yet, and a mod that is off cannot be read.
            with suppress(BadInput):
                called = catalog.get(call.name, call.kind, scene.pack)
                if called.id not in seen:
                    seen.add(called.id)
                    waiting.append(called)
    return sorted({name for scene in waiting for name in scene.capabilities() if not edge(name)})
