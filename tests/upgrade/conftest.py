import pytest

from tests.operations.installation import installing


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    with installing(tmp_path_factory.mktemp("upgrade")) as install:
        yield install
