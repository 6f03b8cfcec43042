import re
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright.automations.log import add_entry
from notewright.automations.notes import Held
from notewright.automations.parse import find_automations
from notewright.automations.wording import MOST_CHARACTERS
from notewright.blocks.replies import put_reply, render
from notewright.vault.markdown import outline
from tests.automations.desk import START, block


def fire(desk, times=1):
    for _ in range(times):
        assert desk.due(minutes=10)


def test_entries_come_newest_first(desk):
    desk.approved(f"# Plan\n\n{block()}Text\n")
    fire(desk, 2)
    assert re.sub("[0-9a-f]{6}", "", desk.read()) == (
        f"# Plan\n\n{block()}"
        "> 🤖 **job** · 2026-03-02 09:34 <!---->\n>\n> hello\n\n"
        "> 🤖 **job** · 2026-03-02 09:24 <!---->\n>\n> hello\n\nText\n"
    )


@pytest.mark.parametrize(("keep", "left"), [(0, []), (1, ["09:44"]), (2, ["09:44", "09:34"])])
def test_keep(desk, keep, left):
    desk.approved(block(keep=keep))
    fire(desk, 3)
    assert desk.logged() == left


@pytest.mark.parametrize(
    ("old", "new"),
    [("hello", "hello!"), ("hello\n", "hello\n> Mine\n"), ("hello\n", "hello\n#mine\n"), ("job**", "bot**")],
)
def test_an_entry_that_a_person_typed_in_stays(desk, old, new):
    desk.approved(block(keep=1, do='tool notify.send{"text": "\\u0068ello"}'))
    fire(desk)
    desk.edit(old, new)
    typed = desk.read().partition("```\n>")[2]
    fire(desk, 3)
    assert desk.read().endswith(typed) and desk.read().count("🤖") == 2
    assert desk.logged()[0] == "09:54"


def test_each_block_owns_only_its_own(desk):
    other = "\n".join(render("assistant", START, "An answer."))
    desk.approved(f"{block('a', keep=1)}{other}\n{block('b', keep=2)}{block('c')}")
    fire(desk, 3)
    assert re.findall(r"id: (\w)|\*\*(\w+)", desk.read()) == [
        *[("a", ""), ("", "a"), ("", "assistant")],
        *[("b", ""), ("", "b"), ("", "b")],
        *[("c", ""), ("", "c"), ("", "c"), ("", "c")],
    ]
    assert [each.block for each in desk.automations.current()] == find_automations(desk.read())


@pytest.mark.parametrize(("first", "rest", "after"), [("- ", "  ", "- Next\n"), ("> ", "> ", "> Said\n")])
def test_in_a_list_or_a_quote(desk, first, rest, after):
    desk.approved(first + block(keep=2).rstrip().replace("\n", "\n" + rest) + "\n" + after)
    fire(desk, 4)
    assert desk.logged() == ["09:54", "09:44"]
    assert desk.read().count(f"\n{rest}> hello\n") == 2
    shape = outline(desk.read())
    assert desk.read().endswith(after) and len(shape.lines) not in shape.replies


@pytest.mark.parametrize("ends", [["\n"], ["\r\n"], ["\r"], ["\r\n", "\n", "\r"]])
@pytest.mark.parametrize("tail", ["", "\n", "\n\nTrailing  \t\nno\u00a0end"])
def test_other_bytes_are_untouched(desk, ends, tail):
    ending = cycle(ends)
    text = re.sub("\n", lambda _: next(ending), "\ufeff" + block(keep=2).rstrip() + tail)
    desk.approved(text)
    fire(desk, 3)
    assert desk.logged() == ["09:44", "09:34"]
    head, _, rest = text.rpartition("```")
    log = desk.read().removeprefix(head + "```").removesuffix(rest)
    assert re.fullmatch(r"(?:(?:\r\n|\r|\n)(?:>[^\r\n]*)?)+hello", log)
    assert len(set(re.findall(r"\r\n|\r|\n", log))) == 1


class Typing:
    """An open note in which the person types while the entry is being worked out."""

    def __init__(self, text):
        self.now, self.keys = text, ["One ", "two "]

    def text(self):
        return self.now

    def replace(self, before, after):
        if self.keys:
            self.now = self.now.replace("|", self.keys.pop(0) + "|\n")
        if landed := self.now == before:
            self.now = after
        return landed


def test_an_open_note_takes_the_entry_beside_the_typing(desk):
    desk.approved("|\n" + block())
    buffer = Typing("Unsaved |\n" + block(keep="oops"))
    desk.workspace.vault.attach("Note.md", buffer)
    fire(desk)
    assert buffer.now.startswith("Unsaved One two |\n\n\n" + block(keep="oops") + "> 🤖 **job**")
    assert buffer.now.count("🤖") == 1


def test_a_keep_that_was_not_approved_prunes_nothing(desk):
    desk.approved(block(do="ask Think"))
    desk.model.replies += ["One.", lambda *_: desk.edit("do:", "keep: 0\ndo:") or "Two."]
    fire(desk, 2)
    assert desk.logged() == ["09:34", "09:24"]


def test_the_entry_follows_a_note_that_is_renamed_meanwhile(desk):
    desk.approved(block(do="ask Think"))
    desk.model.replies += [lambda *_: desk.move("Note.md", "New.md") or "Thought."]
    fire(desk)
    assert desk.logged(path="New.md") == ["09:24"] and not (desk.root / "Note.md").exists()


def test_an_entry_that_cannot_be_written_is_a_failure_that_keeps_the_result(desk):
    desk.approved(block(do='tool notes.read{"path": "N.md"}'))
    desk.write("N.md", "The result")
    (desk.root / "Note.md").chmod(0o444)
    fire(desk)
    assert desk.fires()[0].status == "error"
    assert desk.inbox()[0][1].startswith("The result\n\nThe log entry was not written. Note.md is read-only")


def test_a_log_of_its_own_note_is_inert_and_bounded(desk):
    desk.approved("word " * 3000 + "\n\n" + block(do='tool notes.read{"path": "Note.md"}'))
    fire(desk, 3)
    assert desk.statuses() == ["active"]
    assert len(desk.fires()[-1].text) < MOST_CHARACTERS + 100


PIECES = [
    "",
    "text",
    "# H",
    "- item",
    "1. x",
    "---",
    "===",
    "> q",
    "    code",
    "%%",
    "<div>",
    "[a]: b",
    "```",
]
NEARBY = st.lists(st.sampled_from(PIECES), max_size=3).map(
    lambda lines: "".join(f"{each}\n" for each in lines)
)
ANSWERS = st.sampled_from(["plain", "```\ncode\n```", "- a", "%% x", block("inner")])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(NEARBY, NEARBY, st.lists(ANSWERS, min_size=1, max_size=4), st.sampled_from([None, 1, 2]))
def test_the_short_cut_agrees_with_parsing_the_whole_note(above, below, answers, keep):
    text = above + block() + below + block("other")
    prose = [line for n, line in enumerate(outline(text).lines, 1) if line and n not in outline(text).replies]
    for answer in answers:
        blocks, entry = find_automations(text), render("job", START, answer)
        if not (own := [each for each in blocks if each.id == "job" and not each.fault]):
            return
        after, held = add_entry(text, Held(tuple(blocks)), own[0], entry, keep)
        assert keep or after == put_reply(text, own[0].end_line, own[0].prefix, entry, replace=False)
        assert held is None or list(held.blocks) == find_automations(after)
        shape, text = outline(after), after
        assert [line for n, line in enumerate(shape.lines, 1) if line and n not in shape.replies] == prose
