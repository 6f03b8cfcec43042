"""Reading a scene's text as it is typed: its data, its graph, and its faults with their places."""

import json
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from notewright.errors import BadInput
from notewright.gate.grant import Grant
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import find_faults, parse_json
from notewright.scenes.packs import Pack
from notewright.studio.graph.editing import OUTPUT, Data
from notewright.studio.graph.layout import Graph, lay_out
from notewright.studio.graph.opening import Opened
from notewright.studio.graph.splicing import locate

# So many are given a place in the text, since finding each reads it again.
MOST_MARKED = 50
_FAULT = re.compile(r"""(?:node (['"])(.*?)\1(?:, |: ))?(?:field (['"])(.*?)\3: )?(.*)""", re.DOTALL)


class Fault(NamedTuple):
    # From the top of the scene. Empty if the fault is of the whole.
    path: tuple[str, ...]
    message: str
    # In the text.
    span: tuple[int, int] = (0, 0)

    @property
    def box(self) -> str | None:
        """The box of the graph that it belongs to."""
        top, *rest = self.path or ("",)
        return rest[0] if top == "nodes" and rest else {"output": OUTPUT, "args": "input"}.get(top)

    def __str__(self) -> str:
        path = self.path[1:] if self.path[:1] == ("nodes",) and self.path[1:] else self.path
        return f"{'.'.join(path)}: {self.message}" if path else self.message


@dataclass(frozen=True)
class Draft:
    text: str
    # Both None unless the text is a JSON object with `nodes`.
    data: Data | None
    graph: Graph | None
    faults: list[Fault]

    @property
    def faulty(self) -> set[str]:
        return {fault.box for fault in self.faults if fault.box}


def data_of(opened: Opened, text: str) -> Data:
    data = parse_json(text, opened.file)
    if not isinstance(data, dict) or not isinstance(data.get("nodes"), dict):
        raise BadInput(f"{opened.file}: a scene is a JSON object whose 'nodes' is an object.")
    return data


def unbound(opened: Opened) -> Pack | None:
    """The mod that the scene will be saved in, with every permission: saving asks for what it needs."""
    if opened.pack:
        return replace(opened.pack, grant=Grant())
    return Pack("copy", opened.file.parent, Grant()) if opened.fixed else None


def read_draft(opened: Opened, text: str, catalog: Catalog) -> Draft:
    prefix = f"{opened.file}: "
    try:
        data = data_of(opened, text)
        graph = lay_out(data, catalog.node_types)
    except RecursionError:
        return Draft(text, None, None, [Fault((), "It is nested too deeply.")])
    except BadInput as error:
        at = error.__cause__.pos if isinstance(error.__cause__, json.JSONDecodeError) else 0
        span = max(at - 1, 0), min(at + 1, len(text))
        return Draft(text, None, None, [Fault((), str(error).removeprefix(prefix), span)])
    faults: list[Fault] = []
    for line in find_faults(opened.file, data, catalog, unbound(opened)):
        found = _FAULT.fullmatch(line.removeprefix(prefix))
        assert found
        path = (*(("nodes", found[2]) if found[1] else ()), *(found[4].split(".") if found[3] else ()))
        faults.append(Fault(path, found[5], locate(text, path) if len(faults) < MOST_MARKED else (0, 0)))
    return Draft(text, data, graph, faults)
