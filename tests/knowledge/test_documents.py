import io
import os
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time, timedelta

import docx
import openpyxl
import pptx
import pypdf
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl.styles import Font
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

from notewright.errors import BadInput
from notewright.knowledge.documents import Part, extract
from notewright.knowledge.formats import limits
from notewright.knowledge.formats.cells import shown
from notewright.vault.files import DOCUMENT_SUFFIXES


def lines(file):
    return [line for part in extract(file) for line in part.text.split("\n") if line]


def refused(file, cause):
    with pytest.raises(BadInput, match=cause) as raised:
        extract(file)
    assert str(raised.value).startswith(file.name + " ")


def write_pdf(file, *pages):
    """A page is its text, or a picture."""
    canvas = Canvas(str(file))
    for page in pages:
        if isinstance(page, str):
            canvas.drawString(72, 700, page)
        else:
            canvas.drawInlineImage(page, 0, 0)
        canvas.showPage()
    canvas.save()
    return file


def write_workbook(file, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.active.title = "Budget"
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file


def repack(file, member, change):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, change(data) if name == member else data)
    return file


@pytest.fixture
def put(tmp_path):
    def put(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return put


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The bytes of a small file of each kind that is not text."""
    folder = tmp_path_factory.mktemp("samples")
    write_pdf(folder / "a.pdf", "Hello")
    write_workbook(folder / "a.xlsx", [["Hello"]])
    document = docx.Document()
    document.add_paragraph("Hello")
    document.save(folder / "a.docx")
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Hello"
    deck.save(folder / "a.pptx")
    return {file.suffix: file.read_bytes() for file in folder.iterdir()}


def test_pdf_pages_keep_their_numbers_around_a_picture(tmp_path):
    file = write_pdf(tmp_path / "Lease.PDF", "Rent is £950.", Image.new("L", (9, 9)), "Café terms")
    assert extract(file) == [Part("page 1", "Rent is £950."), Part("page 3", "Café terms")]


def test_a_sentence_wrapped_by_the_page_is_one_line(tmp_path):
    sentence = "The tenant pays " + "the rent and 12 Euro for the water, " * 9 + "in advance."
    styles = getSampleStyleSheet()
    story = [Paragraph("Rent", styles["Heading1"]), Paragraph(sentence), Paragraph("No pets.")]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build(story)
    assert lines(tmp_path / "a.pdf") == ["Rent", sentence, "No pets."]


def test_pdfs_are_read_from_many_threads(tmp_path):
    files = [write_pdf(tmp_path / f"{n}.pdf", *[f"File {n}"] * 5) for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lines, files)) == [[f"File {n}"] * 5 for n in range(16)]


def test_a_scan_is_told_from_a_blank_pdf(tmp_path):
    refused(write_pdf(tmp_path / "Scan.pdf", Image.new("L", (9, 9))), "is scanned")
    refused(write_pdf(tmp_path / "Blank.pdf", ""), "is empty")


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-256"])
def test_only_a_password_to_open_stops_a_pdf(tmp_path, algorithm):
    for name, password in ("Locked.pdf", "secret"), ("No printing.pdf", ""):
        writer = pypdf.PdfWriter(clone_from=write_pdf(tmp_path / "a.pdf", "Hello"))
        writer.encrypt(password, "owner", algorithm=algorithm)
        writer.write(tmp_path / name)
    refused(tmp_path / "Locked.pdf", "is encrypted")
    assert lines(tmp_path / "No printing.pdf") == ["Hello"]


def test_word_keeps_headings_lists_and_tables_in_order(tmp_path):
    document = docx.Document()
    document.add_heading("Quote", 0)
    document.add_paragraph("Before.")
    document.add_heading("Prices", 2)
    table = document.add_table(3, 3)
    for cell, text in zip(
        table._cells, ["Room", "Job", "Cost", "Hall", "Paint", "£300", "", "Floor", "£450"], strict=True
    ):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_paragraph("After", "List Bullet")
    document.sections[0].footer.paragraphs[0].text = "Ref 77"
    document.save(tmp_path / "a.docx")
    assert lines(tmp_path / "a.docx") == [
        "# Quote",
        "Before.",
        "## Prices",
        "Room: Hall; Job: Paint; Cost: £300",
        "Room: Hall; Job: Floor; Cost: £450",
        "- After",
        "Ref 77",
    ]


def test_word_reads_tracked_changes_as_accepted_and_form_fields(tmp_path):
    document = docx.Document()
    body = f"""<w:sdt {nsdecls("w")}><w:sdtContent><w:p><w:r><w:t>Due in </w:t></w:r>
        <w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>14</w:t></w:r></w:ins>
        <w:hyperlink><w:r><w:t> days</w:t></w:r></w:hyperlink>
        <w:r><w:pict><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>
        </w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(body))
    document.save(tmp_path / "a.docx")
    assert lines(tmp_path / "a.docx") == ["Due in 14 days", "Boxed"]


