import datetime
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import limits
from knowledge.core.tabular import mending, workbooks
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.writing import csv_lines
from knowledge.files.reading import read_file
from tests.files.reading import network_file, ods, ods_cell, problems, rezipped, stream, table, xlsx, zipped

CLEAN = "name,colour,size\nfirst,grün,2\nsecond,NA,3\n"
CELLS = [["name", "colour", "size"], ["first", "grün", "2"], ["second", "NA", "3"]]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", "\n  \n")),
        *(top + CLEAN for top in ("Report,,\n,,\n", "# Exported: today\n", "Made by,someone\n\n", "About,,Sizes\n")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "Total,,5\n",
        CLEAN + "name,colour,size\n",
        CLEAN.replace("ü", "u\u0308").replace("first", "\xa0first\u200b"),
        ",name,colour,size\n0,first,grün,2\n1,second,NA,3\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert table(content) == CELLS


@pytest.mark.parametrize("sign", ["≥5", "✓", "±", "€"])
def test_a_lone_sign_in_a_short_file_is_still_utf8(sign):
    assert table(f"a,b\n{sign},1\n")[1] == [sign, "1"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.encode("cp1252"), "line 2 is not text in UTF-8"),
        ("a,b\r\nx,y\r\nżółć,1\r\n".encode("cp1250"), "line 3 is not text in UTF-8"),
        ((CLEAN + "plain,text,1\n" * 60_000).encode() + b"stray,\xa0,1\n", "line 60,004 is not text in UTF-8"),
        (CLEAN.encode("utf-16") + b"\x00\xdc", "line 4 is not text in UTF-16"),
    ],
    ids=["Windows-1252", "Polish", "one stray byte", "half a surrogate pair"],
)
def test_other_encodings_are_refused_and_never_garbled(content, said):
    for message in (problems(table, content), problems(network_file, content, "t.net")):
        assert said in message
        assert "Save the file again as UTF-8" in message


def test_an_encoding_can_be_named_but_a_byte_order_mark_overrules_it():
    for saved_as in ("cp1251", "utf-8-sig", "utf-16"):
        assert read_table(stream("имя,цвет\n1,2\n".encode(saved_as)), "t.csv", "cp1251").header == ["имя", "цвет"]
    for unknown in ("klingon", "zip"):
        assert f"“{unknown}” is not known" in problems(read_table, stream(CLEAN), "t.csv", unknown)


@pytest.mark.parametrize(("encoding", "state"), [("windows-1250", "żółć"), ("ISO-8859-1", "grün"), ("Shift_JIS", "緑")])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, state):
    content = f"""<?xml version="1.0" encoding="{encoding}"?><BIF><NETWORK>
    <VARIABLE><NAME>a</NAME><OUTCOME>{state}</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
    <DEFINITION><FOR>a</FOR><TABLE>.5 .5</TABLE></DEFINITION></NETWORK></BIF>"""
    assert network_file(content.encode(encoding), "t.xml").network()["a"].states == (state, "no")


def test_separators_inside_cells_do_not_divide_them():
    assert table("a;b\nx;0,8\ny;0,3\n")[1] == ["x", "0,8"]
    assert table("id,findings\n1,a;b;c\n2,d;e;f\n")[1] == ["1", "a;b;c"]
    assert table("a\tb\nx\tsoft, firm, wet\ny\tsoft, firm, dry\n")[1] == ["x", "soft, firm, wet"]


def test_none_and_na_are_values_and_only_an_empty_cell_is_missing():
    assert [row[1] for row in table("id,halo\n1,None\n2,NA\n3,Wide\n4,\n")[1:]] == ["None", "NA", "Wide", ""]


def test_what_was_passed_over_is_said():
    sheet = read_table(stream("Report\n\na,b,,c\n1,2,x,3\nTotal,2,,3\n"), "t.csv")
    assert [row.number for row in sheet.rows] == [4]
    assert [any(word in notice for notice in sheet.notices) for word in ("row 3", "column C", "totals")] == [True] * 3
    assert sheet.place(4, "c") == "t.csv, row 4, column “c” (D4)"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n1,0,8\n1,2\n3,0,5\n", "row 5 has more cells"),
        ('a,b\n1,"open\n2,3\n', "row 2 cannot be read"),
        ("a,b,a\n1,2,3\n", "two columns are named “a”"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81\x8d", "not text"),
        (b"\xd0\xcf\x11\xe0 old", "old Excel file"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, said):
    assert said in problems(table, content)


def test_text_is_streamed():
    file = io.BytesIO(b"a,b\n" + b"1,2\n" * 500_000)
    next(read_table(file, "t.csv").rows)
    assert file.tell() < 100_000


def test_workbook_cells_read_as_they_are_shown():
    row = [1, 0.1 + 0.2, True, datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30), "#DIV/0!"]
    shown = ["1", "0.3", "true", "2024-03-01", "2024-03-01 09:30:00", "#DIV/0!"]
    assert table(xlsx({"Notes": [["Read me"]], "Data": [list("abcdef"), row]}), "t.xlsx")[1] == shown


