"""A trail as a person reads it: peers hold their tools, tools their calls, and calls their approvals."""

from dataclasses import dataclass, field
from typing import Any

from notewright.runs.run import is_declined
from notewright.strings import as_text

ALLOWED = {
    "approval": "you approved it",
    "yes": "you said yes to this run's writes beforehand",
    "automation": "you approved its automation",
    "rule": "you always allow it",
}
_VERDICTS = {"pending": "Asked for approval", "approved": "You approved", "denied": "You denied"}
_MODEL = {"step": "Model", "fill": "Model: arguments", "answer": "Model: answer"}


@dataclass
class Branch:
    # An entry's kind, or `tool`.
    kind: str
    title: str
    at: str
    seconds: float = 0
    failed: bool = False
    # Captions, each with its exact text.
    details: list[tuple[str, str]] = field(default_factory=list)
    children: list["Branch"] = field(default_factory=list)


_PASSAGES = {
    "select": "Chose what to quote",
    "verify": "Checked the answer against the notes",
    "best": "Compared memory with the notes",
    "synonyms": "Looked for a table's words",
}


def tree(trail: list[dict[str, Any]]) -> list[Branch]:
    top: list[Branch] = []
    tools: dict[tuple[str, ...], Branch] = {}
    # The call that has been asked about or begun, and has no outcome yet.
    call: Branch | None = None
    # The id of the peer that the last entry asked. That entry's branch holds all that the peer did.
    asked = ""
    for entry in trail:
        kind, name, at = entry["kind"], entry["name"], entry["at"]
        if kind == "end" and name == "needs_approval":
            continue
        siblings, branch = top, _branch(entry)
        for depth, scene in enumerate(entry["within"], 1):
            if (key := tuple(entry["within"][:depth])) not in tools:
                if scene.partition(" ")[2] != asked or not siblings or siblings[-1].kind != "peer":
                    siblings.append(Branch("tool", scene.partition(" ")[2], at))
                tools[key], asked = siblings[-1], ""
            tools[key].seconds += entry["seconds"]
            # A peer may recover from the failure of one of its tools.
            tools[key].failed |= kind == "call" and branch.failed and tools[key].kind == "tool"
            siblings = tools[key].children
        asked = name if kind == "peer" and not branch.failed else ""
        if kind in ("approval", "applying"):
            if call is None:
                siblings.append(call := Branch("call", f"{name}: no outcome yet", at))
            call.children.append(branch)
        elif kind == "call" and call:
            vars(call).update(vars(branch) | {"children": call.children})
            call = None
        else:
            siblings.append(branch)
    return top


def allowed_words(applying: dict[str, Any]) -> str:
    """Why a change could be made."""
    words = ALLOWED.get(applying.get("allowed", ""), "it was allowed")
    return f"{words} ({applying['rule']})" if "rule" in applying else words


def duration(seconds: float) -> str:
    return "" if not seconds else f"{seconds:.1f} s" if seconds >= 1 else f"{max(seconds * 1000, 1):.0f} ms"


def _branch(entry: dict[str, Any]) -> Branch:
    kind, name, data = entry["kind"], entry["name"], entry["data"]
    given, result = data.get("given"), data.get("result")
    details: list[tuple[str, Any]] = [("Given", given), ("Result", result)]
    title = f"{kind.capitalize()}: {name}"
    if kind == "model":
        title, details = _MODEL.get(name, title), _request(given)
        if result:
            if name == "step":
                called = ", ".join(call["name"] for call in result["calls"])
                title = f"Model: call {called}" if called else "Model: reply"
            reply = [("Reply", result["text"]), ("Reply's calls", result["calls"] or None)]
            details = [*reply, _tokens(result), *details]
    elif kind == "decision" and result:
        chances = result["chances"]
        title = f"Decided {name}: {result['choice']} ({chances[result['choice']]:.0%})"
        likely = "\n".join(f"{p:>4.0%}  {choice}" for choice, p in list(chances.items())[:8])
        details = [("Question", given["question"]), ("About", given["text"]), ("Likeliest choices", likely)]
        unasked = [("Prompt", "None. Nearness to the examples settled it.")]
        details += [_tokens(result), *_request(result["request"])] if result["request"] else unasked
    elif kind == "thread" and result:
        title = f"Began with the {result[0]} strategy"
        details = [("Earlier turns", result[1] or "None")]
    elif kind == "skills":
        title = f"Followed the skill {', '.join(each['name'] for each in result)}"
        details = [(f"{each['name']} ({each['scope']}, {each['why']})", each["text"]) for each in result]
    elif kind == "peer":
        title = f"Asked {name}"
        details = [("Message", given["message"]), ("Denied the use of", ", ".join(given["deny"]))]
    elif kind == "passages":
        title = _PASSAGES.get(name, title)
    elif kind in ("memory", "advice"):
        title = "Took advice from earlier runs" if kind == "advice" else "Looked in memory"
    elif kind == "call":
        title, details[0] = name + ": declined" * is_declined(data), ("Arguments", given)
    elif kind == "approval":
        title = _VERDICTS[data["status"]]
        details = [("Change", data.get("summary")), ("Approval", data["id"])]
    elif kind == "applying":
        title = data["summary"]
        details = [("Allowed because", allowed_words(data)), ("Diff", data["diff"])]
    elif kind == "withheld":
        title, details = "Withheld a false claim", [("Claims", "\n".join(data["claims"]))]
    elif kind == "end":
        title, details = f"Ended: {name.replace('_', ' ')}", [("Answer", data["answer"])]
    details.insert(0, ("Error", data.get("error")))
    shown = [(caption, as_text(value, indent=2)) for caption, value in details if value not in (None, "")]
    failed = bool(data.get("error")) and not is_declined(data)
    return Branch(kind, title, entry["at"], entry["seconds"], failed, shown)


def _request(request: dict[str, Any]) -> list[tuple[str, Any]]:
    parts = [
        (f"Prompt · {message['role']}", message.get(key))
        for message in request["messages"]
        for key in ("text", "calls")
    ]
    return [*parts, ("Tools offered", request["tools"] or None), ("Grammar", request["schema"])]


def _tokens(result: dict[str, Any]) -> tuple[str, str]:
    return "Tokens", ", ".join(f"{name} {count}" for name, count in result["tokens"].items())
