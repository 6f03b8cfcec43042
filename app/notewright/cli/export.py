"""`export`: a note as an HTML or PDF file."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, tell
from notewright.errors import BadInput


def export(
    note: Annotated[str, typer.Argument(metavar="NOTE", help="Its path in the vault, or its name.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it: a .html or .pdf file.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export a note as a PDF, or as an HTML file that holds its images."""
    from notewright.rendering import export as exporting
    from notewright.rendering.page import Page

    file = file.expanduser().absolute()
    if file.exists() and not force:
        raise BadInput(f"{file} exists already. Choose another name, or replace it with --force.")
    with open_workspace(vault) as workspace:
        page = Page(workspace.vault, workspace.renderers)
        problems = exporting.export(page, page.links.find(note, "") or note, file)
    if as_json:
        say_json({"file": str(file), "problems": [asdict(each) for each in problems]})
        return
    for each in problems:
        tell(f"{each.path}:{each.line} is shown as code. {each.cause}", "yellow")
    say(f"Wrote {file}")