def test_merged_cells_apply_to_all_that_they_cover():
    rows = [["A title"], ["a", "b", "c"], ["x", "y"], [None, "1", "2"]]
    expected = [["a", "b", "c"], ["x", "y", "y"], ["x", "1", "2"]]
    assert table(xlsx({"s": rows}, merges=["A1:C1", "A3:A4", "B3:C3"]), "t.xlsx") == expected
    covered = "<table:covered-table-cell/>"
    content = ods(
        "".join(map(ods_cell, "abc")),
        ods_cell("x", 'table:number-rows-spanned="2"') + ods_cell("y", 'table:number-columns-spanned="2"') + covered,
        covered + ods_cell("1") + ods_cell("2"),
        '<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="1024"/>'
        "</table:table-row>",
    )
    assert table(content, "t.ods") == expected


def test_a_formula_without_a_result_is_not_taken_for_a_blank():
    assert "cell B2" in problems(table, xlsx({"s": [["a", "b"], [1, "=1-A2"]]}), "t.xlsx")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('<c r="B2"><f>A2</f><v>1</v></c>', "1"),
        ('<c r="B2" t="str"><f>""</f><v></v></c>', ""),
        ('<c r="B2" s="0"/>', ""),
        ('<c s="0" r="B2" t="n"><f t="shared" si="0"/></c>', None),
        ("<c>\n <f>A2&gt;1</f>\n <v/>\n</c>", None),
    ],
)
@pytest.mark.parametrize("prefix", ["", "x:"])
def test_only_a_formula_without_a_result_is_refused_however_it_is_written(cell, value, prefix):
    rows = f'<row r="1"><c><v>7</v></c><c><v>8</v></c></row><row r="2"><c r="A2"><v>1</v></c>{cell}</row>'
    sheet = re.sub("</?", rf"\g<0>{prefix}", f'<worksheet xmlns:x="x"><sheetData>{rows}</sheetData></worksheet>')
    content = rezipped(xlsx({"Data": CELLS}), "xl/worksheets/sheet1.xml", lambda xml: sheet)
    if value is None:
        assert "cell B2 of “Data” is a formula" in problems(table, content)
    else:
        assert table(content)[1] == ["1", value]


def test_a_dimension_that_starts_in_row_0_does_no_harm():
    content = rezipped(xlsx({"s": CELLS}), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"A1:C3", b"A0:A1"))
    assert table(content, "t.xlsx") == CELLS


def test_a_chart_and_an_empty_sheet_are_passed_over():
    book, file = openpyxl.load_workbook(stream(xlsx({"Empty": [], "s": CELLS}))), io.BytesIO()
    book.create_chartsheet("Chart", 0)
    book.save(file)
    assert table(file.getvalue(), "t.xlsx") == CELLS


