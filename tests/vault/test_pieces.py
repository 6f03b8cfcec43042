"""markdown-it and mdurl publish each of their tables empty, and fill it afterwards.

A second thread that parses in between finds half the rules. So a parser that threads share must have
made every table before it is handed out.
"""

from importlib import import_module

import pytest
from markdown_it import MarkdownIt

NOTE = (
    "# A\n\n- *b* [c](https://é.example/%C3%A9) <https://d.example/%20>\n\n> e\n\n```\nf\n```\n\n[g]: h%20i\n"
)


@pytest.fixture
def tables_made_by(monkeypatch):
    """Gives the names of the tables that a parser's first note changes, as in a new process."""
    urls = {"encode": {}, "decode": {}}
    for name, table in urls.items():
        monkeypatch.setattr(import_module(f"mdurl._{name}"), f"{name}_cache", table)

    def tables(parser):
        rulers = {"core": parser.core.ruler, "block": parser.block.ruler, "inline": parser.inline.ruler}
        rulers["pairs"] = parser.inline.ruler2
        found = urls | {name: ruler.__cache__ for name, ruler in rulers.items()}
        return {name: set(table or ()) for name, table in found.items()}

    def made_by(parser):
        before = tables(parser)
        parser.parse(NOTE)
        return {name for name, table in tables(parser).items() if table != before[name]}

    return made_by


def test_a_plain_parser_makes_its_tables_on_first_use(tables_made_by):
    assert tables_made_by(MarkdownIt()) == {"core", "block", "inline", "pairs", "encode", "decode"}


@pytest.mark.parametrize("module", ["vault.pieces", "rendering.syntax", "desktop.console.markup"])
def test_a_shared_parser_has_no_table_left_to_make(tables_made_by, module):
    fresh = import_module(f"notewright.{module}")._parser.__wrapped__()
    assert tables_made_by(fresh) == set()
