"""Front matter as a table of properties."""

import re
import reprlib
from collections.abc import Sequence
from html import escape

from notewright.rendering.inline import WEB, Inline
from notewright.rendering.medium import web_link
from notewright.rendering.page import Page, Place
from notewright.vault.links import split_link
from notewright.vault.markdown import read_front_matter
from notewright.vault.yaml_reading import Broken, PastLimit

# YAML's aliases can make a few lines stand for thousands of values.
_MOST = 200
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::00|(:\d\d))")


def properties_html(page: Page, place: Place, front: Sequence[str]) -> str:
    """`front` is the front matter's lines, with its two rules."""
    try:
        values = read_front_matter("\n".join(front))
    except PastLimit as error:
        return page.as_code("\n".join(front), f"The front matter is not read: {error}.", place)
    except Broken:
        values = {}
    if not values:
        if all(line.strip() in ("", "{}") or line.lstrip().startswith("#") for line in front[1:-1]):
            return ""
        return page.as_code("\n".join(front), "The properties are not valid YAML.", place)
    rows = "".join(
        f'<tr><td class="name">{escape(name)}</td>'
        f'<td class="value">{_shown(page, place, name, value)}</td></tr>'
        for name, value in values.items()
    )
    return page.medium.box("properties", f'<table class="properties">{rows}</table>', place.depth)


def _shown(page: Page, place: Place, name: str, value: object) -> str:
    if name.lower() in ("tags", "tag") and isinstance(value, str | list):
        listed = value.replace(",", " ").split() if isinstance(value, str) else value
        tags = (_text(each).lstrip("#") for each in listed if each is not None)
        return " ".join(page.medium.action("tag", tag, escape(f"#{tag}"), "tag") for tag in tags)
    if isinstance(value, dict):
        return "<br>".join(f"{escape(str(key))}: {_one(page, place, each)}" for key, each in value.items())
    return ", ".join(_one(page, place, each) for each in (value if isinstance(value, list) else [value]))


def _one(page: Page, place: Place, value: object) -> str:
    if isinstance(value, bool):
        return page.medium.checkbox("x" if value else " ")
    text = _text(value)
    if WEB.match(text) and " " not in text:
        return web_link(text, escape(text))
    # A property is text, not Markdown, but for its links.
    pieces = enumerate(re.split(r"(\[\[[^\[\]\n]+\]\])", text) if isinstance(value, str) else [text])
    link = Inline(page, place).wikilink
    return "".join(
        link(*split_link(each)) if n % 2 else escape(each).replace("\n", "<br>") for n, each in pieces
    )


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        brief = reprlib.Repr()
        brief.maxlevel, brief.maxstring = 3, _MOST
        return brief.repr(value)
    if isinstance(value, str) and (moment := _MOMENT.fullmatch(value)):
        return moment.expand(r"\1 \2\3")
    return "" if value is None else str(value).rstrip("\n")
