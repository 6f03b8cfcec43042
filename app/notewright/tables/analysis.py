"""Totals, trends and outliers of a table or a spreadsheet, as a request's words ask for them."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from decimal import Decimal
from statistics import median
from typing import Any, NamedTuple

from notewright.errors import BadInput, Question
from notewright.expressions.values import decimals
from notewright.gate.grant import Grant
from notewright.tables import importing, periods
from notewright.tables.base import Field
from notewright.tables.directory import open_widest
from notewright.tables.locks import bases
from notewright.tables.result import Column, cell_json, cell_text
from notewright.tables.tables import Tables
from notewright.tables.telling import title_of_table
from notewright.vault.dates import MONTHS
from notewright.vault.vault import Vault
from notewright.vault.words import stems, words_of

MOST_ROWS, MOST_GROUPS = 1000, 30
# Iglewicz and Hoaglin's rule: a modified z-score beyond 3.5.
OUTLYING = Decimal("3.5") / Decimal("0.6745")
_TEXTS = ("text", "select", "relation")
_MONEY = {"amount", "total", "revenu", "sale", "cost", "price", "valu", "spent"}
_MONTH = rf"(?:{'|'.join(MONTHS)})"
# "May" and "mar" are words too, so a short name needs a word before it or a year after it.
_PERIOD = re.compile(
    rf"(?i)\b(?:(?:in|for|during|of) ({_MONTH}(?: \d{{4}})?|\d{{4}})"
    rf"|((?:this|last) (?:week|month|year)|(?:last|past) \w+ (?:days|weeks|months)|today|yesterday"
    rf"|{_MONTH} \d{{4}}|{'|'.join(each for each in MONTHS if len(each) > 4 or each in ('june', 'july'))}))\b"
)
_RANGE = re.compile(
    rf"(?i)\b(?:(?:since|before|after|until) (?:{_MONTH}|(?:19|20)\d\d|last \w+|yesterday)"
    rf"|{_MONTH}(?: \d{{4}})? (?:and|to|or) {_MONTH}|(?:this|last) quarter|q[1-4])\b"
)


class Entry(NamedTuple):
    name: str
    value: Decimal
    day: date | None
    group: str


def analyse(
    vault: Vault, tables: Tables, grant: Grant, request: str, source: str, today: date
) -> dict[str, Any]:
    path = _source(vault, grant, source or request)
    columns, rows, remarks = _read(vault, tables, grant, path)
    said, numbers = stems(request), [each for each in columns if each.type == "number"]
    if not numbers:
        raise BadInput(f"{path} has no column of numbers.")
    measure = max(numbers, key=lambda each: (len(stems(each.label) & said), bool(stems(each.label) & _MONEY)))
    dated = next((each for each in columns if each.type == "date"), None)
    name, by = _labels(columns, rows, said)
    entries = [
        Entry(
            cell_text(row.get(name.id)) if name else "",
            Decimal(str(row[measure.id])),
            _day(row.get(dated.id)) if dated else None,
            cell_text(row.get(by.id)) if by else "",
        )
        for row in rows
        if type(row.get(measure.id)) in (int, float, Decimal)
    ]
    if lacking := len(rows) - len(entries):
        remarks.append(f"Rows left out for having no {measure.label}: {lacking}.")
    period, asked = "", _outside_title(_PERIOD, request, path)
    if beyond := _outside_title(_RANGE, request, path):
        raise BadInput(f"I cannot keep to “{beyond[0]}”. Name one month or year, or ask by month.")
    if asked:
        if not dated:
            raise BadInput(f"{path} has no column of dates, so I cannot keep to {asked[1] or asked[2]}.")
        first, last = periods.likeliest(
            asked[1] or asked[2], today, [each.day for each in entries if each.day], dated.label, "request"
        )
        if undated := sum(not each.day for each in entries):
            remarks.append(f"Rows left out for having no {dated.label}: {undated}.")
        entries, period = (
            [each for each in entries if each.day and first <= each.day <= last],
            periods.in_words(first, last),
        )
    if not entries:
        raise BadInput(f"{path} has no {measure.label}{f' {period}' if period else ''}.")
    unsaid = said - stems(" ".join([path, *(each.label for each in columns)]))
    values = {cell_text(row.get(each.id)) for each in columns if each.type in _TEXTS for row in rows}
    if meant := sorted(each for each in values if (own := stems(each)) and own <= unsaid):
        remarks.append(f"The total is not only that of “{meant[0]}”.")
    named = {
        "title": title_of_table(path),
        "path": path,
        "measure": measure.label,
        "by": by.label if by else "",
        "period": period,
    }
    with decimals():
        return named | _figures(entries, bool(by)) | {"remarks": remarks}


def _outside_title(pattern: re.Pattern[str], request: str, path: str) -> re.Match[str] | None:
    """The "2025" of "Sales 2025" names the table, and no period."""
    title = set(words_of(title_of_table(path))) | {"in", "for", "during", "of"}
    return next((each for each in pattern.finditer(request) if not set(words_of(each[0])) <= title), None)


def _figures(entries: list[Entry], grouped: bool) -> dict[str, Any]:
    values = [each.value for each in entries]
    total, middle = sum(values, Decimal()), median(values)
    mean = total / len(values)
    deviations = [abs(each - middle) for each in values]
    # Where most values are the same, the median deviation is none.
    spread = median(deviations) or sum(deviations, Decimal()) / len(values) * Decimal("0.8453")
    groups: dict[str, Decimal] = defaultdict(Decimal)
    months: dict[str, Decimal] = defaultdict(Decimal)
    for each in entries:
        groups[each.group or "(empty)"] += each.value
        months[f"{each.day:%Y-%m}" if each.day else ""] += each.value
    ranked = sorted(groups.items(), key=lambda pair: -abs(pair[1])) if grouped else []
    ranked[MOST_GROUPS:] = (
        [("(others)", sum((value for _, value in ranked[MOST_GROUPS:]), Decimal()))]
        if ranked[MOST_GROUPS:]
        else []
    )
    series = sorted(pair for pair in months.items() if pair[0])
    far = [
        each
        for each in entries
        if len(values) > 4 and spread and abs(each.value - middle) > OUTLYING * spread
    ]
    return {
        "count": len(values),
        **{
            key: _number(value)
            for key, value in (
                ("total", total),
                ("mean", round(mean, 2) if 1 <= abs(mean) < 10**15 else mean),
                ("min", min(values)),
                ("max", max(values)),
            )
        },
        "groups": [{"name": name, "total": _number(value)} for name, value in ranked],
        "months": [{"name": name, "total": _number(value)} for name, value in series],
        # From the first month to the last, in per cent.
        "change": round(100 * (series[-1][1] - series[0][1]) / abs(series[0][1]))
        if series[1:] and series[0][1]
        else None,
        "outliers": [_row(each) for each in sorted(far, key=lambda each: -abs(each.value - middle))[:10]],
        "rows": list(map(_row, entries[:MOST_ROWS])),
    }


def _number(value: Decimal) -> int | float:
    """Not to two places, since a mod may add the rows up."""
    return int(value) if value == int(value) else float(round(value, 6))


def _row(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "value": _number(entry.value),
        "date": entry.day and str(entry.day),
        "group": entry.group,
    }


def _day(value: Any) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(value if isinstance(value, date) else cell_json(value))[:10])
    return None


def _source(vault: Vault, grant: Grant, words: str) -> str:
    sheets = (
        path
        for path, each in vault.documents().items()
        if path.lower().endswith((".csv", ".tsv", ".xlsx")) and grant.can_read(each.real)
    )
    paths = [path for path in (*bases(vault), *sheets) if grant.can_read(path)]
    if not paths:
        raise BadInput("There is no table, CSV or XLSX file in reach. Put one in the vault.")
    if whole := [path for path in paths if path in words]:
        return max(whole, key=len)
    fits = {
        path: (len((own := stems(title_of_table(path))) & stems(words)) / max(len(own), 1), len(own))
        for path in paths
    }
    best = [path for path in paths if fits[path][0] and fits[path] == max(fits.values())] or paths
    if best[1:]:
        listed = "\n".join(f"{number}. {path}" for number, path in enumerate(best[:9], 1))
        raise Question(f"Which table or file do you mean?\n\n{listed}", tuple(best[:9]), "source")
    return best[0]


def _read(
    vault: Vault, tables: Tables, grant: Grant, path: str
) -> tuple[list[Column], list[dict[str, Any]], list[str]]:
    if path.lower().endswith(".base"):
        table = open_widest(tables, path, None, grant)
        ids = [
            each.id for each in table.fields() if each.id == "file.name" or not each.id.startswith("file.")
        ]
        result = table.result(fields=ids)
        cut = [f"Its view shows {len(result.rows)} of {result.matched} rows."] * (
            result.matched > len(result.rows)
        )
        return result.columns, [row.cells for row in result.rows], cut
    try:
        plan = importing.plan(vault.root / path, "rows", importing.Options())
    except Question as doubt:
        raise BadInput(f"{doubt} Import it as a table, which asks you that.") from doubt
    columns = plan.columns if plan.named else plan.columns[1:]
    rows = [
        {"file.name": title_of_table(note)} | {Field("note", key).id: value for key, value in cells.items()}
        for note, cells in plan.rows.items()
    ]
    return columns, rows, list(plan.remarks)


def _labels(
    columns: list[Column], rows: list[dict[str, Any]], said: set[str]
) -> tuple[Column | None, Column | None]:
    """The column that names the rows, and the one to group by: as was said, else the one of fewest values."""
    texts = [each for each in columns if each.type in _TEXTS]
    kinds = {each: len({cell_text(row.get(each.id)) for row in rows}) for each in texts}
    name = max(texts, key=kinds.__getitem__, default=None)
    groups = [each for each in texts if stems(each.label) & said] or [
        each for each in texts if each is not name and kinds[each] > 1
    ]
    return name, min(groups, key=kinds.__getitem__, default=name)
