import pytest

from knowledge import examples
from knowledge.core.compiled import Compiled


@pytest.fixture(scope="session")
def apple():
    return Compiled(examples.read(examples.APPLE).document)


@pytest.fixture(scope="session")
def liver():
    return Compiled(examples.read(examples.LIVER).document)