def test_shared_text_counts_each_time_that_it_is_used(monkeypatch):
    cells = "".join(f'<row><c t="s"><v>0</v></c><c><v>{number}</v></c></row>' for number in range(100))
    sheet = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    with zipfile.ZipFile(stream(xlsx({"s": CELLS}))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    strings = f"<sst><si><t>{'x' * 1000}</t></si></sst>"
    content = zipped(files | {"xl/worksheets/sheet1.xml": sheet, "xl/sharedStrings.xml": strings})
    assert table(content)[99] == ["x" * 1000, "99"]
    monkeypatch.setattr(limits, "MAX_UNPACKED_WORKBOOK_BYTES", 50_000)
    assert "50,000 characters" in problems(table, content)


def test_a_large_sheet_is_refused_by_its_first_and_last_rows_before_it_is_parsed(monkeypatch):
    member, formatted = "xl/worksheets/sheet1.xml", b'<row r="900"><c r="Z900" s="0"/></row></sheetData>'
    content = xlsx({"s": [["a", "b", "c"], *([n, n] for n in range(99))]})
    content = rezipped(content, member, lambda xml: xml.replace(b"</sheetData>", formatted))
    monkeypatch.setattr(mending, "_EDGE_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_CELLS", 300)
    assert len(workbooks._tabs_in(content, "t.xlsx", 10_000)[0].cells) == 100
    monkeypatch.setattr(limits, "MAX_CELLS", 299)
    monkeypatch.delattr(workbooks.calamine, "CalamineWorkbook")
    assert "up to cell C100, has more than 299 cells" in problems(workbooks._tabs_in, content, "t.xlsx", 10_000)


def test_a_workbook_with_too_many_rows_for_a_base_is_refused_before_it_is_understood(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BASE_ROWS", 3)
    sheets = {"links": [["diagnosis", "finding"], *[["a", "b"]] * 2], "findings": [["finding"], ["b"], ["c"]]}
    assert "t.xlsx has more than 3 rows" in problems(read_file, io.BytesIO(xlsx(sheets)), "t.xlsx")
    sheets["notes"] = sheets.pop("findings")
    assert "3 rows" not in problems(read_file, io.BytesIO(xlsx(sheets)), "t.xlsx")


def test_a_small_workbook_that_would_fill_memory_is_refused():
    small, member = xlsx({"s": [["a", "b"], [1, 2]]}), "xl/worksheets/sheet1.xml"
    far = rezipped(small, member, lambda xml: xml.replace(b'r="B2"', b'r="XFD1048576"'))
    assert "XFD1048576" in problems(table, far, "t.xlsx")
    nearer = rezipped(small, member, lambda xml: xml.replace(b'r="B2"', b'r="Z400000"'))
    assert "sheet “s”, up to cell Z400000, has more than 10,000,000 cells" in problems(table, nearer, "t.xlsx")
    wide = ods_cell("x", 'table:number-columns-repeated="16000"')
    assert "limit" in problems(
        table, ods(f'<table:table-row table:number-rows-repeated="999999">{wide}</table:table-row>')
    )
    assert "is empty" in problems(table, ods(ods_cell('<text:s text:c="2000000000"/>')))
    entities = rezipped(small, member, lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml)
    assert "damaged" in problems(table, entities, "t.xlsx")


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        *((limit, "a,b,c,d\n" + "1,2,3,4\n" * 4) for limit in ("FILE_BYTES", "ROWS", "COLUMNS", "LINE_CHARACTERS")),
        *((limit, xlsx({"s": CELLS})) for limit in ("DOCUMENT_BYTES", "UNPACKED_WORKBOOK_BYTES", "ARCHIVE_MEMBERS")),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_each_limit_is_kept(monkeypatch, limit, content):
    monkeypatch.setattr(limits, f"MAX_{limit}", 3)
    assert "more than 3 " in problems(table, content)


def test_arff():
    content = """% a comment
    @RELATION r
    @attribute 'the size' {small, 'very, large'}
    @ATTRIBUTE age numeric
    @data
    'very, large', ? % unknown
    {1 40}
    """
    assert table(content, "t.arff") == [["the size", "age"], ["very, large", ""], ["small", "40"]]
    assert read_table(stream(content), "t.arff").declared == {"the size": ["small", "very, large"]}
    assert "row 8 has 1 values" in problems(table, content + "small\n", "t.arff")


def test_netica_cases():
    content = "// ~->[CASE-1]->~\n/* two\nlines */\nIDnum NumCases A B\n7 2 x * // twice\n8\t1\t{x, y}\t?\n"
    assert table(content, "t.cas") == [["id", "A", "B"], ["7", "x", ""], ["7", "x", ""], ["8", "x|y", ""]]


def test_the_soybean_cases_read_alike_from_arff_and_csv(reference):
    arff, text = ((reference / "cases" / name).read_bytes() for name in ("soybean.arff", "soybean.csv"))
    assert table(arff, "s.arff") == table(text)
    assert len(table((reference / "formats" / "Vehicles.cas").read_bytes(), "v.cas")) == 101


def test_formulas_are_written_as_text():
    assert list(csv_lines([["=1+1", "@a", "-0.5", "+ve", None, -2]])) == ["'=1+1,'@a,-0.5,'+ve,,-2\n"]


@given(st.lists(st.lists(st.text("ab=+-@'\",;\n é", max_size=6).map(str.strip), min_size=2, max_size=2), max_size=6))
def test_what_is_written_reads_back(rows):
    rows = [["first", "second", "id"], *([*row, str(number)] for number, row in enumerate(rows))]
    assert table("".join(csv_lines(rows))) == rows
