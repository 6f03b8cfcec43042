"""`models`: which model answers. These need no vault, and accept `--vault` only for scripts' sake."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from notewright.cli.live import Live
from notewright.cli.options import JsonOption, VaultOption
from notewright.cli.output import read_secret, say, say_json, say_rows, tell
from notewright.errors import BadInput, ModelError

if TYPE_CHECKING:
    from notewright.models.registry import Models
    from notewright.settings import Settings

models = typer.Typer(name="models", help="List, download and choose models.")


@contextmanager
def open_models() -> Iterator[tuple["Models", "Settings"]]:
    from notewright.models.registry import Models
    from notewright.settings import Settings

    settings = Settings.load()
    with closing(Models(settings)) as registry:
        yield registry, settings


@models.command("list")
def list_models(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the models and embedders at hand or to download. A star marks those in use."""
    from notewright.models.catalogue import size_text

    with open_models() as (registry, settings):
        found, embedders, status = registry.list(), registry.embedders(), registry.status()
    in_use = status.name if status.ready else None
    chosen = settings.embedder or embedders[0].name
    listed = [(model, "chat", model.name == in_use) for model in found]
    listed += [(e, "embedder", e.installed and e.name in (chosen, f"{chosen}:latest")) for e in embedders]
    if as_json:
        say_json([asdict(model) | {"kind": kind, "in_use": used} for model, kind, used in listed])
        return
    rows = (
        (
            "*" if used else "",
            model.name,
            "search" if kind == "embedder" else kind,
            "REMOTE" if not model.local else "installed" if model.installed else "not installed",
            size_text(model.size) if model.size else "",
            model.description,
        )
        for model, kind, used in listed
    )
    say_rows(rows, "No models.")
    tell(f"{in_use}: {status.reason}" if in_use else status.reason, "dim")


@models.command()
def pull(
    name: Annotated[str, typer.Argument(metavar="NAME", help="From `models list`, or ollama:NAME.")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Download a model. Run it again to continue a download that stopped."""
    with open_models() as (registry, settings):
        installed = Live(stream=False).watch(registry.pull, name)
        embedders = [each.name for each in registry.embedders()]
        if installed in embedders or f"{installed}:latest" in embedders:
            in_use = installed == (settings.embedder or embedders[0])
            verb = "embedder"
        else:
            in_use, verb = installed == registry.status().name, "use"
    if as_json:
        say_json({"name": installed})
    else:
        say(
            f"{installed} is installed."
            + ("" if in_use else f" To use it: notewright models {verb} {installed}")
        )


@models.command()
def use(
    name: Annotated[str, typer.Argument(metavar="NAME", help="From `models list`; gguf:PATH; or auto.")],
    tier: Annotated[
        Literal["deep", "general", "mini"] | None, typer.Option(help="For this tier only.")
    ] = None,
    strategy: Annotated[
        Literal["direct", "guided", "auto"] | None, typer.Option(help="How this model is made to call tools.")
    ] = None,
    allow_remote: Annotated[
        bool | None, typer.Option(help="Whether notes may go to a model that is not on this machine.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Choose the model."""
    from notewright.models.remote import NotAllowed

    if name == "auto" and strategy:
        raise BadInput("A strategy belongs to one model. Name the model.")
    with open_models() as (registry, settings):
        # Not saved yet. Each remote model needs a yes of its own.
        allowed, settings.allow_remote = settings.allow_remote, bool(allow_remote)
        try:
            registry.use("" if name == "auto" else name, tier)
        except NotAllowed as error:
            raise BadInput(
                f"{name} is not on this machine, so notes would be sent to it. Add --allow-remote to agree."
            ) from error
        settings.change(allow_remote=allowed if allow_remote is None else allow_remote)
        chosen = settings.tiers.get(tier, "") if tier else settings.model
        if strategy:
            strategies = {**settings.strategies, chosen: strategy}
            settings.change(strategies={key: value for key, value in strategies.items() if value != "auto"})
        local = True
        if os.environ.get("NOTEWRIGHT_MODEL"):
            tell("NOTEWRIGHT_MODEL is set, and overrides this choice until you unset it.", "yellow")
        try:
            local = registry.get(tier or "general").info.local
        except ModelError as error:
            tell(str(error), "yellow")
    if as_json:
        say_json({"name": chosen, "tier": tier, "strategy": settings.strategies.get(chosen), "local": local})
    else:
        what = f"The {tier} tier" if tier else "Notewright"
        say(f"{what} now uses {chosen or 'the default model'}{'' if local else ' (REMOTE)'}.")


@models.command()
def embedder(
    name: Annotated[str, typer.Argument(metavar="NAME", help="From `models list`, or auto.")],
    allow_remote: Annotated[
        bool,
        typer.Option("--allow-remote", help="Agree to send every note to one that is not on this machine."),
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Choose the embedder, which lets search go by meaning."""
    from notewright.models.embedders import ENGLISH
    from notewright.models.remote import NotAllowed

    with open_models() as (registry, settings):
        # Not saved yet. A remote embedder needs a yes of its own.
        settings.allow_remote = allow_remote
        try:
            registry.use_embedder("" if name == "auto" else name)
        except NotAllowed as error:
            raise BadInput(
                f"{name} is not on this machine, so every note would be sent to it. "
                "Add --allow-remote to agree."
            ) from error
        except ModelError as error:
            raise BadInput(str(error)) from error
        if allow_remote:
            settings.change(allow_remote=True)
        chosen = settings.embedder or ENGLISH
        if any(each.name == chosen and not each.installed for each in registry.embedders()):
            tell(f"It is not downloaded yet. Run: notewright models pull {chosen}", "yellow")
    if as_json:
        say_json({"name": chosen})
    else:
        say(f"Search now uses {chosen}. The window, or `notewright index`, embeds the notes with it.")


@models.command()
def openai(
    url: Annotated[str, typer.Argument(metavar="URL", help="Such as http://localhost:8080/v1.")],
    key: Annotated[bool, typer.Option("--key", help="Also read its key from the prompt or a pipe.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save an OpenAI-compatible server's address, and its key in the system's keyring."""
    from notewright.models.keys import save_key
    from notewright.models.openai import address

    try:
        url = address(url)
    except ModelError as error:
        raise BadInput(
            "Write the address as http://HOST:PORT/v1 or https://HOST/v1, with no password."
        ) from error
    if key:
        save_key(url, read_secret("Key (empty removes it): "))
    with open_models() as (_, settings):
        # The yes was for the previous server.
        moved = url != settings.openai_url
        settings.change(openai_url=url, allow_remote=settings.allow_remote and not moved)
    if as_json:
        say_json({"url": url})
    else:
        say(f"Saved {url}. Choose one of its models with: notewright models use openai:NAME")