def test_slides_give_titles_groups_tables_and_notes(tmp_path):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Plan\vfor May"
    table = slide.shapes.add_table(3, 2, 0, 9000, 900, 900).table
    for cell, text in zip(table.iter_cells(), ["Who", "Job", "Ann", "Tiles", "", "Grout"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(0, 100, 10, 10).text = "Grouped"
    slide.shapes.add_connector(1, 0, 0, 5, 5)
    slide.notes_slide.notes_text_frame.text = "Speak slowly."
    deck.save(tmp_path / "a.pptx")
    text = "# Plan for May\nGrouped\nWho: Ann; Job: Tiles\nWho: Ann; Job: Grout\n\nNotes: Speak slowly."
    assert extract(tmp_path / "a.pptx") == [Part("slide 2", text)]


def test_sheets_with_titles_gaps_merges_and_a_second_table(tmp_path):
    def change(sheet):
        sheet["D5"].number_format = '"£"#,##0.00'
        sheet.merge_cells("B5:B6")
        sheet.parent.create_sheet("Unused")
        sheet.parent.create_sheet("Über uns").append(["Owner", "Ann"])

    rows = [
        ["Kitchen budget"],
        ["Updated:", date(2026, 1, 5)],
        [],
        [None, "Item", "Paid", "Cost"],
        [None, "Tiles", date(2026, 3, 4), 1250.5],
        [None, None, None, 0],
        [],
        [None, "Sink", datetime(2026, 4, 3, 9, 30), 0.1 + 0.2],
        [],
        ["Fitter", "Days"],
        ["Bo", 3],
    ]
    budget, other = extract(write_workbook(tmp_path / "a.xlsx", rows, change))
    assert (budget.place, other) == ("sheet Budget", Part("sheet Über uns", "Owner: Ann"))
    assert budget.text.split("\n") == [
        "Kitchen budget",
        "Updated: 2026-01-05",
        "Item: Tiles; Paid: 2026-03-04; Cost: £1,250.50",
        "Item: Tiles; Cost: 0",
        "Item: Sink; Paid: 2026-04-03 09:30; Cost: 0.3",
        "Fitter: Bo; Days: 3",
    ]


def test_a_bold_row_of_dates_is_a_header(tmp_path):
    def change(sheet):
        for cell in sheet[1]:
            cell.font = Font(bold=True)

    rows = [["Item", date(2026, 1, 1), date(2026, 2, 1)], ["Gas", 80, 75]]
    assert lines(write_workbook(tmp_path / "a.xlsx", rows, change)) == [
        "Item: Gas; 2026-01-01: 80; 2026-02-01: 75"
    ]


def test_a_formula_gives_its_result_or_says_that_it_has_none(tmp_path):
    uncached = write_workbook(tmp_path / "a.xlsx", [["Total", "=1+2"]])
    assert lines(uncached) == ["Total: =1+2 (not calculated)"]
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_formula("A1", "=1+2", None, 3)
        sheet.write_formula("A2", "=2+2")
    assert lines(tmp_path / "b.xlsx") == ["3", "=2+2 (not calculated)"]
    repack(tmp_path / "b.xlsx", "xl/workbook.xml", lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))
    assert lines(tmp_path / "b.xlsx") == ["3", "0"]


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        (0.125, "0.0%", "12.5%"),
        (2.675, "0.00", "2.68"),
        (1e-7, "General", "0.0000001"),
        (5.0, "General", "5"),
        (-1234.5, '_-[$€-407] * #,##0.00_-;[Red](#,##0.00);"-"', "-€ 1,234.50"),
        (1234, r"#,##0\ \k\g", "1,234 kg"),
        (1_500_000, '0.0,,"m"', "1.5m"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (1.5, "0.0#", "1.5"),
        (0.5, "# ?/?", "0.5"),
        (12000, "0.00E+00", "12000"),
        (True, "General", "TRUE"),
        (datetime(2026, 3, 1), "mmm-yy", "March 2026"),
        (datetime(2026, 3, 4), "mm-dd-yy", "2026-03-04"),
        (time(9, 5), "h:mm", "09:05"),
        (timedelta(hours=37.5), "[h]:mm", "37:30"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, pattern, text):
    assert shown(value, pattern) == text


@pytest.mark.parametrize("claim", [b"A1:XFD1048576", b"A1:A1"])
def test_the_size_that_a_sheet_claims_is_ignored(tmp_path, claim):
    file = write_workbook(tmp_path / "a.xlsx", [["Item", "Cost"], ["Tea", 3]])
    repack(file, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"A1:B2", claim))
    assert lines(file) == ["Item: Tea; Cost: 3"]


@pytest.mark.parametrize(
    ("row", "count"),
    [(b"<row><c><v>1</v></c></row>", 1_000_000), (b'<row><c r="XFD9"/></row>', 2_000)],
    ids=["long", "wide"],
)
def test_a_vast_sheet_is_refused(tmp_path, row, count):
    file = write_workbook(tmp_path / "a.xlsx", [["Item"]])
    end = b"</sheetData>"
    refused(
        repack(file, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(end, row * count + end)), "cells"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_tables_in_each_encoding_and_with_each_separator(put, encoding, separator):
    text = 'Item~Note~Cost\r\nCafé~"says ""hi"";\nthen, bye"~£5\r\n~~\r\nStraße~~="007"\r\n'
    assert lines(put("a.csv", text.replace("~", separator).encode(encoding))) == [
        'Item: Café; Note: says "hi"; then, bye; Cost: £5',
        "Item: Straße; Cost: 007",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Item;Cost\nTea;1,50\nJam;2,75", ["Item: Tea; Cost: 1,50", "Item: Jam; Cost: 2,75"]),
        ("sep=:\nItem:Shop\nTea:Lidl", ["Item: Tea; Shop: Lidl"]),
        (
            "Prices, in euro\n\nA;B;C\n1;2;3\n4;5;6",
            ["Prices, in euro", "A: 1; B: 2; C: 3", "A: 4; B: 5; C: 6"],
        ),
        ("Bank,Acme\nA,B,C,D\n1,2,3,4", ["Bank; Acme", "A: 1; B: 2; C: 3; D: 4"]),
        ("Tea,3,4\nJam,5,6", ["Tea; 3; 4", "Jam; 5; 6"]),
        ("Item,2025,2026\nGas,80,75,high", ["Item: Gas; 2025: 80; 2026: 75; high"]),
        (",2025,2026\nItem,Cost,Cost\nGas,8,7", ["2025; 2026", "Item: Gas; 2025 Cost: 8; 2026 Cost: 7"]),
        ("Item,Cost\n\x1b[32mTea\x1b[0m\0,3", ["Item: Tea; Cost: 3"]),
        ("Name\nAnn\nBo", ["Name", "Ann", "Bo"]),
        ("Name,Age,Town", ["Name; Age; Town"]),
        ('Size,Item\n12" tall,Lamp', ['Size: 12" tall; Item: Lamp']),
    ],
)
def test_tables_as_people_save_them(put, text, expected):
    assert lines(put("a.csv", text)) == expected


def test_an_unclosed_quote_is_reported_by_its_line(put):
    refused(put("a.csv", 'A,B\n1,2\n3,"four\n5,6\n'), "line 3")


def test_a_page_gives_its_visible_text_and_fetches_nothing(put):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        page = f"""<!DOCTYPE html SYSTEM "{url}"><title>Tab</title><link href="{url}"><style>p {{}}</style>
            <script>alert(1)</script><nav>Home</nav><h1>Ferry <b>times</b></h1><!-- draft --><img src="{url}">
            <p>Fish &amp; ch<i>ips</i>
            daily<br>from&nbsp;noon<p hidden>Secret<ul><li><p>One<li>Two</ul>
            <table><caption>Fares</caption><tr><th>Port<th>Who<th>Fare<tr><td rowspan=2>Oban<td>Adult<td>£9
            <tr><td>Child<td>£4</table>{"<div>" * 1200}End"""
        assert lines(put("a.html", page)) == [
            "# Ferry times",
            "Fish & chips daily",
            "from noon",
            "- One",
            "- Two",
            "Fares",
            "Port: Oban; Who: Adult; Fare: £9",
            "Port: Oban; Who: Child; Fare: £4",
            "End",
        ]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("text", "declared", "encoding"),
    [
        ("Да", "koi8-r", "koi8-r"),
        ("東京", "Shift_JIS", "shift_jis"),
        ("“5 €”", "ISO-8859-1", "cp1252"),
        ("Café", "windows-1252", "utf-8"),
        ("Café", "no-such", "utf-8"),
        ("Café", "utf-8", "utf-16"),
    ],
)
def test_a_page_in_its_charset(put, text, declared, encoding):
    assert lines(put("a.htm", f'<meta charset="{declared}"><p>{text}'.encode(encoding))) == [text]


