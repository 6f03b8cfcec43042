"""Each server's tools as they were when it was last checked, so that knowing them starts nothing."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from notewright.connectors.mcp.config import id_of
from notewright.errors import BadInput
from notewright.folders import home_dir, read_text, save_in_home
from notewright.strings import clipped

MOST_TOOLS = 300
LONGEST_DESCRIPTION, LONGEST_REMARK = 600, 200
LONGEST_SCHEMA = 20_000
MOST_DEPTH, MOST_PARTS = 8, 2000
# The server checks the rest itself. Its patterns are in another dialect, and may take for ever to match.
_KEPT = ("type", "enum", "const", "required", "minimum", "maximum", "minItems", "maxItems")


# Their building is deferred, since most starts need neither.
class Tool(BaseModel, defer_build=True):
    # As the server spells it.
    name: str
    description: str
    args: dict[str, Any]


class Listing(BaseModel, defer_build=True):
    # Of the program or address that gave it.
    identity: str
    tools: dict[str, Tool] = {}
    # Why each of the others was left out.
    skipped: list[str] = []
    # Why the last check failed. The tools are then those of the one before.
    error: str = ""


_LISTINGS = TypeAdapter(dict[str, Listing], config={"defer_build": True})


def listings_file() -> Path:
    return home_dir() / "mcp-tools.json"


def read_listings() -> dict[str, Listing]:
    """A damaged file is as none: the servers can be asked again."""
    with suppress(BadInput, ValidationError):
        return _LISTINGS.validate_json(read_text(listings_file()))
    return {}


def save_listings(listings: dict[str, Listing]) -> None:
    save_in_home(listings_file().name, _LISTINGS.dump_json(listings).decode())


def listing_of(identity: str, offered: list[Tool]) -> Listing:
    from jsonschema import Draft202012Validator, SchemaError

    listing = Listing(identity=identity)
    ids = [id_of(tool.name) for tool in offered]
    for name, tool in zip(ids[:MOST_TOOLS], offered, strict=False):
        try:
            args = plain_schema(tool.args)
            Draft202012Validator.check_schema(args)
        except (SchemaError, ValueError):
            why = "the schema of its arguments is not valid, or too large"
        else:
            # Of two with one id, either could come into the access that the person gave the other.
            why = "" if name and ids.count(name) == 1 else "its name cannot be told from another's"
        if why:
            listing.skipped.append(f"The tool {_brief(tool.name, 80)!r} is left out: {why}.")
        else:
            description = _brief(tool.description, LONGEST_DESCRIPTION) or name.replace("_", " ")
            listing.tools[name] = Tool(name=tool.name, description=description, args=args)
    if len(offered) > MOST_TOOLS:
        listing.skipped.append(f"Only its first {MOST_TOOLS} tools are used.")
    return listing


def plain_schema(root: dict[str, Any]) -> dict[str, Any]:
    """A tool's schema, short and with no `$ref`, as prompts and grammars need. ValueError if too large."""
    parts = iter(range(MOST_PARTS))

    def plain(schema: Any, depth: int, optional: bool = False) -> dict[str, Any]:
        if next(parts, None) is None:
            raise ValueError
        if not isinstance(schema, dict) or depth > MOST_DEPTH:
            return {}
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
        if isinstance(schema.get("$ref"), str):
            return plain(_referred(root, schema["$ref"]) | own, depth + 1, optional)
        options = schema.get("anyOf") or schema.get("oneOf") or []
        options = options if isinstance(options, list) and "properties" not in schema else []
        # Leaving an argument out is how a model says null.
        options = [each for each in options if not (optional and each == {"type": "null"})]
        only = options or schema.get("allOf")
        if isinstance(only, list) and len(only) == 1 and isinstance(only[0], dict):
            return plain(only[0] | own, depth + 1, optional)
        kept = {key: schema[key] for key in _KEPT if key in schema}
        if not isinstance(kept.get("required", []), list):
            del kept["required"]
        if options:
            kept["anyOf"] = [plain(each, depth + 1) for each in options]
        if isinstance(schema.get("items"), dict):
            kept["items"] = plain(schema["items"], depth + 1)
        if isinstance(fields := schema.get("properties"), dict):
            needed = kept.get("required", [])
            kept["properties"] = {k: plain(v, depth + 1, k not in needed) for k, v in fields.items()}
            # Most servers pass over a misspelt argument without a word.
            closed = not schema.get("additionalProperties", not fields) and "patternProperties" not in schema
            kept |= {"additionalProperties": False} if closed else {}
        return kept | ({"description": remark} if depth and (remark := _remark(schema)) else {})

    found: dict[str, Any] = {"properties": {}} | plain(root, 0) | {"type": "object"}
    found.pop("description", None)
    if len(json.dumps(found)) > LONGEST_SCHEMA:
        raise ValueError
    return found


def _referred(root: dict[str, Any], pointer: str) -> dict[str, Any]:
    """Only what lies in the schema itself. Anything else takes any value."""
    part: Any = root if pointer.startswith("#") else None
    for key in pointer.split("/")[1:]:
        part = part.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(part, dict) else None
    return part if isinstance(part, dict) else {}


def _remark(schema: dict[str, Any]) -> str:
    """With the format and the default as words: as keys, they would have meanings of our own."""
    said = [_brief(str(schema.get("description") or ""), LONGEST_REMARK)]
    if isinstance(schema.get("format"), str):
        said.append(f"Format: {_brief(schema['format'], 40)}.")
    if schema.get("default") is not None:
        said.append(f"Default: {_brief(json.dumps(schema['default'], ensure_ascii=False), 40)}.")
    return " ".join(filter(None, said))


def _brief(text: str, most: int) -> str:
    return clipped("".join(filter(str.isprintable, " ".join(text[: 4 * most].split()))), most)
