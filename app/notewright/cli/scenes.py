"""`scenes` and `agents`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.options import (
    ArgsArgument,
    ForceOption,
    JsonOption,
    VaultOption,
    YesOption,
    open_any_workspace,
    open_workspace,
    output_file,
    parse_args,
)
from notewright.cli.output import BAD_INPUT, say, say_json, say_rows, say_value, tell
from notewright.cli.session import Session, exit_status
from notewright.errors import BadInput

agents = typer.Typer(name="agents", help="The agents that are installed.")
scenes = typer.Typer(name="scenes", help="List, check, draw and run scenes.")


@agents.command("list")
def list_agents(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the agents."""
    with open_any_workspace(vault) as workspace:
        found = workspace.agents()
        for fault in workspace.scene_faults():
            tell(fault, "yellow")
    if as_json:
        say_json(found)
    else:
        say_rows(((agent["id"], agent["description"]) for agent in found), "No agents.")


@scenes.command("list")
def list_scenes(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the built-in scenes, your own and those of enabled mods."""
    with open_any_workspace(vault) as workspace:
        found = workspace.scenes()
        for fault in workspace.scene_faults():
            tell(fault, "yellow")
    if as_json:
        say_json(found)
    else:
        say_rows(((scene["id"], scene["kind"], scene["description"]) for scene in found), "No scenes.")


@scenes.command()
def check(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Report every fault in a scene file."""
    with open_any_workspace(vault) as workspace:
        faults = workspace.check_scene(file)
    if as_json:
        say_json(faults)
    else:
        say("\n".join(faults) or f"{file} has no faults.")
    return BAD_INPUT if faults else 0


@scenes.command()
def run(
    scene: Annotated[str, typer.Argument(metavar="FILE", help="A scene file, or an installed scene's id.")],
    args: ArgsArgument = "{}",
    yes: YesOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Evaluate a scene and print its output."""
    values = parse_args(args)
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        ended, output = session.start(workspace.run_scene, _source(scene), values, approve=yes)
        if ended.status != "done":
            session.report(ended)
    if as_json:
        say_json(output if ended.status == "done" else asdict(ended))
    elif ended.status == "done":
        (session.live.answer if isinstance(output, str) else say_value)(output)
    return exit_status([ended])


@scenes.command()
def graph(
    scene: Annotated[str, typer.Argument(metavar="SCENE", help="A scene's id, or a scene file.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it: a .svg or .png file.")],
    force: ForceOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw a scene's graph as a picture. Nodes with faults are marked."""
    from notewright.studio.graph.drawing import export
    from notewright.studio.graph.opening import find_scene
    from notewright.studio.graph.reading import read_draft

    file = output_file(file, force)
    with open_any_workspace(vault) as workspace:
        opened = find_scene(_source(scene), workspace.catalog, workspace.mods)
        draft = read_draft(opened, opened.text, workspace.catalog)
    faults = [f"{opened.file}: {fault}" for fault in draft.faults]
    if draft.graph is None:
        raise BadInput("\n".join(faults))
    export(draft.graph, opened.id, draft.faulty, {}, file)
    if as_json:
        say_json({"file": str(file), "faults": faults})
        return
    for fault in faults:
        tell(fault, "yellow")
    say(f"Wrote {file}")


def _source(scene: str) -> Path | str:
    return Path(scene) if scene.endswith(".json") or Path(scene).is_file() else scene
