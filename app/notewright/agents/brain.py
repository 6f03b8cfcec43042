"""The `agent_brain` node."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from notewright.agents import account, direct, guided
from notewright.agents.calls import Calls
from notewright.agents.checks import first_failure
from notewright.agents.citations import with_sources
from notewright.agents.decider import Decider
from notewright.agents.turn import Turn
from notewright.cancel import Cancel
from notewright.errors import BadInput, unknown
from notewright.expressions import evaluate as expressions
from notewright.models.base import Model
from notewright.models.registry import Models
from notewright.runs.events import Emit
from notewright.runs.run import Stopped
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import NAMES
from notewright.scenes.evaluator import Node
from notewright.scenes.nodes import TEXT
from notewright.scenes.scene import Fault, NodeType, Scene, edge
from notewright.settings import Settings, Strategy, Tier, read_text

INTRINSICS = ("search_knowledge", "clock")
DEFAULT_PROMPT = "You are a helpful assistant. Answer briefly."
DEFAULT_STEPS = 8


def _evaluate(node: Node) -> str:
    evaluation, caller, agreed = node.evaluation, node.evaluation.caller, node.evaluation.agreed
    evaluation.caller = replace(caller, library=tuple(node.get("library", [])) or caller.library)
    try:
        return _respond(node)
    finally:
        evaluation.caller, evaluation.agreed = caller, agreed


def _respond(node: Node) -> str:
    evaluation, cited = node.evaluation, len(node.evaluation.run.sources)
    message, context, checks = node.get("message"), node.get("context", ""), node.get("checks", [])
    calls = Calls(evaluation, node.get("tier", "general"))
    # On record, so that a continued run takes the same way whatever has changed since.
    strategy, history = evaluation.trail.step(
        "thread", node.name, None, lambda: (_strategy(evaluation.settings, calls.model), evaluation.turns())
    )
    turn = Turn(
        evaluation,
        calls,
        prompt=_prompt(node.get("prompt", DEFAULT_PROMPT), node.scene.file),
        message=message,
        context=context,
        tools={tool.id: tool for tool in _tools(node.get("tools", []), evaluation.catalog)},
        max_steps=node.get("max_steps", DEFAULT_STEPS),
        history=history,
        streams=not checks,
    )
    evaluation.agreed = frozenset()
    loop = direct.Direct(turn) if strategy == "direct" else guided.Guided(turn)
    answer = account.explain(turn) or loop.respond()
    account.remember(turn)
    # A question is not yet the result that the checks are about.
    if not evaluation.run.question and (failed := first_failure(turn, checks, answer)):
        del evaluation.run.sources[cited:]
        answer = loop.retry(
            answer, f"That answer fails this check: {failed}\nAnswer again so that it passes."
        )
        if failed := first_failure(turn, checks, answer):
            raise Stopped("check_failed", f"The answer failed this check twice: {failed}", answer)
    answer = "\n\n".join([answer, *(f"*{cut}*" for cut in turn.cuts)])
    return with_sources(answer, evaluation.run.sources[cited:])


def warm(
    agent: Scene, catalog: Catalog, models: Models, settings: Settings, cancel: Cancel, emit: Emit
) -> None:
    """Read the agent's stable prompts ahead of its first request."""
    for node in agent.nodes.values():
        if node["type"] != "agent_brain" or any(edge(node.get(key)) for key in ("tier", "prompt", "tools")):
            continue
        model = models.get(node.get("tier", "general"))
        prompt = _prompt(node.get("prompt", DEFAULT_PROMPT), agent.file)
        tools = _tools(node.get("tools", []), catalog)
        if _strategy(settings, model) == "direct":
            requests = [direct.opening(model, prompt, tools)]
        else:
            requests = guided.openings(Decider(model, models.embedder()), prompt, tools)
        # Nothing is sent off the machine before the person has asked for something.
        for request in requests if model.info.local else ():
            model.warm(replace(request, background=True), cancel, emit)


def _strategy(settings: Settings, model: Model) -> Strategy:
    return settings.strategies.get(model.info.name, "direct" if model.info.native_tools else "guided")


def _tools(names: Sequence[str], catalog: Catalog) -> list[Scene]:
    return [catalog.get(name, "action") for name in dict.fromkeys([*INTRINSICS, *names])]


def _prompt(prompt: str | dict[str, str], scene: Path) -> str:
    if isinstance(prompt, str):
        return prompt
    # Beside the scene, or beside its `scenes` folder as in a mod.
    folder = scene.resolve().parent
    for base in [folder, *([folder.parent] if folder.name == "scenes" else [])]:
        file = (base / prompt["file"]).resolve()
        if not file.is_relative_to(base) or file.suffix not in (".md", ".txt"):
            raise BadInput(f"The prompt {prompt['file']!r} must be a .md or .txt file inside {base}.")
        if file.is_file():
            return read_text(file).replace("\r\n", "\n").strip()
    raise BadInput(f"There is no prompt file {prompt['file']!r} in {folder}.")


def _check(fields: Mapping[str, Any], file: Path, catalog: Catalog) -> Iterator[Fault]:
    for number, name in enumerate(fields.get("tools", [])):
        if name not in catalog.ids("action") and not edge(name):
            yield f"tools.{number}", unknown("tool", name, catalog.ids("action"))
    for key in ("peers", "skills"):
        if fields.get(key):
            yield key, "This version of Notewright does not support it. Leave it empty."
    try:
        _prompt(fields.get("prompt", ""), file)
    except BadInput as error:
        yield "prompt", str(error)
    for number, check in enumerate(fields.get("checks", [])):
        try:
            expressions.check(check.get("expr", "true"))
        except BadInput as error:
            yield f"checks.{number}.expr", str(error)


def _one_of(*keys: str) -> dict[str, Any]:
    properties = dict.fromkeys(keys, TEXT)
    return {"properties": properties, "additionalProperties": False, "minProperties": 1, "maxProperties": 1}


BRAIN = NodeType(
    _evaluate,
    {
        "message": TEXT,
        "context": TEXT,
        "prompt": {"type": ["string", "object"], **_one_of("file")},
        "tools": NAMES,
        "peers": {"type": "array"},
        "skills": NAMES,
        "library": NAMES,
        "tier": {"enum": list(get_args(Tier))},
        "max_steps": {"type": "integer", "minimum": 1, "maximum": 100},
        "checks": {"type": "array", "items": {"type": "object", **_one_of("expr", "ask")}},
    },
    required=("message",),
    verbatim=("checks",),
    check=_check,
)
