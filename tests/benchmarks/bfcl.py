"""Cases from the Berkeley Function Calling Leaderboard (Apache-2.0), read from a folder of its v4 data."""

import json
import random
import re
from dataclasses import dataclass

from notewright.models.base import ToolSpec

FILES = ("simple_python", "multiple", "irrelevance")
_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    say: str
    tools: list[ToolSpec]
    # {function: {argument: accepted values}}, or None where no call is right.
    truth: dict | None


def load(folder, count, seed):
    cases = []
    for kind in FILES:
        name = f"BFCL_v4_{kind}.json"
        rows = _rows(folder / name)
        truths = {}
        if kind != "irrelevance":
            truths = {row["id"]: row["ground_truth"][0] for row in _rows(folder / "possible_answer" / name)}
        # A smaller count takes the first cases of a larger one.
        random.Random(seed).shuffle(rows)
        for row in rows[:count]:
            tools = [
                ToolSpec(_name(each["name"]), each["description"], to_schema(each["parameters"]))
                for each in row["function"]
            ]
            say = "\n\n".join(message["content"] for message in row["question"][0])
            cases.append(Case(row["id"], kind, say, tools, truths[row["id"]] if truths else None))
    return cases


def to_schema(spec):
    schema = {key: value for key, value in spec.items() if key not in ("type", "optional")}
    if spec.get("type", "any") != "any":
        schema = {"type": _TYPES.get(spec["type"], spec["type"])} | schema
    if "properties" in spec:
        schema["properties"] = {name: to_schema(each) for name, each in spec["properties"].items()}
    if "items" in spec:
        schema["items"] = to_schema(spec["items"])
    return schema


def fault(case, call):
    """Why the call is wrong, or ""."""
    if case.truth is None:
        return f"called {call.name}" if call else ""
    [(name, accepted)] = case.truth.items()
    if call is None or call.name != _name(name):
        return f"called {call.name if call else 'nothing'}, not {_name(name)}"
    [tool] = [tool for tool in case.tools if tool.name == call.name]
    if not _same(call.args, accepted) or set(tool.args.get("required", ())) - set(call.args):
        return f"the arguments are not among {accepted}"
    return ""


def _same(value, wanted):
    if isinstance(wanted, dict):
        if not isinstance(value, dict) or value.keys() - wanted.keys():
            return False
        options = {key: each if isinstance(each, list) else [each] for key, each in wanted.items()}
        return all(
            any(_same(value[key], option) for option in each) if key in value else "" in each
            for key, each in options.items()
        )
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_same, value, wanted))
    if isinstance(wanted, str):
        return isinstance(value, str) and _plain(value) == _plain(wanted)
    return isinstance(value, bool) == isinstance(wanted, bool) and value == wanted


def _plain(text):
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')


def _name(name):
    return name.replace(".", "_")


def _rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
