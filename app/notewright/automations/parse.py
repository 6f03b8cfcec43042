"""Finding automation blocks in a note's text."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from notewright.automations.schedule import Schedule, parse_schedule
from notewright.blocks.parse import DEFAULT_AGENT
from notewright.errors import BadInput, json_fault, unknown
from notewright.vault.markdown import outline
from notewright.vault.text import bare_lines

KEYS = ("id", "every", "do", "agent", "scope", "access", "notify", "keep")
# The first of each is the default.
CHOICES = {
    "scope": ("branch", "vault"),
    "access": ("read", "write"),
    "notify": ("always", "change", "true", "never"),
}
ACTIONS = "Write `ask <prompt>`, `tool <capability>{json}`, `toggle <task text>` or `scene <id>{json}`."

_OPENER = re.compile(r"(?:```|~~~)[^\S\r\n]*automation")
_ID = re.compile(r"\w[\w./-]{0,63}")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_CALL = re.compile(r"([^\s{]+)\s*(.*)")


# Not a dataclass: each log entry moves the blocks below it, and a tuple is much quicker to copy.
class Block(NamedTuple):
    # What it says, the same however it is spelt.
    keys: str
    id: str = ""
    line: int = 0
    end_line: int = 0
    closed: bool = True
    # What starts a line that stays inside the block's lists and quotes.
    prefix: str = ""
    schedule: Schedule | None = None
    # `ask`, `tool` or `scene`; a toggle is a tool.
    kind: str = ""
    # The agent, the capability or the scene.
    name: str = ""
    prompt: str = ""
    args: dict[str, Any] = {}  # noqa: RUF012
    scope: str = "branch"
    access: str = "read"
    notify: str = "always"
    keep: int | None = None
    # Why it cannot run, with the mend.
    fault: str = ""

    @property
    def identity(self) -> str:
        """What makes it the same block after an edit or a move."""
        return self.id or self.keys


def find_automations(text: str) -> list[Block]:
    """Those inside replies and comments are inert."""
    if not _OPENER.search(text):
        return []
    shape = outline(text)
    return [
        _block(f.info, f.body, f.closed)._replace(line=f.line, end_line=f.end_line, prefix=f.prefix)
        for f in shape.fences
        if f.kind == "automation" and f.line not in shape.replies and f.line not in shape.comments
    ]


def find_hidden(text: str, live: Sequence[Block]) -> frozenset[str]:
    """The identities of blocks that are still written there, but inside a comment or another fence."""
    if len(_OPENER.findall(text)) == len(live):
        return frozenset()
    shape = outline(text)
    skipped = shape.replies | {block.line for block in live}
    lines = [line.lstrip(" \t>") for line in shape.lines]
    bodies = (
        takewhile(lambda line: not line.startswith(("```", "~~~")), lines[number:])
        for number, opening in enumerate(lines, 1)
        if number not in skipped and _OPENER.search(opening)
    )
    return frozenset(_block("automation", "\n".join(body), True).identity for body in bodies)


@lru_cache(maxsize=4096)
def _block(info: str, body: str, closed: bool) -> Block:
    values, fault = _values(body)
    named = values["id"] if _ID.fullmatch(values.get("id", "")) else ""
    block = Block(json.dumps(values), named, closed=closed)
    if not closed:
        fault = "This automation block is never closed. End it with a fence like its first."
    elif info != "automation":
        fault = "Nothing may follow `automation` on the fence. Write each option on a line inside the block."
    try:
        return block._replace(fault=fault) if fault else _understood(block, values)
    except BadInput as error:
        return block._replace(fault=str(error))


def _values(body: str) -> tuple[dict[str, str], str]:
    """The keys, and the first fault."""
    values: dict[str, str] = {}
    faults = []
    for line in bare_lines(body):
        key, colon, value = line.partition(":")
        if key.strip().lower() != "do":
            key, colon, value = _COMMENT.sub("", line).partition(":")
        key = key.strip().lower()
        if not colon and key:
            faults.append(f"“{line.strip()[:60]}” is not a `key: value` line.")
        elif key in values:
            faults.append(f"`{key}` is given twice. Keep one.")
        elif colon and key not in KEYS:
            faults.append(unknown("key", key[:60], KEYS))
        elif colon:
            values[key] = value.strip()
    return values, next(iter(faults), "")


def _understood(block: Block, values: dict[str, str]) -> Block:
    if "id" in values and not block.id:
        raise BadInput("An `id` is up to 64 letters, digits, dots and dashes, such as `daily-overdue`.")
    for key in ("every", "do"):
        if not values.get(key):
            raise BadInput(f"There is no `{key}:`. A block needs `every:` and `do:`.")
    chosen = {key: values.get(key, choices[0]).lower() for key, choices in CHOICES.items()}
    for key, value in chosen.items():
        if value not in CHOICES[key]:
            raise BadInput(f"`{key}` cannot be “{value}”. Choose from: {', '.join(CHOICES[key])}.")
    if not re.fullmatch("[0-9]{1,9}", values.get("keep", "0")):
        raise BadInput("`keep` is how many log entries stay, such as `keep: 10`.")
    keep = int(values["keep"]) if "keep" in values else None
    schedule, block = parse_schedule(values["every"]), _with_action(block, values)
    meant = [block.id, schedule.cron, schedule.seconds, block.kind, block.name, block.prompt, block.args]
    return block._replace(
        keys=json.dumps([*meant, values.get("agent", DEFAULT_AGENT), chosen, keep], sort_keys=True),
        schedule=schedule,
        scope=chosen["scope"],
        access=chosen["access"],
        notify=chosen["notify"],
        keep=keep,
    )


def _with_action(block: Block, values: dict[str, str]) -> Block:
    verb, rest = [*values["do"].split(maxsplit=1), ""][:2]
    verb = verb.lower()
    if verb not in ("ask", "tool", "toggle", "scene") or not rest:
        raise BadInput(f"“{values['do'][:60]}” is not an action. {ACTIONS}")
    if verb == "ask":
        return block._replace(kind=verb, name=values.get("agent", DEFAULT_AGENT), prompt=rest)
    if verb == "toggle":
        return block._replace(kind="tool", name="tasks.toggle", args={"text": rest})
    call = _CALL.fullmatch(rest)
    if not call:
        raise BadInput(f"`do: {verb}` needs a name before its arguments. {ACTIONS}")
    try:
        args = json.loads(call[2] or "{}")
        # Python also reads NaN and half of a surrogate pair, which no run can store or print.
        json.dumps(args, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise BadInput(f"The arguments of {call[1]} are not JSON. {json_fault(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The arguments of {call[1]} are not JSON: {error}.") from error
    if not isinstance(args, dict):
        raise BadInput(f'The arguments of {call[1]} must be a JSON object, such as {{"due": "today"}}.')
    return block._replace(kind=verb, name=call[1], args=args)
