"""An OpenAPI file as data, and its schemas written out in place. Nothing outside the file is ever read."""

import json
import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from notewright.errors import BadInput, explained, json_fault
from notewright.folders import read_text
from notewright.strings import storable
from notewright.vault import yaml_reading

# YAML is read about a hundred times as slowly.
MOST_YAML = 2_000_000
MOST_HOPS = 20
# Of one operation's arguments. References can make a few lines stand for millions of schemas.
MOST_SCHEMAS, MOST_DEPTH, MOST_NAMES = 400, 6, 100
TYPES = ("string", "integer", "number", "boolean", "array", "object")

Data = dict[str, Any]


class Unsupported(Exception):
    """Its message names the part."""


def as_dict(value: Any) -> Data:
    """What is of the wrong type reads as absent. YAML's merge key is followed."""
    if not isinstance(value, dict):
        return {}
    if "<<" not in value:
        return value
    merged: Data = {}
    for each in reversed(as_list(value["<<"]) or [value["<<"]]):
        merged |= as_dict(each)
    return merged | {key: each for key, each in value.items() if key != "<<"}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_line(value: Any, longest: int = 200) -> str:
    text = storable(value[: longest * 4]) if isinstance(value, str) else ""
    line = " ".join(text.split())
    return (line if line.isprintable() else "".join(filter(str.isprintable, line)))[:longest]


def sentence(value: Any) -> str:
    """The first, since a small model reads slowly. A question would have the agent ask it."""
    first = re.split(r"(?<=[a-z0-9)]{2}[.!?]) (?=[A-Z])", as_line(value, 160))[0].rstrip(".?!: ")
    return first and f"{first}."


def load(file: Path) -> Data:
    with explained(f"read {file}"):
        if not file.is_file():
            raise BadInput(f"There is no file {file}. If the description is on the web, download it first.")
    text = read_text(file).replace("\r\n", "\n")
    try:
        data = as_dict(json.loads(text) if text.lstrip().startswith("{") else _yaml(file, text))
    except json.JSONDecodeError as error:
        raise BadInput(f"{file}: line {error.lineno}: not JSON. {json_fault(error)}.") from None
    except yaml_reading.Broken as error:
        raise BadInput(f"{file}: line {error.line}: its YAML cannot be read: {error}.") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{file} is nested too deeply, or holds a number that is too long.") from None
    if "swagger" in data:
        raise BadInput(f"{file} is Swagger 2. Convert it to OpenAPI 3 first.")
    if not re.fullmatch(r"3(\.[01](\..*)?)?", str(data.get("openapi"))):
        raise BadInput(f"{file} is not OpenAPI 3.0 or 3.1: it needs a line such as “openapi: 3.1.0”.")
    return data


def _yaml(file: Path, text: str) -> Any:
    if len(text) > MOST_YAML:
        raise BadInput(f"{file} is over {MOST_YAML // 10**6} MB of YAML. Import it as JSON.")
    return yaml_reading.load(text, MOST_YAML)


def follow(root: Data, value: Any) -> Data:
    """What a `$ref` leads to, under the keys that stand beside it."""
    part = as_dict(value)
    for _ in range(MOST_HOPS):
        if not isinstance(ref := part.get("$ref"), str):
            return part
        if not ref.startswith("#/"):
            raise Unsupported(f"the reference {as_line(ref)} is outside the file, and is not fetched")
        found: Any = root
        for step in unquote(ref[2:]).split("/"):
            if isinstance(found, list):
                found = {str(number): each for number, each in enumerate(found)}
            if (found := as_dict(found).get(step.replace("~1", "/").replace("~0", "~"))) is None:
                raise Unsupported(f"the reference {as_line(ref)} leads nowhere")
        part = as_dict(found) | {key: each for key, each in part.items() if key != "$ref"}
    raise Unsupported("a chain of references does not end")


