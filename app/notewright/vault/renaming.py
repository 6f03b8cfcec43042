"""The capability `notes.rename`."""

import json
import posixpath
import re

from notewright.errors import BadInput, OutOfScope, Question
from notewright.gate.capability import Args, Caller, Proposal
from notewright.vault.files import is_markdown, scan, title_of
from notewright.vault.links import path_key
from notewright.vault.moves import Plan
from notewright.vault.naming import as_path, find_note, unquoted
from notewright.vault.places import check_inside, respelt
from notewright.vault.shelf import Shelf, out_of_scope
from notewright.vault.text import bare_lines, unified_diff

_FOLDER = re.compile(r"(?i)(?:the |my )?(?:folder (.+)|(.+) folder)|(.+)/")
_TOP = re.compile(r"(?i)/|\.|the (?:vault|root|top)(?: level| folder| root)?")


class RenameArgs(Args):
    path: str = ""
    to: str = ""


def rename(shelf: Shelf, caller: Caller, args: RenameArgs) -> Proposal:
    grant, moves = caller.grant, shelf.vault.moves
    folders = shelf.vault.folders()
    old = _source(shelf, caller, args.path, folders)
    new = _destination(shelf, caller, old, unquoted(args.to), folders)
    for path in (old, new):
        check_inside(shelf.vault.root, path)
        if not grant.can_write(path):
            raise out_of_scope(path, grant)
    plan = moves.plan(old, new)
    if not all(map(grant.can_write, plan.edits)):
        # Which ones is not this run's to know.
        refusal = type(out_of_scope(old, grant))
        wider = " Widen the scope to rename it." if refusal is OutOfScope else ""
        raise refusal(f"Moving {old} would break links in notes that {grant.whose} may not change.{wider}")
    result = {
        "path": new,
        "title": title_of(new),
        "from": old,
        "links": plan.links,
        "notes": [plan.relinker.moved(path) for path in plan.edits],
        "left": [path for path in plan.left if grant.can_read(path)],
    }

    def apply() -> dict[str, object]:
        moves.apply(plan, caller.who, caller.run)
        return result

    def texts_after() -> dict[str, str | None]:
        vault, moved = shelf.vault, plan.relinker.moved
        entries = scan(vault.root, wanted=bool)[0]
        going = [path for path, each in entries.items() if each.real == path != moved(path)]
        return {
            **dict.fromkeys(going),
            **{moved(path): vault.text_of_listed(path) if is_markdown(path) else "" for path in going},
            **{moved(path): after for path, (_, after) in plan.edits.items()},
        }

    diffs = [unified_diff(path, *texts) for path, texts in plan.edits.items()]
    changed = {
        path: [pair for pair in zip(*map(bare_lines, texts), strict=True) if pair[0] != pair[1]]
        for path, texts in plan.edits.items()
    }
    verb = "Rename" if posixpath.dirname(old) == posixpath.dirname(new) else "Move"
    summary = f"{verb} {old} to {new}" + (f", and rewrite {links_of(plan)}" if plan.edits else "")
    meaning, paths = json.dumps([old, new, changed]), (old, new, *plan.edits)
    return Proposal(summary, "\n".join(diffs), meaning, apply, paths, result, texts_after)


def links_of(plan: Plan) -> str:
    """Such as "3 links in 2 notes"."""
    links, notes = plan.links, len(plan.edits)
    return f"{links} link{'s' * (links != 1)} in {notes} note{'s' * (notes != 1)}"


def _folder_named(name: str, caller: Caller, folders: list[str]) -> str | None:
    """By its path, from the vault or from the run's folder, else by a name that only one has."""
    keys = {path_key(name), path_key(posixpath.join(caller.grant.folder, name))}
    exact = sorted((each for each in folders if path_key(each) in keys), key=lambda each: each != name)
    ending = [each for each in folders if path_key(each).endswith("/" + path_key(name))]
    ending = [each for each in ending if caller.grant.can_read(each + "/")]
    return next(iter(exact or (ending if len(ending) == 1 else [])), None)


def _source(shelf: Shelf, caller: Caller, words: str, folders: list[str]) -> str:
    name = unquoted(words)
    said = _FOLDER.fullmatch(name)
    folder = _folder_named(name, caller, folders) or (
        said and _folder_named(said[said.lastindex or 0], caller, folders)
    )
    if folder and not any(path_key(title_of(path)) == path_key(name) for path in shelf.visible(caller.grant)):
        return folder
    if name.endswith("/"):
        raise BadInput(f"There is no folder {name}.")
    return find_note(shelf, caller, words, write=True)


def _destination(shelf: Shelf, caller: Caller, old: str, words: str, folders: list[str]) -> str:
    """A folder takes it in, a path is its new path, and a bare title renames it where it is."""
    if not words:
        raise Question(f"What should {title_of(old)} be called, or where should it go?", (), "to")
    parent, own = posixpath.split(old)
    if _TOP.fullmatch(words):
        return own
    name = as_path(shelf, words.removeprefix("[[").removesuffix("]]"))
    said = _FOLDER.fullmatch(name)
    bare = said[said.lastindex or 0] if said else name
    into = _folder_named(name, caller, folders) or _folder_named(bare, caller, folders)
    if into and into != old and not is_markdown(name):
        return posixpath.join(into, own)
    is_folder = old in folders
    if name.endswith("/") or (said and not is_folder):
        return respelt(posixpath.join(bare, own), folders)
    folder, title = posixpath.split(respelt(name, folders))
    if folder or is_markdown(name):
        parent = folder
    return posixpath.join(parent, title if is_folder or is_markdown(title) else f"{title}.md")
