"""What an agent may change without asking. Only the person makes a rule, from an approval."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from notewright.errors import BadInput
from notewright.gate.grant import Grant
from notewright.store.database import Database


@dataclass(frozen=True)
class Rule:
    id: str
    agent: str
    capability: str
    # With all below it. The empty string is the whole vault.
    folder: str

    @property
    def words(self) -> str:
        where = f"in {self.folder} and below" if self.folder else "anywhere in the vault"
        return f"{self.agent} may use {self.capability} {where}"


class Rules:
    def __init__(self, state: Database) -> None:
        self._state = state

    def all(self) -> list[Rule]:
        sql = "SELECT id, agent, capability, folder FROM rules ORDER BY agent, capability, folder"
        return [Rule(*row) for row in self._state.query(sql)]

    def add(self, agent: str, capability: str, folder: str) -> None:
        sql = "INSERT OR IGNORE INTO rules VALUES (?, ?, ?, ?)"
        self._state.query(sql, secrets.token_hex(4), agent, capability, folder)

    def revoke(self, rule: str) -> Rule:
        sql = "DELETE FROM rules WHERE id = ? RETURNING id, agent, capability, folder"
        if not (rows := self._state.query(sql, rule)):
            raise BadInput(f"There is no rule {rule!r}. `notewright approvals rules` shows them.")
        return Rule(*rows[0])

    def find(self, agent: str, capability: str, paths: Sequence[str]) -> Rule | None:
        own = (rule for rule in self.all() if (rule.agent, rule.capability) == (agent, capability))
        return next((rule for rule in own if all(map(Grant(folder=rule.folder).can_write, paths))), None)
