"""How a run stands, in the words that the window and the terminal share."""

from notewright.runs.run import Run, every_step, is_declined

WORDS = {
    "running": "Running",
    "done": "Done",
    "needs_approval": "Needs your yes",
    "interrupted": "Interrupted",
    "cancelled": "Stopped",
    "max_steps": "Reached its step limit",
    "over_budget": "Over budget",
    "check_failed": "Failed a check",
    "error": "Failed",
}
UNDOS = {"begun": "Partly undone", "done": "Undone"}


def status_words(run: Run) -> str:
    return UNDOS.get(run.undo) or WORDS[run.status]


def ending(run: Run) -> str:
    """What to say below the answer. Nothing for a run that did as it was asked."""
    if run.status == "interrupted":
        return "Notewright closed during this run. What it had done is not repeated."
    if run.error or run.status != "done":
        return run.error or f"{WORDS[run.status]}."
    if not run.undone or run.question:
        return ""
    last = list(every_step(run.steps))[-1:]
    return "You declined the change." if any(map(is_declined, last)) else "The request was not completed."
