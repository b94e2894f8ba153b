import pytest

from tests.operations.installation import installing


@pytest.fixture
def install(tmp_path):
    with installing(tmp_path) as install:
        yield install


@pytest.fixture
def grid(tmp_path):
    """grid(soft_if_blue) writes a sheet with `soft` and nine weak signs."""

    def grid(soft_if_blue=0.8):
        path = tmp_path / "moulds.csv"
        signs = "".join(f",sign {number}" for number in range(9))
        path.write_text(f"diagnosis,soft{signs}\nblue,{soft_if_blue}{',0.6' * 9}\ngrey,0.3{',0.4' * 9}\n")
        return path

    return grid
