import base64
import json
import re

import pytest

from notewright.errors import BadInput
from notewright.rendering import painter
from notewright.rendering.medium import Medium

ENCODING = {"x": {"field": "crop"}, "y": {"field": "kg", "type": "quantitative"}}


def chart(data, **more):
    return f"```vega-lite\n{json.dumps({'data': data, 'mark': 'bar', 'encoding': ENCODING, **more})}\n```"


def svgs(shown):
    return [base64.b64decode(each.partition(",")[2]).decode() for each in shown.tree.xpath("//img/@src")]


def test_formulas(show):
    shown = show("a $x_j$ b\n\n> $$\n> \\frac{1}{2} % half\n>\n> \\text{a<b}\n> $$")
    assert shown.causes == []
    inline, display = shown.tree.xpath("//img")
    assert inline.get("style").startswith("vertical-align: -") and ">" not in display.get("alt")
    assert all("<path" in each for each in svgs(shown))


@pytest.mark.parametrize(
    ("latex", "cause"), [(r"\nope x", r"uses \nope"), (r"\frac{a", "braces"), ("x^", "cannot be read")]
)
def test_a_bad_formula_is_code(show, latex, cause):
    shown = show(f"${latex}$")
    assert shown.texts("//code") == [f"${latex}$"] and cause in shown.causes[0]


def test_a_medium_that_will_not_wait_gets_what_is_drawn_already(show):
    assert not svgs(show("$q^7$", medium=Medium(patient=False)))
    assert svgs(show("$q^7$")) == svgs(show("$q^7$", medium=Medium(patient=False))) != []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "crop,kg\nKale,1.5\nPoiré,3\n"),
        ("a.csv", "Harvest;\r\n\r\ncrop;kg\r\nKale;1,5\r\nPoiré;3\r\n;\r\n".encode("cp1252")),
        ("a.tsv", "crop\tkg\nKale\t1.5\nPoiré\t3\n".encode("utf-16")),
        ("a.json", '\ufeff[{"crop": "Kale", "kg": 1.5}, {"crop": "Poiré", "kg": 3}]'),
    ],
)
def test_a_chart_reads_a_file_in_the_vault(show, put, name, content):
    put(f"Data/{name}", content)
    [svg] = svgs(show(chart({"url": name})))
    assert re.findall(r'aria-label="crop: (\w+); kg: ([\d.]+)"', svg) == [("Kale", "1.5"), ("Poiré", "3")]


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("```vega-lite\n{\n```", "not valid JSON"),
        ("```vega-lite\n[]\n```", "JSON object"),
        ('```vega-lite\n{"a": 1}\n```', "Invalid specification"),
        (chart({"url": "../outside.csv"}), "no “../outside.csv” in the vault"),
        (chart({"values": [{"crop": "a", "kgs": 1}]}), "Did you mean 'kgs'"),
        (chart({"values": [{"crop": "a", "kg": "1,200"}]}), "holds '1,200'"),
        (chart({"values": []}, mark={"type": "image"}), "cannot show images"),
    ],
)
def test_a_bad_chart_is_code(show, root, block, cause):
    (root.parent / "outside.csv").write_text("crop,kg\na,1\n")
    shown = show(block)
    assert shown.texts("//pre") == [block] and cause in shown.causes[0]


def test_a_chart_fetches_nothing(show, web):
    remote = {"url": f"{web.url}/a.csv"}
    lookup = [{"lookup": "crop", "from": {"data": remote, "key": "crop", "fields": ["kg"]}}]
    for block in (chart(remote), chart({"values": []}, transform=lookup)):
        assert "never fetch" in show(block).causes[0]
    # Nor does the library, should an address ever get past that check.
    with pytest.raises(BadInput):
        painter.paint("chart", spec={"data": remote, "mark": "bar"}, config={}, scale=0)
    assert web.asked == []


def test_a_chart_that_takes_too_long_is_stopped(show, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(painter, "JOB_SECONDS", 0.2)
        assert "was stopped" in show(chart({"sequence": {"start": 0, "stop": 3e6}})).causes[0]
    assert svgs(show("$z^3$"))
