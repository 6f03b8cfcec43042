"""`ask` and `run`: a prompt to an agent, from the command line or from a note."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notewright.cli.options import (
    AgentOption,
    JsonOption,
    ThreadOption,
    VaultOption,
    YesOption,
    command_line,
    open_workspace,
)
from notewright.cli.output import say_json, tell
from notewright.cli.session import Session, exit_status
from notewright.errors import BadInput, NotewrightError
from notewright.runs.run import Run
from notewright.strings import brief
from notewright.vault.files import is_markdown, is_note_or_document, scan

if TYPE_CHECKING:
    from notewright.blocks.parse import Block
    from notewright.workspace import Workspace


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
