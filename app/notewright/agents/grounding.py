"""Asking the vault whether a request's words name something, where the words alone leave doubt."""

from typing import Any

from notewright.agents import fill, wording
from notewright.agents.turn import Turn
from notewright.agents.voice import Voice
from notewright.errors import BadInput, Refused
from notewright.scenes.scene import Scene
from notewright.vault.matching import Candidate, rank

# Below this confidence the vault is consulted, for a tool at least this likely. Naming a task or note that
# exists multiplies the odds of the tools that act on one.
CLOSE_CALL, WORTH_A_LOOK, NAMED = 0.85, 0.04, 12.0
# How much likelier "it" makes the tools that act on the kind of thing just shown or changed.
IN_VIEW = 4.0
# Words that fit a task this far, though not wholly, count neither for it nor against it.
RESEMBLES = 0.5


def exists(turn: Turn, kind: str, words: str) -> bool:
    """`kind` is an argument's format."""
    looks: dict[str, tuple[str, dict[str, Any]]] = {
        "note": ("notes.read", {"path": words}),
        "document": ("documents.read", {"path": words}),
        "task": ("tasks.list", {"matching": words}),
        "topic": ("tasks.list", {"matching": words, "status": "all"}),
    }
    try:
        return bool(turn.evaluation.call(*looks[kind]))
    except (BadInput, Refused):
        return False


def _resembles_a_task(turn: Turn, words: str) -> bool:
    fits = rank(words, [Candidate(task["text"]) for task in turn.open_tasks("")])
    return any(fit.coverage >= RESEMBLES for fit in fits)


def ranked(chances: dict[str, float]) -> dict[str, float]:
    total = sum(chances.values())
    return {name: chances[name] / total for name in sorted(chances, key=lambda name: -chances[name])}


def in_view(turn: Turn, kind: str, request: str, chances: dict[str, float]) -> dict[str, float]:
    """Weigh the chances by what "it" would be: a "task", a "note", or neither."""
    if not (kind and wording.points_back(request)):
        return ranked(chances)
    fitting = [name for name, tool in turn.tools.items() if fill.kind_of_subject(tool) == kind]
    return ranked({name: p * (IN_VIEW if name in fitting else 1) for name, p in chances.items()})


def same_note(turn: Turn, tool: Scene, request: str, args: dict[str, Any]) -> dict[str, Any]:
    """A message that has just shown or changed a note, and names no other, goes on with that one."""
    argument, kind = fill.subject(tool) or ("", "")
    words = args.get(argument)
    named = words and (wording.names_a_note(words, request) or exists(turn, "note", words))
    return {argument: "it"} if kind == "note" and fill.written(tool) and not named else {}


def settle(turn: Turn, voice: Voice, request: str, chances: dict[str, float]) -> dict[str, float]:
    """Settle a close call: a tool that acts on a task or note fits if the request names one."""
    tools, first = turn.tools, next(iter(chances))
    close = chances[first] < CLOSE_CALL
    subjects = {name: subject for name in chances if name in tools and (subject := fill.subject(tools[name]))}
    probes: dict[str, tuple[Scene, str]] = {}
    for name, (argument, kind) in subjects.items():
        if (
            close
            and chances[name] >= WORTH_A_LOOK
            and kind not in probes
            and not (probes and kind == "document")
        ):
            probes[kind] = tools[name], argument
    new = first in tools and first not in subjects and (close or turn.writes(first))
    if new and (text := fill.free_text(tools[first])):
        # Words for something new, which are those of an open task, may be about that task.
        probes.setdefault("task", (tools[first], text))
    weighed = dict(chances)
    for kind, (tool, argument) in probes.items():
        words = voice.arguments(tool, request).get(argument)
        if isinstance(words, str) and not wording.is_reference(words):
            named = exists(turn, kind, words)
            neutral = not named and (not close or (kind == "task" and _resembles_a_task(turn, words)))
            factor = NAMED if named else 1 if neutral else 1 / NAMED
            weighed |= {name: weighed[name] * factor for name in subjects if subjects[name][1] == kind}
    weighed = ranked(weighed)
    # A tool that still leads though its words named nothing will look more loosely itself, or ask.
    return (
        chances
        if first in subjects and next(iter(weighed)) == first and weighed[first] < chances[first]
        else weighed
    )


def other_kind(turn: Turn, tool: Scene, args: dict[str, Any]) -> tuple[Scene, dict[str, Any]] | None:
    """People name a file without saying whether it is a note or a document. The tool for the other kind."""
    argument, kind = fill.subject(tool) or ("", "")
    wanted = {"note": "document", "document": "note"}.get(kind)
    for other in turn.tools.values():
        subject = fill.subject(other)
        if subject and subject[1] == wanted and other.reply is None and not turn.writes(other.id):
            return (other, {subject[0]: args[argument]}) if exists(turn, subject[1], args[argument]) else None
    return None
