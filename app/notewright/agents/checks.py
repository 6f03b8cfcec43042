"""Conditions on an agent's answer."""

from collections.abc import Sequence

from notewright.agents.decider import Choice, Matter
from notewright.agents.turn import Turn
from notewright.expressions.evaluate import evaluate

QUESTION = (
    "You check an assistant's work. Read the task and its result, then answer the question on the result."
)


def _case(task: str, result: str, condition: str) -> str:
    return f"Task: {task}\nResult: {result}\nQuestion: {condition}"


VERDICTS = (
    Choice(
        "yes",
        examples=(
            _case("Greet the new member", "Welcome aboard, Ines!", "Is the result friendly?"),
            _case("When is the review?", "It is on 4 May.", "Does the result give a date?"),
            _case("Describe the plan", "First we sand, then we paint.", "Is it free of prices?"),
        ),
    ),
    Choice(
        "no",
        examples=(
            _case("Who runs the club?", "It meets in the old hall.", "Does the result name a person?"),
            _case("Answer the complaint", "That is your own fault.", "Is the result polite?"),
            _case("Translate the sign", "The door is closed.", "Is it in Italian?"),
        ),
    ),
)
# Nearness would measure the topic, which says nothing of the verdict.
VERDICT = Matter(QUESTION, VERDICTS, nearness=0)


def first_failure(turn: Turn, checks: Sequence[dict[str, str]], answer: str) -> str | None:
    """The first condition that the answer does not meet. Code's checks go first, since they are free."""
    for check in checks:
        if "expr" in check and not evaluate(check["expr"], {"answer": answer}, turn.evaluation.caller.now):
            return check["expr"]
    for check in checks:
        if "ask" in check:
            case = _case(turn.message, answer, check["ask"])
            if turn.calls.decide("check", VERDICT, case).choice != "yes":
                return check["ask"]
    return None
