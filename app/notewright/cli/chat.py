"""`chat`: the console in a terminal."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

from notewright.cancel import Cancel
from notewright.cli.options import (
    AgentOption,
    JsonOption,
    ThreadOption,
    VaultOption,
    open_workspace,
)
from notewright.cli.output import FAILED, at_terminal, confirm, read_line, say_json, tell
from notewright.cli.session import Session, exit_status
from notewright.errors import BadInput, Cancelled, NotewrightError, Question
from notewright.runs.events import Emit, ignore
from notewright.runs.run import Run

if TYPE_CHECKING:
    from notewright.workspace import Workspace

CHAT_HELP = (
    "/new starts a fresh thread, /agent ID changes the agent, /quit or Ctrl+D leaves. Ctrl+C stops a reply. "
    "/retry asks again, /edit TEXT asks that instead, /save [NOTE] keeps the answer. "
    "@Title gives a note as context."
)


def chat(
    agent: AgentOption = "assistant",
    thread: ThreadOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Talk with an agent in the terminal."""
    if at_terminal():
        with suppress(ImportError):
            import readline  # noqa: F401  Importing it gives input() editing and history.
    runs: list[Run] = []
    troubles: list[str] = []
    with open_workspace(vault) as workspace:
        workspace.catalog.get(agent, "agent")
        tell(f"Notewright, on {workspace.vault.root}", "bold")
        tell(CHAT_HELP, "dim")
        session = Session(workspace, as_json, always_ask=True)
        with _reported(troubles):
            session.offer_model()
        workspace.index.start()
        with _warming(workspace):
            while (line := _next_message(agent)) not in (None, "/quit", "/exit"):
                with _reported(troubles):
                    match (line or "").split():
                        case ["/new"]:
                            thread = None
                            tell("Started a fresh thread.", "dim")
                        case ["/agent", name]:
                            agent = workspace.catalog.get(name, "agent").id
                        case ["/retry"] | ["/edit", _, *_]:
                            reworded = (line or "").removeprefix("/retry").removeprefix("/edit").strip()
                            runs.append(_resend(workspace, session, _last(workspace, thread), reworded))
                        case ["/save", *name_words]:
                            path = save_to_note(workspace, _last(workspace, thread), " ".join(name_words))
                            tell(f"Saved to {path}", "dim")
                        case [word] if word.startswith("/"):
                            tell(CHAT_HELP, "dim")
                        case [_, *_]:
                            runs.append(session.carry(workspace.ask, line, agent=agent, thread=thread))
                            thread = runs[-1].thread
    if as_json:
        say_json([asdict(each) for each in runs])
    # A person has seen each failure. A script has only the status.
    return 0 if at_terminal() else FAILED if troubles else exit_status(runs)


def _last(workspace: "Workspace", thread: str | None) -> Run:
    if not (thread and (runs := workspace.runs.list(limit=1, thread=thread))):
        raise BadInput("Nothing has been asked in this thread yet.")
    return runs[0]


def _resend(workspace: "Workspace", session: Session, old: Run, text: str) -> Run:
    def ask_again(agreed: bool, *, emit: Emit, cancel: Cancel) -> Run:
        emit = workspace.threads.resending(old.id, emit, agreed=agreed)
        notes = () if text else old.trigger.get("given", ())
        return workspace.ask(
            text or old.message, agent=old.agent, thread=old.thread, notes=notes, emit=emit, cancel=cancel
        )

    try:
        return session.carry(ask_again, False)
    except Question as question:
        tell(str(question), "yellow")
        if not confirm("Send it all the same?"):
            raise Cancelled from question
    return session.carry(ask_again, True)


def save_to_note(workspace: "Workspace", answered: Run, name: str) -> str:
    """At the end of the note of that name, if there is one, or else as a new note. Gives its path."""
    from notewright.blocks.keeping import name_for, save_answer
    from notewright.vault.links import resolve_link

    found = resolve_link(name, "", workspace.vault.notes()) if name else None
    return save_answer(workspace.call, answered, found or name or name_for(answered.message), new=not found)


def _next_message(agent: str) -> str | None:
    try:
        line = read_line(f"{agent}> ")
    except KeyboardInterrupt:
        tell("")
        return None
    return line and line.strip()


@contextmanager
def _reported(troubles: list[str]) -> Iterator[None]:
    """One message's trouble does not end the chat."""
    try:
        yield
    except (NotewrightError, Cancelled, KeyboardInterrupt) as error:
        troubles.append(str(error) or "Cancelled.")
        tell(troubles[-1], "red")


@contextmanager
def _warming(workspace: "Workspace") -> Iterator[None]:
    """Load the model while the person types."""
    cancel = Cancel()

    def warm() -> None:
        # The first message meets the same trouble, and reports it.
        with suppress(Cancelled, NotewrightError):
            workspace.warm(emit=ignore, cancel=cancel)

    thread = threading.Thread(target=warm, daemon=True)
    thread.start()
    try:
        yield
    finally:
        cancel.set()
        thread.join()
