"""The arguments of `query_table` for a request."""

import re
from typing import Any

from notewright.agents.tabular.picking import labelled, pick
from notewright.agents.tabular.reading import Piece, Reading
from notewright.agents.tabular.values import NAME, WORDED, Given, Values
from notewright.agents.turn import Turn
from notewright.tables.periods import UNITS
from notewright.vault.files import title_of

_EDGE = r"(?:the )?(?:(?:start|beginning|end) of )?"
# What stands before a number or a date, and how that compares it. The first that fits counts.
_COMPARED = {
    ">=": r"at least|no (?:less|fewer) than|minimum(?: of)?|since|between|>=",
    "<=": r"at most|no more than|up to|maximum(?: of)?|until|till|<=",
    "<": r"under|below|before|(?:less|fewer|lower|shorter|smaller|cheaper|earlier|older) than|<",
    ">": r"over|above|after|exceed\w*|\w+ than|more than|>",
}
_OR_BEYOND = {">=": r"\+|or (?:more|higher|above|over|better|later)|and (?:up|above|over)|onwards?"}
_OR_BEYOND |= {"<=": r"or (?:less|fewer|lower|under|below|worse|earlier)|and (?:under|below)"}
_REVERSED = {">=": "<", "<=": ">", "<": ">=", ">": "<=", "is": "is not"}
_COUNTS = re.compile(r"(?i)\b(?:how many|number of|count)\b")
_EACH = re.compile(r"(?i)\b(?:per|by|each|every|across) (?:(?:the|their) )?$")
_WHICH = re.compile(r"(?i)\b(?:which|what|top|favou?rite|common|popular|\w{3}est) $")
_PER_UNIT = re.compile(
    rf"(?i)\b(?:(?:per|by|each|every|which|what) ({'|'.join(UNITS)})|(month|year|week)ly \w+s)\b"
)
SUPERLATIVE = re.compile(
    r"(?i)\b(?:(?:most|least) \w+|\w{3,}est|best|worst|most|least"
    r"|top|bottom|last|first|next|m(?:ax|in)(?:imum)?)\b"
)
_NEXT = re.compile(r"(?i)\b(?:next(?! (?:week|month|year))|soonest)\b")
_RANKS = re.compile(r"(?i)(?:top|first|last|latest|bottom|\w{3,}est|most|least|best|worst)")


