"""`mod.json`: its shape, its faults, and the scenes that its `agents` stand for."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from notewright.agents.brain import BRAIN
from notewright.connectors.accounts import HOST, KEY_NAME, Host, Scheme
from notewright.errors import BadInput, unknown
from notewright.gate.capability import Capability
from notewright.mods.files import MANIFEST, is_plain_path
from notewright.mods.terms import Terms
from notewright.scenes.check import EXAMPLES, FORMAT, ID, NAMES, OBJECT, TEXT, read_json, schema_fault
from notewright.scenes.scene import Fault, defaults, described, misfits, validator

ID_RULE = "A mod's id is up to 40 lower-case letters, digits, `_` and `-`, and starts with a letter."
_ID = r"[a-z][a-z0-9_-]{0,39}"
_SECRET = OBJECT | {
    "additionalProperties": False,
    "properties": {"scheme": {"enum": list(get_args(Scheme))}, "name": TEXT | {"pattern": f"^{KEY_NAME}$"}},
}
# The keys of an agent that belong to its scene. The others are its `agent_brain` node's.
_OUTER = {
    "id": described(ID, "Its name. Outside the mod it is `mod/id`."),
    "description": described(TEXT, "What it is for, in one sentence."),
    "examples": described(EXAMPLES, 'Requests that it is for, each `{"say": …}`.'),
}
_BRAIN = "brain"


def shape(brain_fields: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON Schema of the manifest, given those of the fields that an agent passes to its node."""
    agent = {**_OUTER, **brain_fields}
    return {
        "type": "object",
        "required": ["format", "id"],
        "additionalProperties": False,
        "properties": {
            "$schema": TEXT,
            "format": {"const": FORMAT},
            "id": described(TEXT | {"pattern": rf"^{_ID}$(?!\n)"}, ID_RULE),
            "name": described(TEXT, "What people see. Default: the id."),
            "version": described(TEXT, "Such as `1.0.0`."),
            "description": described(TEXT, "What it is for, in one sentence."),
            **dict.fromkeys(("author", "homepage", "license"), TEXT),
            "permissions": described(NAMES, "The capabilities that its scenes and agents may use."),
            "hosts": described(NAMES, "The hosts that it may contact, each exactly, with any unusual port."),
            "secrets": described(
                OBJECT | {"additionalProperties": _SECRET},
                'By host, the `{"scheme", "name"}` of the secret that it wants. Never the secret itself.',
            ),
            "folders": described(NAMES, "The vault's folders that it keeps to. New notes go in the first."),
            "settings": described(OBJECT, "The JSON Schema of an object, whose values are `$settings`."),
            "agents": {
                "description": "Each stands for an agent scene around one `agent_brain` node.",
                "type": "array",
                "items": OBJECT | {"required": ["id"], "additionalProperties": False, "properties": agent},
            },
        },
    }


