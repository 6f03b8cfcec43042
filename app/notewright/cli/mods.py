"""`mods`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from notewright.cli.options import JsonOption, VaultOption, open_any_workspace, parse_args
from notewright.cli.output import (
    BAD_INPUT,
    FAILED,
    at_terminal,
    confirm,
    say,
    say_json,
    say_rows,
    say_value,
    tell,
)
from notewright.cli.session import Session
from notewright.errors import BadInput
from notewright.strings import brief

mods = typer.Typer(name="mods", help="Add agents and tools, and write your own.")

Id = Annotated[str, typer.Argument(metavar="ID")]
Target = Annotated[str, typer.Argument(metavar="PATH", help="A folder, a zip or an installed mod's id.")]


@mods.command("list")
def list_mods(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the installed and the bundled mods."""
    with open_any_workspace(vault) as workspace:
        found = workspace.mods.list()
    if as_json:
        say_json(found)
        return
    rows = ((m["id"], m["status"].replace("_", " "), m["version"], brief(m["description"])) for m in found)
    say_rows(rows, "No mods. Start one with `notewright mods new ID`.")
    for mod in found:
        for fault in mod["errors"]:
            tell(fault, "yellow")
        if mod["status"] == "asks_more":
            tell(_next_step(mod), "yellow")


