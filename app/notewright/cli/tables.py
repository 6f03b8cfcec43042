"""`table` and `tables`: showing, importing and exporting tables."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notewright.cancel import Cancel
from notewright.cli.live import Live
from notewright.cli.options import JsonOption, VaultOption, open_workspace, output_file
from notewright.cli.output import at_terminal, read_line, say, say_json, say_rows, tell
from notewright.errors import BadInput, Question
from notewright.runs.events import Emit, Progress
from notewright.strings import brief

if TYPE_CHECKING:
    from notewright.tables.importing import Options, Plan
    from notewright.tables.result import Result
    from notewright.workspace import Workspace

# How many of a view's faults are told. JSON has them all.
TOLD = 10

tables = typer.Typer(name="tables", help="List, import and export tables.")

Name = Annotated[str, typer.Argument(metavar="FILE", help="A base's path or name, or a note that shows one.")]
ViewOption = Annotated[str | None, typer.Option(metavar="NAME", help="Default: the first view.")]
ThisOption = Annotated[str | None, typer.Option(metavar="NOTE", help="The note that `this` stands for.")]


def table(
    name: Name,
    view: ViewOption = None,
    this: ThisOption = None,
    fill: Annotated[
        bool, typer.Option("--fill", help="First work out missing and stale `ai` cells.")
    ] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a view of a table."""
    from notewright.tables.exporting import to_csv

    if as_csv and as_json:
        raise BadInput("Give --csv or --json, not both.")
    with open_workspace(vault) as workspace:
        opened = workspace.tables.open(name, view, this=this)
        failed = Live(stream=False).watch(partial(workspace.filler.fill, opened)).errors if fill else []
        result = opened.result()
        result.errors.extend(failed)
        unfilled = len(opened.unfilled())
    if as_json:
        say_json(result.to_json())
    elif not as_csv:
        say_rows(_lines(result) if result.rows else (), "No rows.")
    elif sys.stdout.isatty():
        say(to_csv(result).rstrip("\r\n"))
    else:
        # A program that reads it needs the cells as they are. The stream chooses the line ends.
        sys.stdout.write(to_csv(result, "\n"))
    if not as_json:
        _tell_faults(result)
        if unfilled and not fill:
            tell(f"Missing or stale `ai` cells: {unfilled}. --fill works them out.", "dim")
    if failed:
        raise typer.Exit(1)


@tables.command("list")
def list_tables(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the vault's bases and their views."""
    with open_workspace(vault) as workspace:
        found = workspace.tables.listing()
    if as_json:
        say_json(found)
    else:
        rows = ((each["path"], each["error"] or ", ".join(each["views"])) for each in found)
        say_rows(rows, "No tables. `notewright tables import` makes one of a CSV or XLSX file.")


@tables.command()
def export(
    name: Name,
    to: Annotated[Path, typer.Argument(metavar="OUTPUT", help="Ends in .csv or .xlsx.")],
    view: ViewOption = None,
    this: ThisOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file of that name.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save a view as CSV or XLSX."""
    from notewright.tables import exporting

    file = output_file(to, force)
    with open_workspace(vault) as workspace:
        result = workspace.tables.open(name, view, this=this).result()
    exporting.export(result, file)
    _tell_faults(result)
    if as_json:
        say_json({"file": str(to), "rows": len(result.rows)})
    else:
        say(f"Saved {to}. Rows: {len(result.rows)}.")


@tables.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="INPUT", help="A CSV, TSV or XLSX file.")],
    folder: Annotated[
        str, typer.Option(metavar="PATH", help="For the notes. Default: the file's name.")
    ] = "",
    sheet: Annotated[str, typer.Option(metavar="NAME", help="Which sheet of a workbook.")] = "",
    header: Annotated[
        int | None, typer.Option(metavar="ROW", help="Of the column names. 0 for none.")
    ] = None,
    date_order: Annotated[str, typer.Option(metavar="dmy|mdy|ymd", help="How to read 03/04/2026.")] = "",
    decimal: Annotated[str, typer.Option(metavar=".|,", help="The decimal mark.")] = "",
    title: Annotated[str, typer.Option(metavar="COLUMN", help="The column that names the notes.")] = "",
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="COLUMN=TYPE", help="Such as Zip=text. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the outcome and write nothing.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a table of a spreadsheet: a base, and a note for each row."""
    from notewright.tables.edits import apply
    from notewright.tables.importing import Options

    if stray := [each for each in types or () if "=" not in each]:
        raise BadInput(f"Write --type as COLUMN=TYPE, such as {stray[0]}=text.")
    wanted = dict(each.rpartition("=")[::2] for each in types or ())
    options = Options(sheet, header, date_order, decimal, title, wanted)
    with open_workspace(vault) as workspace:
        plan = _planned(workspace, file, folder, options, attended=at_terminal() and not as_json)
        for remark in plan.remarks:
            tell(remark, "yellow")

        def write(emit: Emit, cancel: Cancel) -> None:
            apply(workspace.vault, plan.edits, lambda *done: emit(Progress("Importing", *done)), cancel)

        if not dry_run:
            Live(stream=False).watch(write)
    if as_json:
        say_json(plan.to_json())
    else:
        say_rows(((column.label, column.type) for column in plan.columns), "")
        say(f"{'Would make' if dry_run else 'Made'} {plan.base}. Rows: {len(plan.rows)}.")


def _planned(workspace: "Workspace", file: Path, folder: str, options: "Options", attended: bool) -> "Plan":
    while True:
        try:
            return workspace.tables.plan_import(file, folder, options)
        except Question as question:
            choices = " or ".join(f'"{each}"' for each in question.options)
            answer = read_line(f"{question} [{choices}] ") if attended else None
            if not answer:
                flag = "--" + question.argument.replace("_", "-")
                raise BadInput(f"{question} Give {flag} {choices}.") from None
            given: dict[str, Any] = {question.argument: answer.strip().strip('"')}
            options = replace(options, **given)


def _lines(result: "Result") -> Iterator[list[str]]:
    from notewright.tables.result import Failed, Group, cell_text

    def line(first: str, cells: dict[str, Any], labels: dict[str, str]) -> list[str]:
        texts = {key: "(error)" if isinstance(x, Failed) else cell_text(x) for key, x in cells.items()}
        shown = [f"{labels.get(each.id, '')} {texts.get(each.id, '')}" for each in result.columns]
        return [brief(text, 60) for text in [first] * bool(result.groups) + shown]

    labels = {key: f"{name}:" for key, name in result.view.summaries.items()}
    yield [""] * bool(result.groups) + [column.label for column in result.columns]
    for group in result.groups or [Group(None, result.rows, {})]:
        for number, row in enumerate(group.rows):
            stale = {key: "(stale)" for key, state in row.ai.items() if state == "stale"}
            yield line("" if number else cell_text(group.value) or "(none)", row.cells, stale)
        if group.summaries:
            yield line("", group.summaries, labels)
    if result.summaries:
        yield line("All", result.summaries, labels)


def _tell_faults(result: "Result") -> None:
    for path, field, message in result.errors[:TOLD]:
        tell(f"{', '.join(filter(None, (path, field)))}: {message}", "yellow")
    if len(result.errors) > TOLD:
        tell(f"Further faults: {len(result.errors) - TOLD}. `notewright table --json` lists them.", "yellow")
    if result.matched > len(result.rows):
        tell(f"The view's limit shows {len(result.rows)} of {result.matched} rows.", "dim")
