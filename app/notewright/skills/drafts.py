"""Skills that agents propose. A draft lies in `state`, where nothing loads it, until a person accepts it."""

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from notewright.errors import BadInput, Conflict, Question, explained, unknown
from notewright.folders import make_private
from notewright.gate.capability import Args, Caller, Capability, Proposal
from notewright.gate.grant import WRITE
from notewright.skills.scopes import Scopes, in_force, skills_in
from notewright.skills.skill import FILE, LONGEST_DESCRIPTION, Scope, Skill, as_name, compose, parse
from notewright.store.database import Database
from notewright.vault.files import drafted, put_new
from notewright.vault.text import unified_diff

# A person must be able to read all of it before accepting.
LONGEST_TEXT = 20_000


class ProposeArgs(Args):
    name: str
    description: str
    text: str
    when_not_to_use: str = ""


@dataclass(frozen=True)
class Draft:
    name: str
    # The whole `SKILL.md`.
    text: str
    who: str
    run: str | None
    at: str

    @property
    def skill(self) -> Skill:
        return parse(self.text, Path(self.name, FILE), "vault")


class Drafts:
    """No capability reaches `accept`, so no agent can give itself guidance."""

    def __init__(self, state: Database, scopes: Scopes) -> None:
        self._state = state
        self._scopes = scopes

    def capabilities(self) -> list[Capability]:
        about = "Propose a skill, as a draft for you to accept."
        return [Capability("skills.propose", about, WRITE, ProposeArgs, self._propose)]

    def all(self) -> list[Draft]:
        sql = "SELECT name, text, who, run, at FROM skill_drafts ORDER BY name"
        return [Draft(*row) for row in self._state.query(sql)]

    def get(self, name: str) -> Draft:
        drafts = {draft.name: draft for draft in self.all()}
        if name not in drafts:
            raise BadInput(unknown("draft", name, drafts))
        return drafts[name]

    def reject(self, name: str) -> Draft:
        with self._state.transaction():
            draft = self.get(name)
            self._state.query("DELETE FROM skill_drafts WHERE name = ?", name)
        return draft

    def accept(self, name: str, scope: Scope = "vault", *, replace: bool = False, shown: str = "") -> Path:
        """Make it a skill: as it was `shown`, if it was. A file that it replaces is kept beside it."""
        if scope not in ("user", "vault"):
            raise BadInput("A draft can be accepted for the scope 'user' or 'vault'.")
        with self._state.transaction():
            draft = self.reject(name)
            if shown and shown != draft.text:
                raise Conflict(f"The draft {name} has changed since it was shown. Look at it again.")
            folder = self._scopes.folders[scope]
            other = in_force(skills_in(folder, scope)).get(name)
            file = other.file if other else folder / name / FILE
            if (taken := os.path.lexists(file)) and not replace:
                raise BadInput(f"There is a skill at {file} already. To replace it, accept with --replace.")
            if scope == "user":
                with explained(f"make {folder}"):
                    make_private(folder)
            with explained(f"write {file}"), drafted(file, draft.text.encode()) as new:
                if taken:
                    olds = (file.with_name(f"{FILE}.old{number}") for number in count(1))
                    file.rename(next(old for old in olds if not os.path.lexists(old)))
                put_new(new, file)
        return file

    def _propose(self, caller: Caller, args: ProposeArgs) -> Proposal:
        if not (name := as_name(args.name)):
            raise Question("What should the skill be called?", (), "name")
        if not as_name(args.description):
            raise Question("When should the skill be used?", (), "description")
        if not args.text.strip():
            raise Question("What guidance should the skill give?", (), "text")
        for key, value in args:
            if len(value) > (most := LONGEST_TEXT if key == "text" else LONGEST_DESCRIPTION):
                raise BadInput(f"The skill's {key} is longer than {most:,} characters. Shorten it.")
        text = compose(name, args.description, args.text, args.when_not_to_use)
        before = next((draft.text for draft in self.all() if draft.name == name), None)

        def keep() -> dict[str, Any]:
            row = name, text, caller.who, caller.run, caller.now.isoformat(timespec="seconds")
            self._state.query("INSERT OR REPLACE INTO skill_drafts VALUES (?, ?, ?, ?, ?)", *row)
            return {"name": name, "status": "draft"}

        summary = f"{'Replace the' if before else 'Keep a'} draft of the skill {name}"
        return Proposal(summary, unified_diff(f"{name}/{FILE}", before, text), text, keep)