def is_id(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(_ID, name) is not None


def shape_faults(schema: dict[str, Any], value: Any, inside: str = "") -> Iterator[Fault]:
    """As `misfits`, with the nearest name for an unknown key."""
    for error in validator(schema).iter_errors(value):
        path = [*filter(None, [inside]), *map(str, error.absolute_path)]
        part: Any = error.schema
        if error.validator == "additionalProperties" and isinstance(error.instance, dict):
            for key in [key for key in error.instance if key not in part["properties"]]:
                yield ".".join([*path, key]), unknown("field", key, part["properties"])
        elif error.validator == "pattern" and "description" in part:
            yield ".".join(path), part["description"]
        else:
            yield ".".join(path), error.message[:300]


def placed(file: Path, fault: Fault) -> str:
    return f"{file}: field {fault[0]!r}: {fault[1]}" if fault[0] else f"{file}: {fault[1]}"


@dataclass(frozen=True)
class Manifest:
    """Whatever the file holds. What is of the wrong type reads as absent, so that checking can go on."""

    file: Path
    data: dict[str, Any]
    unreadable: str = ""

    @classmethod
    def of(cls, folder: Path) -> "Manifest":
        file = folder / MANIFEST
        try:
            # Reading a pipe would wait for ever.
            if file.is_symlink() or not file.is_file():
                raise BadInput(f"{folder} has no file {MANIFEST}, which every mod has at its top.")
            data = read_json(file)
        except (BadInput, OSError) as error:
            return cls(file, {}, str(error))
        if not isinstance(data, dict):
            return cls(file, {}, f"{file}: it must hold a JSON object.")
        if isinstance(data.get("format"), int) and data["format"] > FORMAT:
            return cls(
                file, {}, placed(file, ("format", f"format {data['format']} needs a newer Notewright."))
            )
        return cls(file, data)

    @property
    def id(self) -> str:
        return str(self.data["id"]) if is_id(self.data.get("id")) else self.file.parent.name

    def text(self, key: str) -> str:
        return value if isinstance(value := self.data.get(key), str) else ""

    def _listed(self, key: str, kind: type) -> list[tuple[int, Any]]:
        items = value if isinstance(value := self.data.get(key), list) else []
        return [(number, item) for number, item in enumerate(items) if isinstance(item, kind)]

    @property
    def terms(self) -> Terms:
        return Terms(
            permissions=list(dict.fromkeys(name for _, name in self._listed("permissions", str))),
            hosts=list(dict.fromkeys(host.lower() for _, host in self._listed("hosts", str))),
            folders=list(dict.fromkeys(_folder(folder) for _, folder in self._listed("folders", str))),
        )

    @property
    def secrets(self) -> dict[str, Host]:
        """How its hosts want their secrets. It is only advice: what the person sets up is what holds."""
        wanted = value if isinstance(value := self.data.get("secrets"), dict) else {}
        found = {}
        for host in self.terms.hosts:
            with suppress(KeyError, ValueError):
                found[host] = Host.model_validate(wanted[host])
        return found

    @property
    def settings(self) -> dict[str, Any]:
        """Their schema."""
        schema = value if isinstance(value := self.data.get("settings"), dict) else {}
        return schema if isinstance(schema.get("properties"), dict) else {"type": "object", "properties": {}}

    def agents(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each agent's number, and its scene."""
        for number, agent in self._listed("agents", dict):
            brain = {"type": "agent_brain", "message": "$input.message", "context": "$input.context"}
            brain |= {key: value for key, value in agent.items() if key in BRAIN.fields}
            named = {"prompt": {"file": agent["prompt"]}} if names_a_file(agent.get("prompt")) else {}
            scene = {"format": FORMAT, "kind": "agent", "nodes": {_BRAIN: brain | named}}
            yield number, scene | {"output": f"${_BRAIN}"} | {k: agent[k] for k in _OUTER if k in agent}

    def in_agent(self, number: int, fault: str) -> str:
        """A fault of an agent's scene, at its place in this file."""
        rest = fault.removeprefix(f"{self.file}: ")
        if found := re.match(rf"(?:node '{_BRAIN}', )?field (['\"])", rest):
            return f"{self.file}: field {found[1]}agents.{number}.{rest[found.end() :]}"
        return placed(self.file, (f"agents.{number}", rest))

    def faults(self, known: Mapping[str, Capability]) -> list[str]:
        """But for those inside an agent's fields, which its scene's check finds."""
        try:
            return (
                [self.unreadable] if self.unreadable else [placed(self.file, f) for f in self._faults(known)]
            )
        except RecursionError:
            return [f"{self.file}: it is nested too deeply."]

    def _faults(self, known: Mapping[str, Capability]) -> Iterator[Fault]:
        yield from shape_faults(shape({key: {} for key in (*_OUTER, *BRAIN.fields)}), self.data)
        for number, name in self._listed("permissions", str):
            if name not in known:
                yield f"permissions.{number}", unknown("capability", name, known)
        for number, host in self._listed("hosts", str):
            if not re.fullmatch(HOST, host.lower()):
                yield f"hosts.{number}", "Give one host's name alone, such as 'api.example.com'."
        for number, folder in self._listed("folders", str):
            if not is_plain_path(_folder(folder)):
                yield f"folders.{number}", "Give a folder inside the vault, such as 'Work/Meetings'."
        if isinstance(schema := self.data.get("settings"), dict) and schema:
            yield from _settings_faults(schema)


def _settings_faults(schema: dict[str, Any]) -> Iterator[Fault]:
    if fault := schema_fault(schema, "settings"):
        yield fault
    elif schema.get("type", "object") != "object" or "properties" not in schema:
        yield "settings", 'Write it as {"type": "object", "properties": {…}}.'
    else:
        for name, value in defaults(schema).items():
            for _, message, _ in misfits(schema["properties"][name], value):
                yield f"settings.properties.{name}.default", message
        for name in schema.get("required", []):
            if name not in schema["properties"]:
                yield "settings.required", unknown("setting", name, schema["properties"])


def _folder(written: str) -> str:
    return written.replace("\\", "/").removeprefix("./").rstrip("/")


def names_a_file(prompt: object) -> bool:
    """Whether an agent's `prompt` is a file's name, and not the text itself."""
    return isinstance(prompt, str) and bool(re.fullmatch(r"prompts/.*|\S+\.(?:md|txt)", prompt))
