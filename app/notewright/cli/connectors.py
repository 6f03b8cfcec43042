"""`connectors`: mail, calendars, the web and contacts."""

from typing import Annotated, Any

import typer

from notewright.cancel import Cancel
from notewright.cli.options import JsonOption, VaultOption, open_any_workspace
from notewright.cli.output import read_secret, say, say_json, say_rows
from notewright.errors import BadInput

connectors = typer.Typer(name="connectors", help="Connect mail, calendars, the web and contacts.")

Name = Annotated[str, typer.Argument(metavar="ID", help="mail, calendar, web, http or contacts.")]


def _show(found: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        say_json(found)
    else:
        say_rows(
            ((each["id"], "on" if each["connected"] else "off", each["description"]) for each in found), ""
        )


@connectors.command("list")
def list_connectors(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List them, and which are on."""
    with open_any_workspace(vault) as workspace:
        _show(workspace.connectors.describe(), as_json)


@connectors.command()
def connect(
    name: Name,
    settings: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Others keep their values.")
    ] = None,
    secret: Annotated[
        bool, typer.Option("--secret", help="Read its password or key from the prompt or a pipe.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Switch it on, or change its settings. Give `feeds=` once for each feed."""
    given: dict[str, Any] = {}
    for each in settings or ():
        key, sign, value = each.partition("=")
        if not sign:
            raise BadInput("Write each setting as KEY=VALUE, such as imap_host=imap.example.org.")
        given[key] = [*given.get(key, []), *filter(None, [value])] if key == "feeds" else value
    hidden = read_secret("Password or key: ") if secret else ""
    if secret and not hidden:
        raise BadInput("No password or key was given, so nothing was changed.")
    with open_any_workspace(vault) as workspace:
        accounts = workspace.connectors.accounts
        # What was said of one host does not hold for the next.
        apart = ("host", "header") if name == "http" and "host" in given else ()
        kept = {key: value for key, value in accounts.stored().get(name, {}).items() if key not in apart}
        accounts.connect(name, kept | given, hidden)
        _show([each for each in workspace.connectors.describe() if each["id"] == name], as_json)


@connectors.command()
def disconnect(
    name: Name,
    host: Annotated[str, typer.Option("--host", metavar="HOST", help="Of http, only this host.")] = "",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Switch it off, and remove its settings and its secrets."""
    if host and name != "http":
        raise BadInput("Only the connector http has hosts. Leave --host out.")
    with open_any_workspace(vault) as workspace:
        accounts = workspace.connectors.accounts
        accounts.forget_host(host.lower()) if host else accounts.disconnect(name)
        _show([each for each in workspace.connectors.describe() if each["id"] == name], as_json)


@connectors.command()
def test(name: Name, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Try it, without changing or sending anything of yours."""
    with open_any_workspace(vault) as workspace:
        found = workspace.connectors.test(name, Cancel())
    say_json({"id": name, "found": found}) if as_json else say(found)
