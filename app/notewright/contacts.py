"""The contacts.* capabilities: the rows of a table of people, each with a log in its note."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from notewright.connectors.accounts import Accounts, Contacts
from notewright.errors import BadInput, NotewrightError, Question
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE, Grant
from notewright.vault import edits
from notewright.vault.files import title_of
from notewright.vault.links import by_label
from notewright.vault.markdown import front_length
from notewright.vault.sections import lines_of
from notewright.vault.shelf import Shelf
from notewright.vault.text import bare_lines, splice
from notewright.vault.words import STOP_WORDS, words_of

if TYPE_CHECKING:
    from notewright.tables.table import Table
    from notewright.tables.tables import Tables

HEADING = "Interactions"
_ENTRY = re.compile(r"[-*] (\d{4}-\d\d-\d\d): (.+)")
# Words that name nobody. Some stop words are names too.
_SMALL = STOP_WORDS - {"an", "do", "he", "so", "will"}


class FindArgs(Args):
    query: str = ""


class NameArgs(Args):
    name: str


class AddArgs(NameArgs):
    email: str = ""
    company: str = ""
    phone: str = ""


class LogArgs(NameArgs):
    text: str


class People:
    def __init__(self, accounts: Accounts, shelf: Shelf, tables: Callable[[], "Tables"]) -> None:
        self._accounts, self._shelf, self._tables = accounts, shelf, tables

    def capabilities(self) -> list[Capability]:
        return [
            Capability(
                "contacts.find",
                "List the contacts with a name, company or address.",
                READ,
                FindArgs,
                self.find,
            ),
            Capability(
                "contacts.read", "Read a contact, with their interactions.", READ, NameArgs, self.read
            ),
            Capability("contacts.add", "Add a contact.", WRITE, AddArgs, self.add),
            Capability("contacts.log", "Log an interaction in a contact's note.", WRITE, LogArgs, self.log),
        ]

    def test(self) -> str:
        return f"Contacts in this vault: {len(self._table(Grant()).paths()):,}."

    def address_of(self, caller: Caller, name: str) -> str:
        """Empty unless it is certain, and the run may look."""
        with suppress(NotewrightError):
            if caller.grant.can_use("contacts.find"):
                return str(self.read(caller, NameArgs(name=name))["email"])
        return ""

    def find(self, caller: Caller, args: FindArgs) -> list[dict[str, Any]]:
        people = self._people(caller)
        names_nobody = _SMALL.issuperset(words_of(args.query))
        return (_meant(people, args.query) or (people if names_nobody else []))[:100]

    def read(self, caller: Caller, args: NameArgs) -> dict[str, Any]:
        found = _meant(self._people(caller), args.name)[:8]
        if not found:
            raise Question(f"No contact matches “{args.name}”. Whom do you mean?", (), "name")
        if found[1:]:
            listed = "\n".join(
                f"{n}. {each['name']} {each['company']}".strip() for n, each in enumerate(found, 1)
            )
            raise Question(f"Whom do you mean?\n\n{listed}", tuple(each["path"] for each in found), "name")
        return found[0]

    def add(self, caller: Caller, args: AddArgs) -> Proposal:
        from notewright.tables.front import front_of, note_with

        table, name = self._table(caller.grant), " ".join(args.name.split())
        if not name or any(words_of(title_of(path)) == words_of(name) for path in table.paths()):
            raise BadInput(f"{name} is a contact already." if name else "A contact needs a name.")
        edit = table.row_edit(name, agent=True)
        # The table may have no such fields yet.
        given = {key: value for key, value in args if value and key != "name"}
        edit = replace(edit, after=note_with(front_of(edit.after or "").properties | given))
        return edit.proposal(self._shelf.vault, caller, {"path": edit.path, "name": name})

    def log(self, caller: Caller, args: LogArgs) -> Proposal:
        person, text = self.read(caller, args), " ".join(args.text.split())
        if not text:
            raise Question("What should I log?", (), "text")
        path, entry = person["path"], f"- {caller.now:%Y-%m-%d}: {text}"
        before = self._shelf.editable(caller.grant, path)
        if section := lines_of(before, HEADING):
            lines = bare_lines(before)
            last = max(n for n in range(section[0], min(section[1], len(lines)) + 1) if lines[n - 1].strip())
            after = splice(before, last, last, [""] * (not _ENTRY.match(lines[last - 1])) + [entry])
        else:
            after = edits.append(before, f"## {HEADING}\n\n{entry}")
        result = {"path": path, "name": person["name"], "text": text}
        return edits.propose(
            self._shelf.vault, caller, path, before, after, f"Log this for {person['name']}", lambda _: result
        )

    def _table(self, grant: Grant) -> "Table":
        from notewright.tables.directory import open_widest

        name = self._accounts.get(Contacts).table
        try:
            return open_widest(self._tables(), name, None, grant)
        except Question:
            raise BadInput(
                f"This vault has no table “{name}” for contacts. Make one in the Tables pane."
            ) from None

    def _people(self, caller: Caller) -> list[dict[str, Any]]:
        return [self._person(path) for path in self._table(caller.grant).paths()]

    def _person(self, path: str) -> dict[str, Any]:
        from notewright.tables.front import front_of

        text = self._shelf.vault.text_of_listed(path)
        lines = bare_lines(text)
        values = {
            str(key).lower(): each if isinstance(each, list) else [each]
            for key, each in front_of(text).properties.items()
        }
        fields = {key: by_label(", ".join(map(str, each))) for key, each in values.items() if any(each)}
        body = lines[front_length(lines) :]
        entries = [found.groups() for line in body if (found := _ENTRY.fullmatch(line.strip()))]
        return {
            "name": title_of(path),
            "path": path,
            "email": fields.get("email", "").partition(",")[0],
            "company": fields.get("company", ""),
            "fields": fields,
            "notes": "\n".join(
                line for line in body if not (line.startswith("#") or _ENTRY.match(line))
            ).strip()[:2000],
            "interactions": [
                {"date": day, "text": what} for day, what in sorted(entries, key=lambda each: each[0])[::-1]
            ],
        }


def _meant(people: list[dict[str, Any]], words: str) -> list[dict[str, Any]]:
    """Those with that very name or path, else those who have all the words."""
    said = set(words_of(words))
    wanted = said - _SMALL
    names = [each for each in (said, wanted) if each]
    same = [each for each in people if words == each["path"] or set(words_of(each["name"])) in names]
    if same or not wanted:
        return same
    for keys in (("name",), ("name", "company", "email")):
        if found := [each for each in people if wanted <= set(words_of(" ".join(each[key] for key in keys)))]:
            return found
    return []
