"""The manual's links lead somewhere, and it names the commands and settings that the code has."""

import re

import pytest
import typer
from markdown_it import MarkdownIt

from notewright.cli.app import app
from notewright.settings import Settings
from tests.reference import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "mods" / "README.md", *sorted(DOCS.glob("*.md"))]
SHARED = {"--vault", "--json", "--help"}


def tokens(page):
    for token in MarkdownIt("gfm-like", {"linkify": False}).parse(page.read_text(encoding="utf-8")):
        yield from (token, *(token.children or ()))


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def anchors(page):
    """As GitHub makes them from headings."""
    found = list(tokens(page))
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link's file and anchor."""
    for token in tokens(page):
        if (address := token.attrGet("href") or token.attrGet("src")) and "://" not in address:
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def commands(command, words=()):
    """Each command's words, with its options."""
    if hasattr(command, "commands"):
        for name, each in command.commands.items():
            yield from commands(each, (*words, name))
    else:
        names = (name for each in command.params for name in each.opts + each.secondary_opts)
        yield " ".join(words), {name for name in names if name.startswith("--")} - SHARED


COMMANDS = dict(commands(typer.main.get_command(app)))


def used(line):
    """The command that a line begins with, and the options that it gives."""
    name = next((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), None)
    return name, set(re.findall(r"--[a-z][a-z-]*", line)) - SHARED


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    for file, anchor in links(page):
        assert file.is_file()
        assert not anchor or anchor in anchors(file)


def test_the_readme_lists_every_page():
    assert set(DOCS.glob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_the_reference_has_every_command_with_its_options():
    listed = {}
    for name, options in map(used, spans(DOCS / "commands.md")):
        if name:
            listed.setdefault(name, set()).update(options)
    # These are explained beside what they settle.
    listed["tables import"] |= {span.split()[0] for span in spans(DOCS / "tables.md")} & COMMANDS[
        "tables import"
    ]
    assert listed == COMMANDS


def test_every_example_uses_a_real_command():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    examples = re.findall(r"(?m)(?:^|`)notewright ([a-z][^`\n]*)", text)
    assert examples
    for line in examples:
        name, options = used(line)
        assert name and options <= COMMANDS[name], line


def test_every_setting_is_listed_with_its_default():
    section = (DOCS / "settings.md").read_text(encoding="utf-8").split("\n## ")[1]
    rows = re.findall(r"(?m)^\| (`.*?) \|(.*?)\|", section)
    listed = {key: default.strip(" `") for keys, default in rows for key in re.findall(r"`(\w+)`", keys)}
    for key, default in Settings():
        assert listed[key] == (str(default).lower() if default or default is False else ""), key
