import pytest

from notewright.errors import BadInput
from notewright.expressions.capabilities import capabilities
from notewright.gate.capability import Caller
from notewright.gate.grant import READ, Grant
from tests.conftest import NOW


def calculate(text):
    [capability] = capabilities()
    assert (capability.name, capability.effects) == ("math.calculate", READ)
    return capability.function(Caller(Grant(), NOW), capability.args(expression=text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1+0.2", "0.3"),
        ("100.1 - 100", "0.1"),
        ("6/2", "3"),
        ("1/3*3", "1"),
        ("2^64", "18446744073709551616"),
        ("3 × 4 ÷ 8 − 1 =", "0.5"),
        ("12x12", "144"),
        ("2(3 + 4)", "14"),
        ("sqrt(1,600) + √9 + 2²", "47"),
        ("Math.sqrt(2)^2", "2"),
        ("the square root of 81 divided by 2", "4.5"),
        ("15% of 80", "12"),
        ("15 percent of $1,200.50", "180.075"),
        ("80 * 15%", "12"),
        ("80 + 15%", "92"),
        ("20% off £50", "40"),
        ("3/4 of 200", "150"),
        ("10 % 3 + 10 mod 4", "3"),
        ("(1,000 + 1,250,000) / 2", "625500"),
        ("max(1,250) + average(2, 4)", "253"),
        ("round(2pi, 2)", "6.28"),
        ("(date('2026-03-10') - today()).days", "8"),
    ],
)
def test_it_reads_arithmetic_as_people_write_it(text, expected):
    assert repr(calculate(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5 / (2 - 2)", "divide by zero"),
        ("1,5 + 2", "comma"),
        ("0,125 * 8", "comma"),
        ("2 > 1", "not give a number"),
        ("rent * 12", "no name “rent”"),
        ("", "empty"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        calculate(text)
