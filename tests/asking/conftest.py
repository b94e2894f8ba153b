import pytest

from tests.asking.people import Editor, Grower, open_desk


@pytest.fixture
def editor(base, make_user):
    """She has said that someone answers."""
    user = make_user("erika", editor_of=base, email="erika@institute.example")
    open_desk(base, user)
    return Editor(user)


@pytest.fixture
def grower(base, editor):
    return Grower(base)
