"""After a tool's request has failed: a change to the tool for the person to review, or else what to do."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from notewright.connectors.requests import FORM
from notewright.errors import ModelError
from notewright.folders import read_text, shipped
from notewright.mods.mods import Mods, Summary
from notewright.mods.revisions import Revision, as_json, slug
from notewright.runs.run import Run
from notewright.scenes.scene import edge
from notewright.strings import unused
from notewright.studio.openapi.document import Data, as_dict, as_list
from notewright.studio.openapi.importing import REQUEST

RunScene = Callable[[Path, Any], tuple[Run, Any]]

WRITES = ("PATCH", "PUT", "POST")
_PLACES = {"query": "query", "header": "headers", "body": "fields"}
_NAME = r"""[\\'"`]*([A-Za-z_][\w.-]*\w|[A-Za-z])[\\'"`]*"""
_KIND = r"(?:(?:query|header|body) )?(?:parameter|param|field|property|argument|header|key)"
_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "string": "string"}
# What services commonly say, each with the problem that it means.
_WORDINGS = [
    ("missing", rf"missing (?:required )?{_KIND}:? {_NAME}"),
    ("missing", rf"{_NAME} (?:{_KIND} )?is (?:a )?(?:required|missing)"),
    ("unknown", rf"(?:unknown|unexpected|unrecogni[sz]ed) {_KIND}:? {_NAME}"),
    ("unknown", rf"{_NAME} is not allowed"),
    *((kind, rf"{_NAME} (?:must|should) be an? (?:valid )?{kind}") for kind in _TYPES.values()),
]
_ADVICE = {
    401: "The service did not accept the secret. Save the right one for its host, and try again.",
    403: "The secret is wrong, or does not allow this. Save another for its host, and try again.",
    404: "The service has nothing there. Check the values, or import it again with another address.",
    429: "The service has had too many requests. Try again later.",
}


class Fix(NamedTuple):
    mod: str
    summary: str
    # None if no change to the tool would help.
    revision: Revision | None = None

    def apply(self, mods: Mods) -> Summary:
        return mods.revise(self.mod, [self.revision] if self.revision else [])


class _Problem(NamedTuple):
    # `missing`, `unknown`, or the type that the value should have.
    kind: str
    name: str
    place: str = ""


def propose_fix(mods: Mods, run: Run, run_scene: RunScene) -> Fix | None:
    """For a failed run of a mod's tool. It changes nothing, and no fix reaches another host."""
    name, _, tool = run.agent.partition("/")
    status = re.match(r"\S+ answered (\d{3})", run.error)
    if run.status != "error" or not status or not tool:
        return None
    mod, code = mods.read(name), int(status[1])
    if code in _ADVICE or code >= 500:
        return Fix(name, _ADVICE.get(code, "The service itself has failed. Try again later."))
    scene = mod.pack.scenes.get(tool)
    before = read_text(scene.file) if scene else "{}"
    data = json.loads(before)
    nodes = [each for each in data.get("nodes", {}).values() if each.get("name") == REQUEST]
    if not scene or len(nodes) != 1 or not isinstance(request := nodes[0].get("args"), dict):
        return None
    said = dict(re.findall(r"^(Location|Allow|Reply): (.*)", run.error, re.M))
    if code < 400:
        changes = [_move(request, said.get("Location", ""))]
    elif code == 405:
        changes = [_change_method(request, said.get("Allow", ""))]
    elif code == 415:
        changes = [_change_media(request)]
    else:
        reply = said.get("Reply", "")
        changes = [
            _mend(data, request, each) for each in list(_read(reply)) or _ask(reply, request, run_scene)
        ]
    if not any(changes):
        return Fix(name, "The reply points to no fault in the tool. Check the values that you gave.")
    path = scene.file.relative_to(mod.folder).as_posix()
    return Fix(name, " ".join(filter(None, changes)), Revision(path, before, as_json(data)))


def _move(request: Data, location: str) -> str:
    with suppress(ValueError):
        old, new = urlsplit(request["url"]), urlsplit(urljoin(request["url"], location))
        steps, moved = old.path.strip("/").split("/"), new.path.strip("/").split("/")
        # The new address has the values where the tool has their names. Paths are matched from their ends.
        for back in (back for back in range(1, len(steps) + 1) if "{" in steps[-back]):
            if back > len(moved):
                return ""
            moved[-back] = steps[-back]
        path = "/" + "/".join(moved) + "/" * (new.path.endswith("/") and any(moved))
        secure = new.scheme in (old.scheme, "https")
        if location and new.netloc == old.netloc and secure and (new.scheme, path) != (old.scheme, old.path):
            request["url"] = old._replace(scheme=new.scheme, path=path).geturl()
            return f"The service has moved this. Send it to {request['url']}."
    return ""


