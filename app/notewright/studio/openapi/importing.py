"""Chosen operations as an ordinary mod: a tool for each, and an agent over them."""

import re
from collections.abc import Sequence
from typing import Any

from notewright.connectors import net
from notewright.connectors.accounts import HOST
from notewright.errors import BadInput
from notewright.mods.files import MANIFEST
from notewright.mods.mods import Mods, Summary
from notewright.mods.revisions import as_json, slug
from notewright.scenes.check import FORMAT
from notewright.scenes.scene import misfits
from notewright.strings import unused
from notewright.studio.openapi.document import Data
from notewright.studio.openapi.spec import MOST_CHOSEN, Api, Argument, Operation

REQUEST = "http.request"
# What example requests say where the file gives no example.
_STAND_INS: dict[str, list[Any]] = {
    "string": ["Maple Road", "winter", "Ada Quill"],
    "integer": [12, 305, 4],
    "number": [2.5, 40, 18],
    "boolean": [True, False],
}
_IDS = ["k27", "84", "ab-310"]
# Of the arguments in the examples, which a small model has to read.
MOST_OPTIONAL = 8


def import_mod(mods: Mods, api: Api, operations: Sequence[Operation], url: str = "") -> Summary:
    """It is off, and never takes another mod's place. `url` replaces the file's own address."""
    if not operations:
        raise BadInput(" ".join(["There is no operation to import.", *api.unsupported(api.operations)[:5]]))
    if len(operations) > MOST_CHOSEN:
        raise BadInput(f"Choose at most {MOST_CHOSEN} of the {len(operations):,} operations.")
    base, host = _address(url.strip() or api.url)
    name = mods.unused_id(slug(api.title, "-", "api"))
    tools = [_tool(each, base) for each in operations]
    agent = unused(name, [each["id"] for each in tools])
    about = api.description or f"Uses {api.title}."
    key = api.key and {"scheme": api.key.scheme} | api.key.model_dump(exclude_defaults=True)
    manifest = {
        **{"format": FORMAT, "id": name, "name": api.title, "version": "1.0.0", "description": about},
        **{"permissions": [REQUEST], "hosts": [host]},
        **({"secrets": {host: key}} if key else {}),
        "agents": [
            {
                "id": agent,
                "description": about,
                "examples": [{"say": each["examples"][0]["say"]} for each in tools[:10]],
                "prompt": f"prompts/{agent}.md",
                "tools": [each["id"] for each in tools],
                # What it recalled of the person could end up in a request.
                "memory": False,
            }
        ],
    }
    prompt = f"You work with {api.title} through your tools. Say only what they give, and be brief.\n"
    texts = {f"scenes/{each['id']}.json": as_json(each) for each in tools}
    return mods.add(name, texts | {f"prompts/{agent}.md": prompt, MANIFEST: as_json(manifest)})


def _address(written: str) -> tuple[str, str]:
    if not written:
        raise BadInput(
            "The file does not say where the service is. Give its address, with any path such as /v1 (--url)."
        )
    url = net.parsed(written)
    if not re.fullmatch(HOST, host := url.netloc.decode()) or re.search(r"[?#{}]", written):
        raise BadInput("Give the service's address as a host and a path, such as https://api.example.com/v1.")
    return str(url).rstrip("/"), host


def _tool(operation: Operation, base: str) -> Data:
    named: dict[str, Argument] = {}
    request: Data = {"method": operation.method, "url": base + operation.path}
    for each in operation.arguments:
        named[name := unused(slug(each.name, "_", "value"), named)] = each
        if each.place == "body":
            request["body"] = f"$input.{name}"
        else:
            request.setdefault(each.place, {})[each.name] = f"$input.{name}"
    if operation.media not in ("", "application/json"):
        request.setdefault("headers", {})["Content-Type"] = operation.media
    # An agent takes an argument's `examples` for values that nobody need have said.
    properties = {
        name: {k: v for k, v in each.schema.items() if k != "examples"} for name, each in named.items()
    }
    required = [name for name, each in named.items() if each.required]
    done = "" if operation.method == "GET" else "The service accepted it.\n\n"
    return {
        "format": FORMAT,
        "id": operation.id,
        "kind": "action",
        "description": operation.description,
        "args": {"type": "object", "properties": properties, "required": required},
        "examples": _examples(operation, named),
        "nodes": {
            "request": {"type": "capability", "name": REQUEST, "args": request | {"must_succeed": True}},
            "answer": {
                "type": "if",
                "when": "$request.json",
                "then": "$request.json",
                "else": "$request.text",
            },
        },
        "output": "$answer",
        "reply": done + "{% if result == '[]' %}Nothing.{% else %}{{ result | outline }}{% endif %}",
    }


def _values(name: str, schema: Data) -> list[Any]:
    kind = schema.get("type", "")
    made_up = _IDS if kind == "string" and name.rpartition("_")[2] == "id" else _STAND_INS.get(kind, [])
    offered = schema.get("enum") or [*schema.get("examples", []), *made_up, schema.get("minimum")]
    return [each for each in offered if each not in (None, "") and not misfits(schema, each)]


def _examples(operation: Operation, named: dict[str, Argument]) -> list[Data]:
    """Requests that quote their values, so that a small model picks words and does not invent them."""
    values = {name: found for name, each in named.items() if (found := _values(name, each.schema))}
    needed = [name for name in values if named[name].required]
    optional = [name for name in values if name not in needed][:MOST_OPTIONAL]
    # Each argument is shown twice, which is what tells the agent that it is quoted.
    shown = [optional, [], *([name] for name in optional[: MOST_OPTIONAL // 2]), optional]
    examples: dict[str, Data] = {}
    for number, extra in enumerate(shown):
        args = {
            name: values[name][at % len(values[name])] for at, name in enumerate([*needed, *extra], number)
        }
        say = _request(operation, args, terse=number % 2 == 1)
        examples.setdefault(say, {"say": say, "args": args})
    # The first is taken for the most typical.
    return sorted(examples.values(), key=lambda each: len(each["args"]))


def _request(operation: Operation, args: Data, terse: bool) -> str:
    """Such as "Add a book with title Emma and year 1815", or "add book Emma year 1815"."""
    phrases = []
    for name, value in args.items():
        words = name.replace("_", " ")
        if isinstance(value, bool):
            phrases.append(words if value else f"not {words}")
        else:
            phrases.append(str(value) if terse and not phrases else f"{words} {value}")
    if terse:
        return " ".join([operation.id.replace("_", " "), *phrases])
    return " with ".join(filter(None, [operation.description.rstrip("."), " and ".join(phrases)]))
