"""`ask`, `chat` and `run`: the commands that put a prompt to an agent."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notewright.cancel import Cancel
from notewright.cli.options import (
    AgentOption,
    JsonOption,
    ThreadOption,
    VaultOption,
    YesOption,
    command_line,
    open_workspace,
)
from notewright.cli.output import FAILED, at_terminal, confirm, read_line, say_json, tell
from notewright.cli.session import Session, exit_status
from notewright.errors import BadInput, Cancelled, NotewrightError, Question
from notewright.runs.events import Emit, ignore
from notewright.runs.run import Run
from notewright.strings import brief
from notewright.vault.files import is_markdown, is_note_or_document, scan

if TYPE_CHECKING:
    from notewright.blocks.parse import Block
    from notewright.workspace import Workspace

CHAT_HELP = (
    "/new starts a fresh thread, /agent ID changes the agent, /quit or Ctrl+D leaves. Ctrl+C stops a reply. "
    "/retry asks again, /edit TEXT asks that instead, /save [NOTE] keeps the answer. "
    "@Title gives a note as context."
)


def ask(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    agent: AgentOption = "assistant",
    thread: ThreadOption = None,
    notes: Annotated[
        list[str] | None,
        typer.Option("--note", metavar="PATH", help="Give this note or document as context. Repeatable."),
    ] = None,
    yes: YesOption = False,
    background: Annotated[
        bool, typer.Option("--background", help="Return at once. The inbox says when it ends or needs a yes.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Ask an agent one thing."""
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        paths = [find_file(workspace, name, is_note_or_document) for name in notes or ()]
        options = {"agent": agent, "thread": thread, "notes": paths, "approve": yes}
        if not background:
            return session.conclude(session.carry(workspace.ask, text, **options))
        begun = _hand_over(workspace, session.start(workspace.ask, text, defer=True, **options))
        tell(
            f"It goes on in the background. To see it:\n  {command_line(workspace, 'runs', 'show', begun.id)}"
        )
        session.conclude(begun)
        return 0


def _hand_over(workspace: "Workspace", stored: Run) -> Run:
    """Start a process that outlives this one, and wait until it has taken the run."""
    workspace.send_to_background(stored.id)
    words = ["runs", "resume", stored.id, "--vault", str(workspace.vault.root)]
    nowhere = subprocess.DEVNULL
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "notewright", *words],
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    collector = threading.Thread(target=child.wait, daemon=True)
    collector.start()
    while True:
        alive = collector.is_alive()
        if (current := workspace.runs.get(stored.id)).status != "interrupted":
            return current
        if not alive:
            command = command_line(workspace, *words[:3])
            raise NotewrightError(f"The run did not start in the background. To run it here: {command}")
        collector.join(0.05)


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


def run(
    note: Annotated[str, typer.Argument(metavar="NOTE", help="Its path in the vault, or its title.")],
    line: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the block on this line.")] = None,
    yes: YesOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Run a note's ask blocks and bound tasks, and write the replies into it."""
    runs: list[Run] = []
    with open_workspace(vault) as workspace:
        path, blocks = _blocks_to_run(workspace, note, line)
        session = Session(workspace, as_json)
        for block in blocks:
            tell(f"{path}:{block.line}  {brief(block.prompt)}", "bold")
            try:
                runs.append(session.carry(workspace.blocks.run, path, block, approve=yes))
            except NotewrightError as error:
                if not runs:
                    raise
                # The replies already written must still be reported.
                runs.append(Run("", block.agent, "error", message=block.prompt, error=str(error)))
                session.report(runs[-1])
            if runs[-1].status == "cancelled":
                break
    if not blocks:
        tell(f"{path} has no ask block and no open task with a 🤖 binding.")
    if as_json:
        say_json([asdict(each) for each in runs])
    return exit_status(runs)


def find_file(workspace: "Workspace", name: str, wanted: Callable[[str], bool]) -> str:
    """The vault's path for a title, a path in the vault or a full path."""
    from notewright.vault.links import resolve_link

    root = workspace.vault.root
    if Path(name).is_absolute() and (file := Path(os.path.realpath(name))).is_relative_to(root):
        name = file.relative_to(root).as_posix()
    paths = scan(root, wanted=wanted)[0]
    path = name if wanted(name) and ("/" in name or name in paths) else resolve_link(name, "", paths)
    if path is None:
        near = get_close_matches(name, [each.removesuffix(".md") for each in paths], n=1)
        mend = f"Did you mean {near[0]!r}?" if near else "Give its title, or its path in the vault."
        raise BadInput(f"There is no note {name!r} in {root}. {mend}")
    return path


def _blocks_to_run(workspace: "Workspace", name: str, line: int | None) -> tuple[str, list["Block"]]:
    from notewright.blocks.parse import find_blocks

    vault = workspace.vault
    note = vault.read(vault.real(find_file(workspace, name, is_markdown)))
    blocks = find_blocks(note.text, workspace.agent_names())
    if line is not None:
        starts = ", ".join(str(block.line) for block in blocks) or "none"
        blocks = [block for block in blocks if block.line <= line <= block.end_line]
        if not blocks:
            raise BadInput(f"{note.path} has nothing to run on line {line}. Lines with a block: {starts}.")
    if faults := [f"{note.path}, line {block.line}: {block.fault}" for block in blocks if block.fault]:
        raise BadInput("\n".join(faults))
    return note.path, blocks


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
