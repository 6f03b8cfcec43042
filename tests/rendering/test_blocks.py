import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from notewright.errors import BadInput
from notewright.rendering.medium import Medium
from notewright.vault.tasks import parse_tasks
from tests.rendering.conftest import png


@pytest.mark.parametrize(
    ("markdown", "xpath", "texts"),
    [
        ("## A *b*", "//h2/em", ["b"]),
        ("a ==b **c**== d == e", "//*[@class='mark']", ["b c"]),
        ("| a | b |\n|---|--:|\n| [[X\\|y]] | 2 |", "//td", ["y", "2"]),
        ("| a | b |\n|---|--:|\n| 1 | 2 |", "//td[@align='right']", ["2"]),
        ("- [ ] a\n- [x] b\n- [-] c\n- [d](e)", "//li[@class='task']", ["a", "b", "c"]),
        ("> [!WARNING]- Mind\n> this", "//div[@class='box callout-orange']/p", ["Mind", "this"]),
        ("> [!recipe]\n> salt", "//div[@class='box callout-blue']/p", ["Recipe", "salt"]),
        ("> 🤖 **chat** · 2026-03-02 09:14 <!--3f9a1c-->\n>\n> Hi", "//div[@class='box reply']/p",
         ["chat · 2026-03-02 09:14", "Hi"]),
        ("```python\ndef f(): pass\n```", "//pre/span[@class='purple']", ["def", "pass"]),
        ("```nonesuch\n<b>\n```", "//pre", ["<b>"]),
        ("a %%b%% c <!-- d --> ^id\n\n%%\ne\n\nf\n%% g", "//p", ["a  c", "g"]),
        ("`%%a%% $b$ [[c]]`", "//code", ["%%a%% $b$ [[c]]"]),
        ("<!-- a --> b", "//pre", ["b"]),
        ("From $5 to $10, or $ 3 and $4.", "//p", ["From $5 to $10, or $ 3 and $4."]),
        ("#a/b, c#d \\#e #12", "//*[@class='tag']", ["#a/b"]),
        ("(see https://example.org/a_(b)).", "//a[@href]", ["https://example.org/a_(b)"]),
        ("H<sub>2</sub>O <b>open", "//sub | //code", ["2", "<b>"]),
        ("a[^x] b^[two]\n\n[^x]: one\n[^y]: spare", "//ol/li", ["one ↑", "two ↑", "[^y] spare"]),
        ("---\ntags: a, b\nup: '[[X|y]]'\nn: [1, <i>]\n---\n", "//td[2]", ["#a #b", "y", "1, <i>"]),
        ("\ufeff---\r\nat: 2026-03-02 09:30:00\r\n---\r\na", "//td", ["at", "2026-03-02 09:30"]),
    ],
)  # fmt: skip
def test_markup(show, markdown, xpath, texts):
    shown = show(markdown)
    assert (shown.texts(xpath), shown.causes) == (texts, [])


def test_a_long_list_keeps_its_numbers(show):
    shown = show("".join(f"{n}. item\n" for n in range(5, 255)))
    assert shown.tree.xpath("//ol/@start") == ["5", "105", "205"]
    assert len(shown.texts("//li")) == 250


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("---\na: [\n---", "not valid YAML"),
        ("![[Nowhere]]", "no “Nowhere”"),
        ("![[Note#Nothing]]", "no heading “Nothing”"),
        ("![[Note#^none]]", "no block"),
        ("![[Note]]", "back to itself"),
        ("![[text.png]]", "not an image"),
        ("![[loads.svg]]", "loads another file"),
        ("![a](file:///a.png)", "Only images in the vault"),
    ],
)
def test_what_cannot_be_rendered_is_code_with_its_cause(show, put, markdown, cause):
    put("text.png", "words")
    put("loads.svg", '<svg xmlns="http://www.w3.org/2000/svg"><image href="text.png"/></svg>')
    shown = show(markdown)
    assert shown.texts("//pre | //code") == [markdown]
    assert cause in shown.causes[0] and cause in shown.text


def test_nothing_is_lost_to_nesting(show):
    assert "bottom" in show(">" * 300 + " bottom").text


def test_html_and_odd_links_are_only_text(show):
    shown = show(
        "<script>go()</script>\n\na <img src=x onerror=go()> [b](javascript:go()) "
        '[c](smb://d) <b id="e">f</b>\n\n'
        '> [!"><i>] \n\n[[<i>]] ![[<i>.png|"><i>]] [g](https://example.org/"onclick="go)'
    )
    assert {each.tag for each in shown.tree.iter()} <= {"div", "p", "pre", "span", "code", "a"}
    assert shown.tree.xpath("//@href") == ["https://example.org/%22onclick=%22go"]
    assert "<script>go()</script>" in shown.text and "smb://d" in shown.text


