import itertools
import re

import pytest

from notewright.expressions.patterns import Regex
from notewright.expressions.syntax import Fault

TEXTS = ["".join(letters) for size in range(5) for letters in itertools.product("ab ", repeat=size)]


@pytest.mark.parametrize(
    "pattern",
    ["a|ab|b", "(a+)(b*)", "a+?b??", "^(?:a|b )+$", "(a)|(b)", r"\b\w{2,3}\b", "[^a]{2}", "(ab){1,}", ".*b"],
)
def test_it_finds_what_python_finds(pattern):
    ours = Regex(f"/{pattern}/")
    for text in TEXTS:
        expected = [sum(match.regs, ()) for match in re.finditer(pattern, text)]
        assert list(ours.find(text, lambda: None)) == expected, text


def test_nested_repeats_take_steps_in_proportion_to_the_text():
    steps = itertools.count()
    assert not list(Regex("/(a+)+$/").find("a" * 500 + "!", steps.__next__))
    assert next(steps) < 20 * 500


@pytest.mark.parametrize(
    "literal", ["/a)/", "/*a/", "/(?=a)/", r"/(a)\1/", "/a/z", "/a{3,1}/", "/(a{999}){999}/", "/[b-a]/"]
)
def test_bad_patterns_are_refused(literal):
    with pytest.raises(Fault):
        Regex(literal)
