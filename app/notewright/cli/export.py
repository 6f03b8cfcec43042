"""`export`: a note as an HTML or PDF file."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.options import ForceOption, JsonOption, VaultOption, open_workspace, output_file
from notewright.cli.output import say, say_json, tell


def export(
    note: Annotated[str, typer.Argument(metavar="NOTE", help="Its path in the vault, or its name.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it: a .html or .pdf file.")],
    force: ForceOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export a note as a PDF, or as an HTML file that holds its images."""
    from notewright.rendering import export as exporting
    from notewright.rendering.page import Page

    file = output_file(file, force)
    with open_workspace(vault) as workspace:
        page = Page(workspace.vault, workspace.renderers)
        problems = exporting.export(page, page.links.find(note, "") or note, file)
    if as_json:
        say_json({"file": str(file), "problems": [asdict(each) for each in problems]})
        return
    for each in problems:
        tell(f"{each.path}:{each.line} is shown as code. {each.cause}", "yellow")
    say(f"Wrote {file}")
