import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from notewright.blocks.parse import find_blocks
from notewright.blocks.replies import put_reply, render
from notewright.vault.markdown import reply_lines
from notewright.vault.tasks import parse_tasks
from notewright.vault.text import split_lines
from tests.conftest import NOW

ASK = "```ask\nWhy?\n```\n"
HEAD = "> 🤖 **assistant** · 2026-03-02 09:14 <!---->"


def answered(text, answer="So."):
    block = find_blocks(text, ["assistant"])[0]
    return put_reply(text, block.end_line, block.prefix, render("assistant", NOW, answer))


def plain(text):
    return re.sub("<!--[0-9a-f]{6}-->", "<!---->", text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (ASK, f"{ASK}{HEAD}\n>\n> So.\n"),
        (ASK[:-1], f"{ASK}{HEAD}\n>\n> So."),
        (f"{ASK}Text\n", f"{ASK}{HEAD}\n>\n> So.\n\nText\n"),
        (f"{ASK}> Quote\n", f"{ASK}{HEAD}\n>\n> So.\n\n> Quote\n"),
        (f"{ASK}\nText\n", f"{ASK}{HEAD}\n>\n> So.\n\nText\n"),
        (f"{ASK}# Next\n", f"{ASK}{HEAD}\n>\n> So.\n# Next\n"),
        ("\ufeff```ask Why?\r\n```\r\nText", f"\ufeff```ask Why?\r\n```\r\n{HEAD}\r\n>\r\n> So.\r\n\r\nText"),
        ("> ```ask Why?\n> ```\n> Text\n", f"> ```ask Why?\n> ```\n> {HEAD}\n> >\n> > So.\n>\n> Text\n"),
        ("1. ```ask Why?\n   ```\n2. b\n", f"1. ```ask Why?\n   ```\n   {HEAD}\n   >\n   > So.\n2. b\n"),
        ("- a\n\t- [ ] Go 🤖 assistant\n", f"- a\n\t- [ ] Go 🤖 assistant\n\t  {HEAD}\n\t  >\n\t  > So.\n"),
    ],
)
def test_where_a_reply_goes(before, after):
    assert plain(answered(before)) == after
    assert answered(answered(before, "An older\n\nanswer.")) == answered(before)


def test_other_line_ends_leave_a_reply_replaceable():
    assert "Old" not in answered(answered(ASK, "Old\nanswer").replace("\n", "\r\n"))


@pytest.mark.parametrize(
    ("old", "new"),
    [("Old", "Old!"), ("Old\n", "Old\n> Mine\n"), ("-->", "--> good"), ("09:14", "09:15"), ("<!--", "<!--0")],
)
def test_an_edited_reply_is_kept_below_the_new_one(old, new):
    theirs = answered(ASK, "Old").removeprefix(ASK).replace(old, new)
    once = answered(ASK + theirs)
    assert once == f"{answered(ASK)}\n{theirs}"
    assert answered(once) == once


def test_ordinary_markdown_and_code_are_left_alone():
    answer = [
        "See [[Plan]]: it has ![[chart.png]], [a link](https://example.org) and <https://example.org/a>.",
        "Use `<div>` if a < b, or x[1]: both work!",
        "```html",
        '<img src="https://example.org/a.png">',
        "[a]: b",
        "```",
    ]
    assert render("chat", NOW, "\n".join(answer))[2:] == [f"> {line}" for line in answer]


PIECES = [
    *[
        "\n",
        "\n\n",
        "\r",
        "\u2028",
        "\t",
        "  ",
        "> ",
        "- ",
        "```",
        "```\n",
        "~~~\n",
        "`",
        "\\",
        "!",
        "[",
        "]",
    ],
    *["![x](https://example.org/x.png)", "![x][far]", "![far]", "![[a]](https://example.org/x.png)", "\x00"],
    *['<img src="https://example.org/x.png">', "<IMG\nsrc=//example.org/x>", "<pre>", "<!--", "word"],
    *[
        "[near]: https://example.org",
        "[near\n]: https://example.org",
        "[ ] Task 🤖 assistant",
        "```ask\nx\n```",
    ],
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map("".join))
def test_no_answer_reaches_beyond_its_quote(answer):
    note = "- ```ask Why?\n  ```\nAfter\n\n[far]: https://example.org/x.png\n"
    text = answered(note, answer)
    found = {}
    html = MarkdownIt().render(text, found)
    assert "<img" not in html.lower()
    assert set(found["references"]) == {"FAR"}
    assert html.endswith("<p>After</p>\n")
    lines = split_lines(text)
    assert all(lines[number - 1].startswith("  >") for number in reply_lines(text))
    assert len(lines) - len(reply_lines(text)) in (5, 6)
    assert len(find_blocks(text, ["assistant"])) == 1
    assert parse_tasks(text) == []
    assert "09:14" in text and answered(text).count("09:14") == 1
