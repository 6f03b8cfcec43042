import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright.knowledge.chunks import WORDS, cut, meaning_of
from notewright.vault.markdown import tags
from notewright.vault.text import bare_lines

LINES = [
    *("", "", "# A", "## B", "---", "===", "text", "```", "```", "```sh", " ```", "~~~", "<!--", "-->"),
    *("%%", "a: b", "<div>", "- [ ] a", "  - [x] b", "    - [ ] c", "\t- [ ] d", "> - [ ] e"),
    *("One two three. " * 40, "字" * 400, "x" * 900, "  wide   gaps " * 50),
]
NOTES = st.builds(
    str.join, st.sampled_from(["\n", "\r\n", "\r"]), st.lists(st.sampled_from(LINES), max_size=14)
)


def test_chunks_are_short_and_lose_no_word():
    text = "# A\n## B\n" + "One two three. " * 70 + "\n\n" + "- an item\n" * 60 + "## C\n" + "word " * 200
    found = cut(text).chunks
    assert " ".join(chunk.text for chunk in found).split() == text.split()
    assert max(len(chunk.text.split()) for chunk in found) <= WORDS
    assert (found[0].headings, found[-1].headings, found[-1].line) == (("A", "B"), ("A", "C"), 66)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(NOTES)
def test_a_chunk_is_the_notes_own_lines(text):
    lines = bare_lines(text)
    for chunk in cut(text).chunks:
        assert chunk.text.strip()
        for number, line in enumerate(chunk.text.split("\n"), chunk.line):
            assert line in lines[number - 1]


def test_headings_are_followed_but_not_in_code():
    text = "Top\n===\n\none\n\n```sh\n# comment\n\nls\n```\n\n## Part\n\ntwo\n# Next\nthree\n"
    assert [(chunk.line, chunk.headings) for chunk in cut(text).chunks] == [
        (1, ("Top",)),
        (6, ("Top",)),
        (12, ("Top", "Part")),
        (15, ("Next",)),
    ]


def test_a_line_added_to_a_long_list_changes_few_chunks():
    items = [f"- item number {number}" for number in range(1000)]
    before, after = ({c.text for c in cut("\n".join(each)).chunks} for each in (items, ["- new one", *items]))
    assert len(before) > 40
    assert len(after - before) <= 3


@pytest.mark.parametrize(
    "text",
    [
        '---\ntags: [a, "#b/c"]\n---\n# Title #d\n`#no` #yes #12\n```\n#no\n```\n',
        "---\ntitle: x\ntags:\n  - a\n  - café\nother:\n  - no\n---\n",
        "---\nTag: a, b\n---\ntags: no",
    ],
)
def test_tags_agree_with_the_parsers(text):
    assert cut(text).tags == tags(text)


def test_what_is_embedded_names_the_note_once():
    assert meaning_of("Dentist", "Phone", "## Phone\n555") == "Dentist\nPhone\n555"
    assert meaning_of("Dentist", "Dentist", "# Dentist\n555") == "Dentist\n555"
