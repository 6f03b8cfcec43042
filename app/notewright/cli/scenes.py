"""`scenes` and `agents`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from notewright.cli.options import (
    ArgsArgument,
    JsonOption,
    VaultOption,
    YesOption,
    open_any_workspace,
    open_workspace,
    parse_args,
)
from notewright.cli.output import BAD_INPUT, say, say_json, say_rows, say_value, tell
from notewright.cli.session import Session, exit_status

agents = typer.Typer(name="agents", help="The agents that are installed.")
scenes = typer.Typer(name="scenes", help="List, check and run scenes.")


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
    source = Path(scene) if scene.endswith(".json") or Path(scene).is_file() else scene
    with open_workspace(vault) as workspace:
        session = Session(workspace, as_json)
        ended, output = session.start(workspace.run_scene, source, values, approve=yes)
        if ended.status != "done":
            session.report(ended)
    if as_json:
        say_json(output if ended.status == "done" else asdict(ended))
    elif ended.status == "done":
        (session.live.answer if isinstance(output, str) else say_value)(output)
    return exit_status([ended])
