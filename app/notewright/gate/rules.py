"""What an agent may change without asking. Only the person makes a rule, from an approval."""

import secrets
from collections.abc import Callable, Sequence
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
    def __init__(self, state: Database, key_of: Callable[[str], str]) -> None:
        """`key_of` gives a mod's key. A rule for its agent does not pass to another mod of that name."""
        self._state = state
        self._key_of = key_of

    def all(self) -> list[Rule]:
        sql = "SELECT id, agent, capability, folder, mod_key FROM rules ORDER BY agent, capability, folder"
        return [Rule(*row[:-1]) for row in self._state.query(sql) if row[-1] == self._key(row[1])]

    def _key(self, agent: str) -> str:
        mod = agent.rpartition("/")[0]
        return mod and self._key_of(mod)

    def add(self, agent: str, capability: str, folder: str) -> None:
        sql = "INSERT INTO rules VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET mod_key = excluded.mod_key"
        self._state.query(sql, secrets.token_hex(4), agent, capability, folder, self._key(agent))

    def revoke(self, rule: str) -> Rule:
        sql = "DELETE FROM rules WHERE id = ? RETURNING id, agent, capability, folder"
        if not (rows := self._state.query(sql, rule)):
            raise BadInput(f"There is no rule {rule!r}. `notewright approvals rules` shows them.")
        return Rule(*rows[0])

    def find(self, agent: str, capability: str, paths: Sequence[str]) -> Rule | None:
        sql = "SELECT id, agent, capability, folder FROM rules WHERE (agent, capability, mod_key) = (?, ?, ?)"
        own = (Rule(*row) for row in self._state.query(sql, agent, capability, self._key(agent)))
        return next((rule for rule in own if all(map(Grant(folder=rule.folder).can_write, paths))), None)