@mods.command()
def show(target: Target, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show what a mod is for, what it adds and what it would be able to do."""
    with open_any_workspace(vault) as workspace:
        mod = workspace.mods.check(_target(target))
    title = brief(f"{mod['name']} {mod['version']} ({mod['status'].replace('_', ' ')})")
    about = [title, brief(mod["description"], 300), *_added(mod), f"When on, it may:\n{_terms(mod)}"]
    _report(mod, as_json, "\n".join(filter(None, [*about, *mod["needs"], *mod["errors"]])))


@mods.command()
def new(
    name: Annotated[
        str, typer.Argument(metavar="[ID]", help="It is made among your mods, or at a path such as ./coffee.")
    ] = "my-mod",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a small working mod to start from."""
    with open_any_workspace(vault) as workspace:
        mod = workspace.mods.new(name if Path(name).name == name else Path(name))
    step = "enable" if Path(name).name == name else "install"
    hints = f"Edit it, then run `notewright mods check {name}`, `mods test` and `mods {step}`."
    _report(mod, as_json, f"Made {mod['path']}\n{hints}")


@mods.command()
def check(target: Target, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Report every fault in a mod."""
    with open_any_workspace(vault) as workspace:
        mod = workspace.mods.check(_target(target))
    lines = mod["errors"] or [*(f"Warning: {w}" for w in mod["warnings"]), f"{mod['id']} has no faults."]
    _report(mod, as_json, "\n".join(lines))
    return BAD_INPUT if mod["errors"] else 0


@mods.command()
def install(
    source: Annotated[Path, typer.Argument(metavar="PATH", help="A folder or a zip.")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a mod into your mods, or upgrade the one with its id."""
    with open_any_workspace(vault) as workspace:
        mod = workspace.mods.install(source)
    _report(mod, as_json, f"Installed {mod['id']} {brief(mod['version'])}".rstrip() + f".\n{_next_step(mod)}")


@mods.command("import")
def import_api(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="An OpenAPI 3 file, JSON or YAML.")],
    operation: Annotated[
        list[str] | None, typer.Option("--operation", metavar="ID", help="One to import. Default: all.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Only list its operations.")] = False,
    url: Annotated[str, typer.Option("--url", metavar="BASE", help="The service's address.")] = "",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a mod of tools and an agent from an API's description."""
    from notewright.studio.openapi.importing import import_mod
    from notewright.studio.openapi.spec import read_spec

    api = read_spec(spec)
    if only_list:
        chosen = api.operations
        if as_json:
            say_json([each.summary() for each in chosen])
        else:
            say_rows(((o.id, o.method, brief(o.path), brief(o.description)) for o in chosen), "")
    else:
        chosen = api.choose(operation or [])
        with open_any_workspace(vault) as workspace:
            mod = import_mod(workspace.mods, api, chosen, url)
        _report(
            mod, as_json, "\n".join([f"Made {mod['path']}", *_added(mod), *mod["needs"], _next_step(mod)])
        )
    for line in api.unsupported(chosen if operation else api.operations):
        tell(f"Not supported: {brief(line, 300)}", "yellow")


@mods.command()
def export(
    name: Id,
    target: Annotated[Path, typer.Argument(metavar="OUT.zip")],
    tests: Annotated[
        bool, typer.Option("--with-tests", help="Add its test cases. Those saved from runs hold your notes.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a mod as a zip to share, with no secrets, settings, threads or memory."""
    with open_any_workspace(vault) as workspace:
        made = workspace.mods.export(name, target, tests=tests)
    if as_json:
        say_json(made)
        return
    say(f"Wrote {made['path']}, with: {', '.join(made['files'])}")
    if made["left_out"]:
        say(f"Left out: {', '.join(made['left_out'])}")


@mods.command()
def enable(
    name: Id,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask at a terminal.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> int:
    """Show what a mod may do, and switch it on. In a script, the command is the yes."""
    with open_any_workspace(vault) as workspace:
        shown = workspace.mods.get(name)
        asks = at_terminal() and not (yes or as_json or shown["enabled"] or shown["errors"])
        if asks:
            tell(f"{name} would be able to:\n{_terms(shown)}")
            if not confirm("Switch it on?"):
                tell(f"{name} stays off.")
                return FAILED
        mod = workspace.mods.enable(name, shown)
    done = f"{name} is on." if asks else f"{name} is on. It may:\n{_terms(shown)}"
    if as_json:
        tell(done)
    _report(mod, as_json, "\n".join([done, *_added(mod)]))
    return 0


@mods.command()
def disable(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Switch a mod off. Its settings stay."""
    with open_any_workspace(vault) as workspace:
        _report(workspace.mods.disable(name), as_json, f"{name} is off.")


@mods.command()
def remove(name: Id, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Remove a mod, with its settings."""
    with open_any_workspace(vault) as workspace:
        _report(workspace.mods.remove(name), as_json, f"Removed {name}.")


@mods.command()
def settings(
    name: Id,
    values: Annotated[
        str, typer.Argument(metavar="[VALUES_JSON]", help="New values. Null puts back a default.")
    ] = "{}",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a mod's settings, or change some."""
    given = parse_args(values)
    with open_any_workspace(vault) as workspace:
        found = workspace.mods.configure(name, given) if given else workspace.mods.settings(name)
    if as_json:
        say_json(found)
    elif names := found["schema"]["properties"]:
        say_value(dict.fromkeys(names) | found["values"])
    else:
        tell(f"{name} has no settings.")


@mods.command()
def test(target: Target, vault: VaultOption = None, as_json: JsonOption = False) -> int:
    """Run the cases in a mod's `tests` folder, each on a throwaway vault."""
    results = []
    with open_any_workspace(vault) as workspace:
        mod = _target(target)
        if not (cases := workspace.mods.cases(mod)):
            raise BadInput(f"{target} has no cases. Put them in its `tests` folder, as JSON files.")
        session = Session(workspace, as_json, stream=False)
        for case in cases:
            results += session.start(workspace.mods.test, mod, [case])
            if not as_json:
                _show_result(results[-1])
    passed = sum(result["passed"] for result in results)
    say_json(results) if as_json else say(f"{passed} of {len(results)} passed.")
    return 0 if passed == len(results) else FAILED


def _show_result(result: dict[str, Any]) -> None:
    say(f"{'pass' if result['passed'] else 'FAIL'}  {brief(result['name'])}")
    for line in result["failures"]:
        say(f"      {line}")
    if result["failures"] and result["answer"]:
        say(f"      The answer was: {brief(result['answer'], 300)}")


def _target(words: str) -> Path | str:
    """A bare word is an installed mod's id, unless a mod of that name lies here."""
    from notewright.mods.manifest import is_id

    path = Path(words)
    return words if is_id(words) and not path.is_file() and not (path / "mod.json").exists() else path


def _added(mod: dict[str, Any]) -> list[str]:
    return [f"{kind.capitalize()}: {', '.join(mod[kind])}" for kind in ("agents", "tools") if mod[kind]]


def _terms(mod: dict[str, Any]) -> str:
    return "\n".join(f"  {brief(line, 300)}{' (new)' * (line in mod['new'])}" for line in mod["may"])


def _next_step(mod: dict[str, Any]) -> str:
    if mod["enabled"]:
        return "It is on."
    why = f"{mod['id']} is off, as it now asks for more" if mod["new"] else "It is off"
    return f"{why}. It would be able to:\n{_terms(mod)}\nTo allow that: notewright mods enable {mod['id']}"


def _report(mod: dict[str, Any], as_json: bool, text: str) -> None:
    say_json([mod]) if as_json else say(text)