def is_plain(value: Any) -> bool:
    if isinstance(value, str):
        return as_line(value) == value and value not in ("$ref", "$dynamicRef")
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


class Schemas:
    """For one operation. It keeps what a form and a grammar can use; the service checks the rest."""

    def __init__(self, root: Data, notes: list[str]) -> None:
        self._root, self._notes = root, notes
        self.spent = 0

    def written_out(self, value: Any, within: tuple[int, ...] = ()) -> Data:
        """A part that cannot be written out takes any value, and is noted."""
        try:
            return self._write(value, within)
        except Unsupported as why:
            self._notes.append(f"{why}, so that part takes any value")
            return {}

    def _merged(self, value: Any, depth: int = 0) -> Data:
        self.spent += 1
        if self.spent > MOST_SCHEMAS or depth > MOST_DEPTH:
            raise Unsupported("a schema is too large or too deep")
        schema = follow(self._root, value)
        choices = as_list(schema.get("oneOf")) or as_list(schema.get("anyOf"))
        choices = [each for each in choices if as_dict(each).get("type") not in ("null", ["null"])]
        if choices[1:]:
            self._notes.append("a choice between schemas is not checked")
        parts = [*as_list(schema.get("allOf")), *(choices if len(choices) == 1 else [])]
        if not parts:
            return schema
        merged: Data = {}
        for part in [*(self._merged(each, depth + 1) for each in parts), schema]:
            properties = as_dict(merged.get("properties")) | as_dict(part.get("properties"))
            required = as_list(merged.get("required")) + as_list(part.get("required"))
            merged |= part | {"properties": properties, "required": required}
        return merged

    def _write(self, value: Any, within: tuple[int, ...]) -> Data:
        if id(value) in within:
            raise Unsupported("a schema holds itself")
        schema, within = self._merged(value, len(within)), (*within, id(value))
        kinds = [each for each in as_list(schema.get("type")) or [schema.get("type")] if each in TYPES]
        kind = kinds[0] if len(kinds) == 1 else "object" if schema.get("properties") else None
        made: Data = {"type": kind} if kind else {}
        hint = as_line(schema.get("format"), 20) if kind == "string" else ""
        # As a `format`, "date" would be filled with words such as "Friday".
        if about := " ".join(filter(None, [sentence(schema.get("description")), hint and f"As {hint}."])):
            made["description"] = about
        options = [schema["const"]] if "const" in schema else as_list(schema.get("enum"))
        options = [each for each in options[: MOST_NAMES + 1] if each is not None]
        if 0 < len(options) <= MOST_NAMES and all(map(is_plain, options)):
            made["enum"] = [str(each) for each in options] if kind == "string" else options
        for key in ("minimum", "maximum"):
            if type(bound := schema.get(key)) in (int, float) and is_plain(bound):
                made[key] = bound
        if examples := list(filter(is_plain, [schema.get("example"), *as_list(schema.get("examples"))[:3]])):
            made["examples"] = examples
        if kind == "array":
            made["items"] = self.written_out(schema.get("items", {}), within)
        return made | (self._properties(schema, within) if kind == "object" else {})

    def _properties(self, schema: Data, within: tuple[int, ...]) -> Data:
        required, properties = as_list(schema.get("required")), as_dict(schema.get("properties"))
        if len(properties) > MOST_NAMES:
            self._notes.append(f"only {MOST_NAMES} properties of an object are kept")
        names = [name for name in properties if is_plain(name)]
        needed = {name for name in required if isinstance(name, str)}
        kept = {
            name: self.written_out(properties[name], within)
            for name in sorted(names, key=lambda name: name not in needed)[:MOST_NAMES]
            if not self._is_read_only(properties[name])
        }
        return {"properties": kept, "required": [name for name in kept if name in needed]} if kept else {}

    def _is_read_only(self, value: Any) -> bool:
        try:
            return follow(self._root, value).get("readOnly") is True
        except Unsupported:
            return False
