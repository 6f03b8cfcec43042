import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from notewright.errors import BadInput
from notewright.tables.front import front_of, note_with, set_property
from notewright.tables.yaml_writing import lines_of, rewrite, same
from notewright.vault.yaml_reading import Broken, load, load_simple

SEEDED = settings(derandomize=True, deadline=None, max_examples=120, database=None)
PIECES = [
    *"ab1 :#-'\"[]{},.\\*&!|>%@`é\n\t\u2028",
    "no",
    "null",
    "1e3",
    "0x1",
    "---",
    ": ",
    "2026-01-02",
    "[[a]]",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
KEYS = st.sampled_from("abc") | TEXT.filter(bool)
SCALARS = st.none() | st.booleans() | st.integers(-99, 99) | st.sampled_from([0.5, 1e-7]) | TEXT
DATA = st.recursive(
    SCALARS, lambda x: st.lists(x, max_size=3) | st.dictionaries(KEYS, x, max_size=3), max_leaves=5
)
MAPPINGS = st.dictionaries(KEYS, DATA, min_size=1, max_size=3)


@settings(SEEDED, max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(["a: ", "b c: ", "d:", "- ", "  - ", ""]), TEXT), max_size=3))
def test_the_quick_reader_agrees_with_ruamel(parts):
    text = "".join(head + rest + "\n" for head, rest in parts)
    if (quick := load_simple(text.split("\n"))) is not None:
        assert same(quick, load(text) or {})


@SEEDED
@given(MAPPINGS)
@example({':"': None})
def test_what_is_written_reads_back_here_and_elsewhere(data):
    assert front_of(note_with(data)) == (data, {}, False)
    assert same(YAML(typ="safe", pure=True).load("\n".join(lines_of(data))), data)


@SEEDED
@given(MAPPINGS, MAPPINGS)
def test_any_mapping_can_become_any_other(old, new):
    text = "# top\n" + "".join(line + "\n" for line in lines_of(old))
    assert rewrite(text, old) == text
    assert same(load(after := rewrite(text, new)), new)
    assert after.startswith("# top\n")


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("a:   1   # why\nb: 010\n", 2, "a:   2   # why\nb: 010\n"),
        ("a: 'x'\n", "it's", "a: 'it''s'\n"),
        ('"a": x\n', "z", '"a": z\n'),
        ("a: |\n  one\n  two\n\n# kept\nb: 1\n", "x", "a: x\n\n# kept\nb: 1\n"),
        ("a:\n- x # first\n- 'y'\nb: 1\n", ["x", "y", "z"], "a:\n- x # first\n- 'y'\n- z\nb: 1\n"),
        ("a: [ x,y ]\n", ["x", "z"], "a: [ x,z ]\n"),
        ("a:\n  - x\nb: {{date}}\n", None, "a:\nb: {{date}}\n"),
        ("b: [[Link]]\n", 1, "b: [[Link]]\na: 1\n"),
        ("b:\n  a: 1\n", 2, "b:\n  a: 1\na: 2\n"),
        ("a: [broken\nb: 1\n", 1, "a: 1\nb: 1\n"),
        ("a: 1.0\n", 1, "a: 1.0\n"),
        ("{a: 1, b: 2}\n", 3, "{a: 3, b: 2}\n"),
        ("", 1, "a: 1\n"),
    ],
)
@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_setting_a_property_leaves_the_rest(before, value, after, bom, newline):
    def note(front):
        return bom + f"---\n{front}---\na: body\n\n---\nend".replace("\n", newline)

    assert set_property(note(before), "a", value) == note(after)


@pytest.mark.parametrize("body", ["", "Text", "Text\n", "---\nJust prose\n---\n"])
def test_a_note_without_front_matter_gets_some(body):
    assert set_property(body, "a", 1) == "---\na: 1\n---\n" + body


def test_a_value_that_others_share_is_not_set():
    with pytest.raises(BadInput, match="without changing other properties"):
        set_property("---\na: &x 1\nb: *x\n---\n", "a", 2)


def test_aliases_cannot_fill_the_memory():
    lines = ["k0: &k0 [a, a]", *(f"k{n}: &k{n} [*k{n - 1}, *k{n - 1}]" for n in range(1, 40))]
    with pytest.raises(Broken, match="too large"):
        load("\n".join(lines))


def test_a_key_written_as_two_escapes_is_one_character():
    text = '---\n"\\ud83d\\ude00": 2\nb: 1\n---\n'
    assert front_of(text).properties == {"😀": 2, "b": 1}
    assert set_property(text, "😀", 3) == text.replace(": 2", ": 3")
