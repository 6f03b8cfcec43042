"""Whether a request is about a table, and the calls that it then asks for."""

import re
from dataclasses import replace
from typing import Any

from notewright.agents import wording
from notewright.agents.choices import NEVER, Chooser
from notewright.agents.focus import LOOK_UPS, Focus
from notewright.agents.tabular.picking import synonyms
from notewright.agents.tabular.queries import SUPERLATIVE, Querying
from notewright.agents.tabular.reading import Piece, Reading
from notewright.agents.tabular.tools import ADD, QUERY, SET
from notewright.agents.tabular.values import WORDED, Values
from notewright.agents.turn import Turn
from notewright.agents.voice import Voice
from notewright.vault.files import title_of

OTHER = "other"
TOOL_OF = dict.fromkeys(("list", "sum", "average", "extreme"), QUERY) | {"add": ADD, "change": SET}
# Below this evidence nothing is asked of the model, so other requests lose no time.
LEAST_EVIDENCE, IN_FOCUS = 0.5, 0.6
# Leans, in log-probability: for each unit of evidence beyond EVEN, and against each word that is left over.
EVIDENCE_WEIGHT, EVEN, UNEXPLAINED, STRAY, MOST_UNEXPLAINED = 4.0, 1.0, 1.0, 5.0, 3
# For a request whose words are those of an open task.
A_TASK = 6.0
MUCH_LIKE = 0.75

Call = tuple[str, dict[str, Any]]


