import pytest

from notewright.vault.links import resolve_link
from notewright.vault.markdown import fences, front_matter, names, reply_lines, tags
from notewright.vault.written import linked_names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff```ask a\r\nq\r\n```", (1, 3, "ask a", "q\n", True, "")),
        ("---\na: b\n---\n~~~\n~~~\n", (4, 5, "", "", True, "")),
        ("> 1. ```ask\n>    q\n>    ```\n", (1, 3, "ask", "q\n", True, ">    ")),
        ("````ask\n```\n", (1, 2, "ask", "```\n", False, "")),
        ("```ask", (1, 1, "ask", "", False, "")),
        ("- ```\n  q\ntext\n", (1, 2, "", "q\n", False, "  ")),
    ],
)
def test_fences(text, expected):
    [fence] = fences(text)
    assert (fence.line, fence.end_line, fence.info, fence.body, fence.closed, fence.prefix) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff---\r\nok: no\r\nat: 17:30\r\n---\r\n", {"ok": "no", "at": "17:30"}),
        ('---\n{\n"a": 1\n}\n---\n', {"a": 1}),
        ("---\nJust prose\n---\n", {}),
        ("---\nday: 2026-02-30\n---\n", {"day": "2026-02-30"}),
        ("---\na: [\n---\n", {}),
        ("---\nnever: closed\n", {}),
    ],
)
def test_front_matter(text, expected):
    assert front_matter(text) == expected


def test_links_tags_and_names_are_not_read_from_code():
    text = (
        '---\ntags: [a, "#b/c"]\naliases: One, Two\nup: "[[Up]]"\n---\n# Title\n'
        "[[A#h|label]] ![[B]] `[[C]] #no` #yes #12 [d](D%20e.md#x)"
        " [w](https://example.com)\n```\n[[E]] #no\n```\n"
    )
    assert linked_names(text) == ["Up", "A", "B", "D e.md"]
    assert tags(text) == ["a", "b/c", "yes"]
    assert names(text) == ["One", "Two", "Title"]


def test_a_reply_is_a_quote_with_the_header():
    header = "> 🤖 **assistant** · 2026-03-02 09:14 <!--3f9a1c-->"
    assert reply_lines(f"- [x] a\n  {header}\n  >\n  > b\n\n> quote\n\n```\n{header}\n```\n") == {2, 3, 4}


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("plan", "A/x.md", "Plan.md"),
        ("./Plan", "A/x.md", "A/Plan.md"),
        ("../Plan.md", "A/x.md", "Plan.md"),
        ("Notes#Part|label", "B/x.md", "B/Deep/Notes.md"),
        ("Notes", "x.md", "A/Notes.md"),
        ("Deep/Notes", "x.md", "B/Deep/Notes.md"),
        ("Café", "x.md", "Cafe\u0301.md"),
        ("#Part", "A/Plan.md", "A/Plan.md"),
        ("eep/Notes", "x.md", None),
    ],
)
def test_resolve_link(target, source, expected):
    paths = ["Plan.md", "A/Plan.md", "A/Notes.md", "B/Deep/Notes.md", "Cafe\u0301.md"]
    assert resolve_link(target, source, paths) == expected
