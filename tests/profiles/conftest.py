import pytest

from knowledge.core.compiled import Compiled
from tests.profiles.miniature import imported


@pytest.fixture(scope="session")
def tiny():
    return Compiled(imported().document)


@pytest.fixture
def rare(make_base):
    return make_base(imported().document, "rare")
