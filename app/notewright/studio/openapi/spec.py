"""What an OpenAPI file offers: its operations, address and way to sign in, and what is unsupported."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from notewright.connectors.accounts import KEY_NAME, Host
from notewright.connectors.requests import FORM
from notewright.errors import BadInput, unknown
from notewright.mods.revisions import slug
from notewright.strings import unused
from notewright.studio.openapi.document import (
    MOST_NAMES,
    Data,
    Schemas,
    Unsupported,
    as_dict,
    as_line,
    as_list,
    follow,
    is_plain,
    load,
    sentence,
)

METHODS = ("get", "post", "put", "patch", "delete")
MOST_OPERATIONS, MOST_SCHEMAS_IN_ALL, MOST_CHOSEN = 3000, 200_000, 200
# The standard says to ignore the first three, and the others are the connection's own.
_NOT_ARGUMENTS = ("accept", "content-type", "authorization", "host", "content-length")
_PLACES = {"path": "path", "query": "query", "header": "headers"}


class Argument(NamedTuple):
    # The argument of `http.request` that it goes into, and its name there.
    place: str
    name: str
    schema: Data
    required: bool


@dataclass
class Operation:
    # The tool's id, and the name that the file gives it, if any.
    id: str
    written: str
    method: str
    path: str
    description: str
    arguments: list[Argument] = field(default_factory=list)
    # That of its body, if it has one.
    media: str = ""
    # What it does without; and why it cannot be imported at all, if it cannot.
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""

    def summary(self) -> dict[str, Any]:
        keys = ("id", "method", "path", "description", "notes", "obstacle")
        return {key: getattr(self, key) for key in keys}


@dataclass
class Api:
    title: str
    description: str
    # Empty unless the file gives a whole address.
    url: str
    key: Host | None
    operations: list[Operation]
    notes: list[str]

    def choose(self, names: Sequence[str]) -> list[Operation]:
        """By either of their names. With none, all that can be imported."""
        known = {each.written: each for each in self.operations} | {each.id: each for each in self.operations}
        for name in names:
            if not name or name not in known:
                raise BadInput(unknown("operation", name, [each.id for each in self.operations]))
            if known[name].obstacle:
                raise BadInput(f"{name} cannot be imported: {known[name].obstacle}.")
        wanted = {known[name].id for name in names}
        return [each for each in self.operations if each.id in wanted or not (names or each.obstacle)]

    def unsupported(self, operations: Sequence[Operation]) -> list[str]:
        lines = [f"{note}." for note in self.notes]
        for each in operations:
            notes = [f"it is left out, as {each.obstacle}"] if each.obstacle else each.notes
            lines += [f"{each.id}: {note}." for note in notes]
        return list(dict.fromkeys(lines))


def read_spec(file: Path) -> Api:
    root, notes = load(file), list[str]()
    info = as_dict(root.get("info"))
    title = as_line(info.get("title"), 80) or as_line(file.stem, 80)
    api = Api(title, sentence(info.get("description")), _server(root), None, [], notes)
    if root.get("webhooks"):
        notes.append("Webhooks are not imported")
    # A tool of one of these names would take the place of one that every agent has.
    taken = {"clock", "search_knowledge", "talk", "unable", "follow_up", "remember", "forget"}
    spent = 0
    for path, method, item, written in _operations(root, notes):
        if len(api.operations) == MOST_OPERATIONS or spent > MOST_SCHEMAS_IN_ALL:
            notes.append(
                f"The file is too large, so only its first {len(api.operations):,} operations are read"
            )
            break
        name = as_line(written.get("operationId"))
        taken.add(tool := unused(slug(name or f"{method} {path}", "_", method), taken))
        about = sentence(written.get("summary")) or sentence(written.get("description"))
        about = about or f"{tool.replace('_', ' ').capitalize()}."
        api.operations.append(operation := Operation(tool, name, method.upper(), as_line(path, 500), about))
        schemas = Schemas(root, operation.notes)
        try:
            _Reader(root, api, operation, schemas).read(path, item, written)
        except Unsupported as why:
            operation.obstacle = str(why)
        spent, operation.notes = spent + schemas.spent, list(dict.fromkeys(operation.notes))
    if not api.operations:
        raise BadInput(" ".join([f"{file} describes no operations.", *api.unsupported([])]))
    return api


def _server(part: Data) -> str:
    for server in map(as_dict, as_list(part.get("servers"))[:MOST_NAMES]):
        url = as_line(server.get("url"), 500)
        for name in re.findall(r"\{([^{}]*)\}", url):
            if is_plain(value := as_dict(as_dict(server.get("variables")).get(name)).get("default")):
                url = url.replace(f"{{{name}}}", str(value), 1)
        if re.fullmatch(r"https?://[^{}]+", url):
            return url
    return ""


def _operations(root: Data, notes: list[str]) -> Iterator[tuple[str, str, Data, Data]]:
    for path, value in as_dict(root.get("paths")).items():
        try:
            item = {} if path.startswith("x-") else follow(root, value)
        except Unsupported as why:
            notes.append(f"{as_line(path)}: {why}")
            continue
        for method in (*METHODS, "head", "options", "trace"):
            if isinstance(item.get(method), dict):
                yield path, method, item, as_dict(item[method])


class _Reader:
    """Fills one operation in."""

    def __init__(self, root: Data, api: Api, operation: Operation, schemas: Schemas) -> None:
        self._root, self._api, self._operation = root, api, operation
        self._notes, self._schemas = operation.notes, schemas

    def read(self, path: str, item: Data, written: Data) -> None:
        operation = self._operation
        if operation.method.lower() not in METHODS:
            raise Unsupported(f"{operation.method} requests cannot be made")
        if path != operation.path or not re.fullmatch(r"/[^?#\\]*", path):
            raise Unsupported("its path is not a plain one that starts with /")
        if (_server(written) or _server(item)) not in ("", self._api.url):
            raise Unsupported("it has a server of its own")
        if written.get("callbacks"):
            self._notes.append("its callbacks are not received")
        self._sign_in(as_list(written.get("security", self._root.get("security")))[:MOST_NAMES])
        listed = [
            *as_list(item.get("parameters"))[:MOST_NAMES],
            *as_list(written.get("parameters"))[:MOST_NAMES],
        ]
        inside = re.findall(r"\{([^{}]+)\}", path)
        parameters: dict[tuple[str, str], Data] = {("path", name): {} for name in inside}
        for each in (follow(self._root, each) for each in listed):
            parameters[as_line(each.get("in")), as_line(each.get("name"))] = each
        for (where, name), parameter in parameters.items():
            if name and (where != "path" or name in inside) and not self._is_set_elsewhere(where, name):
                self._parameter(where, name, parameter)
        if "requestBody" in written:
            self._body(follow(self._root, written["requestBody"]))

    def _do_without(self, what: str, required: bool) -> None:
        if required:
            raise Unsupported(f"it needs {what}")
        self._notes.append(f"{what} cannot be sent")

    def _sign_in(self, ways: list[Any]) -> None:
        """A host has one secret, so the first way that is met holds for the whole API."""
        known = as_dict(as_dict(self._root.get("components")).get("securitySchemes"))
        single = [next(iter(way)) for way in map(as_dict, ways) if len(way) == 1]
        keys = [key for name in single if (key := self._key(known.get(name)))]
        self._api.key = self._api.key or next(iter(keys), None)
        if ways and {} not in ways and self._api.key not in keys:
            names = " or ".join(as_line(" with ".join(as_dict(way)), 80) for way in ways)
            self._notes.append(f"it signs in by {names}, which is not sent, so the service may refuse it")

    def _key(self, value: Any) -> Host | None:
        try:
            scheme = follow(self._root, value)
        except Unsupported:
            return None
        kind, name, word = (
            scheme.get("type"),
            as_line(scheme.get("name")),
            as_line(scheme.get("scheme")).lower(),
        )
        if kind == "apiKey" and scheme.get("in") in ("header", "query") and re.fullmatch(KEY_NAME, name):
            return Host(scheme=scheme["in"], name=name)
        if kind in ("oauth2", "openIdConnect"):
            self._api.notes.append("Signing in by OAuth. Get a token yourself, and save it as the secret")
            return Host(scheme="bearer")
        return (
            Host.model_validate({"scheme": word}) if kind == "http" and word in ("bearer", "basic") else None
        )

    def _is_set_elsewhere(self, where: str, name: str) -> bool:
        key = self._api.key
        is_key = key is not None and (key.scheme, key.name.lower()) == (where, name.lower())
        return is_key or (where == "header" and name.lower() in _NOT_ARGUMENTS)

    def _parameter(self, where: str, name: str, parameter: Data) -> None:
        required = where == "path" or parameter.get("required") is True
        schema = self._schemas.written_out(parameter.get("schema", {"type": "string"}))
        style = parameter.get("style", "form" if where == "query" else "simple")
        nested = "object" in (schema.get("type"), schema.get("items", {}).get("type"))
        if where not in _PLACES or (where == "header" and not re.fullmatch(KEY_NAME, name)):
            self._do_without(f"the {where} parameter {name}", required)
        elif nested or style not in ("form", "simple") or "content" in parameter:
            self._do_without(f"the structured parameter {name}", required)
        else:
            about = sentence(parameter.get("description")) or schema.get("description", "")
            if schema.get("type") == "array" and where == "query" and parameter.get("explode") is False:
                schema, about = {"type": "string"}, f"{about} Several go with commas between.".strip()
            schema |= {"description": about} if about else {}
            schema |= {"examples": [parameter["example"]]} if is_plain(parameter.get("example")) else {}
            self._operation.arguments.append(Argument(_PLACES[where], name, schema, required))

    def _body(self, body: Data) -> None:
        operation, required = self._operation, body.get("required") is True
        content = {k.partition(";")[0].strip().lower(): v for k, v in as_dict(body.get("content")).items()}
        usable = [each for each in content if re.fullmatch(r"application/([a-z0-9.-]+\+)?json", each)]
        usable += [each for each in (FORM, "text/plain") if each in content]
        if operation.method == "GET" or not usable:
            kinds = (
                "in a GET" if operation.method == "GET" else f"of {as_line(', '.join(content)) or 'no type'}"
            )
            # Many files leave `required` out, and a write without its body would do something else.
            self._do_without(f"a body {kinds}", required or operation.method in ("POST", "PUT", "PATCH"))
            return
        media = operation.media = usable[0]
        schema = self._schemas.written_out(as_dict(content[media]).get("schema", {}))
        if "properties" in schema and media != "text/plain":
            for name, part in schema["properties"].items():
                operation.arguments.append(Argument("fields", name, part, name in schema["required"]))
        elif media == "text/plain":
            operation.arguments.append(Argument("body", "text", {"type": "string"}, required))
        elif media == FORM or schema.get("type") == "string":
            self._do_without("a body with no named fields", True)
        else:
            operation.arguments.append(Argument("body", "body", schema, required))