PIECES = [
    "> ",
    "- ",
    "- [ ] ",
    "1. ",
    "# ",
    "\n",
    "\n\n",
    "    ",
    "*",
    "**",
    "==",
    "`",
    "[[",
    "]]",
    "![[",
    "|",
]
PIECES += ["<b>", "</b>", "<script>", "[^", "]: ", "]", "\r\n", "\t", "😀", "&", '"', "> [!tip] ", "---\n"]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_no_mix_of_markup_drops_a_paragraph_or_lets_a_tag_through(show, pieces):
    shown = show("first\n\n" + "word".join(pieces) + "\n\nlast")
    assert shown.text.startswith("first") and "last" in shown.text
    assert "<script" not in shown.html
    assert not [cause for cause in shown.causes if "Error" in cause]


def test_embeds_of_a_note_a_heading_and_a_block(show, put):
    put(
        "Sub/Other.md",
        "---\na: 1\n---\n# A\none [r] [^n]\n# B\n- two\n    - three ^x\n\n[r]: Near\n\n[^n]: foot\n",
    )
    assert re.findall(r"one|two|three|foot|a: 1", show("![[Other]]").text) == ["one", "two", "three", "foot"]
    assert re.findall(r"one|two|foot|\[r", show("![[Other#A]]").text) == ["one", "foot"]
    assert show("![[Other#^x]]").texts("//li") == ["three"]
    assert show("a ![[Other#^x]] b").texts("./p") == ["a", "b"]
    assert show("![[#B]]\n# B\nown").text.count("own") == 2


def test_embeds_are_bounded_in_depth_and_number(show, put):
    for n in range(9):
        put(f"{n}.md", f"level{n}\n\n![[{n + 1}]]")
        put(f"wide{n}.md", f"![[wide{n + 1}]]\n" * 30)
    deep = show("![[0]]")
    assert re.findall(r"level(\d)", deep.text) == list("0123") and "deeper" in deep.causes[0]
    wide = show("![[wide0]]")
    assert len(wide.tree.xpath("//div[@class='box embed']")) == 300


def test_only_files_in_the_vault_are_read(show, put, root):
    (root.parent / "outside.png").write_bytes(png())
    (root / "link.png").symlink_to(root.parent / "outside.png")
    put(".hidden/a.png", png())
    put("Art/my pic.png", png())
    text = "![](../outside.png) ![[link.png]] ![[.hidden/a.png]] ![[b.png]] ![Red|30](Art/my%20pic.png)"
    shown = show(text)
    assert [(each.get("alt"), each.get("width")) for each in shown.tree.xpath("//img")] == [("Red", "30")]
    assert len(shown.causes) == 4


def test_a_remote_image_is_a_link_until_it_is_fetched(show, web):
    url = f"{web.url}/a.png"
    shown = show(f"![Logo]({url})")
    assert not shown.tree.xpath("//img") and shown.tree.xpath("//@href") == [url]
    assert show(f"![Logo]({url})", medium=Medium(fetched={url: png()})).tree.xpath("//img/@alt") == ["Logo"]
    assert web.asked == []


def test_a_renderer_plugs_in_by_language_or_suffix(show, put, workspace):
    def table(block):
        if "bad" in block.text:
            raise BadInput("Line 1 is not understood.")
        return block.table(
            ["File"], [[block.markdown(f"*{block.path} {block.part} {block.host} {block.text}*")]]
        )

    workspace.renderers.update({"base": table, ".base": table})
    workspace.renderers["tasks"] = lambda b: f"<ul>{b.task('T.md', parse_tasks('- [x] a')[0], '*a*')}</ul>"
    put("Books.base", "file")
    assert show("![[Books.base#Read]]").texts("//td/em") == ["Books.base Read Note.md file"]
    assert "fence" in show("```base\nfence\n```").texts("//td")[0]
    assert show("```tasks\n```").texts("//li[input/@checked]//em") == ["a"]
    failed = show("```base\nbad\n```")
    assert failed.causes == ["Line 1 is not understood."] and "bad" in failed.texts("//pre")[0]
    assert not show("> 🤖 **chat** · 2026-03-02 09:14\n> ```base\n> x\n> ```").tree.xpath("//table")


def test_a_tasks_block_says_that_it_was_cut_between_two_groups(show, put):
    put("A.md", "- [ ] a\n" * 300)
    put("B.md", "- [ ] b\n")
    assert "301 tasks. The first 300 are shown" in show("```tasks\ngroup by filename\n```").text


@pytest.mark.parametrize("embed", ["![[Meeting: notes]]", "![[Re:plan]]", "![](Meeting%3A%20notes.md)"])
def test_a_colon_in_a_name_makes_no_address(show, put, embed):
    put("Meeting: notes.md", "Agreed."), put("Re:plan.md", "Agreed."), put("Fig: 1.png", png())
    shown = show(f"{embed}\n\n![[Fig: 1.png]]")
    assert "Agreed." in shown.text and shown.tree.xpath("//img/@alt") == ["Fig: 1.png"]
    assert shown.causes == []
