"""A `tasks` block, as the tasks that it finds."""

import re
from datetime import date
from html import escape

from notewright.rendering.plugins import Block
from notewright.vault.files import title_of
from notewright.vault.markdown import TAG
from notewright.vault.shelf import Shelf
from notewright.vault.task_filters import Item
from notewright.vault.task_query import Query, parse_query, run_query
from notewright.vault.tasks import PRIORITIES

MOST_TASKS = 300
_SIGNS = {"created": "➕", "start": "🛫", "scheduled": "⏳", "due": "📅", "cancelled": "❌", "done": "✅"}


def render_tasks(shelf: Shelf, today: date, block: Block) -> str:
    query = parse_query(block.text, block.host, today)
    results = run_query(query, shelf)
    parts = [
        f'<p class="cause">Left out “{escape(line[:200])}”. {escape(why)}</p>' for line, why in query.left_out
    ]
    if query.explains:
        parts.append(f'<p class="caption">{"<br>".join(map(escape, query.understood))}</p>')
    room, last = MOST_TASKS, tuple[str, ...]()
    for headings, items in results.groups:
        if room <= 0:
            break
        for depth, heading in enumerate(headings):
            if headings[: depth + 1] != last[: depth + 1]:
                parts.append(f"<h{min(depth + 4, 6)}>{block.markdown(heading)}</h{min(depth + 4, 6)}>")
        parts.append(f"<ul>{''.join(_line(block, query, each) for each in items[:room])}</ul>")
        room, last = room - len(items), headings
    count = f"{results.shown} of {results.matched}" if results.shown < results.matched else results.shown
    is_cut = sum(len(items) for _, items in results.groups) > MOST_TASKS
    if is_cut or "task count" not in query.hidden:
        more = f". The first {MOST_TASKS} are shown" * is_cut
        parts.append(f'<p class="caption">{count} task{"s" * (results.matched != 1)}{more}</p>')
    return "".join(parts)


def _line(block: Block, query: Query, item: Item) -> str:
    task = item.task
    words = [re.sub(rf" ?{TAG.pattern}", "", task.text) if "tags" in query.hidden else task.text]
    if task.priority and "priority" not in query.hidden:
        words.append(PRIORITIES[task.priority])
    fields = [
        ("recurrence", "🔁", "recurrence rule"),
        *((name, sign, f"{name} date") for name, sign in _SIGNS.items()),
    ]
    for name, sign, part in fields:
        if (value := task.get(name)) and part not in query.hidden:
            words.append(sign if query.short else f"{sign}\u00a0{value}")
    html = block.task(item.path, task, " ".join(words))
    if "backlink" in query.hidden:
        return html
    link = block.page.medium.action(
        "open", f"{item.path[:-3]}#line={task.line}", escape(title_of(item.path)), "link"
    )
    return f"{html.removesuffix('</li>')} · {link}</li>"
