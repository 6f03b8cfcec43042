"""Questions about the agent itself. Code answers them, since a small model would make the answer up."""

import re

from notewright.agents.turn import Turn

_ABILITIES = re.compile(
    r"(?i)\W*(?:(?:hi|hello|hey|so|and)\W+)*"
    r"(?:help|(?:what(?: else)?|how) can (?:you|u) (?:do|help)(?: for)?(?: me)?(?: with)?)\W*"
)
_KNOWS = re.compile(r"(?i)\W*(?:tell me )?what (?:do )?you (?:know|remember)(?: about me)?\W*")
_UNDO = re.compile(r"(?i)\b(?:undo|revert|(?:take|change|put) (?:it|that) back)\b")


def answer(turn: Turn) -> str:
    """Empty if the message asks something else."""
    if _ABILITIES.fullmatch(turn.message):
        return "\n- ".join(
            ["I can:\n", *(_deed(tool.description) or name for name, tool in turn.tools.items())]
        )
    if _KNOWS.fullmatch(turn.message) and turn.recall.is_on:
        told = turn.recall.newest()
        listed = "\n- ".join(["The newest of what I remember:\n", *told])
        return listed if told else "Nothing yet. Tell me something about yourself, and I will remember it."
    return ""


def refusal(request: str) -> str:
    if _UNDO.search(request):
        return "I can't undo a run, but you can: press Undo changes under it, or use `notewright runs undo`."
    return "I can't do that: I have no tool for it."


def _deed(description: str) -> str:
    """A description is written for the model, to which the person is "the user"."""
    first = re.split(r"\. |, when ", description)[0].rstrip(".")
    return re.sub("the user's$", "yours", first).replace("the user's", "your").replace("the user", "you")
