import json
import pickle

import numpy as np
import pytest

from engine import InputError, messages
from engine.messages import joined, message, stored, worded

GERMAN = {"“{}” has {:,} rows.": "{1:,} Zeilen hat „{0}“.", "Row {row}: {why}": "Zeile {row}: {why}"}


@pytest.fixture
def in_german(monkeypatch):
    def read(content):
        text = json.dumps(stored(content))
        monkeypatch.setattr(messages, "_fill_in", lambda code, *a, **k: GERMAN.get(code, code).format(*a, **k))
        return worded(json.loads(text))

    return read


def test_a_stored_message_is_worded_when_it_is_read(in_german):
    rows = message("“{}” has {:,} rows.", "{a}", np.int64(1200))
    quoted = message("Row {row}: {why}", row=2, why=InputError(rows))
    content = {"notes": [rows + "!", "- " + rows, joined("; ", [quoted, "", "her {own} words"])], "count": 3}
    assert in_german(content) == {
        "notes": [
            "1,200 Zeilen hat „{a}“.!",
            "- 1,200 Zeilen hat „{a}“.",
            "Zeile 2: 1,200 Zeilen hat „{a}“.; her {own} words",
        ],
        "count": 3,
    }


def test_an_error_keeps_its_problems_and_their_codes_between_processes():
    problems = (message("“{}” has {:,} rows.", "a", 2), "Plain.")
    assert stored(pickle.loads(pickle.dumps(InputError(*problems))).problems) == stored(problems)
