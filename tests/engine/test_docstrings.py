import doctest
from importlib import import_module
from pathlib import Path

import pytest

import engine

ROOT = Path(engine.__file__).parents[1]
WITH_EXAMPLES = [path for path in sorted(ROOT.glob("engine/**/*.py")) if ">>> " in path.read_text(encoding="utf-8")]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_in_docstrings_run(path):
    failed, tried = doctest.testmod(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert tried and not failed
