import csv
import io
from datetime import date, datetime

import pytest
from openpyxl import Workbook, load_workbook

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, Question
from notewright.tables.edits import apply
from notewright.tables.exporting import export, to_csv
from notewright.tables.importing import Options
from tests.tables.shown import column

CLEAN = "Item,Zip,Cost,Day,Paid\nCafé,01234,1234.5,2026-03-14,true\nTrain,90210,-8,2026-01-02,false\n"
ROWS = {
    "In/Café.md": {"Zip": "01234", "Cost": 1234.5, "Day": "2026-03-14", "Paid": True},
    "In/Train.md": {"Zip": "90210", "Cost": -8, "Day": "2026-01-02", "Paid": False},
}
GERMAN = (
    "Item;Zip;Cost;Day;Paid\r\nCafé;01234;1.234,50 €;14.03.2026;WAHR\r\n"
    "Train;90210;-8,00 €;2.1.2026;FALSCH\r\n"
)


@pytest.fixture
def plan(tables, tmp_path):
    def plan(content, **options):
        file = tmp_path / ("In.xlsx" if isinstance(content, Workbook) else "In.csv")
        if isinstance(content, Workbook):
            content.save(file)
        else:
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tables.plan_import(file, "", Options(**options))

    return plan


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        GERMAN.encode("cp1252"),
        CLEAN.replace("2026-03-14", "46095").replace("2026-01-02", "46024"),
        CLEAN.replace("1234.5", "１２３４．５").replace("Café", "Café\xa0\0"),
        f"```csv\n{CLEAN}```\n",
        "sep=;\r\n" + GERMAN,
        "Spending\nMade on 2026-04-01\n\n" + CLEAN,
        "Spending,,,,\n,,,,\n" + CLEAN.replace("true\n", "true\n\n,,,,\n") + "Total,,1226.5,,\n",
        CLEAN.replace("2026-03-14", "3/14/26").replace("2026-01-02", "1/2/26"),
        CLEAN.replace("2026-03-14", '"March 14, 2026"').replace("2026-01-02", "2-Jan-26"),
        CLEAN.replace("1234.5", '"$1,234.50"').replace("-8", "($8.00)").replace("01234", '="01234"'),
    ],
)
def test_every_spelling_gives_the_same_table(plan, content):
    planned = plan(content)
    assert planned.rows == ROWS
    assert [each.type for each in planned.columns] == ["text", "text", "number", "date", "checkbox"]


def test_a_workbook_gives_the_same_table(plan):
    book = Workbook()
    for row in (
        ["Spending"],
        [],
        ["Item", "Zip", "Cost", "Day", "Paid"],
        ["Café", 1234, 1234.5, date(2026, 3, 14), True],
        ["Train", 90210, -8, date(2026, 1, 2), False],
    ):
        book.active.append(row)
    book.active["B4"].number_format = book.active["B5"].number_format = "00000"
    assert plan(book).rows == ROWS
    book.create_sheet("More").append(["Name", "Sum"])
    book["More"].append(["A", "=1+1"])
    with pytest.raises(Question, match="Sheet, More"):
        plan(book)
    assert "never calculated are left empty (B2)" in plan(book, sheet="More").remarks[0]


@pytest.mark.parametrize(
    ("content", "argument", "answers"),
    [
        ("Name,X\nA,03/04/2026\n", "date_order", {"dmy": "2026-04-03", "mdy": "2026-03-04"}),
        ("Name;X\nA;03.04.2026\n", "date_order", {"dmy": "2026-04-03", "mdy": "2026-03-04"}),
        ("Name;X\nA;1.234\n", "decimal", {".": 1.234, ",": 1234}),
    ],
)
def test_what_can_be_read_two_ways_is_asked(plan, content, argument, answers):
    with pytest.raises(Question, match=r"in row 2 of In\.csv, under X") as asked:
        plan(content)
    assert (asked.value.argument, asked.value.options) == (argument, tuple(answers))
    for answer, value in answers.items():
        assert plan(content, **{argument: answer}).rows == {"In/A.md": {"X": value}}


def test_what_is_left_out_is_told(plan):
    planned = plan("Remark,Item,Mass,Cost\n,,kg,\nRipe,Fig,1,#DIV/0!\n,Nut,2,5\nRed,Plum,3,6\n")
    assert list(planned.rows) == ["In/Fig.md", "In/Nut.md", "In/Plum.md"]
    assert planned.rows["In/Fig.md"] == {"Remark": "Ripe", "Mass": 1}
    assert planned.remarks == ["Row 2 is left out: “kg”.", "Cost: “#DIV/0!” is taken as empty."]


def test_a_file_without_a_header_is_asked_about(plan):
    with pytest.raises(Question, match="Which row has the names"):
        plan("A,1\nB,2\n")
    assert list(plan("A,1\nB,2\n", header=0).rows) == ["In/A.md", "In/B.md"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (",,\n\n", "is empty"),
        ('A,B\n1,"open\n2,3\n', "line 2 does not end"),
        ("A,B\nx,y\nx,y\nx,y,z\n", "Row 4 of In.csv has more cells"),
        (b"%PDF-1.4", "misnamed"),
    ],
)
def test_a_bad_file_names_its_fault(plan, content, cause):
    with pytest.raises(BadInput, match=cause):
        plan(content)


def test_titles_that_are_no_file_names_are_kept_as_cells(plan, tables, vault):
    apply(vault, plan("Name,Id,Size\n../a,12345678901234567890,1\nb,2,2\nB,3,3\n,4,big\n").edits)
    shown = tables.open("In")
    assert column(shown, "Name") == {"-a": "../a", "b": "b", "B 2": "B", "Untitled": None}
    assert [each.label for each in shown.result().columns] == ["File name", "Name", "Id", "Size"]
    assert (column(shown, "Id")["-a"], column(shown, "Size")["b"]) == ("12345678901234567890", "2")


def test_an_import_adds_to_nothing_and_is_whole_or_absent(plan, put, vault, root):
    cancel = Cancel()
    with pytest.raises(Cancelled):
        apply(vault, plan(CLEAN).edits, lambda done, total: cancel.set(), cancel)
    assert vault.notes() == []
    put("in/Mine.md")
    with pytest.raises(BadInput, match="has notes already"):
        plan(CLEAN)


@pytest.fixture
def odd(plan, tables, vault):
    text = (
        'Name,Text,Zip,Cost,At\nA,=1+1,007,-2.5,2026-03-02 09:14\nB,"@x\n""y"", z",010,3,2026-03-03 10:00\n'
    )
    apply(vault, plan(text).edits)
    return tables.open("In").result()


def test_exported_text_stays_text(odd, tmp_path):
    assert list(csv.reader(io.StringIO(to_csv(odd))))[1] == [
        "A",
        "'=1+1",
        "007",
        "-2.5",
        "2026-03-02T09:14:00",
    ]
    export(odd, tmp_path / "out.xlsx")
    cells = load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells] == ["A", "=1+1", "007", -2.5, datetime(2026, 3, 2, 9, 14)]
    assert cells[1].data_type == "s"


@pytest.mark.parametrize("name", ["Out.csv", "Out.xlsx"])
def test_an_export_imports_as_the_same_table(odd, tables, vault, tmp_path, name):
    export(odd, tmp_path / name)
    apply(vault, tables.plan_import(tmp_path / name).edits)
    assert [row.cells for row in tables.open("Out").result().rows] == [row.cells for row in odd.rows]
