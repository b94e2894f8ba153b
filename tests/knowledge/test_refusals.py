"""Input past a limit is refused before it is worked on, by a message that names the limit."""

import gzip
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from engine import InputError, limits
from evaluation.learning import plans
from evaluation.learning.casetable import read_case_table
from knowledge.core.tabular.reading import read_sheet_of_base, read_table
from knowledge.files.importing import read_path


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_too_many_rows_are_refused_before_the_first_is_read(monkeypatch, ending, saved):
    def table(rows):
        return read_table(BytesIO(saved(f"id,name{ending}" + f"1,Ċč{ending}" * rows)), "a.csv")  # 0x0A, 0x0D in UTF-16

    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    assert len(list(table(99).rows)) == 99
    with pytest.raises(InputError, match="more than 100 rows"):
        table(101)


def test_a_bases_sheet_is_measured_in_rows_and_not_in_lines(monkeypatch):
    def sheet(rows):
        return read_sheet_of_base(BytesIO(b"diagnosis,finding\n" + b'a,"two\nlines"\n\n' * rows), "links.csv", None)

    monkeypatch.setattr(limits, "MAX_BASE_ROWS", 100)
    assert len(list(sheet(100).rows)) == 100
    with pytest.raises(InputError, match="more than 100 rows"):
        sheet(101)


@pytest.mark.parametrize(("name", "head"), [("a.bif", "network a"), ("a.net", "net"), ("a.dne", "bnet a")])
def test_nested_braces(tmp_path, name, head):
    (path := tmp_path / name).write_text(head + " {" * 101 + " }" * 101)
    with pytest.raises(InputError, match="more than 100 levels of braces"):
        read_path(path)


def test_diagnoses_to_learn():
    text = "diagnosis,soft\n" + "".join(f"d{number % 2001},yes\n" for number in range(6003))
    with pytest.raises(InputError, match="the limit is 2,000 diagnoses"):
        plans.labelled(read_case_table(BytesIO(text.encode()), "a.csv", "diagnosis"), "diagnosis")


def test_photos_in_one_request(admin_client, base):
    photos = [SimpleUploadedFile(f"{number}.jpg", b"x") for number in range(501)]
    reply = admin_client.post("/kb/moulds/start/", {"photos": photos})
    assert (reply.status_code, "More than 500 files" in reply.text) == (400, True)
