"""Daily notes and templates, by the settings that Obsidian keeps for them."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from dateutil.relativedelta import relativedelta

from notewright.errors import BadInput, Conflict
from notewright.vault.files import is_markdown, title_of
from notewright.vault.history import PERSON
from notewright.vault.links import Links, path_key
from notewright.vault.moments import format_moment
from notewright.vault.obsidian import obsidian_settings
from notewright.vault.places import check_new, respelt
from notewright.vault.text import BOM
from notewright.vault.vault import Vault

_DAY, _TIME = "YYYY-MM-DD", "HH:mm"
_VARIABLE = re.compile(
    r"(?i)\{\{\s*(title|date|time|yesterday|tomorrow)\s*(?:([+-][0-9]{1,3})([ymwdh])\s*)?(?::([^{}\r\n]*))?\}\}"
)
_UNITS = {"y": "years", "M": "months", "w": "weeks", "d": "days", "h": "hours", "m": "minutes"}
# How many days are tried, either way, for a daily note.
_DAYS = 3660


def templates(vault: Vault) -> list[str]:
    """The notes in Obsidian's folder for templates, or else in one that is called Templates."""
    folder = _setting(vault.root, "templates", "folder").strip("/") or "Templates"
    found = [path for path in vault.notes() if path_key(path).startswith(path_key(folder) + "/")]
    if not found:
        raise BadInput(f"There are no templates yet. Any note in the folder {folder} is one.")
    return found


def filled(vault: Vault, template: str, title: str, now: datetime) -> str:
    """The template's text with its variables filled in. Any that we do not know stay as they are."""
    day = _setting(vault.root, "templates", "dateFormat") or _DAY
    time = _setting(vault.root, "templates", "timeFormat") or _TIME
    daily = _setting(vault.root, "daily-notes", "format").rpartition("/")[2] or _DAY

    def value(found: re.Match[str]) -> str:
        name = found[1].lower()
        if name == "title":
            return title
        at = now + timedelta({"yesterday": -1, "tomorrow": 1}.get(name, 0))
        if found[2]:
            unit = _UNITS.get(found[3]) or _UNITS[found[3].lower()]
            at += relativedelta(None, None, **{unit: int(found[2])})
        return format_moment(at, (found[4] or "").strip() or {"date": day, "time": time}.get(name, daily))

    return _VARIABLE.sub(value, vault.read(template).text.removeprefix(BOM))


def open_daily(vault: Vault, now: datetime) -> tuple[str, str]:
    """The path of the day's note, which is made if need be, and what to tell the person."""
    path, notes = next(_daily_paths(vault.root, now, 1)), vault.notes()
    if same := [each for each in notes if path_key(each) == path_key(path)]:
        return path if path in same else same[0], ""
    path = respelt(path, vault.folders())
    try:
        check_new(vault.root, path)
    except BadInput as error:
        raise BadInput(f"Obsidian's settings for daily notes give the path {path}. {error}") from None
    text, told = "", f"Created {path}."
    if name := _setting(vault.root, "daily-notes", "template"):
        if template := Links(notes).find(name, ""):
            text = filled(vault, template, title_of(path), now)
        else:
            told = f"Created {path} empty, since its template {name} is not in the vault."
    try:
        vault.write(path, None, text, PERSON)
    except Conflict:
        # Another program has just made it.
        told = ""
    return path, told


def neighbouring_daily(vault: Vault, current: str | None, now: datetime, step: int) -> str:
    """The nearest daily note before or after the current one, or today if that is no daily note."""
    notes, key = {path_key(path): path for path in vault.notes()}, path_key(current or "")
    both = zip(_daily_paths(vault.root, now, -1), _daily_paths(vault.root, now, 1), strict=True)
    for days, (earlier, later) in enumerate(both if re.search("[0-9]", key) else ()):
        if key in (path_key(earlier), path_key(later)):
            now += timedelta(days if key == path_key(later) else -days)
            break
    for path in _daily_paths(vault.root, now + timedelta(step), step):
        if path_key(path) in notes and path_key(path) != key:
            return notes[path_key(path)]
    raise BadInput(f"There is no {'later' if step > 0 else 'earlier'} daily note.")


def _daily_paths(root: Path, first: datetime, step: int) -> Iterator[str]:
    folder = _setting(root, "daily-notes", "folder").strip("/")
    pattern = _setting(root, "daily-notes", "format") or _DAY
    for days in range(_DAYS):
        name = format_moment(first + timedelta(days * step), pattern).strip("/")
        yield posixpath.normpath(posixpath.join(folder, name if is_markdown(name) else f"{name}.md"))


def _setting(root: Path, file: str, key: str) -> str:
    value = obsidian_settings(root, file).get(key)
    return value.strip() if isinstance(value, str) else ""
