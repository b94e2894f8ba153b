"""Short ways to put text through the readers."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest

from engine import InputError
from engine.formats import read_network_file
from knowledge.core.compiled import Compiled
from knowledge.core.tables import network_of
from knowledge.core.tabular.reading import read_table
from knowledge.files.importing import read_base


def stream(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def table(content, name="t.csv"):
    sheet = read_table(stream(content), name)
    return [sheet.header, *(row.cells for row in sheet.rows)]


def imported(content, name="base.csv", **options):
    return read_base(stream(content), name, **options)


def network_file(content, name):
    return read_network_file(stream(content), name)


def problems(read, *arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    return str(caught.value)


def chances(document, answers=(), slip=0):
    base = Compiled(document)
    step = base.diagnoser(slip).step(base.names.answers(dict(answers)))
    return dict(zip((each.key for each in base.diagnoses), base.probabilities(step.posteriors), strict=True))


def xlsx(sheets, merges=()):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merges:
        book.worksheets[0].merge_cells(cells)
    book.save(buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def rezipped(data, member, change):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return zipped(files | {member: change(files[member])})


def ods_cell(text, attributes=""):
    return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'


def ods(*rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(
        row if row.startswith("<table:table-row") else f"<table:table-row>{row}</table:table-row>" for row in rows
    )
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Sheet1">{body}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def assert_same_numbers(first, second):
    one, other = network_of(first), network_of(second)
    assert {v.name: v.states for v in one} == {v.name: v.states for v in other}
    for variable in one:
        parents = other[variable.name].parents
        assert sorted(parents) == sorted(variable.parents)
        axes = [*map(parents.index, variable.parents), len(parents)]
        np.testing.assert_allclose(other.dense(variable.name).transpose(axes), one.dense(variable.name), atol=1e-12)
