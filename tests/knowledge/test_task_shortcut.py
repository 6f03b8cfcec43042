"""A first open lists most notes' tasks without the Markdown parser, and must find the same ones."""

import random

import pytest

from notewright.vault import tasks
from notewright.vault.markdown import outline

LEADS = [*[""] * 12, *(" " * n for n in range(1, 9)), "\t", " \t", "\t\t", "> ", ">", "> > ", ">\t", "  > "]
TASKS = [
    *("- [ ] a", "- [ ] a", "* [x] b", "1. [ ] c", "10) [ ] d", "-   [ ] e", "-     [ ] f", "-\t[ ] g"),
    *("- [ ] h </pre>", '2. [ ] i"', "- [ ] j ```"),
]
OTHERS = [
    *("", "", "", "text", "# H", "---", "===", "a: b", "- item", "-", "<div>", "<pre>", '[a]: b "'),
    *("```", "```", "```", "```sh", "````", "``` ", "- ```", "~~~", "<!--", "-->", "%%"),
    "> 🤖 **a** · 2026-03-02 09:14",
]


def assert_agrees(text):
    shape = outline(text)
    live = [n for n, line in enumerate(shape.lines, 1) if tasks.parse_task(line) and shape.is_live(n)]
    assert [task.line for task in tasks.parse_tasks(text)] == live, text


def test_notes_at_random():
    dice = random.Random(1)
    for _ in range(5000):
        kinds = dice.choices([TASKS, OTHERS], [2, 1], k=dice.randint(2, 7))
        assert_agrees(dice.choice(["\n", "\r\n"]).join(dice.choice(LEADS) + dice.choice(k) for k in kinds))


@pytest.mark.parametrize(
    "text",
    [
        "> > - [ ] a\n    - [ ] b",
        "<pre>\n- [ ] a </pre>\n    - [ ] b",
        '[a]: b "\n2. [ ] a"\n    - [ ] b',
        "1. [ ] a\n  1. [ ] b\n      -   [ ] c\n\t* [x] d",
    ],
)
def test_code_right_under_a_task(text):
    assert_agrees(text)


def test_an_ordinary_note_is_not_parsed(monkeypatch):
    monkeypatch.delattr(tasks, "outline")
    text = "# A\n```sh\nls\n```\n- [ ] a\n\t- [ ] b\n\t- [ ] c\n- [ ] d"
    assert [task.line for task in tasks.parse_tasks(text)] == [5, 6, 7, 8]
