"""The documents.* capabilities."""

import posixpath
import re
from pathlib import PurePath

from notewright.errors import BadInput, Question
from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ, Grant
from notewright.knowledge.worker import parts_of
from notewright.vault.files import Entry, is_document, title_of
from notewright.vault.links import path_key, resolve_link, split_link
from notewright.vault.matching import Candidate, leaders, nearest, rank
from notewright.vault.naming import find_folders, none_fits, unquoted, which
from notewright.vault.shelf import Shelf, out_of_scope
from notewright.vault.vault import Vault
from notewright.vault.words import words_of

# What people call each kind of file, as in "the budget spreadsheet".
_CALLED = {
    ".docx": "word",
    ".xlsx": "excel spreadsheet workbook sheet",
    ".pptx": "powerpoint presentation slides deck",
    ".csv": "spreadsheet table",
    ".tsv": "spreadsheet table",
    ".html": "web page",
    ".htm": "web page",
    ".txt": "text",
}


class ReadArgs(Args):
    path: str = ""


class ListArgs(Args):
    folder: str | None = None


def capabilities(vault: Vault) -> list[Capability]:
    shelf = Shelf(vault)

    def read(caller: Caller, args: ReadArgs) -> dict[str, object]:
        everywhere = vault.documents()
        path = _find(vault, caller, unquoted(args.path), everywhere)
        parts = parts_of(vault.root / everywhere[path].real, caller.cancel)
        return {"path": path, "title": title_of(path), "parts": parts}

    def listing(caller: Caller, args: ListArgs) -> list[dict[str, str]]:
        folders = find_folders(shelf, caller, args.folder) if args.folder else [""]
        starts = tuple(name and name + "/" for name in folders)
        paths = _visible(vault.documents(), caller.grant)
        return [{"path": path, "title": title_of(path)} for path in paths if path.startswith(starts)]

    return [
        Capability("documents.read", "Read a PDF, Office file or other document.", READ, ReadArgs, read),
        Capability("documents.list", "List the documents, or those in a folder.", READ, ListArgs, listing),
    ]


def _visible(entries: dict[str, Entry], grant: Grant) -> list[str]:
    return [path for path, each in entries.items() if grant.can_read(path) and grant.can_read(each.real)]


def _find(vault: Vault, caller: Caller, words: str, everywhere: dict[str, Entry]) -> str:
    """The one document in scope that the words mean. Only what the vault lists can be named."""
    paths = _visible(everywhere, caller.grant)
    if words in paths:
        return words
    if link := re.fullmatch(r"!?\[\[(.*)\]\]", words):
        words = split_link(link[1])[0]
        if words and (path := resolve_link(words, caller.note or "", paths)):
            return path
    if not words:
        raise Question("Which document do you mean?", (), "path")
    name = _as_path(vault, words)
    for place in (name, posixpath.join(caller.grant.folder, name)):
        if same := [path for path in paths if path_key(path) == path_key(place)]:
            return place if place in same else same[0]
    found, sure, near = _fitting(name, paths)
    whole = "/" in name and is_document(name)
    if (whole or not found) and _named(name, [path for path in everywhere if path not in paths]):
        raise out_of_scope(words, caller.grant)
    if not found:
        raise none_fits("document", words, near, "path")
    if len(found) > 1 or not sure:
        raise which("document", words, found, found, "path")
    return found[0]


def _as_path(vault: Vault, words: str) -> str:
    path = PurePath(words.replace("\\", "/"))
    if path.is_relative_to(vault.root):
        path = path.relative_to(vault.root)
    if path.anchor or any(part.startswith(".") for part in path.parts[:-1]):
        raise BadInput(f"{words} is hidden or leaves the vault. Give a document inside it.")
    return path.as_posix()


def _named(name: str, paths: list[str]) -> list[str]:
    """The paths that end in the name, with or without their suffix."""
    end = "/" + path_key(name)
    keys = {path: "/" + path_key(path) for path in paths}
    return [path for path, key in keys.items() if key.endswith(end) or key.rpartition(".")[0].endswith(end)]


def _fitting(name: str, paths: list[str]) -> tuple[list[str], bool, str | None]:
    """The documents that fit best, whether a single one may be taken without asking, and the nearest miss."""
    if named := _named(name, paths):
        return named, True, None
    files = [PurePath(path) for path in paths]
    said = words_of(name)
    if same := [
        path for path, file in zip(paths, files, strict=True) if said and words_of(file.stem) == said
    ]:
        return same, True, None
    candidates = [
        Candidate(file.stem, f"{file.parent} {file.suffix} {_CALLED.get(file.suffix.lower(), '')}")
        for file in files
    ]
    fits = rank(name, candidates)
    best, near = leaders(fits), nearest(fits)
    # A full file name that no file has is not taken for another file unasked.
    sure = not is_document(name) and any(fit.direct or fit.all_said for fit in best)
    return [paths[fit.place] for fit in best], sure, paths[near.place] if near else None
