"""Filling one tool's arguments, under a grammar that code has narrowed to what the request can mean.

How an argument is filled is learnt from the tool's examples. If its value is always the whole request, it
is copied. If it is always a part of the request, the model may only choose a span of it.
"""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from notewright.agents import account, wording
from notewright.models.base import Message
from notewright.scenes.scene import Scene, edge
from notewright.strings import as_text

MOST_SHOTS = 20
SUBJECTS = ("task", "note", "document")


def properties(tool: Scene) -> dict[str, dict[str, Any]]:
    found = tool.args.get("properties", {})
    return {name: schema if isinstance(schema, dict) else {} for name, schema in found.items()}


def is_asked(tool: Scene, name: str) -> bool:
    """An argument described by a question, and in no example, comes only from the person's reply to it."""
    return properties(tool).get(name, {}).get("description", "").endswith("?") and not _values(tool, name)


def _filled(tool: Scene) -> dict[str, dict[str, Any]]:
    return {name: schema for name, schema in properties(tool).items() if not is_asked(tool, name)}


def _shots(tool: Scene) -> list[dict[str, Any]]:
    return [example for example in tool.examples if "args" in example][:MOST_SHOTS]


def _values(tool: Scene, name: str) -> list[tuple[str, Any]]:
    return [(shot["say"], shot["args"][name]) for shot in _shots(tool) if name in shot["args"]]


def is_copied(tool: Scene, name: str) -> bool:
    values = _values(tool, name)
    return bool(values) and all(say == value for say, value in values)


def _is_quoted(tool: Scene, name: str) -> bool:
    values = _values(tool, name)
    return len(values) > 1 and all(isinstance(v, str) and v.casefold() in say.casefold() for say, v in values)


def _blank(tool: Scene, name: str) -> bool:
    """Whether the argument is always written, as "" when not given: one shape is easier to follow."""
    return bool(_shots(tool)) and properties(tool)[name].get("type") == "string"


def opening(tool: Scene) -> list[Message]:
    """The stable start of the tool's fill."""
    lines = [f"Write the arguments of {tool.id} as JSON, from the user's words. {tool.description}"]
    for name, schema in _filled(tool).items():
        kind = " | ".join(map(as_text, schema["enum"])) if "enum" in schema else schema.get("type", "any")
        need = "" if name in tool.args.get("required", []) else ", optional"
        lines.append(f"- {name} ({kind}{need}): {schema.get('description', '')}".rstrip(": "))
    messages = [Message("system", "\n".join(lines))]
    for shot in _shots(tool):
        args = {n: shot["args"].get(n, "") for n in _filled(tool) if n in shot["args"] or _blank(tool, n)}
        messages += Message("user", shot["say"]), Message("assistant", as_text(args))
    return messages


def copied(tool: Scene) -> list[str]:
    return [name for name in properties(tool) if is_copied(tool, name)]


def needs_model(tool: Scene) -> bool:
    return any(
        not is_copied(tool, name) and schema.get("format") not in account.FORMATS
        for name, schema in _filled(tool).items()
    )


def is_text(tool: Scene, name: str) -> bool:
    schema = properties(tool)[name]
    return schema.get("type") == "string" and "enum" not in schema


def composes(tool: Scene) -> bool:
    """Whether the model writes every argument itself, rather than picking any from the request."""
    return not any(_is_quoted(tool, name) or "format" in p for name, p in properties(tool).items())


def said(tool: Scene, args: dict[str, Any]) -> dict[str, Any]:
    """The arguments that differ from their defaults."""
    return {name: value for name, value in args.items() if value != properties(tool)[name].get("default")}


def subject(tool: Scene) -> tuple[str, str] | None:
    """The required argument that names an existing task, note or document, and which of them."""
    kinds = ((name, properties(tool).get(name, {}).get("format")) for name in tool.args.get("required", []))
    return next(((name, kind) for name, kind in kinds if kind in SUBJECTS), None)


