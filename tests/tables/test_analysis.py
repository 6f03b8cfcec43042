import pytest

from notewright.errors import BadInput

SALES = """Date,Shop,Country,Amount
2026-01-05,Lidl,Spain,10.10
2026-02-05,Lidl,Peru,20.20
2025-05-05,Aldi,Spain,1000.125
,Spar,Peru,5
2026-03-01,Coop,Peru,
Total,,,1035.425
"""


@pytest.fixture
def analyse(root, open_with):
    (root / "Sales.csv").write_bytes(SALES.encode())
    workspace, _ = open_with()
    return lambda request: workspace.call("tables.analyse", {"request": request})


def test_the_rows_and_the_groups_add_up_to_the_total(analyse):
    found = analyse("sales by country")
    assert (found["total"], found["count"], found["mean"]) == (1035.425, 4, 258.86)
    assert found["groups"] == [{"name": "Spain", "total": 1010.225}, {"name": "Peru", "total": 25.2}]
    assert sum(each["value"] for each in found["rows"]) == pytest.approx(1035.425)


@pytest.mark.parametrize(
    ("words", "total"),
    [("sales in May", 1000.125), ("January sales", 10.1), ("sales in Feb", 20.2), ("sales in 2026", 30.3)],
)
def test_a_period_is_kept_to(analyse, words, total):
    found = analyse(words)
    assert found["total"] == total and "Rows left out for having no Date: 1." in found["remarks"]


@pytest.mark.parametrize("words", ["since February", "in January and February", "last quarter", "today"])
def test_no_other_period_is_summed_in_place_of_the_one_asked_for(analyse, words):
    with pytest.raises(BadInput, match=r"cannot keep to|has no Amount"):
        analyse(f"sales {words}")


def test_it_says_that_it_does_not_filter(analyse):
    assert "The total is not only that of “Spain”." in analyse("sales for Spain")["remarks"]


@pytest.mark.parametrize(("odd", "total"), [("true", 3), ("1e40", 10**40)])
def test_an_odd_value_among_the_numbers_is_no_fault(root, analyse, odd, total):
    for name, value in (("a", 1), ("b", 2), ("c", odd)):
        (root / f"{name}.md").write_text(f"---\nweight: {value}\n---\n")
    (root / "Parcels.base").write_text('filters: file.ext == "md"')
    assert analyse("parcels")["total"] == total
