import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright.vault.text import merge, newline_of, splice, split_lines


def test_only_markdown_line_ends_split():
    assert split_lines("a\r\nb\rc\u2028d\x0ce\nf") == ["a\r\n", "b\r", "c\u2028d\x0ce\n", "f"]
    assert newline_of("a\nb\r\nc\r\n") == "\r\n"
    assert newline_of("") == "\n"


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb\n", "a\nb\nc\n", "x\na\nb\n", "x\na\nb\nc\n"),
        ("a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"),
        ("a\nb\n", "a\nb\nc\n", "a\nB\n", "a\nB\nc\n"),
        ("a\nb\n", "a\nx\n", "a\ny\n", None),
        ("a\nb\n", "a\n", "a\nB\n", None),
        ("a\n", "a\nx\n", "a\ny\n", None),
        ("a\n", "ab", "a\nc\n", None),
    ],
)
def test_merge(base, mine, theirs, merged):
    assert merge(base, mine, theirs) == merged
    assert merge(base, theirs, mine) == merged


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(st.text("ab \r\n\u00a0", max_size=12), st.booleans(), st.integers(0, 12))
def test_adding_a_line_and_removing_it_gives_the_same_bytes(text, bom, place):
    place = min(place, len(split_lines(text)))
    text = "\ufeff" * bom + text
    assert splice(splice(text, place, place, ["new"]), place, place + 1, []) == text