class Querying:
    def __init__(self, turn: Turn, reading: Reading, form: str) -> None:
        """`form` is "list", "sum", "average" or "extreme"."""
        self._turn = turn
        self._reading = reading
        self._form = form
        self._values = Values(turn, reading)

    def arguments(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        """With `earlier`, that query again, but for what the request says anew."""
        reading, limit = self._reading, self._limit()
        args: dict[str, Any] = {"table": reading.table["path"]}
        if views := [each for each in reading.of("view") if each.share == 1]:
            args["view"] = views[0].values[0]
        group = self._group()
        where = self._where(limit, group)
        if earlier:
            anew = {each["field"] for each in where}
            kept = [each for each in earlier.get("where", []) if each["field"] not in anew]
            args, where = earlier | args, kept + where
        args |= {"where": where} if where else {}
        args |= group
        shown = [each.field for each in reading.of("field")]
        if rows := [each for each in reading.of("row") if each.share == 1]:
            shown += [each.field for each in reading.of("value")]
        if shown:
            args["fields"] = list(dict.fromkeys([*reading.table["shown"], *shown]))
        if len(rows) == 1 and len(rows[0].values) == 1 and self._form != "extreme":
            return args
        if self._form == "extreme":
            args |= self._extreme(bool(group)) | {"limit": int(limit.word) if limit else 1}
            if args.get("sort") in reading.having("date") and _NEXT.search(reading.masked()):
                args |= {"descending": False, "where": [*where, _condition(args["sort"], ">=", "today")]}
            return args
        summed = [name for name, each in reading.fields.items() if each.get("summed")]
        if self._form in ("sum", "average"):
            return args | self._total(self._form, summed)
        counts = _COUNTS.search(reading.request)
        if any(each.share and counts and each.start == counts.end() + 1 for each in self._measures()):
            return args | self._total("sum", summed)
        return args | ({"total": "sum", "of": summed[0]} if group and summed and not counts else {})

    def _limit(self) -> Piece | None:
        """The 3 of "top 3" and of "3 biggest"."""
        reading = self._reading
        for each in reading.of("number") if self._form == "extreme" else ():
            beside = [*reading.before(each).split()[-1:], *reading.after(each).split()[:1]]
            counted = any(other.start == each.end + 1 for other in reading.of("table"))
            if each.word.isdecimal() and (counted or any(map(_RANKS.fullmatch, beside))):
                return each
        return None

    def _group(self) -> dict[str, str]:
        reading = self._reading
        if any(each.share == 1 for each in reading.of("row")):
            return {}
        for each in reading.named(*WORDED, "checkbox"):
            valued = any(
                each.field in (other.field, other.field.partition(".")[0]) for other in reading.of("value")
            )
            which = self._form == "extreme" and _WHICH.search(reading.before(each))
            if not valued and (which or _EACH.search(reading.before(each))):
                return {"group_by": each.field}
        found, days = _PER_UNIT.search(reading.request), reading.having("date")
        # "What do my memberships cost per month" groups nothing.
        rate = found and found[1] and any(found[1].lower() in name.lower() for name in reading.fields)
        if (
            found
            and days
            and not rate
            and not any(map(Piece(*found.span(), "").overlaps, reading.of("value")))
        ):
            named = [each.field for each in reading.named("date")] or days
            by = self._values.among(named, found[0]) or ""
            return {"group_by": by, "per": (found[1] or found[2]).lower()}
        return {}

    def _where(self, limit: Piece | None, group: dict[str, str]) -> list[dict[str, Any]]:
        reading, values = self._reading, self._values
        rows = reading.of("row")
        if whole := [
            path for each in rows if each.share == 1 and not values.is_negated(each) for path in each.values
        ]:
            # Whatever else is said of a named row is what is being asked.
            return [_condition(NAME, "is", list(map(title_of, whole)))]
        where = []
        for each in rows:
            where.append(
                _condition(NAME, "does not contain" if values.is_negated(each) else "contains", each.word)
            )
        listed: dict[tuple[str, bool], list[Any]] = {}
        for given in [*values.words(), *values.strays()]:
            if given.field != group.get("group_by") or given.piece.kind != "field":
                more = given.value if isinstance(given.value, list) else [given.value]
                listed.setdefault((given.field, given.negated), []).extend(more)
        for (name, negated), wanted in listed.items():
            operators = ("contains", "does not contain") if name == NAME else ("is", "is not")
            where.append(_condition(name, operators[negated], list(dict.fromkeys(wanted))))
        numbers = [each for each in reading.of("number") if each is not limit]
        where += self._compared([*values.dates(), *values.numbers(numbers)])
        if not where and self._form == "list" and (state := values.state()):
            where.append(_condition(state.field, "is not" if state.negated else "is", state.value))
        taken = {each["field"] for each in where} | {group.get("group_by")}
        for each in reading.of("field"):
            if each.field not in taken and each.share and values.is_negated(each):
                where.append({"field": each.field, "operator": "is empty"})
        return where

    def _compared(self, givens: list[Given]) -> list[dict[str, Any]]:
        reading, where = self._reading, list[dict[str, Any]]()
        givens.sort(key=lambda given: given.piece.start)
        for given, last in zip(givens, [None, *givens], strict=False):
            before, after = reading.before(given.piece), reading.after(given.piece)
            led = (
                sign for sign, words in _COMPARED.items() if re.search(rf"(?i)(?:{words}) ?{_EDGE}$", before)
            )
            ended = (
                sign
                for sign, words in _OR_BEYOND.items()
                if re.match(rf"(?i)(?: ?\w+)?? ?(?:{words})", after)
            )
            operator = next(led, None) or next(ended, "is")
            link = reading.request[last.piece.end : given.piece.start].strip().lower() if last else ""
            if link in ("to", "-", "–", "until") or (link == "and" and where[-1]["operator"] == ">="):
                where[-1]["operator"] = ">="
                where.append(_condition(where[-1]["field"], "<=", given.value))
            elif link in ("and", "or", ",") and where[-1]["operator"] == operator == "is":
                held = where[-1]["value"]
                where[-1]["value"] = [*(held if isinstance(held, list) else [held]), given.value]
            else:
                negated = re.search(r"(?i)(?:\bnot|n['’]t) (?:\w+ ){0,2}$", before)
                where.append(
                    _condition(given.field, _REVERSED[operator] if negated else operator, given.value)
                )
        return where

    def _measures(self) -> list[Piece]:
        """The number fields that are named, other than for a condition."""
        return [each for each in self._reading.named("number") if each.start not in self._values.used]

    def _total(self, total: str, summed: list[str]) -> dict[str, str]:
        reading, measures = self._reading, self._measures()
        said = [each.field for each in measures if each.share == 1]
        stored = [name for name in reading.having("number") if not reading.fields[name]["computed"]]
        names = said or summed or stored
        words = reading.text(measures[0]) if measures else reading.request.rstrip("?.")
        name = self._values.among(names or reading.having("number"), words)
        return {"total": total, "of": name} if name else {}

    def _extreme(self, grouped: bool) -> dict[str, Any]:
        reading = self._reading
        said = [each.field for each in [*self._measures(), *reading.named("date")] if each.share == 1]
        said += [name for each in reading.of("value") for name in each.also if name in reading.having("date")]
        stored = [name for name in reading.having("number", "date") if not reading.fields[name]["computed"]]
        options: dict[str, tuple[str, bool]] = {}
        counts = any(each.share for each in reading.of("table")) or not reading.having("number")
        if grouped and not said and counts:
            rows = reading.table["table"].lower()
            options = {f"most {rows}": ("", True), f"fewest {rows}": ("", False)}
        for label, name in labelled(reading, said or stored or reading.having("number", "date")).items():
            dated = reading.fields[name]["type"] == "date"
            if not (dated and grouped):
                options[f"{'latest' if dated else 'highest'} {label}"] = name, True
                options[f"{'earliest' if dated else 'lowest'} {label}"] = name, False
        words = SUPERLATIVE.search(reading.request)
        if not options:
            return {}
        name, descending = pick(self._turn, reading.request, words[0] if words else reading.request, options)
        if not grouped:
            return {"sort": name, "descending": descending}
        total = "average" if re.search(r"(?i)\b(?:average|mean)\b", reading.request) else "sum"
        return {"sort": "total", "descending": descending} | ({"total": total, "of": name} if name else {})


def _condition(name: str, operator: str, value: Any) -> dict[str, Any]:
    one = isinstance(value, list) and len(value) == 1
    return {"field": name, "operator": operator, "value": value[0] if one else value}
