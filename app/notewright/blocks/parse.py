"""Finding ask blocks and task bindings in a note's text."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Literal

from notewright.blocks.anchors import Anchor, Place, fingerprint, follow, place_of
from notewright.blocks.replies import find_reply
from notewright.vault.markdown import Fence, fences, reply_lines
from notewright.vault.tasks import parse_task, parse_tasks
from notewright.vault.text import bare_lines

Scope = Literal["branch", "vault"]
Access = Literal["read", "write"]

DEFAULT_AGENT = "assistant"
OPTIONS = {"scope": ("vault", "branch"), "access": ("write", "read")}

_AGENT = r"\w(?:[\w/-]*\w)?"
_OPTION = re.compile(r"[a-z]+=\S*")
_BINDING = re.compile(rf"\s*🤖\ufe0f?\s*(?P<agent>{_AGENT})(?P<options>(?:\s+(?:scope|access)=\w*)*)")


@dataclass(frozen=True)
class Block:
    kind: Literal["ask", "task"]
    line: int
    # The closing fence, or the task's line.
    end_line: int
    agent: str
    prompt: str
    scope: Scope = "branch"
    access: Access = "read"
    # Why it cannot run, with the mend.
    fault: str = ""
    # The first and last line of the reply directly below.
    reply: tuple[int, int] | None = None
    # What starts a line that stays inside the block's lists and quotes.
    prefix: str = ""
    # A recurring task's rule and dates, which tell it from its next occurrence.
    occurrence: str = ""
    anchor: Anchor | None = field(default=None, compare=False, repr=False)


def find_blocks(text: str, agents: Collection[str]) -> list[Block]:
    """Every ask block and open task binding, in order."""
    return [block for block, is_open in _scan(text, agents) if is_open]


def find_again(text: str, agents: Collection[str], anchor: Anchor, *, ticked: bool = False) -> Block | None:
    """The anchored block in this text. None if it was removed or reworded, or ticked unless `ticked`."""
    twins = [(block, is_open) for block, is_open in _scan(text, agents) if _key(block) == anchor["key"]]
    now = twins[0][0].anchor if twins else None
    index = follow(anchor, now["twins"]) if now else None
    if index is None:
        return None
    block, is_open = twins[index]
    if block.occurrence and len(twins) > len(anchor["twins"]):
        # Ticking a task that recurs without dates leaves an open twin just above it.
        block, is_open = next((t for t in twins if t[0].line == block.line + 1 and not t[1]), twins[index])
    return block if is_open or ticked else None


def ask_fences(text: str) -> list[Fence]:
    return [fence for fence in fences(text) if fence.kind == "ask"]


def _scan(text: str, agents: Collection[str]) -> list[tuple[Block, bool]]:
    """Blocks, each with whether it is open. Finished tasks count as twins, so ticking one moves no other."""
    if "ask" not in text and "🤖" not in text:
        return []
    lines = bare_lines(text)
    replies = reply_lines(text)
    found = [(_ask(fence, agents), True) for fence in ask_fences(text) if fence.line not in replies]
    if "🤖" in text:
        found += _bindings(text, agents)
    twins: dict[int, list[Place]] = {}
    blocks = []
    for block, is_open in sorted(found, key=lambda pair: pair[0].line):
        places = twins.setdefault(_key(block), [])
        anchor: Anchor = {"key": _key(block), "twins": places, "index": len(places)}
        places.append(place_of(lines, block.line, block.end_line, replies))
        reply = find_reply(lines, block.end_line, block.prefix)
        blocks.append((replace(block, reply=reply, anchor=anchor), is_open))
    return blocks


def _key(block: Block) -> int:
    return fingerprint(f"{block.kind} {block.agent} {block.prompt}{block.occurrence}")


def _ask(fence: Fence, agents: Collection[str]) -> Block:
    words = fence.info.split()[1:]
    options = _take_options(words)
    agent = words.pop(0) if _names_agent(words, fence.body, agents) else DEFAULT_AGENT
    options += _take_options(words)
    prompt = f"{' '.join(words)}\n{fence.body}".strip()
    block = _with_options(
        Block("ask", fence.line, fence.end_line, agent, prompt, prefix=fence.prefix), options
    )
    if not fence.closed:
        return replace(block, fault="This ask block is never closed. End it with a fence like its first.")
    if agent not in agents:
        known = ", ".join(sorted(agents))
        return replace(block, fault=f"There is no agent named “{agent}”. Use one of: {known}.")
    return block


def _take_options(words: list[str]) -> list[str]:
    options = []
    while words and _OPTION.fullmatch(words[0]):
        options.append(words.pop(0))
    return options


def _names_agent(words: Sequence[str], body: str, agents: Collection[str]) -> bool:
    """Whether the first word is meant as an agent, even a mistyped one, and not as the prompt's start."""
    if not words or not re.fullmatch(_AGENT, words[0]):
        return False
    if words[0] in agents or (words[0].islower() and get_close_matches(words[0], agents, cutoff=0.8)):
        return True
    return words[1].partition("=")[0] in OPTIONS and "=" in words[1] if words[1:] else bool(body.strip())


def _bindings(text: str, agents: Collection[str]) -> Iterator[tuple[Block, bool]]:
    for task in parse_tasks(text):
        binding = next((match for match in _BINDING.finditer(task.raw) if match["agent"] in agents), None)
        if not binding:
            continue
        rest = parse_task(f"{task.raw[: binding.start()]} {task.raw[binding.end() :].lstrip()}")
        prompt = rest.text if rest else ""
        content_column = re.sub(r"[^\t>]", " ", task.raw.partition("[")[0])
        block = Block("task", task.line, task.line, binding["agent"], prompt, prefix=content_column)
        if task.get("recurrence"):
            fields = (task.get(name) for name in ("recurrence", "start", "scheduled", "due"))
            block = replace(block, occurrence=" ".join(filter(None, fields)))
        yield _with_options(block, binding["options"].split()), task.is_open


def _with_options(block: Block, options: Sequence[str]) -> Block:
    chosen = {}
    for option in options:
        name, _, value = option.partition("=")
        if value not in OPTIONS.get(name, ()):
            return replace(block, fault=f"“{option}” is not an option. Use scope=vault or access=write.")
        chosen[name] = value
    return replace(
        block,
        scope="vault" if chosen.get("scope") == "vault" else "branch",
        access="write" if chosen.get("access") == "write" else "read",
        fault="" if block.prompt else "There is no prompt here. Write what the agent should do.",
    )
