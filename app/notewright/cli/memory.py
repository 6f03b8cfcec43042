"""`memory` and `review`: what agents remember, and what they suggest."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from notewright.cancel import Cancel
from notewright.cli.live import Live
from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.runs.events import Emit
from notewright.strings import brief

if TYPE_CHECKING:
    from notewright.memory.items import Item

memory = typer.Typer(name="memory", help="What agents remember about you.")
review = typer.Typer(name="review", help="Suggestions from the last week's runs.")

Id = Annotated[str, typer.Argument(metavar="ID")]
Text = Annotated[str, typer.Argument(metavar="TEXT")]


def _show(items: Iterable["Item"], as_json: bool, nothing: str = "") -> None:
    if as_json:
        say_json([each.to_json() for each in items])
        return

    def row(item: "Item") -> tuple[str, ...]:
        marks = (
            ["core"] * item.core
            + ["still correct?"] * item.doubted
            + [item.status] * (item.status != "active")
        )
        return item.id, ", ".join([item.layer, item.origin, *marks]), brief(item.text, 100)

    say_rows(map(row, items), nothing)


@memory.command("list")
def list_items(
    changes: Annotated[bool, typer.Option("--changes", help="The last 30 days' changes instead.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the items, the core first."""
    with open_workspace(vault) as workspace:
        active = sorted(workspace.memory.active(), key=lambda each: (not each.core, each.subject))
        _show(workspace.memory.changes() if changes else active, as_json, "Nothing is remembered.")


@memory.command()
def add(
    text: Text,
    core: Annotated[bool, typer.Option("--core", help="Put it in every prompt.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remember a fact or a preference."""
    with open_workspace(vault) as workspace:
        _show([workspace.memory.add(text, core=core or None)], as_json)


@memory.command()
def search(text: Text, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Find items by their words and meaning, best first."""
    with open_workspace(vault) as workspace:
        _show([item for item, _ in workspace.memory.search(text)[:10]], as_json, "Nothing fits.")


@memory.command()
def edit(
    item: Id,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]")] = None,
    core: Annotated[
        bool | None, typer.Option("--core/--no-core", help="Whether it is in every prompt.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct an item. With nothing to change, say that it is still correct."""
    with open_workspace(vault) as workspace:
        found = workspace.memory.edit(item, text) if text else workspace.memory.confirm(item)
        _show([found if core is None else workspace.memory.pin(found.id, core)], as_json)


@memory.command()
def forget(item: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Take it out of memory, and out of past threads, trails and saved prompts."""
    with open_workspace(vault) as workspace:
        _show([workspace.memory.forget(item)], as_json)


@memory.command()
def undo(item: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Take back the last change to an item, within 30 days."""
    with open_workspace(vault) as workspace:
        _show([workspace.memory.undo(item)], as_json)


@memory.command()
def export(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Print it all as Markdown."""
    with open_workspace(vault) as workspace:
        if as_json:
            _show(workspace.memory.active(), True)
        else:
            say(workspace.memory.export().rstrip("\n"))


@memory.command()
def tidy(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Promote idle threads and make the nightly check now."""
    with open_workspace(vault) as workspace:

        def work(emit: Emit, cancel: Cancel) -> None:
            workspace.keep_up(cancel, now=True)

        Live(stream=False).watch(work)
        _show([each for each in workspace.memory.active() if each.doubted], as_json, "Nothing is in doubt.")


@review.command("list")
def list_suggestions(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Look at the last seven days, and list the suggestions with their evidence."""
    with open_workspace(vault) as workspace:
        found = workspace.review.run()
    if as_json:
        say_json([asdict(each) for each in found])
    elif found:
        say("\n\n".join("\n    ".join([f"{each.id}  {each.title}", *each.evidence]) for each in found))
    else:
        tell("There is nothing to suggest.")


@review.command()
def accept(suggestion: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Do what it suggests."""
    with open_workspace(vault) as workspace:
        done = workspace.review.accept(suggestion)
    say_json({"accepted": suggestion, "done": done}) if as_json else say(done)


@review.command()
def reject(suggestion: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Never suggest it again."""
    with open_workspace(vault) as workspace:
        workspace.review.reject(suggestion)
    say_json({"rejected": suggestion}) if as_json else tell("It will not be suggested again.")
