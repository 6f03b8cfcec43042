"""The `llm` node."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from notewright.agents.calls import Calls
from notewright.agents.prompt import Budget
from notewright.errors import NotewrightError
from notewright.models.base import Message, Request
from notewright.runs.events import Notice
from notewright.scenes.catalog import Catalog
from notewright.scenes.check import OBJECT, TEXT, schema_fault
from notewright.scenes.evaluator import Node
from notewright.scenes.scene import Fault, NodeType, Scene, described, in_a_line, misfits
from notewright.settings import Tier

# A grammar shapes the reply, but tells the model nothing of what the fields mean.
SHAPED = "Reply with only JSON that fits this schema: {}"
# From a server that ignores the schema.
FENCED = re.compile(r"```(?:json)?(.*)```", re.S)
WHOLE_SENTENCES = re.compile(r".*\D[.!?](?=\s|$)", re.S)


def _llm(node: Node) -> Any:
    prompt, schema = node.get("prompt"), node.get("schema")
    shape = "" if schema is None else SHAPED.format(json.dumps(schema, ensure_ascii=False))
    system = "\n\n".join(filter(None, [node.get("system"), shape]))
    stable = [Message("system", system)] if system else []
    calls = Calls(node.evaluation, node.get("tier", "general"))
    budget = Budget(calls.model, lambda cut: None)
    budget.require(f"{node.where('prompt')}: it", system, prompt)
    messages = [*stable, Message("user", prompt)]
    most = min(node.get("max_tokens", budget.reply), budget.reply)
    for again in (False, True):
        reply = calls.chat(node.name, Request(tuple(messages), len(stable), (), schema, most))
        text = reply.text.strip()
        if schema is None:
            return _text(node, text, reply.cut)
        if reply.cut:
            raise NotewrightError(f"{node.where('schema')}: the model's reply was cut off. Ask for less.")
        value, wrong = _read(text, schema)
        if not wrong:
            return value
        if not again:
            mend = f"That does not fit the schema: {wrong}. Reply again."
            budget.require(f"{node.where('prompt')}: with a second try, it", text, mend)
            messages += Message("assistant", text), Message("user", mend)
    raise NotewrightError(f"{node.where('schema')}: twice the model's reply did not fit: {wrong}.")


def _text(node: Node, text: str, cut: bool) -> str:
    if not text:
        raise NotewrightError(f"{node.where('prompt')}: the model gave an empty reply. Reword the prompt.")
    if cut and node.get("max_tokens"):
        whole = WHOLE_SENTENCES.match(text)
        return whole[0] if whole else f"{text}…"
    if cut:
        node.evaluation.emit(Notice(f"The text of {node.name!r} was cut off at the model's length limit."))
    return text


def _read(text: str, schema: dict[str, Any]) -> tuple[Any, str]:
    """The value, and what is wrong with it."""
    fenced = FENCED.fullmatch(text)
    try:
        value = json.loads(fenced[1] if fenced else text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return None, "it is not JSON"
    return value, in_a_line(misfits(schema, value)[:3])


def _check(fields: Mapping[str, Any], scene: Scene, catalog: Catalog) -> Iterator[Fault]:
    if fault := schema_fault(fields.get("schema", {}), "schema"):
        yield fault


LLM = NodeType(
    _llm,
    {
        "prompt": described(TEXT, "What the model is asked, most often from a `template` node."),
        "system": described(TEXT, "Instructions that are the same each time, and so are read only once."),
        "schema": described(OBJECT, "A JSON Schema. With one, the node gives data that fits it."),
        "max_tokens": described(
            {"type": "integer", "minimum": 1}, "A text that reaches it ends at its last whole sentence."
        ),
        "tier": described({"enum": list(get_args(Tier))}, "Which model answers. Default: `general`."),
    },
    required=("prompt",),
    verbatim=("schema",),
    check=_check,
    about="Asks the model once, with no tools, thread or notes, and gives its text or data.",
)