def kind_of_subject(tool: Scene) -> str:
    return (subject(tool) or ("", ""))[1]


def free_text(tool: Scene) -> str | None:
    """The one argument that takes some of the request's words as they are."""
    names = [
        n
        for n, p in properties(tool).items()
        if "format" not in p and is_text(tool, n) and _is_quoted(tool, n)
    ]
    return names[0] if len(names) == 1 and not is_copied(tool, names[0]) else None


def written(tool: Scene) -> str | None:
    """The argument that holds the text to be written: of several, such as a title and a body, the last."""
    plain = [name for name, p in properties(tool).items() if "format" not in p and is_text(tool, name)]
    return plain[-1] if plain and _is_quoted(tool, plain[-1]) and not is_copied(tool, plain[-1]) else None


def takes_words(tool: Scene) -> bool:
    """Whether every argument is a date, the name of something, or the free text."""
    plain = [
        name for name, schema in properties(tool).items() if schema.get("format") not in ("date", *SUBJECTS)
    ]
    return plain == [free_text(tool)] or (not plain and subject(tool) is not None)


def requires(tool: Scene, kind: str) -> bool:
    """Whether it needs an argument of that format, such as a "date" or a "time" of day."""
    return any(properties(tool).get(name, {}).get("format") == kind for name in tool.args.get("required", []))


def question_for(tool: Scene, name: str) -> str:
    schema = properties(tool).get(name, {})
    if schema.get("description", "").endswith("?"):
        return str(schema["description"])
    if schema.get("format") in SUBJECTS:
        return f"Which {schema['format']} do you mean?"
    if schema.get("format") == "date":
        return "For which day?"
    if schema.get("format") == "time":
        return "At what time?"
    about = schema.get("description", "").rstrip(".")
    if about.startswith("What "):
        return f"{about}?"
    hint = f" ({about}.)" if about else ""
    return f"What should the {name.replace('_', ' ')} be?{hint}"


def argument_behind(tool: Scene, argument: str) -> str:
    """The tool's argument that feeds a capability's."""
    for node in tool.nodes.values():
        fed = edge(node["args"].get(argument)) if isinstance(node.get("args"), dict) else None
        if fed and fed[0] == "input" and fed[1]:
            return fed[1][0]
    return argument