class TableRequests:
    def __init__(self, turn: Turn, chooser: Chooser, voice: Voice, focus: Focus) -> None:
        self._turn = turn
        self._chooser = chooser
        self._voice = voice
        self._focus = focus

    def calls(self, request: str, follows: bool, rival: str) -> list[Call]:
        """Empty if the request is about something else, such as the tool `rival`.

        One that `follows` goes on from the last call.
        """
        turn, focus = self._turn, self._focus
        if not turn.tools.keys() & {QUERY, ADD, SET} or len(request.split()) > wording.MOST_WORDS:
            return []
        last = focus.args.get("table") if focus.tool in (QUERY, ADD, SET) else None
        leans_back = follows or wording.refers_back(request) or wording.AMONG.search(request)
        last = last if leans_back else None
        reading = self._reading(request, last)
        if reading is None:
            return []
        goes_on = reading.table["path"] == last
        evidence = reading.evidence() + IN_FOCUS * goes_on
        if evidence < LEAST_EVIDENCE or not reading.pieces:
            return []
        # A sum, or "ten of them" after a look-up, may share a word with some cell.
        on_finding = turn.steps and focus.tool in LOOK_UPS and wording.refers_back(request)
        named = any(each.share for each in reading.of("table")) or (reading.of("row") and reading.of("field"))
        if not named and (on_finding or wording.SUM.search(request)):
            return []
        if not reading.of("table") and self._is_claimed(request, rival):
            return []
        earlier = focus.args if goes_on and focus.tool == QUERY else None
        if earlier and follows and not reading.unexplained() and not reading.of("field", "table"):
            return [(QUERY, Querying(turn, reading, "list").arguments(earlier))]
        form = self._chooser.judge("table", reading.masked(), self._leans(reading, evidence, goes_on))
        if form == OTHER:
            return []
        if TOOL_OF[form] == QUERY:
            kept = earlier and {"table": earlier["table"], "where": earlier.get("where", [])}
            return [(QUERY, Querying(turn, reading, form).arguments(kept))]
        if wording.may_not_ask(reading.masked()) and self._chooser.judge("wish", request) == "no":
            return [(QUERY, Querying(turn, reading, "list").arguments())] if "?" in request else []
        return [self._new_row(reading)] if form == "add" else self._changes(reading)

    def _is_claimed(self, request: str, rival: str) -> bool:
        """Whether a mod has an example much like it. A word that is also in some cell weighs less."""
        turn = self._turn
        tool, embedder = turn.tools.get(rival), turn.calls.embedder
        if not (tool and tool.examples and embedder and (tool.pack or rival in turn.peers)):
            return False
        said, *examples = embedder.embed([request, *(each["say"] for each in tool.examples)])
        return max(float(said @ each) for each in examples) >= MUCH_LIKE

    def _reading(self, request: str, last: str | None) -> Reading | None:
        """For the table that explains most of it."""
        turn = self._turn
        today = turn.evaluation.caller.now.date()
        tables = turn.evaluation.call("tables.list", {"matching": request})
        plain = [Reading(request, table, today).read() for table in tables]
        near = synonyms(turn, plain) if plain else []
        readings = [each.read(pieces) for each, pieces in zip(plain, near, strict=True)]
        # Of two that explain as much, the smaller is the more particular.
        return max(
            readings,
            key=lambda each: (each.evidence() + IN_FOCUS * (each.table["path"] == last), -each.table["rows"]),
            default=None,
        )

    def _leans(self, reading: Reading, evidence: float, goes_on: bool) -> dict[str, float]:
        named = any(each.share for each in reading.of("table"))
        doubt = UNEXPLAINED * min(len(reading.unexplained()), MOST_UNEXPLAINED)
        doubt += STRAY * bool(reading.strays() and not named)
        leans = dict.fromkeys(TOOL_OF, -doubt)
        # What is left over of a new row is its name.
        leans["add"] = 0 if reading.of("table") or goes_on else NEVER
        if not (reading.of("row") or goes_on) or not reading.of("value", "field", "number", "date"):
            leans["change"] = NEVER
        if not SUPERLATIVE.search(re.sub(r"(?i)at (?:least|most)", "", reading.masked())):
            leans["extreme"] = NEVER
        if not reading.having("number") or re.search(
            r"(?i)(?:how many|number of|count)(?: \[value\]| my| the| all| of)* \[table", reading.masked()
        ):
            leans["sum"] = leans["average"] = NEVER
        leans |= {form: NEVER for form, tool in TOOL_OF.items() if tool not in self._turn.tools}
        words = " ".join(map(reading.text, [*reading.of("table", "row", "value"), *reading.unexplained()]))
        a_task = not named and self._turn.open_tasks(words)
        return leans | {OTHER: EVIDENCE_WEIGHT * (EVEN - min(evidence, 2)) + A_TASK * bool(a_task)}

    def _new_row(self, reading: Reading) -> Call:
        tool = self._turn.tools[ADD]
        only_title = replace(tool, args={"properties": {"title": tool.args["properties"]["title"]}})
        title = self._voice.arguments(only_title, reading.request).get("title", "")
        start = reading.request.find(title)
        if any(
            each.start <= start and start + len(title) <= each.end
            for each in reading.of("value", "table", "field")
        ):
            # That is one of the table's own words. The name is what is left over.
            left = re.search(r"(?:\0 ?)+", reading.left_over())
            start, title = (left.start(), reading.request[slice(*left.span())]) if left else (0, "")
        named = Piece(start, start + len(title), "")
        # A name does not run on into the figures and dates that follow it, or into the table's name.
        for each in reading.of("number", "date", "table"):
            priced = each.kind != "number" or not reading.text(each).isdecimal()
            if start < each.start < named.end and priced and each.share:
                named = replace(named, end=each.start)
        title = re.sub(r"(?:\W+(?:for|to|in|on|at|my|the|as|an?))*[\s,.;:(\-–—]*$", "", reading.text(named))
        reading = reading.read([each for each in reading.pieces if not each.share], without=named)
        reading.pieces.append(named)
        cells = dict(self._cells(reading))
        return ADD, {"table": reading.table["path"], "cells": cells} | ({"title": title} if title else {})

    def _changes(self, reading: Reading) -> list[Call]:
        table, rows = {"table": reading.table["path"]}, reading.of("row")
        rows = [each for each in rows if each.share == 1] or rows[:1]
        names = [title_of(each.values[0]) if not each.values[1:] else reading.text(each) for each in rows]
        names = names or [title_of(path) for path in self._focus.notes_meant(reading.request)]
        # "From 3 to 4" gives two values for one field, and the last is the new one.
        cells = dict(self._cells(reading))
        # A verb in a row's name, or in the text to be written, asks for nothing.
        asking = reading.masked()
        if not cells and (fields := reading.of("field")):
            text = re.match(r"(?i).*?(?:\b(?:to|as|is)\b|[=:]) *(.+)", reading.after(fields[-1]))
            if text:
                asking = re.sub(
                    r"(?i)(\[\w+\].*?(?:\b(?:to|as|is)\b|[=:])) *(?! *empty(?:,? please)?\W*$).*",
                    r"\1",
                    asking,
                )
            cleared = re.search(r"(?i)\b(?:clear|remove|delete|unset|empty)\b", asking)
            if not (cleared or text):
                return [(SET, table | {"field": fields[-1].field} | ({"row": names[0]} if names else {}))]
            cells = {fields[-1].field: text[1].strip(wording.EDGES) if text and not cleared else ""}
        mode = "remove" if re.search(r"(?i)\b(?:remove|take|drop)\b", asking) else "add"
        return [
            (SET, table | row | {"field": name, "value": value} | ({"mode": mode} if is_list else {}))
            for row in ([{"row": each} for each in names] or [{}])
            for name, value in cells.items()
            for is_list in [reading.fields[name].get("multiple")]
        ]

    def _cells(self, reading: Reading) -> list[tuple[str, Any]]:
        values = Values(self._turn, reading)
        givens = [*values.words(), *values.dates(True), *values.numbers(reading.of("number"), True)]
        named = reading.of("table") or reading.named(*WORDED)
        givens += values.strays(True) if named else []
        return [
            (each.field, each.value)
            for each in sorted(givens, key=lambda each: each.piece.start)
            if not (each.negated or reading.fields[each.field]["computed"])
        ]


def with_reply(args: dict[str, Any], argument: str, reply: str) -> dict[str, Any]:
    """The arguments once the person has said what one of them should be."""
    if argument != "where":
        return args | {argument: reply}
    # The question was about the condition that the reply resembles, or else about the last.
    said, where = {*wording.words(reply)}, args["where"]
    doubtful = max(reversed(where), key=lambda each: len(said & {*wording.words(str(each.get("value")))}))
    return args | {"where": [each | {"value": reply} if each is doubtful else each for each in where]}
