"""The `agent_brain` node."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any, get_args

from notewright.agents import account, direct, guided, peers
from notewright.agents.calls import Calls
from notewright.agents.cell import Cell, Loop
from notewright.agents.checks import first_failure
from notewright.agents.choices import CALLS_FOR, FOLLOW_UP, TALK, UNABLE
from notewright.agents.citations import with_sources
from notewright.agents.decider import Decider, matter
from notewright.agents.guidance import Guidance
from notewright.agents.lent import lent_tools
from notewright.agents.peers import LONGEST_NAME, Peer
from notewright.agents.recall import RECALLED_SHARE, Recall, core_text, room_for, system_message
from notewright.agents.tabular import tools as table_tools
from notewright.agents.turn import Turn
from notewright.cancel import Cancel
from notewright.errors import BadInput, unknown
from notewright.expressions import evaluate as expressions
from notewright.folders import read_text
from notewright.gate.grant import Grant
from notewright.memory.memory import Memory
from notewright.models.base import Model
from notewright.models.registry import Models
from notewright.runs.events import Emit, Notice
from notewright.runs.run import Stopped
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import NAMES, TEXT
from notewright.scenes.evaluator import Node
from notewright.scenes.scene import Fault, NodeType, Scene, described, edge
from notewright.settings import Settings, Strategy, Tier

# The tools that every agent has, each with the capability behind it.
INTRINSICS = {"search_knowledge": "knowledge.search", "clock": "clock.now"}
DEFAULT_PROMPT = "You are a helpful assistant. Answer briefly."
DEFAULT_STEPS = 8


def _evaluate(node: Node) -> str:
    evaluation, caller, agreed = node.evaluation, node.evaluation.caller, node.evaluation.agreed
    evaluation.caller = replace(caller, library=tuple(node.get("library", [])) or caller.library)
    try:
        cited, checks = len(evaluation.run.sources), node.get("checks", [])
        strategy, turn = _begin(node)
        allowed, evaluation.agreed = turn.max_steps, frozenset()
        try:
            # In an agent whose answer is not this node's, its other nodes must shape the value.
            last = node.scene.id == evaluation.run.agent and node.scene.output == f"${node.name}"
            cell = evaluation.run.trigger.get("cell") if last and not evaluation.errand else None
            return _respond(strategy, turn, checks, cited, cell)
        finally:
            if evaluation.errand:
                # A strategy raises the limit for calls that it counts as one step.
                evaluation.errand.steps_taken += max(turn.steps_taken - (turn.max_steps - allowed), 0)
    finally:
        evaluation.caller, evaluation.agreed = caller, agreed


def _begin(node: Node) -> tuple[Strategy, Turn]:
    evaluation, errand = node.evaluation, node.evaluation.errand
    message, context = node.get("message"), node.get("context", "")
    calls = Calls(evaluation, node.get("tier", "general"))
    turns = errand.history.copy if errand else evaluation.turns
    # On record, so that a continued run takes the same way whatever has changed since.
    strategy, history = evaluation.trail.step(
        "thread", node.name, None, lambda: (_strategy(evaluation.settings, calls.model), turns())
    )
    catalog, grant = evaluation.catalog, evaluation.caller.grant
    # An automation's yes covers only the tools that its scenes name.
    scheduled = evaluation.run.trigger["kind"] == "schedule"
    lent = [] if scheduled else lent_tools(node.scene, catalog, grant, strategy, calls.model, message)
    tools = _tools(node.get("tools", []), node.scene, catalog, grant, lent)
    tools = table_tools.offered(tools, evaluation)
    listed, most = node.get("peers", []), node.get("max_steps", DEFAULT_STEPS)
    for field, fault in peers.deny_faults(listed, catalog):
        raise BadInput(f"{node.where(field)}: {fault}")
    found, absent = peers.find_peers(
        listed, node.scene, catalog, patterns=not scheduled, busy=evaluation.agents
    )
    for reason in absent:
        evaluation.emit(Notice(reason))
    tools, named = _with_peers(tools, found, catalog, strategy, calls.model, message)
    turn = Turn(
        evaluation,
        calls,
        prompt=_prompt(node.get("prompt", DEFAULT_PROMPT), node.scene),
        message=message,
        context=context,
        tools={tool.id: tool for tool in tools},
        max_steps=min(most, errand.steps_left - errand.steps_taken) if errand else most,
        history=history,
        recall=Recall(evaluation, calls, node.get("memory", True)),
        streams=not node.get("checks") and (not errand or errand.streams),
        peers=named,
        changes_before=len(evaluation.changes) if errand else 0,
    )
    guidance = Guidance(turn, node.scene, node.get("skills", []))
    turn.guidance, turn.skill_leans = guidance, guidance.leans
    return strategy, turn


def _respond(
    strategy: Strategy, turn: Turn, checks: Sequence[dict[str, str]], cited: int, cell: dict[str, Any] | None
) -> str:
    evaluation = turn.evaluation
    if doubt := _against_a_preference(turn):
        return doubt
    loop: Loop = direct.Direct(turn) if strategy == "direct" else guided.Guided(turn)
    if cell:
        loop = Cell(turn, cell, loop if turn.library or turn.tools.keys() - INTRINSICS.keys() else None)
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
    if cell:
        return answer
    if not evaluation.errand:
        turn.recall.take(evaluation.run.message, any(step.get("changed") for step in turn.steps))
    answer = "\n\n".join([answer, *(f"*{cut}*" for cut in turn.cuts)])
    return with_sources(answer, evaluation.run.sources[cited:])


def _against_a_preference(turn: Turn) -> str:
    """A question, if the person asks for what they said they did not want. After a yes, that goes ahead."""
    evaluation, focus = turn.evaluation, turn.history[-1]["focus"] if turn.history else {}
    if evaluation.errand or evaluation.run.trigger["kind"] != "console":
        return ""
    if held := focus.get("despite"):
        reply = turn.calls.decide("reply", matter("reply"), turn.message[:400]).choice
        if reply == "yes":
            turn.message = held
            return ""
        if reply == "no":
            return "All right, I have left it."
    if not (preference := turn.recall.against(turn.message)):
        return ""
    evaluation.run.question, evaluation.focus = True, focus | {"despite": turn.message}
    return f"You told me: “{preference}” Should I go ahead all the same?"


def warm(
    agent: Scene,
    catalog: Catalog,
    models: Models,
    memory: Memory,
    settings: Settings,
    cancel: Cancel,
    emit: Emit,
) -> None:
    """Read the agent's stable prompts ahead of its first request."""
    for node in agent.nodes.values():
        if node["type"] != "agent_brain" or any(edge(node.get(key)) for key in ("tier", "prompt", "tools")):
            continue
        model = models.get(node.get("tier", "general"))
        prompt = _prompt(node.get("prompt", DEFAULT_PROMPT), agent)
        grant = agent.pack.grant if agent.pack else Grant()
        lent = lent_tools(agent, catalog, grant, _strategy(settings, model), model, "")
        tools = _tools(node.get("tools", []), agent, catalog, grant, lent)
        tools = table_tools.without(tools)
        found, _ = peers.find_peers([] if edge(node.get("peers")) else node.get("peers", []), agent, catalog)
        tools, _ = _with_peers(tools, found, catalog, _strategy(settings, model), model, "")
        room = int(room_for(model.info.local, model.info.window) * (1 - RECALLED_SHARE))
        system = system_message(prompt, core_text(memory, room, model.count) if settings.memory else "")
        if _strategy(settings, model) == "direct":
            requests = [direct.opening(model, system, tools)]
        else:
            requests = guided.openings(Decider(model, models.embedder()), system, tools)
        # Nothing is sent off the machine before the person has asked for something.
        for request in requests if model.info.local else ():
            model.warm(replace(request, background=True), cancel, emit)