@dataclass(frozen=True)
class Fill:
    tool: Scene
    request: str
    now: datetime
    writes: bool

    def schema(self) -> dict[str, Any]:
        dated = [name for name, p in properties(self.tool).items() if p.get("format") == "date"]
        find = wording.deadlines if self.writes else wording.date_spans
        dates = find(self.request, self.now.date()) if dated else []
        if requires(self.tool, "time") and (time := wording.time_span(self.request, self.now)):
            dates = [time]
        fields = {name: self._field(name, dates, len(dated)) for name in _filled(self.tool)}
        required = [n for n in fields if _blank(self.tool, n) or n in self._required()]
        return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}

    def _field(self, name: str, dates: list[wording.Span], dated: int) -> dict[str, Any]:
        schema = properties(self.tool)[name]
        if is_copied(self.tool, name):
            return _one_of([self.request])
        if schema.get("format") == "date" and _blank(self.tool, name):
            return _one_of(self._days(schema, dates, dated))
        if schema.get("format") == "time" and _blank(self.tool, name):
            return _one_of([self.request[start:end] for start, end in dates] or [""])
        aside = self._is_aside(name)
        if aside and (named := wording.NAMED_NOTE.search(self.request)):
            # "Fix the typo on the pricing page" and "reply to the thank-you note" name no place for a task.
            before = wording.words(self.request[: named.start()])[-1:]
            sure = named[0].lower().startswith(("in", "under")) or wording.is_empty(" ".join(before))
            return _one_of([named[1]] if sure else ["", named[1]])
        if "enum" in schema:
            return _one_of(["", *schema["enum"]]) if _blank(self.tool, name) else schema
        if _is_quoted(self.tool, name) and len(self.request.split()) <= wording.MOST_WORDS:
            # A date belongs to the date argument, unless it stands in the middle of the words.
            return _one_of(
                [""]
                + [
                    self.request[start:end]
                    for start, end in wording.spans(self.request)
                    if len(dates) != 1 or not any(dates[0][0] <= at <= dates[0][1] for at in (start, end))
                    if not aside or wording.may_be_a_place(self.request, start)
                ]
            )
        return {key: value for key, value in schema.items() if key not in ("format", "examples", "default")}

    def _days(self, schema: dict[str, Any], dates: list[wording.Span], dated: int) -> list[str]:
        """The request's own days, and those of the argument's examples that they leave open."""
        phrases, usual = [self.request[start:end] for start, end in dates], schema.get("examples", [])
        if not phrases:
            return ["", *usual]
        # Asked about tomorrow, a small model would often take "today", which it has seen more.
        said = self.request.lower().rstrip(wording.EDGES)
        usual = [each for each in usual if each in said or not wording.date_spans(each, self.now.date())]
        # A day earlier on may be a remark: "I'm away on Friday, show everything".
        if len(phrases) == dated == 1 and ("examples" not in schema or dates[0][1] == len(said)):
            return [*phrases, *(each for each in usual if each != schema.get("default"))]
        return ["", *phrases, *usual]

    def read(self, reply: str) -> dict[str, Any]:
        """The arguments that the request really gave."""
        try:
            filled = json.loads(reply)
        except ValueError:
            return {}
        if not isinstance(filled, dict):
            return {}
        given = {name: _tidy(value) for name, value in filled.items() if self._is_given(name, value)}
        body = written(self.tool) or ""
        if body in given and self.request.count(str(given[body])) == 1 and body not in self._required():
            # Words that were said once do not serve as a title and again as its text.
            others = (str(value) for name, value in given.items() if name != body)
            given[body] = "" if any(str(given[body]) in other for other in others) else given[body]
        # The words that say what to write do not also say where.
        free = free_text(self.tool) or ""
        text, where = str(given.get(free, "")), str(given.get((subject(self.tool) or ("",))[0], ""))
        if where and wording.IN_THERE.fullmatch(text):
            # In "add salt to it", the place is what points back.
            given |= {free: where, (subject(self.tool) or ("",))[0]: "it"}
        elif where and where in text and text == self.request.strip(wording.EDGES):
            # Nor is the whole request the text: it points at one, or lacks it.
            given[free] = "it" if wording.refers_back(text) else ""
        return {
            name: value
            for name, value in given.items()
            if value != "" and not (self._is_aside(name) and text and text in str(value))
        }

    def _is_aside(self, name: str) -> bool:
        """Whether the argument is a note that the request may name besides."""
        return properties(self.tool)[name].get("format") == "note" and name not in self._required()

    def _required(self) -> list[str]:
        return list(self.tool.args.get("required", []))

    def _is_given(self, name: str, value: Any) -> bool:
        schema = properties(self.tool).get(name)
        if schema is None or value is None or value == "":
            return False
        # With no examples the grammar has no way to leave a choice out, so before a change it must be said.
        forced = self.writes and not _blank(self.tool, name)
        if ("enum" in schema and not forced) or value in schema.get("examples", []):
            return True
        if isinstance(value, str) and _is_quoted(self.tool, name):
            return wording.is_reference(value) or not wording.is_empty(value)
        composed = any(not wording.is_grounded(v, say) for say, v in _values(self.tool, name))
        return composed or wording.is_grounded(value, self.request)


def _one_of(values: list[Any]) -> dict[str, Any]:
    return {"enum": list({json.dumps(value): value for value in values}.values())}


def _tidy(value: Any) -> Any:
    """Close a quotation that the end of a span left open."""
    if isinstance(value, str) and value.count('"') == 1 and re.search(r'\s"\w', value):
        return value + '"'
    return value
