"""What the person gives an agent beside a message: notes, documents and selected text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from notewright.agents.wording import THIS_NOTE
from notewright.errors import BadInput
from notewright.vault.files import is_document, is_markdown
from notewright.vault.links import Links
from notewright.vault.markdown import fences, reply_lines
from notewright.vault.text import bare_lines
from notewright.vault.vault import Vault

_MENTION = re.compile(r"(?<![\w/@.])@(?:\[\[([^\[\]\n]+)\]\]|([^\s@]*\w))")


@dataclass(frozen=True)
class Given:
    # With each `@[[Name]]` as a plain link.
    message: str
    context: str
    paths: list[str]
    # What "this note" means.
    note: str | None


def gather(
    vault: Vault,
    read: Callable[[str, Any], Any],
    message: str,
    notes: Sequence[str],
    selection: str,
    open_note: str | None,
) -> Given:
    """`read` calls a capability as the person."""
    paths = list(notes)
    if _MENTION.search(message):
        links = Links([*vault.notes(), *vault.documents()])

        def link(mention: re.Match[str]) -> str:
            name = mention[1] or mention[2]
            if path := links.resolve(name, "") or links.resolve(re.sub(r"['’]s$", "", name), ""):
                paths.append(path)
            elif mention[1]:
                raise BadInput(f"There is no note or document called “{name}”.")
            # A bare one stays: it may be a person's handle, or a mark such as "@home" for a new task.
            return mention[0].removeprefix("@") if mention[1] else mention[0]

        message = _MENTION.sub(link, message)
    if open_note and not paths and THIS_NOTE.search(message):
        paths.append(open_note)
    files = {file["path"]: file for file in (read(reader(path), {"path": path}) for path in paths)}
    paths, texts = list(files), [text_of(file) for file in files.values()]
    if selection.strip():
        texts.append(f"The selected text:\n{selection}")
    here = open_note if open_note in paths else None
    if not here and len(paths) == 1 and is_markdown(paths[0]) and THIS_NOTE.search(message):
        here = paths[0]
    return Given(message, "\n\n".join(texts), paths, here)


def reader(path: str) -> str:
    return "documents.read" if is_document(path) else "notes.read"


def text_of(file: dict[str, Any]) -> str:
    """A note or document under its title."""
    if "parts" in file:
        text = "\n\n".join(f"({p['place']})\n{p['text']}" if p["place"] else p["text"] for p in file["parts"])
    else:
        text = without_blocks(file["text"])
    return text if text.partition("\n")[0] == f"# {file['title']}" else f"# {file['title']}\n\n{text}"


def block_lines(text: str) -> set[int]:
    """Earlier prompts and answers are not knowledge. They cost tokens, and a small model copies them."""
    hidden = set(reply_lines(text))
    for fence in fences(text):
        if fence.closed and fence.kind in ("ask", "automation"):
            hidden.update(range(fence.line, fence.end_line + 1))
    return hidden


def without_blocks(text: str) -> str:
    hidden = block_lines(text)
    kept = [""]
    for number, line in enumerate(bare_lines(text), 1):
        beside_gap = number - 1 in hidden or number - 2 in hidden
        if number not in hidden and (line.strip() or kept[-1].strip() or not beside_gap):
            kept.append(line)
    return "\n".join(kept).strip("\n")