def _strategy(settings: Settings, model: Model) -> Strategy:
    return settings.strategies.get(model.info.name, "direct" if model.info.native_tools else "guided")


def _tools(
    names: Sequence[str], agent: Scene, catalog: Catalog, grant: Grant, lent: list[Scene]
) -> list[Scene]:
    free = [catalog.get(name, "action") for name, needs in INTRINSICS.items() if grant.can_use(needs)]
    return offered([*free, *(catalog.get(name, "action", agent.pack) for name in names), *lent])


def _with_peers(
    tools: list[Scene], found: list[Peer], catalog: Catalog, strategy: Strategy, model: Model, message: str
) -> tuple[list[Scene], dict[str, Peer]]:
    """The tools and then the peers, and the peers by their names as tools."""
    named = peers.by_tool_name(found, tools)
    asks = [peer.as_tool(name, tools, catalog) for name, peer in named.items()]
    if strategy == "direct":
        # However many mods are on, the prompt must fit.
        spare = direct.fitting([ask for ask in asks if not named[ask.id].named], message, model)
        asks = [ask for ask in asks if named[ask.id].named] + spare
    return [*tools, *asks], {ask.id: named[ask.id] for ask in asks}


def offered(tools: Sequence[Scene]) -> list[Scene]:
    """Each once, with its `id` as the name that the model is shown: unique, and without a "/"."""
    unique = {tool.id: tool for tool in tools}
    # Code knows these by name, so no mod's tool may go by one.
    taken = {*INTRINSICS, *table_tools.TOOLS, *CALLS_FOR, TALK, UNABLE, FOLLOW_UP}
    taken |= {name for name in unique if "/" not in name}
    for full, tool in unique.items():
        if "/" in full:
            joined = full.replace("/", "_").replace(".", "_")[:LONGEST_NAME]
            names = chain([full.rpartition("/")[2], joined], (f"{joined}_{n}" for n in count(2)))
            unique[full] = replace(tool, id=next(name for name in names if name not in taken))
            taken.add(unique[full].id)
    return list(unique.values())


