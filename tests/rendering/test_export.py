import json
import subprocess
import sys

import pytest
from lxml import html
from pypdf import PdfReader

from notewright.errors import BadInput
from notewright.rendering.export import export
from notewright.rendering.page import Page
from tests.rendering.conftest import png

NOTE = """---
owner: Ana
---
## Beds
Sow $x^2$ ![[a.png]] in [[#Beds]][^1], see [this](https://example.org/a).

#read("secret") "quoted" \\\\ @ref <label> // not a comment

- [x] Dig
  1. deep

| Crop | Rows |
|---|--:|
| Kale | 12 |

> [!tip] Frost
> ```python
> if cold:
>     cover()
> ```

[^1]: In March.
"""


@pytest.fixture
def exported(workspace, put, tmp_path):
    put("a.png", png())

    def exported(text, name):
        put("Plan.md", text)
        return export(Page(workspace.vault), "Plan.md", tmp_path / name), tmp_path / name

    return exported


def test_html_holds_all_that_it_needs(exported):
    problems, file = exported(NOTE, "out.html")
    page = html.parse(file).getroot()
    assert problems == [] and page.xpath("//title/text() | //h1/text()") == ["Plan", "Plan"]
    assert [each[:14] for each in page.xpath("//@src")] == ["data:image/svg", "data:image/png"]
    inner = {href[1:] for href in page.xpath("//@href") if href.startswith("#")}
    assert len(inner) == 3 and inner <= set(page.xpath("//@id"))
    assert "default-src 'none'" in page.xpath("//meta[@http-equiv]/@content")[0]


def test_pdf_has_the_words_images_links_and_bookmarks(exported):
    problems, file = exported(NOTE, "out.pdf")
    pdf = PdfReader(file)
    [page] = pdf.pages
    text = "".join(page.extract_text().split())
    for words in (
        "ownerAna",
        '#read("secret")"quoted"\\@ref<label>//notacomment',
        "Kale12",
        "cover()",
        "InMarch",
    ):
        assert words in text
    assert problems == [] and len(page.images) == 1
    assert pdf.metadata.title == "Plan" and pdf.outline[1][0].title == "Beds"
    assert "https://example.org/a" in [
        each.get_object().get("/A", {}).get("/URI") for each in page["/Annots"]
    ]


def test_a_broken_image_does_not_cost_the_pdf(exported, put):
    put("cut.png", png(400, 400)[:90])
    problems, file = exported("Before\n\n![[cut.png]]\n\n![[a.png]] after", "out.pdf")
    [page] = PdfReader(file).pages
    assert [each.line for each in problems] == [3] and "cut.png" in problems[0].cause
    assert "after" in page.extract_text() and len(page.images) == 1


@pytest.mark.parametrize(("name", "cause"), [("vault/Plan.md", ".html or .pdf"), ("no/a.pdf", "no folder")])
def test_a_bad_place_is_refused(exported, root, name, cause):
    with pytest.raises(BadInput, match=cause):
        exported("Mine", name)
    assert (root / "Plan.md").read_text() == "Mine"


def test_the_command_needs_no_qt_and_replaces_nothing_unasked(put, root, tmp_path):
    put("Sub/Plan.md", "Words\n\n![[Gone]]")
    script = """
import sys
from notewright.cli.app import run
statuses = [run(sys.argv[1:] + more, None) for more in (["--json"], [], ["--force"])]
assert statuses == [0, 2, 0] and "PySide6" not in sys.modules, statuses
"""
    file = tmp_path / "out.html"
    done = subprocess.run(
        [sys.executable, "-c", script, "export", "Plan", file, "--vault", root],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    problem = {"path": "Sub/Plan.md", "line": 3, "cause": "There is no “Gone” in the vault."}
    assert json.JSONDecoder().raw_decode(done.stdout)[0] == {"file": str(file), "problems": [problem]}
    assert "--force" in done.stderr and "Words" in file.read_text()
