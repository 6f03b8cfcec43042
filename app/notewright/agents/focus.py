"""What a thread is about just now, so that code can tell what "it" and "the second one" mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from typing import Any

from notewright.agents import fill, wording
from notewright.gate.capability import Caller
from notewright.knowledge.passages import shared, terms
from notewright.runs.run import Step
from notewright.scenes.scene import Scene
from notewright.vault.finding import exactly
from notewright.vault.matching import Candidate, leaders, rank

MOST_ITEMS = 100
# An earlier answer up to this long is added to text that points at it.
ASIDE_CHARACTERS = 200
LOOK_UPS = ("search_knowledge", "calculate")
THAT_DAY = re.compile(r"\b(?:(?:that|the same) (?:day|date)|(?:for|by|due|until) then)\b", re.I)


@dataclass
class Focus:
    # The last step: the person's words, the call, and what they were told.
    request: str = ""
    tool: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    answer: str = ""
    fruitless: bool = False
    changed: bool = False
    # The last list shown, and the tasks or notes that the last step was about.
    listed: list[dict[str, Any]] = field(default_factory=list)
    latest: list[dict[str, Any]] = field(default_factory=list)
    # The question that waits for a reply, with what is needed to go on.
    asked: dict[str, Any] = field(default_factory=dict)
    # Since when a bare "why?" would ask about runs. Empty if it would ask about something else.
    accounted: str = ""
    # A request that waits for a yes, since it goes against a preference.
    despite: str = ""
    # The last turn of the peer that answered, for a message that goes on from it.
    peer: dict[str, Any] = field(default_factory=dict)

    def look_at(self, request: str, answer: str, step: Step | None = None) -> None:
        step = step or {"name": "", "args": {}}
        self.tool, self.args, self.request, self.answer = step["name"], step["args"], request, answer
        result = step.get("result")
        self.fruitless, self.changed = result == [], bool(step.get("changed"))
        # A table's answer is a list too.
        result = result["rows"] if isinstance(result, dict) and _has(result, "rows", list) else result
        items = result if isinstance(result, list) else [result]
        self.latest = [
            _item(item) for item in items[:MOST_ITEMS] if isinstance(item, dict) and _has(item, "path", str)
        ]
        # A search's hits are a list too, but the person never sees them.
        if isinstance(result, list) and "reply" in step:
            self.listed = self.latest

    def offer(self, kind: str | None, options: Sequence[str]) -> None:
        """A question's numbered options are now the last list shown."""
        if options[1:]:
            self.listed = [{"note": None, "task": None} | {kind or "": option} for option in options]

    def in_full(self, request: str, follows: bool = False) -> str:
        """The request as a search query: with the one before it, if it leans on that."""
        old, new = wording.NAME.findall(self.request), wording.NAME.findall(request)
        if follows and len(old) == len(new) == 1 and len(wording.words(wording.LINKING.sub("", request))) < 4:
            # "And Noor's?" asks the same about someone else.
            return self.request.replace(old[0], new[0])
        return f"{self.request} {request}".strip() if follows or wording.refers_back(request) else request

    def with_answer(self, request: str, same_message: bool) -> str:
        """The request after the short answer that it points at, and any figures given along with that."""
        looked_up = same_message and self.tool in LOOK_UPS
        if not ((looked_up or wording.refers_back(request)) and 0 < len(self.answer) <= ASIDE_CHARACTERS):
            return request
        *remarks, _ = re.split(r"(?<=[.!]) +", self.request if looked_up else "")
        return " ".join([*(each for each in remarks if re.search(r"\d", each)), self.answer, request])

    def kind(self) -> str:
        """What "it" would be just now: a "task", a "note", or neither."""
        if not self.latest or self.tool in LOOK_UPS:
            return ""
        return "task" if self.latest[0]["task"] else "note"

    def note(self) -> str | None:
        """The one note that the last step was in."""
        notes = {item["note"] for item in self.latest}
        return notes.pop() if len(notes) == 1 and self.kind() else None

    def notes_meant(self, request: str) -> list[str]:
        """The notes that the request's "it", "them" or "the second one" means."""
        among = wording.AMONG.search(request)
        pointing = [word for word in wording.words(request) if word in wording.SINGULAR | wording.PLURAL]
        return self._meant("note", among[0] if among else pointing[0]) if among or pointing else []

    def inherit(self, tool: Scene, args: dict[str, Any], writes: bool) -> dict[str, Any]:
        """A follow-up's arguments: the last call's, except for what it says anew."""
        new = fill.said(tool, args)
        # A date alone is no reason to make the same change again, so the person is asked what is meant.
        if writes and all(fill.properties(tool)[name].get("format") == "date" for name in new):
            subject = next(iter(fill.properties(tool)), "")
            return new | (
                {subject: "it"} if fill.properties(tool).get(subject, {}).get("format") == "task" else {}
            )
        # Arguments that found nothing are not worth keeping.
        return (self.args if not self.fruitless else {}) | new

    def resolve(
        self, tool: Scene, request: str, args: dict[str, Any], caller: Caller, same_message: bool
    ) -> list[dict[str, Any]]:
        """The arguments with their references filled in: once for each thing meant.

        A reference that means nothing is dropped, so that the person is asked.
        """
        choices: dict[str, list[Any]] = {}
        note = caller.note
        for name, schema in fill.properties(tool).items():
            kind, value = schema.get("format"), args.get(name)
            if kind in fill.SUBJECTS:
                implied = wording.refers_back(request) or (kind == "note" and note)
                value = "it" if isinstance(value, str) and wording.names_nothing(value, request) else value
                if value is None and name in tool.args.get("required", []):
                    among = wording.AMONG.search(request)
                    value = among[0] if among else "it" if implied else None
                if isinstance(value, str) and wording.is_reference(value):
                    here = [note] if kind == "note" and note else []
                    meant = here if here and wording.THIS_NOTE.search(request) else self._meant(kind, value)
                    choices[name] = meant or here or [None]
                    continue
                if kind == "task" and isinstance(value, str):
                    value = self._among_listed(value) or value
                elif kind == "note" and value is None and self.kind() == "note":
                    value = self.note() if wording.IN_THERE.search(request) else None
            elif kind == "topic" and wording.IN_THERE.search(request):
                value = value if value and not wording.is_reference(value) else self.note()
            elif kind == "date" and value is None and THAT_DAY.search(request):
                value = self._day(caller.now.date())
            elif not kind and isinstance(value, str) and fill.is_text(tool, name):
                quoted = re.search(rf"[\"“'‘]{re.escape(value)}[\"”'’]", request)
                if value and not quoted and not fill.is_copied(tool, name):
                    value = self._spelt_out(name, value)
            if same_message and name == fill.written(tool):
                value = self._with_finding(request, value)
            choices[name] = [value]
        return [
            {name: value for name, value in zip(choices, values, strict=True) if value is not None}
            for values in product(*choices.values())
        ]

    def _day(self, today: date) -> str | None:
        # A receipt gives a weekday beside its date.
        days = set(wording.ISO_DAY.findall(self.answer))
        days = days or {self.answer[slice(*span)] for span in wording.date_spans(self.answer, today)}
        return days.pop() if len(days) == 1 else None

    def _among_listed(self, words: str) -> str | None:
        """Words that fit several tasks in the vault may fit one alone in the list just shown."""
        tasks = [item["task"] for item in self.listed if item["task"]] if self.latest == self.listed else []
        fits = leaders(rank(words, [Candidate(task) for task in tasks]))
        return tasks[fits[0].place] if len(fits) == 1 and fits[0].all_found else None

    def _with_finding(self, request: str, text: str | None) -> str | None:
        """What a message has just looked up goes into the text that it then asks for, if that is about it."""
        if self.tool not in LOOK_UPS or not 0 < len(self.answer) <= ASIDE_CHARACTERS:
            return text
        if text and wording.THE_RESULT.fullmatch(text):
            return self.answer
        points = wording.points_back(THAT_DAY.sub("", request))
        if text is None:
            return self.answer if points else None
        found = terms(self.answer) - shared(terms(self.answer), self.request)
        about = points or (shared(terms(text), self.request) and not THAT_DAY.search(request))
        return self._beside(text) if about and found - shared(found, text) else text

    def _beside(self, text: str) -> str:
        return f"{text} ({' '.join(self.answer.split()).rstrip('.')})"

    def _meant(self, kind: str, reference: str) -> list[str]:
        # Several tasks or passages of one note are one note.
        kind = "task" if kind == "task" else "note"
        latest = list(dict.fromkeys(item[kind] for item in self.latest))
        return [each for each in wording.referents(reference, [i[kind] for i in self.listed], latest) if each]

    def _spelt_out(self, name: str, text: str) -> str | None:
        """Text that will stand alone in a note cannot say "it" or "him"."""
        if wording.is_reference(text) and wording.place(text) is None:
            if self.changed:
                return self.args.get(name) if not any(item["task"] for item in self.latest) else None
            return None if any(item["task"] for item in self.latest) else self.answer or None
        # Across messages, only a person is carried over: the last answer may be about anything.
        about_someone = {"him", "her"} & {*wording.words(text)} and wording.has_a_name(self.answer)
        if (
            self.tool == "search_knowledge"
            and about_someone
            and not wording.has_a_name(text)
            and 0 < len(self.answer) <= ASIDE_CHARACTERS
        ):
            return self._beside(text)
        return text


def _has(item: dict[str, Any], key: str, kind: type) -> bool:
    return isinstance(item.get(key), kind)


def _item(item: dict[str, Any]) -> dict[str, Any]:
    """Anyone's tool may give a result with some of a task's keys."""
    is_task = "status" in item and _has(item, "line", int) and _has(item, "text", str)
    return {
        "note": item["path"],
        "task": exactly(item["path"], item["line"], item["text"]) if is_task else None,
    }
