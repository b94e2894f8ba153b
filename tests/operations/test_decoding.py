import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine import InputError, limits
from knowledge.core.decoding import decoded, end_children
from tests.files.reading import table, xlsx
from tests.operations import decoders


@pytest.fixture(autouse=True)
def fresh_children(monkeypatch):
    monkeypatch.setattr("knowledge.core.decoding.LONG_SECONDS", 600)  # however busy this machine is
    end_children()
    yield
    end_children()


def child():
    return decoded(decoders.whose, b"", "a.png")[0]


def test_one_child_serves_file_after_file_without_django_and_outlives_a_refusal():
    first = child()
    assert table(xlsx({"s": [["a", "b"], [1, 2]]})) == [["a", "b"], ["1", "2"]]
    with pytest.raises(InputError, match=r"a\.png is wrong"):
        decoded(decoders.refuse, b"", "a.png")
    assert decoded(decoders.whose, b"data", "b.png") == (first, b"data", False)
    assert first != os.getpid()


@pytest.mark.parametrize(
    ("decoder", "limit", "said"),
    [
        (decoders.crash, ("MAX_DECODING_SECONDS", 120), "a.png is damaged"),
        (decoders.spin, ("MAX_DECODING_SECONDS", 1), "a.png takes over 1 seconds"),
        pytest.param(
            decoders.swell,
            ("MAX_DECODING_BYTES", 10**9),
            "limit of 1,000 MB",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps the limit on memory"),
        ),
    ],
)
def test_a_bad_file_costs_only_itself(monkeypatch, decoder, limit, said):
    first = child()
    with monkeypatch.context() as patched, pytest.raises(InputError, match=said):
        patched.setattr(limits, *limit)
        decoded(decoder, b"", "a.png")
    assert child() != first


def test_a_child_that_has_ended_is_replaced_without_blaming_the_file():
    os.kill(first := child(), signal.SIGTERM)
    assert child() != first


def test_a_child_that_worked_long_gives_its_memory_back(monkeypatch):
    monkeypatch.setattr("knowledge.core.decoding.LONG_SECONDS", 0)
    assert child() != child()


def test_callers_at_once_get_their_own_replies():
    files = [bytes([number]) * 200_000 for number in range(20)]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda data: decoded(decoders.whose, data, "a.png")[1], files)) == files


def test_the_child_ignores_the_current_folder(monkeypatch, tmp_path):
    for module in ("engine", "knowledge", "pickle"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert child()


def test_the_child_works_where_resource_does_not_exist(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['resource'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert child()


def test_a_child_that_cannot_start_is_not_taken_for_a_bad_file(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="could not start"):
        child()
