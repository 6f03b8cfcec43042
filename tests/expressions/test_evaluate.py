import contextlib
import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright.errors import BadInput
from notewright.expressions.evaluate import check, evaluate
from tests.conftest import NOW

NAMES = {
    "answer": "Two tasks are open.",
    "price": 19.99,
    "tasks": [{"text": "Pay rent", "due": "2026-03-01"}, {"text": "Call Jo", "due": None}],
    "born": date(1990, 6, 1),
    "absent": None,
    "thing": object(),
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4 / 2", 6),
        ("-2 ** 2 + 2 ** 3 ** 2", 508),
        ("-7 % 3", -1),
        ("price * 3", 59.97),
        ("0.1 + 0.2 == 0.3", True),
        ("1 == true || '1' == 1 || [1] == [true]", False),
        ("!absent && 2 >= 2 && 'a' < 'b' && 1 != 2", True),
        ("absent || 'none'", "none"),
        ("false && 1 / 0", False),
        ("[if([], 1 / 0, 2), if(false, 1)]", [2, None]),
        (r"'a\n\'' + 1 + true + '\ud83d\ude00'", "a\n'1true😀"),
        ("{a: 1, 'b c': [2]}['b c'][0]", 2),
        ("[{a: 1}.keys(), {a: 1}.values(), {}.isEmpty()]", [["a"], [1], True]),
        ("[tasks[5], tasks[-1].text, tasks[0].other, absent.x.y]", [None, "Call Jo", None, None]),
        ("[absent.isEmpty(), absent.toString(), absent.lower(), absent + 1]", [True, "", None, None]),
        ("[0.isEmpty(), 0.isTruthy(), 'x'.isType('string')]", [False, False, True]),
        ("answer.lower().containsAll('two', 'open') && answer.containsAny(['x', 'tasks'])", True),
        ("answer.startsWith('Two') && answer.endsWith('.') && answer.length", 19),
        ('" it\'s so ".trim().title()', "It's So"),
        ("'ab'.repeat(2).reverse().slice(1, -1)", "ab"),
        ("['a,b,c'.split(',', 2), 'a1b22c'.split(/\\d+/)]", [["a", "b"], ["a", "b", "c"]]),
        (
            "['a:a'.replace('a', 'b'), 'a:a'.replace(/a/, 'b'), 'a:a'.replace(/A/gi, 'b')]",
            ["b:b", "b:a", "b:b"],
        ),
        (r"'Jo March'.replace(/(\w+) (\w+)/, '$2, $1 $$')", "March, Jo $"),
        ("/^two [a-z/]+/i.matches(answer)", True),
        ("[2.5.round(), 2.345.round(2), (-2.1).floor(), 2.1.ceil(), (-3).abs()]", [3, 2.35, -3, 3, 3]),
        ("3.1.toFixed(2)", "3.10"),
        ("[min(3, 1), max([3, 9]), [1, 2].mean(), number('4.5'), number(true)]", [1, 9, 1.5, 4.5, 1]),
        ("random() < 1", True),
        ("[list(1), list([1]), list(absent)]", [[1], [1], []]),
        ("tasks.filter(value.due < today()).map(index + ':' + value.text)", ["0:Pay rent"]),
        ("[1, 2, 3].reduce(acc + value, 10)", 16),
        ("[[10, 9], [9, [2]]].flat().unique().sort().join('-')", "2-9-10"),
        ("[1, 2].contains(2) && ![1, 2].contains('2')", True),
        (
            "[today(), now(), now().date(), now().time()]",
            ["2026-03-02", "2026-03-02T09:14:00", "2026-03-02", "09:14:00"],
        ),
        ("[date('2026-01-31') + '1M', today() - '2 weeks']", ["2026-02-28", "2026-02-16"]),
        ("today() + '1h 30m'", "2026-03-02T01:30:00"),
        ("today() + duration('1d') * 2 == '2026-03-04'", True),
        ("[(now() - born).years.floor(), (date('2026-03-05') - today()).days]", [35, 3]),
        ("[now() - today(), (today() + '1d' - today()) / 86400000]", ["9 hours 14 minutes", 1]),
        ("now() - today() > '9h'", True),
        ("[born.year, born.month, born.day, now().minute]", [1990, 6, 1, 14]),
        ("now().format('dddd Do MMM YYYY [at] h:mm A')", "Monday 2nd Mar 2026 at 9:14 AM"),
        ("[(today() - '3d').relative(), (now() + '1h').relative()]", ["3 days ago", "in 1 hour"]),
    ],
)
def test_values(source, expected):
    # As JSON, 1, 1.0 and true all differ.
    assert json.dumps(evaluate(source, NAMES, NOW)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (" ", "empty"),
        ("1 + (2", "character 7: It ends too soon"),
        ("price = 2", "character 7.*Compare with =="),
        ("'open", "quote"),
        ("1 + mni(2)", "character 5.*Did you mean “min”"),
        ("if(false, answer.contians('x'))", "Did you mean “contains”"),
        ("today(1)", r"Write today\(\)"),
        ("tasks.reduce(acc)", "start"),
        ("/(a/", "lacks"),
        ("__import__('os')", "no function"),
        ("1" * 4001, "longer than"),
        ("[" * 1500 + "]" * 1500, "deep"),
    ],
    ids=lambda value: value[:20],
)
def test_check_finds_faults_without_data(source, message):
    with pytest.raises(BadInput, match=message):
        check(source)


