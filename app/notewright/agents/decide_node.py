"""The `decide` node."""

from typing import Any

from notewright.agents.calls import Calls
from notewright.agents.decider import Choice, Matter
from notewright.errors import BadInput
from notewright.scenes.check import TEXT
from notewright.scenes.evaluator import Node
from notewright.scenes.scene import NodeType, described

# A name, or an object with a name, a description and examples.
CHOICE = {
    "type": ["string", "object"],
    "minLength": 1,
    "properties": {
        "name": TEXT | {"minLength": 1},
        "description": TEXT,
        "examples": {"type": "array", "items": TEXT},
    },
    "required": ["name"],
    "additionalProperties": False,
}


def _decide(node: Node) -> dict[str, Any]:
    choices = [
        Choice(c)
        if isinstance(c, str)
        else Choice(c["name"], c.get("description", ""), (*c.get("examples", ()),))
        for c in node.get("choices", ["yes", "no"])
    ]
    if len({choice.name for choice in choices}) < len(choices):
        raise BadInput(f"{node.where('choices')}: two choices have the same name.")
    question, text = node.get("question", "Which fits the text best?"), node.get("text")
    decision = Calls(node.evaluation, "mini").decide(node.name, Matter(question, tuple(choices)), text)
    return {"choice": decision.choice, "confidence": decision.confidence}


DECIDE = NodeType(
    _decide,
    {
        "text": described(TEXT, "What to decide about."),
        "question": described(TEXT, "What is asked of the text."),
        "choices": described(
            {"type": "array", "items": CHOICE, "minItems": 2},
            'Each a name, or `{"name", "description", "examples"}`. Default: `yes` and `no`.',
        ),
    },
    required=("text",),
    about="Has the model pick a choice without writing anything, and gives `{choice, confidence}`.",
)
