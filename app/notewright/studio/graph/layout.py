"""Laying a scene out in layers, from its input at the top to its output at the bottom."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean
from typing import Any

from notewright.studio.graph.editing import GIVEN, OUTPUT, Data, Link, Types, links

WIDTH, HEIGHT, PORT_WIDTH = 216, 64, 56
GAP_ACROSS, GAP_DOWN, MARGIN = 24, 36, 24
SWEEPS = 6
# The field that says most about a node: the first of these that it has.
_TELLING = ("name", "id", "scene", "expr", "question", "system", "when", "text", "prompt")

Point = tuple[float, float]
# A box in its layer, or the lane by which that box's edges pass a later layer.
_Slot = tuple[str, int]


@dataclass
class Box:
    name: str
    # A node's type. Empty for the input, the settings and the output.
    kind: str
    detail: str
    x: float = 0
    y: float = 0
    # The edges that arrive, from left to right.
    ports: list[Link] = field(default_factory=list)

    @property
    def width(self) -> float:
        return max(WIDTH, PORT_WIDTH * len(self.ports))

    def port_x(self, number: int) -> float:
        """From its left side."""
        return self.width * (number + 0.5) / len(self.ports)


@dataclass(frozen=True)
class Graph:
    boxes: dict[str, Box]
    # The points that each edge passes, going straight down.
    routes: dict[Link, list[Point]]
    width: float
    height: float


def lay_out(data: Data, types: Types) -> Graph:
    """The scene need not be sound: a cycle's last edge runs upwards, and an edge from nothing is left out."""
    every = links(data, types)
    boxes = _boxes(data, every)
    every = [link for link in every if link.source in boxes]
    for link in every:
        boxes[link.target].ports.append(link)
    layer = _layers(boxes, every)
    rows: list[list[_Slot]] = [[] for _ in range(max(layer.values()) + 1)]
    for name in boxes:
        rows[layer[name]].append((name, layer[name]))
    above: dict[_Slot, list[_Slot]] = defaultdict(list)
    below: dict[_Slot, list[_Slot]] = defaultdict(list)
    for link in every:
        for depth in range(layer[link.source] + 1, layer[link.target] + 1):
            is_lane = depth < layer[link.target]
            upper, lower = (link.source, depth - 1), (link.source if is_lane else link.target, depth)
            if upper not in above[lower]:
                above[lower].append(upper)
                below[upper].append(lower)
                rows[depth] += [lower] * is_lane
    widths = {s: boxes[s[0]].width if layer[s[0]] == s[1] else 0 for row in rows for s in row}
    middle = _place(rows, widths, above, below)
    for name, box in boxes.items():
        box.x, box.y = round(middle[name, layer[name]] - box.width / 2), _top(layer[name])
    routes = {}
    for box in boxes.values():
        last = layer[box.name] - 1
        box.ports.sort(key=lambda link: middle.get((link.source, last), 0))
        for number, link in enumerate(box.ports):
            source = boxes[link.source]
            points = [(source.x + source.width / 2, source.y + HEIGHT)]
            for depth in range(layer[link.source] + 1, last + 1):
                x = middle[link.source, depth]
                points += [(x, _top(depth)), (x, _top(depth) + HEIGHT)]
            routes[link] = [*points, (box.x + box.port_x(number), box.y)]
    right = max(middle[slot] + width / 2 for slot, width in widths.items())
    return Graph(boxes, routes, round(right + MARGIN), _top(len(rows) - 1) + HEIGHT + MARGIN)


def _top(layer: int) -> float:
    return MARGIN + layer * (HEIGHT + GAP_DOWN)


def arguments(data: Data) -> list[str]:
    """The names in `$input`."""
    if data.get("kind") == "agent":
        return ["message", "context", "trigger"]
    known = args.get("properties") if isinstance(args := data.get("args"), dict) else None
    return list(known) if isinstance(known, dict) else []


def _boxes(data: Data, every: list[Link]) -> dict[str, Box]:
    boxes = {"input": Box("input", "", ", ".join(arguments(data)) or "No arguments")}
    if any(link.source == "settings" for link in every):
        boxes["settings"] = Box("settings", "", "The mod's settings")
    for name, node in data["nodes"].items():
        fields = node if isinstance(node, dict) else {}
        boxes[name] = Box(name, str(fields.get("type") or "?"), _detail(fields))
    return boxes | {OUTPUT: Box(OUTPUT, "", "What the scene gives")}


def _detail(fields: dict[str, Any]) -> str:
    if isinstance(tools := fields.get("tools"), list) and tools:
        return f"{len(tools)} tools" if tools[2:] else ", ".join(map(str, tools))
    return next((fields[key][:200] for key in _TELLING if isinstance(fields.get(key), str)), "")


def _layers(boxes: dict[str, Box], every: list[Link]) -> dict[str, int]:
    """Each node as late as it can be, so that it stands close to what uses it."""
    users: dict[str, list[str]] = defaultdict(list)
    for link in every:
        users[link.source].append(link.target)
    height, entered = {OUTPUT: 0}, {OUTPUT}
    # With a stack of its own, since a chain may be longer than Python's.
    stack = list(reversed(boxes))
    while stack:
        if (name := stack[-1]) not in entered:
            entered.add(name)
            stack += [each for each in users[name] if each not in entered]
        else:
            stack.pop()
            height.setdefault(name, 1 + max((height.get(each, 0) for each in users[name]), default=0))
    top = max(height.values())
    if not users[GIVEN[0]]:
        height[GIVEN[0]] = top
    return {name: top - each for name, each in height.items()}


def _place(
    rows: list[list[_Slot]],
    widths: dict[_Slot, float],
    above: dict[_Slot, list[_Slot]],
    below: dict[_Slot, list[_Slot]],
) -> dict[_Slot, float]:
    """The middle of each slot. Each row in turn is sorted by, and moved towards, its neighbours."""
    middle: dict[_Slot, float] = {}
    for row in rows:
        middle |= _packed(row, dict.fromkeys(row, 0), widths)
    for sweep in range(SWEEPS + 2):
        # The last sweeps look both ways and keep the order, which straightens the edges.
        sides = [above, below] if sweep >= SWEEPS else [below if sweep % 2 else above]
        for row in reversed(rows) if sweep % 2 else rows:
            wanted = {s: fmean([middle[n] for side in sides for n in side[s]] or [middle[s]]) for s in row}
            if sweep < SWEEPS:
                row.sort(key=wanted.__getitem__)
            middle |= _packed(row, wanted, widths)
    left = min(middle[slot] - width / 2 for slot, width in widths.items())
    return {slot: round(x - left + MARGIN) for slot, x in middle.items()}


def _packed(row: list[_Slot], wanted: dict[_Slot, float], widths: dict[_Slot, float]) -> dict[_Slot, float]:
    """As near to what is wanted as they can be without touching: those that would are moved as one."""
    ends = accumulate(widths[slot] + GAP_ACROSS for slot in row)
    offsets = [end - widths[slot] / 2 for slot, end in zip(row, ends, strict=True)]
    groups: list[tuple[float, int]] = []
    for slot, offset in zip(row, offsets, strict=True):
        total, size = wanted[slot] - offset, 1
        while groups and groups[-1][0] / groups[-1][1] > total / size:
            before = groups.pop()
            total, size = total + before[0], size + before[1]
        groups.append((total, size))
    shifts = [total / size for total, size in groups for _ in range(size)]
    return {slot: shift + offset for slot, shift, offset in zip(row, shifts, offsets, strict=True)}
