import pytest

from notewright.strings import fold


@pytest.mark.parametrize(
    ("text", "folded"),
    [("Café", "cafe"), ("Cafe\u0301", "cafe"), ("Straße", "strasse"), ("№5", "no5"), ("𝐁𝐨𝐥𝐝", "bold")],
)
def test_folding_leaves_no_capital_or_accent(text, folded):
    assert fold(text) == folded
