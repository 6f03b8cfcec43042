"""From the person's words to a note, a folder, or the path for a new note."""

import posixpath
import re
from collections.abc import Sequence
from datetime import date
from pathlib import PurePath

from notewright.errors import BadInput, Question
from notewright.gate.capability import Caller
from notewright.vault import markdown
from notewright.vault.dates import recent_readings
from notewright.vault.files import Entry, is_markdown, title_of
from notewright.vault.links import path_key, resolve_link, split_link
from notewright.vault.matching import Candidate, leaders, nearest, rank, says_something
from notewright.vault.places import respelt, title_as_name, unreserved
from notewright.vault.shelf import Shelf, out_of_scope
from notewright.vault.words import words_of

# The most that one question offers.
OPTIONS = 6

_THIS_NOTE = re.compile(
    r"(?:in |to )?(?:(?:the|this|my|current|open|same|here|it|note|page|file|document) ?)*"
)
# A title may hold a dot ("Node.js"), so only these endings are taken for other kinds of file.
_OTHER_FILE = re.compile(
    r"(?i)\S\.(?:txt|json|ya?ml|toml|csv|base|canvas|html?|pdf|docx?|png|jpe?g|sh|py|exe)$"
)


def which(what: str, words: str, labels: Sequence[str], options: Sequence[str], argument: str) -> Question:
    if len(labels) == 1:
        return Question(f'By "{words}", do you mean the {what} {labels[0]}?', tuple(options), argument)
    lines = [f"{number}. {label}" for number, label in enumerate(labels[:OPTIONS], 1)]
    more = [f"and {len(labels) - OPTIONS} more"] if len(labels) > OPTIONS else []
    message = "\n".join([f'Which {what} do you mean by "{words}"?', *lines, *more])
    return Question(message, tuple(options[:OPTIONS]), argument)


def none_fits(what: str, words: str, near: str | None, argument: str) -> Question:
    hint = f"The nearest is {near}. " if near else ""
    return Question(f'No {what} matches "{words}". {hint}Which {what} do you mean?', (), argument)


def unquoted(words: str) -> str:
    words = words.strip()
    return words[1:-1].strip() if words[:1] + words[-1:] in ('""', "''", "“”", "‘’", "``") else words


def as_path(shelf: Shelf, words: str) -> str:
    """The words with the vault's own form of path. BadInput if they point outside its notes."""
    path = words.replace("\\", "/").removeprefix("./")
    if PurePath(path).is_relative_to(shelf.vault.root):
        path = PurePath(path).relative_to(shelf.vault.root).as_posix()
    if is_markdown(path) or path.startswith("/") or re.search(r"(?:^|/)\.[^/]*/|(?:^|/)\.\.$", path):
        shelf.vault.real(path)
        return posixpath.normpath(path)
    if _OTHER_FILE.search(path):
        shelf.vault.real(path)
    return path


def find_note(shelf: Shelf, caller: Caller, words: str, *, write: bool, argument: str = "path") -> str:
    """The one existing note that the words mean."""
    exact = is_markdown(words) and posixpath.normpath(words) == words and shelf.vault.exists(words)
    path = words if exact else _find(shelf, caller, unquoted(words), write, argument)
    return shelf.check(caller.grant, path, write=write)


def _find(shelf: Shelf, caller: Caller, words: str, write: bool, argument: str) -> str:
    grant = caller.grant
    notes = shelf.visible(grant)
    if link := re.fullmatch(r"!?\[\[(.*)\]\]", words):
        words = split_link(link[1])[0]
        if path := resolve_link(words, caller.note or "", notes):
            return path
    if caller.note and _THIS_NOTE.fullmatch(words.lower()) and not any(title_of(p) == words for p in notes):
        return caller.note
    if not words:
        raise Question("Which note do you mean?", (), argument)
    titled = [path for path in notes if path_key(title_of(path)) == path_key(words)]
    name = words if titled else as_path(shelf, words)
    literal = is_markdown(name)
    for folder in ("", grant.folder):
        place = posixpath.join(folder, name if literal else name + ".md")
        if literal and shelf.vault.exists(place):
            return place
        if same := [path for path in notes if path_key(path) == path_key(place)]:
            if place not in same and same[1:]:
                raise which("note", words, same, same, argument)
            return place if place in same else same[0]
    if literal and "/" in name:
        shelf.check(grant, name, write=False)

    found, sure, near = (titled, True, None) if titled else _fitting(shelf, caller, name, notes, write)
    if not found and grant.folder and resolve_link(name, "", shelf.vault.notes()):
        raise out_of_scope(words, grant)
    if not found or (literal and write and not titled):
        raise none_fits("note", words, found[0] if found else near, argument)
    if len(found) > 1 or not sure:
        raise which("note", words, found, found, argument)
    return found[0]