def test_text_keeps_its_lines(put):
    assert extract(put("a.txt", "\ufeffOne\r\n  two\r\rthree\x1b\n")) == [Part("", "One\n  two\n\nthree")]
    russian = "Встреча с врачом назначена на вторник, не забудьте взять паспорт и полис."
    assert lines(put("b.txt", russian.encode("cp1251"))) == [russian]


@pytest.mark.parametrize("suffix", [".docx", ".xlsx", ".pptx"])
def test_an_encrypted_office_file(put, samples, suffix):
    locked = io.BytesIO()
    OOXMLFile(io.BytesIO(samples[suffix])).encrypt("secret", locked)
    refused(put("Locked" + suffix, locked.getvalue()), "is encrypted")


@pytest.mark.parametrize("suffix", DOCUMENT_SUFFIXES)
def test_empty_and_misnamed_files(put, samples, suffix):
    refused(put("Empty" + suffix, b""), "is empty")
    picture = io.BytesIO()
    Image.new("L", (9, 9)).save(picture, "PNG")
    refused(put("Photo" + suffix, picture.getvalue()), "is misnamed")
    for kind in samples.keys() - {suffix}:
        refused(put("Other" + suffix, samples[kind]), f"is misnamed.*End its name in {kind}")


def test_a_download_that_was_cut_short(put, samples):
    for suffix, data in samples.items():
        assert lines(put("Whole" + suffix, data))[0].endswith("Hello")
        refused(put("Half" + suffix, data[: len(data) // 2]), "is broken")


def test_what_is_no_document(put, tmp_path):
    refused(tmp_path / "Gone.pdf", "is missing")
    refused(put("a.odt", "x"), "is not a document")
    refused(put("a.html", "<script>go()</script>"), "is empty")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "Pipe.txt")
        refused(tmp_path / "Pipe.txt", "is not a file")


def test_files_over_the_limits(put, samples, tmp_path, monkeypatch):
    bomb = repack(put("a.docx", samples[".docx"]), "word/document.xml", lambda xml: xml + b" " * 41_000_000)
    refused(bomb, "too large.*unpacked")
    refused(put("a.txt", b"a" * 10_000_001), "too large.*10 MB")
    refused(put("b.txt", b"a" * 5_000_001), "too large.*characters")
    monkeypatch.setattr(limits, "PAGES", 2)
    monkeypatch.setattr(limits, "CELLS", 3)
    refused(write_pdf(tmp_path / "a.pdf", "a", "b", "c"), "too large.*2 pages")
    refused(put("a.csv", "a,b\n1,2"), "too large.*3 filled cells")


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from([".pdf", ".xlsx"]), st.floats(0, 1), st.binary(min_size=1, max_size=20))
def test_damage_gives_text_or_a_message(put, samples, suffix, where, junk):
    data = samples[suffix]
    at = int(where * len(data))
    try:
        assert extract(put("a" + suffix, data[:at] + junk + data[at + len(junk) :]))
    except BadInput as error:
        assert str(error).startswith(f"a{suffix} is ")
