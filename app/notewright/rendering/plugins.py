"""How another feature renders a kind of block.

Put a `Renderer` in `Workspace.renderers`, under a fence's language (`"tasks"`) or an embedded file's suffix
(`".base"`). It runs on a worker thread, for exports and the reading view, and again when the vault changes.
It gives HTML: text must go through `html.escape` or `Block.markdown`. If it raises a NotewrightError, the
block is shown as code with that message.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from notewright.rendering.inline import Inline, task_item
from notewright.rendering.page import Page, Place
from notewright.vault.tasks import Task


@dataclass(frozen=True)
class Block:
    # The fence's body, or the embedded file's text.
    text: str
    # The file that the text is from, and what follows the "#" of an embed.
    path: str
    part: str
    page: Page
    place: Place

    @property
    def host(self) -> str:
        """The note that the block or embed stands in."""
        return self.place.path

    def markdown(self, text: str, path: str = "") -> str:
        """A line of Markdown. Its links are resolved from `path`, or else from the host."""
        return Inline(self.page, replace(self.place, path=path or self.host, env={})).of(text)

    def task(self, path: str, task: Task, text: str) -> str:
        """An `<li>` that shows this Markdown, and whose box ticks the task in its own note."""
        return task_item(self.page, task.raw[task.box], self.markdown(text, path), path, task) + "</li>"

    def table(self, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
        """The cells are HTML."""
        return table_html([(cell, "") for cell in head], ([(cell, "") for cell in row] for row in rows))


Renderer = Callable[[Block], str]
# Its HTML, and "left", "center", "right" or nothing.
Cell = tuple[str, str]


def table_html(head: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> str:
    def row(tag: str, cells: Sequence[Cell]) -> str:
        each = (f'<{tag} class="grid" align="{side or "left"}">{html}</{tag}>' for html, side in cells)
        return f"<tr>{''.join(each)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f'<table class="grid"><thead>{row("th", head)}</thead><tbody>{body}</tbody></table>'
