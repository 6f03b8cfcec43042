"""A `base` block or an embedded base, as the rows that it shows."""

import json
from html import escape
from typing import Any

from notewright.expressions.files import File, Link
from notewright.rendering.plugins import Block, table_html
from notewright.strings import counted
from notewright.tables.result import Failed, Result, Row, cell_text
from notewright.tables.tables import Tables
from notewright.vault.files import is_base

MOST_ROWS = 200


def render_table(tables: Tables, block: Block) -> str:
    place, medium = block.place, block.page.medium
    if is_base(block.path):
        table = tables.open(block.path, block.part or None, this=block.host)
    else:
        table = tables.open(block.host, line=place.line)
    result = table.result()
    head = [(escape(each.label), _side(each.type)) for each in result.columns]

    def summary(title: str, figures: dict[str, Any]) -> list[tuple[str, str]]:
        named = {key: f"{result.view.summaries[key]}: {cell_text(each)}" for key, each in figures.items()}
        texts = (" ".join([title * (not n), named.get(each.id, "")]) for n, each in enumerate(result.columns))
        return [(f"<b>{escape(text.strip())}</b>", side) for text, (_, side) in zip(texts, head, strict=True)]

    starts = {group.rows[0].path: group for group in result.groups}
    lines = []
    for row in result.rows[:MOST_ROWS]:
        if group := starts.get(row.path):
            lines.append(summary(cell_text(group.value) or "None", group.summaries))
        lines.append(_cells(block, result, row))
    lines += [summary("", result.summaries)] if result.summaries and lines else []
    count = counted(len(result.rows), "row") + f", of which the first {MOST_ROWS}" * (
        len(result.rows) > MOST_ROWS
    )
    name = medium.action("table", json.dumps([block.host, place.line]), escape(result.view.name), "link")
    faults = (each.message for each in result.errors if each.path == table.source.path)
    causes = "".join(f'<p class="cause">{escape(each)}</p>' for each in faults)
    return f'<p class="caption">{name} · {count}</p>{causes}{table_html(head, lines) if lines else ""}'


def _side(kind: str) -> str:
    return "right" if kind == "number" else ""


def _cells(block: Block, result: Result, row: Row) -> list[tuple[str, str]]:
    cells = []
    for each in result.columns:
        html = _html(block, File(row.path) if each.id == "file.name" else row.cells[each.id])
        cells.append((html + " <i>(stale)</i>" * (row.ai.get(each.id) == "stale"), _side(each.type)))
    return cells


def _html(block: Block, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_html(block, each) for each in value)
    if isinstance(value, Link | File) and value.path:
        return block.page.medium.action("open", value.path, escape(value.name), "link")
    if isinstance(value, Failed):
        return f'<span class="cause">{escape(value.cause)}</span>'
    return "✓" * value if isinstance(value, bool) else escape(cell_text(value))
