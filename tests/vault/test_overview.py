import pytest

from notewright.vault import markdown
from notewright.vault.choosing import file_options
from notewright.vault.overview import Overview

PATHS = ["Plans for May.md", "Work/Plan.md", "Old plan.md", "Explanation.md", "Café menu.md", "plan.png"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("plan", ["Plan", "plan.png", "Plans for May", "Old plan", "Explanation"]),
        ("work pl", ["Plan"]),
        ("menu cafe", ["Café menu"]),
        ("pfm", ["Plans for May"]),
        ("epxlan", ["Explanation"]),
        ("lunch", ["Lunch list"]),
        ("[^(\\", []),
    ],
)
def test_names_are_found_best_first(typed, found):
    options = file_options(PATHS, {"Café menu.md": ["Lunch list"]})
    assert [each.name for each in options.matching(typed, 9)] == found


@pytest.mark.parametrize(
    "text",
    [
        "---\ntags: [a, b-c]\naliases:\n  - One two\n  - Three\nx:\n  - no\n---\n#d `#e`\n\n    #f\n",
        "\ufeff---\r\nTags: a b\r\nalias: One, Two\r\n---\r\n#1 #g",
        "---\ntags:\n- '#a' # why\n\n- b\naliases: [\"One, two\",\n  Three]\nsubtags: no\n---\n",
        "---\ntags:\naliases: []\n---\ntags: no",
    ],
)
def test_the_quick_reading_agrees_with_the_parser(vault, put, text):
    put("A.md", text)
    overview = Overview(vault)
    overview.refresh(["A.md"], [])
    assert list(overview.tags()) == sorted(markdown.tags(text))
    assert overview.aliases().get("A.md", []) == markdown.aliases(text)
