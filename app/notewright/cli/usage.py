"""`usage` and `budget`."""

from typing import Annotated, Any

import typer

from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, say_rows, tell
from notewright.errors import BadInput


def usage(
    days: Annotated[int, typer.Option(metavar="N", min=1, max=360, help="How far back.")] = 30,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show runs, time, tokens, failures and feedback, by agent and model."""
    from notewright.learning.usage import HEADINGS, cells, spending

    with open_workspace(vault) as workspace:
        found = workspace.usage(days)
    if as_json:
        say_json(found)
        return
    say_rows(
        [HEADINGS, *map(cells, found["rows"])] if found["rows"] else (), f"No runs since {found['since']}."
    )
    if found["month"]["models"]:
        say(spending(found["month"]))


def budget(
    run: Annotated[str | None, typer.Option(metavar="USD", help="For one run, or none.")] = None,
    month: Annotated[str | None, typer.Option(metavar="USD", help="For a calendar month, or none.")] = None,
    price: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL=PROMPT,REPLY", help="USD for a million tokens. MODEL= takes it away."),
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show or set the prices of paid models, and the most that they may cost."""
    from notewright.settings import Settings

    settings, given = Settings.load(), {"run_budget_usd": run, "month_budget_usd": month}
    changes: dict[str, Any] = {key: None if text == "none" else text for key, text in given.items() if text}
    for each in price or ():
        name, _, figures = each.rpartition("=")
        if not name or figures.count(",") != bool(figures):
            raise BadInput("Write a price as MODEL=PROMPT,REPLY, such as openai:large=2.5,10.")
        prices = changes.setdefault("prices", dict(settings.prices))
        prices[name] = dict(zip(("prompt", "reply"), figures.split(","), strict=False))
        if not figures:
            del prices[name]
        elif not name.startswith(("openai:", "ollama:")):
            tell(f"A price counts only under the model's full name, such as openai:{name}.")
    if changes:
        settings.change(**changes)
    if as_json:
        say_json(settings.model_dump(include={"prices", *given}))
        return
    limits = ((words, getattr(settings, key)) for words, key in zip(("A run", "A month"), given, strict=True))
    rows = [(words, "no limit" if usd is None else f"${usd:g}") for words, usd in limits]
    say_rows(
        rows + [(name, f"${p.prompt:g} and ${p.reply:g} a million") for name, p in settings.prices.items()],
        "",
    )