def _change_method(request: Data, allowed: str) -> str:
    """Only one way of writing for another: a look-up must not become a change."""
    others = [each for each in WRITES if each in allowed.upper() and each != request.get("method")]
    if request.get("method") not in WRITES or not others:
        return ""
    before, request["method"] = request["method"], others[0]
    return f"The service takes {others[0]} here, and not {before}."


def _change_media(request: Data) -> str:
    headers = request.setdefault("headers", {})
    if "fields" not in request or not isinstance(headers, dict):
        return ""
    if headers.pop("Content-Type", None):
        return "Send the fields as plain JSON."
    headers["Content-Type"] = FORM
    return "The service takes no JSON here. Send the fields as a form."


def _read(reply: str) -> Iterator[_Problem]:
    details: list[Any] = []
    with suppress(ValueError, RecursionError):
        details = as_list(as_dict(json.loads(reply)).get("detail"))
    # As FastAPI reports them.
    for detail in map(as_dict, details):
        kind, where = str(detail.get("type")), as_list(detail.get("loc"))
        kinds = {"missing": "missing", "extra": "unknown", **_TYPES}
        if (
            len(where) == 2
            and (problem := kinds.get(kind.partition("_")[0]))
            and re.fullmatch(_NAME, str(where[1]))
        ):
            yield _Problem(problem, str(where[1]), _PLACES.get(str(where[0]), ""))
    for problem, wording in [] if details else _WORDINGS:
        for found in re.finditer(wording, reply, re.I):
            if not re.fullmatch(rf"{_KIND}|this|it|value", found[1], re.I):
                around = reply[max(found.start() - 12, 0) : found.end()].lower()
                yield _Problem(problem, found[1], next((v for k, v in _PLACES.items() if k in around), ""))


def _ask(reply: str, request: Data, run_scene: RunScene) -> list[_Problem]:
    """The model reads what code could not. It only names a problem, in the reply's own words."""
    # Of JSON, the longest text is the message.
    if not (
        reply := max(re.findall(r'"((?:[^"\\]|\\.)*)"', reply) * (reply[:1] in '{["') or [reply], key=len)
    ):
        return []
    run, found = run_scene(shipped("resources") / "studio" / "read_refusal.json", {"reply": reply[:400]})
    if run.status != "done":
        raise ModelError(f"The model could not read the service's reply. {run.error}")
    name = found["name"] or ""
    is_said = re.fullmatch(r"[A-Za-z_][\w.-]*", name) and name in re.findall(r"\w(?:[\w.-]*\w)?", reply)
    # A small model confuses the two problems. But what is never sent cannot be one too many.
    is_sent = any(name in as_dict(request.get(place)) for place in _PLACES.values())
    return [_Problem(found["problem"] if is_sent else "missing", name)] if is_said else []


def _mend(tool: Data, request: Data, problem: _Problem) -> str:
    kind, name, place = problem
    args = tool.setdefault("args", {"type": "object"})
    properties, required = args.setdefault("properties", {}), args.setdefault("required", [])
    sent = {p: as_dict(request.get(p)) for p in ("path", *_PLACES.values())}
    now = next((each for each in (place, *sent) if name in sent.get(each, ())), "")
    fed = edge(sent[now][name]) if now else None
    argument = fed[1][0] if fed and fed[0] == "input" and fed[1] else ""
    if kind == "missing" and not now:
        place = place or ("fields" if request.get("method") in WRITES and "body" not in request else "query")
        argument = unused(slug(name, "_", "value"), properties)
        properties[argument], request[place] = {"type": "string"}, sent[place] | {name: f"$input.{argument}"}
        required.append(argument)
        return f"The service needs {name}. Add it as an argument."
    if argument not in properties or now == "path":
        return ""
    if kind == "missing" and place not in ("", now):
        request[place] = sent[place] | {name: request[now].pop(name)}
        return f"The service looks for {name} in the request's {place}. Send it there."
    if kind == "missing" and argument not in required:
        required.append(argument)
        return f"The service needs {name}. Make it required."
    if kind == "missing" or properties[argument].get("type") == kind:
        return ""
    for example in tool.get("examples", []):
        example.get("args", {}).pop(argument, None)
    if kind != "unknown":
        properties[argument] = {k: v for k, v in properties[argument].items() if k != "enum"} | {"type": kind}
        return f"The service wants {name} to be of the type {kind}."
    del request[now][name], properties[argument]
    args["required"] = [each for each in required if each != argument]
    return f"The service does not know {name}. Leave it out."
