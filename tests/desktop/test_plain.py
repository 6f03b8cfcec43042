import pytest

from notewright.desktop.plain import plain
from notewright.desktop.search.snippet import snippet


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("> [!tip]- Use ==this== and ~~that~~", "Use this and that"),
        ("- [ ] **Call** [[People/Sam|Sam]] about `x`", "Call Sam about x"),
        ("See [the site](https://a.example/(b)) and [[Plan#Beds]]", "See the site and Plan › Beds"),
        ("a == b, c==d", "a == b, c==d"),
    ],
)
def test_a_line_loses_its_marks_and_keeps_its_words(line, shown):
    assert plain(line) == shown


@pytest.mark.parametrize(("query", "shown"), [("met", "Met her"), ("ursula", "Met Ursula|her")])
def test_a_search_shows_a_links_target_only_if_it_found_it(query, shown):
    assert snippet({"text": "Met [[Ursula|her]]", "line": 1, "title": "T"}, query).text == shown
