"""A damaged file is either read or refused with a message. Nothing else may come out."""

import io
import random
import re
import zipfile

import pytest

from engine import InputError
from knowledge.core.tabular.writing import csv_lines
from knowledge.files.exporting import template_workbook, write_base
from knowledge.files.sheets.writing import sheets_of
from knowledge.publishing import freeze
from tests import bases
from tests.files.reading import imported, ods, ods_cell, rezipped, table, zipped

INSERTS = [*b'{ } ( ) ; , " = < > | % \\ 0 -1 1e999 nan 99999999999 /* # @undef \xff \x00 \x1f'.split(), b"\n", b""]


def samples():
    template = imported(template_workbook(), "t.xlsx").document
    general = imported(write_base(bases.ailments(), ".bif").data, "a.bif", diagnoses=["Flu"]).document
    folders = {
        f"{name}.zip": zipped({f"{sheet}.csv": "".join(csv_lines(rows)) for sheet, rows in sheets_of(document).items()})
        for name, document in (("grid", template), ("links", bases.ailments()), ("tables", general))
    }
    return folders | {
        **{
            f"a{kind}": write_base(bases.moulds(), kind).data
            for kind in (".bif", ".net", ".xdsl", ".csv", ".xlsx", ".zip")
        },
        "a.ods": ods(ods_cell("diagnosis") + ods_cell("a"), ods_cell("x") + ods_cell("often")),
        "a.dne": b"bnet n { define node S { states = (x, y); }; node diagnosis (S) { parents = (); probs = (.2, .8); };"
        b" node B { discrete = FALSE; levels = (0, 1, 2); parents = (diagnosis); functable = (1.5, #0); }; };",
        "a.bifxml": b"<BIF><NETWORK><VARIABLE><NAME>diagnosis</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME></VARIABLE>"
        b"<DEFINITION><FOR>diagnosis</FOR><TABLE>.2 .8</TABLE></DEFINITION></NETWORK></BIF>",
        "a.arff": b"@relation r\n@attribute a {x,'y z'}\n@attribute b real\n@data\nx,1\n{0 'y z'}\n",
        "a.cas": b"// c\nIDnum NumCases A\n1 2 x\n/* c */ 2 1 {x, y}\n",
    }


def mutated(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.9:
        members = [
            name for name in zipfile.ZipFile(io.BytesIO(data)).namelist() if not re.search("theme|docProps", name)
        ]
        return rezipped(data, rng.choice(members), lambda content: mutated(content, rng))
    parts = re.findall(rb"[\w.]+|.", data, re.S)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(parts))
        parts[start : start + rng.choice([0, 1, 1, 1, 4])] = [rng.choice(rng.choice([INSERTS, parts]))]
    return b"".join(parts)


def is_read(data, name):
    try:
        if name.endswith((".arff", ".cas")):
            table(data, name)
        else:
            freeze(imported(data, name, diagnoses=["diagnosis"] * name.endswith((".dne", ".bifxml"))).document)
    except InputError as error:
        assert all(error.problems)
        return False
    return True


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_mutated_files_are_read_or_refused_cleanly():
    rng = random.Random(0)
    for name, data in samples().items():
        assert is_read(data, name), name
        assert sum(is_read(mutated(data, rng), name) for _ in range(60)) < 60, name
