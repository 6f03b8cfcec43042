"""Assembles the commands, and turns what goes wrong into a message and an exit status."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from notewright.cli import (
    approvals,
    asking,
    automations,
    backups,
    building,
    chat,
    connectors,
    doctor,
    export,
    history,
    inbox,
    mcp,
    memory,
    models,
    mods,
    notes,
    runs,
    scenes,
    serve,
    servers,
    skills,
    tables,
    threads,
    usage,
    window,
)
from notewright.cli.output import BAD_INPUT, FAILED, say, say_json, tell
from notewright.errors import BadInput, Cancelled, NotewrightError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("open")(window.open_vault)
for command in (asking.ask, chat.chat, asking.run, notes.tasks, notes.search, notes.index, notes.tool):
    app.command()(command)
app.command()(export.export)
app.command()(backups.backup)
app.command()(backups.restore)
for plain in (serve.serve, mcp.mcp, inbox.inbox, automations.pause, automations.resume, doctor.doctor):
    app.command()(plain)
for group in (automations.automations, inbox.reminders, history.versions, history.trash, servers.servers):
    app.add_typer(group)
for group in (scenes.agents, scenes.scenes, mods.mods, approvals.approvals, runs.runs, models.models):
    app.add_typer(group)
scenes.agents.command()(building.build)
scenes.agents.command()(building.builds)
app.add_typer(skills.skills)
app.add_typer(connectors.connectors)
app.add_typer(threads.threads)
app.add_typer(memory.memory)
app.add_typer(memory.review)
app.command()(usage.usage)
app.command()(usage.budget)
app.command()(tables.table)
app.add_typer(tables.tables)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Agents that work inside your notes. With no command, opens the window on the last vault."""
    if version:
        from notewright.settings import app_version

        say(f"notewright {app_version()}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        window.open_vault(context)


def run(args: Sequence[str], open_window: window.Opener) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        if any("\ud800" <= letter <= "\udfff" for arg in args for letter in arg):
            raise BadInput("An argument is not valid UTF-8. Check the terminal's encoding.")
        status = app(args, prog_name="notewright", standalone_mode=False, obj=open_window)
        if status == 130:  # How Typer reports Ctrl+C.
            raise Cancelled
        return int(status or 0)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "notewright")
        fault = error.format_message()
        stop = "" if fault.endswith((".", "?", "?)")) else "."
        message, status = f"{fault}{stop} See `{command} --help`.", BAD_INPUT
    except NotewrightError as error:
        message, status = str(error), BAD_INPUT if isinstance(error, BadInput) else FAILED
    except (Cancelled, typer.Abort):
        message, status = "Cancelled.", FAILED
    except OSError as error:
        message, status = f"{error}. `notewright doctor` checks the folders and free space.", FAILED
    tell(message, "red")
    if "--json" in args:
        say_json({"error": message})
    return int(status)