def test_check_leaves_names_to_evaluation():
    check("anwser.length > 0")
    with pytest.raises(BadInput, match="Did you mean “answer”"):
        evaluate("anwser.length > 0", NAMES, NOW)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 + 4 / 0", "character 7: Cannot divide by zero"),
        ("answer.lenght", "Did you mean “length”"),
        ("answer.__class__", "no string field"),
        ("thing", "not text"),
        ("price.lower()", "no number method"),
        ("answer - 1", "Cannot use -"),
        ("answer < 1", "Cannot compare"),
        ("answer.repeat('2')", "type number, not string"),
        ("date('2026-02-30')", "not a date"),
        ("today() + 'soon'", "not a duration"),
        ("today() + '99999y'", "out of range"),
        ("9 ** 9 ** 9", "out of range"),
        ("sqrt(-1)", "not a real number"),
        ("answer.repeat(1e12)", "more than"),
        ("'x'.repeat(99).split('').reduce(acc + acc, 'x')", "more than"),
        ("'x'.repeat(99).split('').reduce([acc, acc], 'x')", "more than|steps"),
        ("'x'.repeat(999).split('').reduce([acc], 'x')", "nested"),
        ("'x'.repeat(999).split('').map('x'.repeat(999).split('').length)", "steps|more than"),
    ],
)
def test_faults(source, message):
    with pytest.raises(BadInput, match=message):
        evaluate(source, NAMES, NOW)


def test_the_deepest_expression_allowed_runs():
    assert evaluate("+".join(["1"] * 121), {}, NOW) == 121


ATOMS = [
    "0",
    "-1.5",
    "1e300",
    "''",
    "'1d'",
    "answer",
    "tasks",
    "absent",
    "now()",
    "duration('1M')",
    "/a*/g",
    "{}",
]
SHAPES = [f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "%", "**", "<", "==")]
SHAPES += [
    f"({{}}).{name}({{}})" for name in ("slice", "split", "join", "round", "toFixed", "map", "contains")
]
SHAPES += ["({})[{}]", "[{}, {}].sort().unique()", "max(number({}), {})", "answer.replace({}, {})"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.recursive(
        st.sampled_from(ATOMS),
        lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
        max_leaves=4,
    )
)
def test_any_expression_gives_json_or_a_clear_error(source):
    with contextlib.suppress(BadInput):
        value = evaluate(source, NAMES, NOW)
        assert json.loads(json.dumps(value, allow_nan=False)) == value