def _prompt(prompt: str | dict[str, str], scene: Scene) -> str:
    if isinstance(prompt, str):
        return prompt
    # Beside the scene, or else beside its `scenes` folder or at the top of its mod.
    name, folder = prompt["file"], scene.file.resolve().parent
    top = scene.pack.folder.resolve() if scene.pack else folder.parent if folder.name == "scenes" else folder
    for base in (folder, top):
        bound = top if scene.pack else base
        try:
            file = (base / name).resolve()
            if not file.is_relative_to(bound) or file.suffix not in (".md", ".txt"):
                raise BadInput(f"The prompt {name!r} must be a .md or .txt file inside {bound}.")
            if file.is_file():
                return read_text(file).replace("\r\n", "\n").strip()
        except (OSError, ValueError, RuntimeError) as error:
            raise BadInput(f"The prompt {name[:100]!r} is not a name that a file can have.") from error
    others = [file.relative_to(top).as_posix() for file in top.glob("prompts/*") if file.is_file()]
    raise BadInput(unknown("prompt file", name, others))


def _check(fields: Mapping[str, Any], scene: Scene, catalog: Catalog) -> Iterator[Fault]:
    yield from peers.deny_faults(fields.get("peers", []), catalog)
    try:
        _prompt(fields.get("prompt", ""), scene)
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
        "message": described(TEXT, "What to respond to."),
        "context": described(TEXT, "Text to answer from, such as the open note."),
        "prompt": described(
            {"type": ["string", "object"], **_one_of("file")},
            'Text, or `{"file": "prompts/x.md"}`: beside the scene, its `scenes` folder or its `mod.json`.',
        ),
        "tools": described(NAMES, "Ids of tools. `search_knowledge` and `clock` need not be listed."),
        "peers": peers.FIELD,
        "skills": described(NAMES, "Skills that it always follows. Others are matched to the request."),
        "library": described(NAMES, "Folders that its searches keep to. Default: all in scope."),
        "memory": described(
            {"type": "boolean"}, "With `false` it neither recalls nor keeps anything of the person."
        ),
        "tier": described({"enum": list(get_args(Tier))}, "Which model answers. Default: `general`."),
        "max_steps": described(
            {"type": "integer", "minimum": 1, "maximum": 100},
            f"The most tool calls, its peers' included, up to 100. Default: {DEFAULT_STEPS}.",
        ),
        "checks": described(
            {"type": "array", "items": {"type": "object", **_one_of("expr", "ask")}},
            'Each `{"expr": …}` over `answer`, or `{"ask": "a yes/no question"}`.',
        ),
    },
    required=("message",),
    verbatim=("checks",),
    check=_check,
    calls={"tools": "action", "peers": "agent"},
    about="Has a model respond to a message, with tools, and gives the answer.",
)