def _fitting(
    shelf: Shelf, caller: Caller, words: str, notes: dict[str, Entry], write: bool
) -> tuple[list[str], bool, str | None]:
    """The notes that fit best, whether a single one may be taken without asking, and the nearest miss."""

    def may_guess(paths: list[str]) -> bool:
        return not write or all(map(caller.may_guess, paths))

    words = words[:-3] if is_markdown(words) else words
    said = words_of(words)
    names = [(path, title_of(path)) for path in notes]
    if same := [path for path, name in names if said and words_of(name) == said]:
        return same, True, None
    dated, rest = _by_date(words, names, caller.now.date())
    if dated and not says_something(re.sub(r"(?i)\b(?:daily|journal)\b", "", rest)):
        # A daily note is titled by its date alone.
        daily = [path for path, name in dated if not any(map(str.isalpha, name))]
        found = daily or [path for path, _ in dated]
        return found, bool(daily) or may_guess(found), None
    names += [(path, name) for path, more in shelf.facts(markdown.names, notes).items() for name in more]
    if same := [path for path, name in names if said and words_of(name) == said]:
        return list(dict.fromkeys(same)), True, None
    if dated:
        names, words = dated, rest
    fits = rank(words, [Candidate(name, posixpath.dirname(path)) for path, name in names])
    best, near = leaders(fits), nearest(fits)
    found = list(dict.fromkeys(names[fit.place][0] for fit in best))
    sure = any(fit.direct or fit.all_said for fit in best) and may_guess(found)
    return found, sure, names[near.place][0] if near else None


def _by_date(words: str, names: list[tuple[str, str]], today: date) -> tuple[list[tuple[str, str]], str]:
    """The notes with an ISO date in their title that some of the words name, and the other words."""
    said = words.split()
    for size in range(min(len(said), 5), 0, -1):
        for start in range(len(said) - size + 1):
            days = recent_readings(" ".join(said[start : start + size]), today)
            for day in (first.isoformat() for first, last in days if first == last):
                if dated := [(path, name) for path, name in names if day in name]:
                    return dated, " ".join(said[:start] + said[start + size :])
    return [], words


def find_folders(shelf: Shelf, caller: Caller, words: str) -> list[str]:
    """The folders that the words name. The empty string is everything in scope."""
    grant = caller.grant
    name = unquoted(words).replace("\\", "/").removeprefix("./").strip("/")
    if ".." in name.split("/") or (name != "." and "/." in "/" + name):
        raise BadInput(f"{words} is hidden or leaves the vault. Give a folder inside it.")
    everywhere = shelf.vault.folders()
    folders = [folder for folder in everywhere if grant.can_read(folder + "/")]
    key = path_key(name)
    found = [folder for folder in folders if path_key(folder) == key]
    if found := found or [folder for folder in folders if path_key(folder).endswith("/" + key)]:
        return found
    whole = {"the", "my", "whole", "all", "any", "vault", "root", "notes", "everything"}
    if whole.issuperset(words_of(name)) or path_key(grant.folder).startswith(key + "/"):
        return [""]
    if caller.note and {"the", "this", "current", "here", "folder"}.issuperset(words_of(name)):
        return [posixpath.dirname(caller.note)]
    fits = rank(name, [Candidate(*reversed(posixpath.split(folder))) for folder in folders])
    if best := leaders(fits):
        return [folders[fit.place] for fit in best]
    if any(("/" + path_key(folder)).endswith("/" + key) for folder in everywhere):
        raise out_of_scope(name, grant)
    near = nearest(fits)
    raise none_fits("folder", name, folders[near.place] if near else None, "folder")


def new_path(shelf: Shelf, caller: Caller, words: str) -> str:
    """Where a new note goes: at its path if the words are one, else by its title in the grant's folder."""
    name = as_path(shelf, unquoted(words).removeprefix("[[").removesuffix("]]"))
    folders = shelf.vault.folders()
    folder, title = posixpath.split(respelt(name, folders))
    known = {path_key(each): each for each in folders}
    inside = posixpath.join(caller.grant.folder, folder)
    existing = folder and (known.get(path_key(folder)) or known.get(path_key(inside)))
    if is_markdown(name):
        folder, title = existing or folder, title[:-3]
    else:
        folder, title = (existing, title) if existing else (caller.grant.folder, name)
    title = title_as_name(title).strip(". ")
    if not title:
        raise Question("What should the note be called?", (), "path")
    if len(title.encode(errors="replace")) > 240:
        raise BadInput("That title is too long for a file name. Choose a shorter one.")
    path = shelf.check(caller.grant, posixpath.join(folder, unreserved(title) + ".md"), write=True)
    for taken in shelf.vault.notes(folder):
        if path_key(taken) == path_key(path):
            raise BadInput(f"{taken} exists already. Choose another title, or add to that note.")
    return path
