"""The notes.* capabilities."""

from datetime import datetime, time
from functools import partial

from notewright.errors import BadInput, Question
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE
from notewright.vault import edits, markdown
from notewright.vault.dates import recent_readings
from notewright.vault.files import title_of
from notewright.vault.finding import has_tag
from notewright.vault.links import Links
from notewright.vault.naming import find_folders, find_note, new_path
from notewright.vault.renaming import RenameArgs, rename
from notewright.vault.shelf import Shelf
from notewright.vault.text import BOM, with_newline
from notewright.vault.written import linked_names


class NoteArgs(Args):
    path: str = ""


class TextArgs(NoteArgs):
    text: str = ""


class EditArgs(NoteArgs):
    old: str
    new: str


class ListArgs(Args):
    folder: str | None = None
    tag: str | None = None
    changed_since: str | None = None


def _named(path: str) -> dict[str, object]:
    return {"path": path, "title": title_of(path)}


def moment_since(words: str, now: datetime, argument: str) -> float:
    """The moment that the words name, looking back: here "Monday" is the last one."""
    try:
        moment = datetime.fromisoformat(words)
        return (moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)).timestamp()
    except ValueError:
        periods = recent_readings(words.lower().removeprefix("since "), now.date())
    if periods and periods[0][0] <= now.date():
        return datetime.combine(periods[0][0], time(), now.tzinfo).timestamp()
    raise Question(f'"{words}" is not a day in the past. Since when?', (), argument)


class Notes:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def capabilities(self) -> list[Capability]:
        return [
            Capability("notes.read", "Read a note.", READ, NoteArgs, self.read),
            Capability(
                "notes.list", "List notes by folder, tag or last change.", READ, ListArgs, self.listing
            ),
            Capability("notes.links", "List a note's links and backlinks.", READ, NoteArgs, self.links),
            Capability("notes.create", "Create a note.", WRITE, TextArgs, self.create),
            Capability("notes.append", "Add text to the end of a note.", WRITE, TextArgs, self.append),
            Capability("notes.edit", "Replace one piece of text in a note.", WRITE, EditArgs, self.edit),
            Capability(
                "notes.rename",
                "Rename or move a note or folder, and rewrite the links to it.",
                WRITE,
                RenameArgs,
                partial(rename, self._shelf),
            ),
            Capability("notes.trash", "Move a note to the vault's trash.", WRITE, NoteArgs, self.trash),
        ]

    def read(self, caller: Caller, args: NoteArgs) -> dict[str, object]:
        path = find_note(self._shelf, caller, args.path, write=False)
        return _named(path) | {"text": self._shelf.vault.read(path).text.removeprefix(BOM)}

    def listing(self, caller: Caller, args: ListArgs) -> list[dict[str, object]]:
        notes = self._shelf.visible(caller.grant)
        if args.folder:
            starts = tuple(name and name + "/" for name in find_folders(self._shelf, caller, args.folder))
            notes = {path: each for path, each in notes.items() if path.startswith(starts)}
        if args.changed_since:
            since = moment_since(args.changed_since.strip(), caller.now, "changed_since")
            notes = {path: each for path, each in notes.items() if each.modified >= since}
        if args.tag:
            tags = self._shelf.facts(markdown.tags, notes)
            return [_named(path) for path in tags if has_tag(tags[path], args.tag.strip())]
        return [_named(path) for path in notes]

    def links(self, caller: Caller, args: NoteArgs) -> dict[str, object]:
        path = find_note(self._shelf, caller, args.path, write=False)
        notes = self._shelf.visible(caller.grant)
        # Among all notes, so that a link out of scope is not taken for a namesake inside it.
        links = Links(self._shelf.vault.notes())
        written = self._shelf.facts(linked_names, notes)
        real = self._shelf.vault.real(path)
        targets = dict.fromkeys(links.find(target, real) for target in written.get(real, []))
        return _named(path) | {
            "links": [target for target in targets if target in notes and target != path],
            "backlinks": [
                source
                for source in written
                if source != real and any(links.find(each, source) == path for each in written[source])
            ],
        }

    def create(self, caller: Caller, args: TextArgs) -> Proposal:
        path = new_path(self._shelf, caller, args.path)
        text = with_newline(args.text, "\n")
        text += "\n" if text and not text.endswith("\n") else ""
        return self._propose(caller, path, None, text, f"Create the note {path}")

    def append(self, caller: Caller, args: TextArgs) -> Proposal:
        path = find_note(self._shelf, caller, args.path, write=True)
        if not args.text.removeprefix(BOM).strip():
            raise Question(f"What should be added to {title_of(path)}?", (), "text")
        before = self._shelf.editable(caller.grant, path)
        return self._propose(caller, path, before, edits.append(before, args.text), f"Add text to {path}")

    def edit(self, caller: Caller, args: EditArgs) -> Proposal:
        path = find_note(self._shelf, caller, args.path, write=True)
        before = self._shelf.editable(caller.grant, path)
        after = edits.replace_once(before, args.old, args.new, path)
        if after == before:
            raise BadInput(f"{path} already says that, so there is nothing to change.")
        return self._propose(caller, path, before, after, f"Replace text in {path}")

    def trash(self, caller: Caller, args: NoteArgs) -> Proposal:
        path = find_note(self._shelf, caller, args.path, write=True)
        before = self._shelf.vault.read(path).text
        return self._propose(caller, path, before, None, f"Move {path} to the trash")

    def _propose(
        self, caller: Caller, path: str, before: str | None, after: str | None, summary: str
    ) -> Proposal:
        return edits.propose(self._shelf.vault, caller, path, before, after, summary, lambda _: _named(path))
