"""What a new note needs in order to be a row of a view."""

import posixpath
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from notewright.expressions.compiler import compiled
from notewright.expressions.files import File, Link, split_link
from notewright.tables.base import field_of
from notewright.tables.conditions import Changing, required
from notewright.tables.notes import DATE, LINK
from notewright.tables.showing import Showing
from notewright.tables.yaml_writing import Bare
from notewright.vault.links import path_key


@dataclass
class Needs:
    folder: str
    properties: dict[str, Any] = field(default_factory=dict)
    # For its text.
    links: list[str] = field(default_factory=list)


def needs_of(showing: Showing, fallback: str) -> Needs:
    """Without a folder in the filters, it goes where most of the rows are, or else in `fallback`."""
    sheet = showing.sheet
    conditions = required([sheet.base.data.get("filters"), showing.view.filters])
    folders = [
        str(value).strip("/")
        for name, operator, value in conditions
        if operator == "in folder"
        or (name, operator) in (("file.folder", "is"), ("file.folder", "starts with"))
    ]
    if isinstance(chosen := sheet.base.data.get("newItemFolder"), str):
        folders += [chosen.strip("/")] if all(chosen.startswith(each) for each in folders) else []
    usual = Counter(map(posixpath.dirname, showing.paths(limited=False))).most_common(1)
    folder = max(folders, key=len) if folders else usual[0][0] if usual else fallback
    # An existing folder keeps its own spelling, so that no twin appears beside it.
    known = {posixpath.dirname(path) for path in sheet.notes.visible}
    needs = Needs(
        folder if folder in known else {path_key(k): k for k in known}.get(path_key(folder), folder)
    )
    for name, operator, value in conditions:
        value = _data(value, showing, needs.folder)
        group, key = field_of(name)
        if operator == "has tag" or (operator == "contains" and name in ("tags", "file.tags")):
            _add(needs.properties, "tags", str(value).lstrip("#"))
        elif operator == "links to" or (name, operator) == ("file.links", "contains"):
            needs.links.append(f"[[{split_link(str(value))[0]}]]")
        elif group != "note" or value is None:
            continue
        elif operator in ("is", ">=", "<=", "starts with", "ends with"):
            is_day = isinstance(value, str) and DATE.fullmatch(value) and sheet.declared(key) != "text"
            needs.properties.setdefault(key, Bare(value) if is_day else value)
        elif operator == "contains":
            column = showing.column(name)
            is_link = isinstance(value, str) and LINK.fullmatch(value)
            if column.multiple or (not column.source and is_link) or key in needs.properties:
                _add(needs.properties, key, value)
            else:
                needs.properties[key] = value
    return needs


def _data(value: Any, showing: Showing, folder: str) -> Any:
    if isinstance(value, Changing):
        value = showing.sheet.run("", value.source, compiled(value.source, row=True))
        if isinstance(value, Link | File) and value.path:
            return showing.sheet.notes.link_to(value.path, f"{folder}/new" if folder else "new")
        return Bare(value)
    return Bare(value.isoformat()) if isinstance(value, date) else value


def _add(properties: dict[str, Any], key: str, value: Any) -> None:
    held = properties.get(key, [])
    held = held if isinstance(held, list) else [held]
    properties[key] = held if value in held else [*held, value]
