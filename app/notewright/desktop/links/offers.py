"""What can be completed at the cursor, judged from its line alone, and what each choice writes."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from notewright.vault.choosing import Option
from notewright.vault.files import is_markdown, title_of
from notewright.vault.links import Links, relative
from notewright.vault.markdown import outline, without_code_spans
from notewright.vault.sections import BLOCK_ID, blocks, heading_part
from notewright.vault.written import address

Kind = Literal["file", "heading", "block", "tag", "agent", "insert"]

_LINK = re.compile(r"\[\[(?P<name>[^\[\]|#^]*)(?:(?P<mark>#\^|#|\^)(?P<part>[^\[\]|]*))?$")
_TAG = re.compile(r"(?<!\S)#([\w/-]*)$")
_ASK = re.compile(r"[\s>]*(?:[-*+] |\d+[.)] )?(?:`{3,}|~{3,}) *ask +([\w/-]*)$")
_KEY = re.compile(r"[\s>]*agent: +([\w/-]*)$")
_TASK = re.compile(r"[\s>]*(?:[-*+]|\d+[.)]) +\[.\] ")
# Only before a line's words, so that "and/or" and paths open nothing.
_SLASH = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?/((?:\w[\w ]{0,20})?)")
_BINDING = re.compile(r"(?:🤖\ufe0f? *|(?<!\S)@)([\w/-]*)$")
# What is left of a link that the cursor is inside: the rest of the word, and what follows it.
_REST = re.compile(r"[^\[\]|#]*?((?:#[^\[\]|]*?)?(?:\\?\|[^\[\]]*)?)\]\]")
LOOK_BACK = 300


class Typed(NamedTuple):
    kind: Kind
    # The column from which a choice replaces the text.
    start: int
    words: str
    # The note that a heading or block is in, as the link names it.
    name: str = ""
    # What goes before an agent's id.
    lead: str = ""


def typed_at(before: str, in_code: bool) -> Typed | None:
    """`before` is the line up to the cursor."""
    if agent := _ASK.match(before) or (_KEY.match(before) if in_code else None):
        return Typed("agent", agent.start(1), agent[1])
    near = max(len(before) - LOOK_BACK, 0)
    if link := _LINK.search(before, near):
        if "`" in without_code_spans(before[near : link.start()]):
            return None
        if not link["mark"]:
            return Typed("file", link.start(), link["name"])
        return Typed("block" if "^" in link["mark"] else "heading", link.start(), link["part"], link["name"])
    if in_code or "`" in without_code_spans(before[near:]):
        return None
    if slash := _SLASH.fullmatch(before):
        return Typed("insert", slash.start(1) - 1, slash[1])
    if _TASK.match(before) and (agent := _BINDING.search(before, near)):
        return Typed("agent", agent.start(), agent[1], lead="🤖 ")
    tag = _TAG.search(before, near)
    # A "#" that starts its line may become a heading.
    return Typed("tag", tag.start(1), tag[1]) if tag and (tag[1] or before.strip(" \t>#")) else None


def parts_of(text: str, kind: Kind) -> list[Option]:
    """A heading's value is what a link calls it. A block's is its line, its words and any id."""
    if kind == "heading":
        headings = (each for each in outline(text).headings if heading_part(each.text))
        return [Option(each.text, f"H{each.level}", heading_part(each.text)) for each in headings]
    options = []
    for line, words in blocks(text).items():
        mark = BLOCK_ID.search(words)
        name, block_id = (words[: mark.start()].strip(), mark[1]) if mark else (words, "")
        options.append(
            Option(name[:200] or words, block_id and f"^{block_id}", (line, words, block_id), block_id)
        )
    return options


def name_for(path: str, source: str, links: Links, settings: Mapping[str, Any]) -> str:
    """What a new link calls the file, in the form that the vault's settings ask for."""
    name = {"absolute": path, "relative": relative(path, source)}.get(str(settings.get("newLinkFormat")))
    if name is None:
        return links.shortest(path, source)
    return links.spelt(name if links.find(name, source) == path else f"./{name}", path, source)


def link_for(
    name: str, path: str, part: str, alias: str, before: str, after: str, settings: Mapping[str, Any]
) -> tuple[str, int]:
    """The link to put between `before` and `after`, and how much of `after` it takes the place of."""
    rest = _REST.match(after)
    kept, used = (rest[1], rest.end()) if rest else ("", 0)
    # In a property only a wikilink counts.
    markdown = settings.get("useMarkdownLinks") and not kept and not before.endswith(('"', "'"))
    if markdown or re.search(r"[\[\]|#^]", name):
        ending = ".md" if name and is_markdown(path) and not is_markdown(name) else ""
        words = re.sub(r"([\[\]])", r"\\\1", alias or title_of(path))
        return f"[{words}]({address(name + ending)}{part and '#' + address(part)})", used
    label = alias or (title_of(path) if "/" in name and not before.endswith("!") else "")
    bar = "\\|" if before.lstrip(" >").startswith("|") else "|"
    label = re.sub(r"[\[\]|]", " ", label) if "|" not in kept else ""
    return f"[[{name}{part and '#' + part}{kept}{label and bar + label}]]", used
