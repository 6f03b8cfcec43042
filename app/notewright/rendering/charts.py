"""Vega-Lite charts. Their data is inline or a file in the vault: nothing is fetched."""

import base64
import csv
import io
import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

from notewright.errors import BadInput, unknown
from notewright.rendering.medium import Medium
from notewright.rendering.painter import paint
from notewright.rendering.pictures import SVG, Picture

_MARKS = (
    *("arc", "area", "bar", "boxplot", "circle", "errorband", "errorbar", "geoshape"),
    *("line", "point", "rect", "rule", "square", "text", "tick", "trail"),
)
_SERIES = ("#e8853d", "#2aa5a0", "#d9538c", "#8bb33d", "#4b9be0", "#d4ac2b", "#a072d6", "#c75146", "#868b98")

# Gives the bytes of a file in the vault, by the name that a link would use.
Read = Callable[[str], bytes]


def draw_chart(source: str, read: Read, medium: Medium) -> Picture:
    """BadInput says what is wrong with it."""
    spec = _json(source, "The chart")
    if not isinstance(spec, dict):
        raise BadInput('A chart is a JSON object, such as {"data": …, "mark": "bar", "encoding": …}.')
    _localise(spec, read)
    _check_fields(spec)
    drawn = paint("chart", patient=medium.patient, spec=spec, config=_config(medium), scale=medium.scale)
    mime = "image/png" if medium.scale else SVG
    return Picture(base64.b64decode(drawn["data"]), mime, drawn["width"], drawn["height"])


def _json(text: str, what: str) -> Any:
    def refuse(word: str) -> NoReturn:
        raise BadInput(f"{what} is not valid JSON: {word} is not a number.")

    try:
        return json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise BadInput(f"{what} is not valid JSON: {error.msg} on its line {error.lineno}.") from error


def _localise(part: Any, read: Read) -> None:
    """Put each file's rows in place of its address, and refuse whatever else would load something."""
    if isinstance(part, list):
        for each in part:
            _localise(each, read)
    if not isinstance(part, dict):
        return
    mark = part.get("mark")
    mark = mark.get("type") if isinstance(mark, dict) else mark
    if mark == "image":
        raise BadInput("A chart cannot show images, since it would have to load them.")
    if isinstance(mark, str) and mark not in _MARKS:
        raise BadInput(unknown("mark", mark, _MARKS))
    if isinstance(data := part.get("data"), dict) and "url" in data:
        _load(data, read)
    for side in ("width", "height"):
        if part.get(side) == "container":
            del part[side]
    for key, value in part.items():
        if key not in ("values", "datasets"):
            _localise(value, read)


def _load(data: dict[str, Any], read: Read) -> None:
    from notewright.knowledge.formats import delimited, plain
    from notewright.knowledge.formats.limits import Unreadable

    name = str(data.pop("url"))
    if re.match(r"[A-Za-z][\w+.-]*:|//", name):
        raise BadInput(f"Charts never fetch data. Save {name} in the vault, and give that file's name.")
    kind = name.lower().rpartition(".")[2]
    if kind not in ("csv", "tsv", "json", "geojson", "topojson"):
        raise BadInput(f"A chart's data is a CSV, TSV or JSON file, and {name} is none of them.")
    try:
        if kind.endswith("json"):
            data["values"] = _json(plain.decode(read(name)), name)
            return
        separator, records = delimited.split(read(name))
        rows = _tidy(records, separator)
    except Unreadable as error:
        raise BadInput(f"{name} {error}") from error
    # As text, so that Vega-Lite reads numbers and dates as it would from the file.
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    data["values"] = text.getvalue()
    data["format"] = {**(data["format"] if isinstance(data.get("format"), dict) else {}), "type": "csv"}


def _tidy(records: list[list[str]], separator: str) -> list[list[str]]:
    """From the header on, without empty rows."""
    rows = [[cell.strip() for cell in record] for record in records if "".join(record).strip()]
    rows = rows[next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), 0) :]
    if separator != ";":
        return rows
    # Spreadsheets use semicolons where the comma is the decimal sign.
    return [[re.sub(r"^([+-]?\d+),(\d+)$", r"\1.\2", cell) for cell in row] for row in rows]


def _check_fields(spec: dict[str, Any]) -> None:
    """Vega-Lite draws nothing, and says nothing, for a misspelt field or a number that is not one."""
    data, channels = spec.get("data"), spec.get("encoding")
    if "transform" in spec or not isinstance(data, dict) or not isinstance(channels, dict):
        return
    rows = data.get("values")
    if isinstance(rows, str) and data.get("format") == {"type": "csv"}:
        rows = list(csv.DictReader(io.StringIO(rows), restkey=""))
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        return
    names = {name for row in rows for name in row}
    for channel in channels.values():
        name = channel.get("field") if isinstance(channel, dict) else None
        if not isinstance(name, str) or re.search(r"[.\[\\]", name):
            continue
        if name not in names:
            raise BadInput(unknown("field", name, names))
        plotted = channel.get("type") == "quantitative" and not channel.keys() & {"aggregate", "timeUnit"}
        if not plotted and channel.get("aggregate") not in ("sum", "mean", "average", "median"):
            continue
        for value in (row.get(name) for row in rows):
            if value and isinstance(value, str) and not re.fullmatch(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?", value):
                raise BadInput(f"The field {name!r} holds {value!r}. Write its numbers like 1234.5.")


def _config(medium: Medium) -> dict[str, Any]:
    """Defaults in the page's colours. A chart's own `config` overrides them."""
    words = {"labelColor": medium.muted, "titleColor": medium.ink, "labelFontSize": 12, "titleFontSize": 12}
    lines = dict.fromkeys(("gridColor", "domainColor", "tickColor"), medium.rule)
    return {
        "background": "transparent",
        "view": {"stroke": None, "continuousWidth": 440, "discreteWidth": 440, "continuousHeight": 220},
        "mark": {"color": medium.accent},
        "text": {"color": medium.ink},
        "title": {"color": medium.ink, "subtitleColor": medium.muted, "fontSize": 15, "anchor": "start"},
        "axis": {**words, **lines},
        "legend": words,
        "header": words,
        "range": {"category": [medium.accent, *_SERIES]},
    }
