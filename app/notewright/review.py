"""The weekly review: at most three suggestions, from what happened three times in a week."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median_low
from typing import Any

from notewright.automations.inbox import Inbox
from notewright.errors import BadInput
from notewright.gate.rules import Rule, Rules
from notewright.learning.learning import KEPT_OF_MESSAGE
from notewright.memory.scrubbing import GONE
from notewright.skills.drafts import Drafts
from notewright.store.database import Database, to_json
from notewright.vault.links import path_key
from notewright.vault.words import STOP_WORDS, words_of

ALIKE, MOST = 3, 3
NOTE = "Automations.md"
_CORRECTS = re.compile(
    r"(?i)^\W*(?:no\b|not\b|wrong|actually|instead|too \w+|shorter|longer|don['’]t"
    r"|(?:please )?(?:use|make it|keep it|be)\b)"
    r"|\b(?:instead|I said|I meant|rather than)\b"
)


@dataclass(frozen=True)
class Suggestion:
    id: str
    # "automate", "allow" or "skill".
    kind: str
    title: str
    evidence: list[str]
    action: dict[str, Any]


class Review:
    def __init__(
        self,
        state: Database,
        rules: Rules,
        drafts: Drafts,
        inbox: Inbox,
        clock: Callable[[], datetime],
        call: Callable[[str, Any], Any],
    ) -> None:
        """`call` makes a capability's call as the person."""
        self._state, self._rules, self._drafts, self._inbox = state, rules, drafts, inbox
        self._clock, self._call = clock, call

    def run(self) -> list[Suggestion]:
        """Look at the last seven days. Gives all that wait for an answer."""
        since = self._clock() - timedelta(7)
        with self._state.transaction():
            answered = {
                key for (key,) in self._state.query("SELECT id FROM suggestions WHERE status != 'open'")
            }
            before = {each.id for each in self.open()}
            found = [*self._automations(since), *self._rules_to_allow(since), *self._skills(since)]
            found = sorted(
                (each for each in found if each.id not in answered), key=lambda each: -len(each.evidence)
            )
            self._state.query("DELETE FROM suggestions WHERE status = 'open'")
            for each in found[:MOST]:
                row = (
                    each.id,
                    each.kind,
                    each.title,
                    to_json(each.evidence),
                    to_json(each.action),
                    since.timestamp(),
                )
                self._state.query("INSERT OR IGNORE INTO suggestions VALUES (?, ?, ?, ?, ?, 'open', ?)", *row)
        if news := [each for each in found[:MOST] if each.id not in before]:
            self._inbox.add("Weekly review", f"Suggestions on the Memory screen: {len(news)}.")
        return self.open()

    def open(self) -> list[Suggestion]:
        sql = "SELECT id, kind, title, evidence, action FROM suggestions WHERE status = 'open' ORDER BY rowid"
        return [
            Suggestion(row[0], row[1], row[2], json.loads(row[3]), json.loads(row[4]))
            for row in self._state.query(sql)
        ]

    def accept(self, suggestion: str) -> str:
        """Gives what was done."""
        found = self._get(suggestion)
        if found.kind == "allow":
            self._rules.add(**found.action)
            done = f"From now on {Rule('', **found.action).words}."
        elif found.kind == "skill":
            self._call("skills.propose", found.action)
            done = f"The skill is in {self._drafts.accept(found.action['name'])}."
        else:
            paths = (each["path"] for each in self._call("notes.list", {}))
            held = min((path for path in paths if path_key(path) == path_key(NOTE)), default=None)
            args = {"path": held or NOTE, "text": found.action["block"]}
            note = self._call("notes.append" if held else "notes.create", args)
            done = f"The automation is in {note['path']}. It runs once you approve it there."
        self._answer(found, "accepted")
        return done

    def reject(self, suggestion: str) -> None:
        self._answer(self._get(suggestion), "rejected")

    def _get(self, suggestion: str) -> Suggestion:
        if not (found := [each for each in self.open() if each.id == suggestion]):
            raise BadInput(f"There is no suggestion {suggestion!r}. `notewright review list` shows them.")
        return found[0]

    def _answer(self, suggestion: Suggestion, status: str) -> None:
        """Its id alone stays, so that it does not return."""
        sql = "UPDATE suggestions SET status = ?, title = '', evidence = '[]', action = '{}' WHERE id = ?"
        self._state.query(sql, status, suggestion.id)

    def _asked(self, since: datetime, condition: str) -> list[list[tuple[datetime, str, str, int]]]:
        """The person's messages by agent and kind: when, what, to whom, and the kind."""
        groups: dict[tuple[str, int], list[tuple[datetime, str, str, int]]] = {}
        sql = "SELECT at, message, agent, kind FROM outcomes AS own WHERE at >= ? AND message != ''"
        # Neither what was forgotten nor what was cut short can be asked again.
        sql += f" AND NOT instr(message, ?) AND length(message) < ? AND {condition} ORDER BY at"
        for at, message, agent, kind in self._state.query(sql, since.timestamp(), GONE, KEPT_OF_MESSAGE):
            said = datetime.fromtimestamp(at, since.tzinfo), " ".join(message.split()), agent, kind
            groups.setdefault((agent, kind), []).append(said)
        return list(groups.values())

    def _automations(self, since: datetime) -> Iterator[Suggestion]:
        for group in self._asked(since, "plan != '' AND NOT failed AND NOT changed AND feedback >= 0"):
            if len({at.date() for at, *_ in group}) >= ALIKE:
                _, message, agent, kind = group[-1]
                key, hour = _id("automate", agent, kind), median_low(at.hour for at, *_ in group)
                lines = [
                    f"id: daily-{key}",
                    f"every: day {hour:02}:00",
                    f"agent: {agent}",
                    f"do: ask {message}",
                    "keep: 7",
                ]
                block = "\n".join(["```automation", *lines, "```"])
                yield Suggestion(
                    key,
                    "automate",
                    f"Ask “{message}” every day at {hour:02}:00",
                    _told(group),
                    {"block": block},
                )

    def _rules_to_allow(self, since: datetime) -> Iterator[Suggestion]:
        groups: dict[tuple[str, str, str], list[tuple[str, str, str]]] = {}
        sql = "SELECT agent, capability, folder, status, asked, summary FROM approvals"
        sql += " WHERE agent NOT NULL AND unixepoch(asked) >= ?"
        for agent, capability, folder, *rest in self._state.query(sql, since.timestamp()):
            groups.setdefault((agent, capability, folder), []).append((*rest,))
        for (agent, capability, folder), group in groups.items():
            approved = [
                f"{asked[:10]}: you approved “{summary}”"
                for status, asked, summary in group
                if status == "approved"
            ]
            allowed = self._rules.find(agent, capability, [f"{folder}/note.md".lstrip("/")])
            if len(approved) >= ALIKE and all(each[0] != "denied" for each in group) and not allowed:
                action = {"agent": agent, "capability": capability, "folder": folder}
                title = f"Stop asking: {Rule('', **action).words}"
                yield Suggestion(_id("allow", *action.values()), "allow", title, approved, action)

    def _skills(self, since: datetime) -> Iterator[Suggestion]:
        follows = "EXISTS (SELECT 1 FROM outcomes WHERE thread = own.thread AND rowid < own.rowid)"
        for group in self._asked(since, follows):
            group = [each for each in group if _CORRECTS.search(each[1])]
            if len(group) >= ALIKE:
                said = list(dict.fromkeys(message for _, message, *_ in group))
                topic = [word for word in words_of(said[-1]) if word not in STOP_WORDS and word.isascii()][:4]
                key = _id("skill", *group[0][2:])
                sql = "SELECT message FROM outcomes WHERE kind != ?1 AND message != '' AND thread IN"
                sql += " (SELECT thread FROM outcomes WHERE kind = ?1 AND at >= ?2) LIMIT 3"
                asked = [
                    " ".join(each.split())[:100]
                    for (each,) in self._state.query(sql, group[0][3], since.timestamp())
                ]
                action = {
                    "name": "-".join(topic or ["corrections", key])[:60].strip("-"),
                    "description": f"For requests such as: {'; '.join(dict.fromkeys(asked or said))}"[:900],
                    "text": "The user corrected earlier answers like this. Do so from the start:\n\n"
                    + "\n".join(f"- {each}" for each in said),
                }
                yield Suggestion(
                    key, "skill", f"Make a skill of your correction “{said[-1]}”", _told(group), action
                )


def _id(*parts: object) -> str:
    return hashlib.sha256(to_json(parts).encode()).hexdigest()[:6]


def _told(group: list[tuple[datetime, str, str, int]]) -> list[str]:
    return [f"{at:%Y-%m-%d}: “{message}”" for at, message, *_ in group]
