import io

import pytest
from django.test import Client
from PIL import Image

from diagnose.cases.keys import create_key
from diagnose.sessions import start_session
from knowledge.core.document import Document, Settings, State, Utilities, UtilityClass
from tests.bases import diagnosis, finding
from tests.interview.writes import record_answer


def orchard():
    """Blue mould is likeliest once it is soft, but missing the rare, urgent black rot costs a hundred times more."""
    moulds = diagnosis("blue", "grey", "black")
    moulds.table.cells = {"": [0.5, 0.4, 0.1]}
    moulds.states[2].urgent = True
    size = finding("size", {"blue": [0.7, 0.3], "grey": [0.4, 0.6], "black": [0.5, 0.5]}, unit="mm", group="Outside")
    size.states = [State(key="small", high=10), State(key="large", low=10)]
    classes = [UtilityClass(name="Keep", members=["blue", "grey"]), UtilityClass(name="Destroy", members=["black"])]
    return Document(
        settings=Settings(
            name="Orchard", slip=0, utilities=Utilities(unit="€", classes=classes, losses=[[0, 1], [100, 0]])
        ),
        variables=[
            moulds,
            finding("soft", {"blue": "0.8", "grey": "0.2", "black": "0.5"}, synonyms=["mushy"], group="Outside"),
            finding("fur", {"blue": "0", "grey": "0.9", "black": "0"}),
            finding("smell", {"blue": "0.7", "grey": "0", "black": "0.1"}),
            finding("assay", {"blue": "0", "grey": "0", "black": "1"}, price=0.25),
            size,
        ],
    )


@pytest.fixture
def orchard_base(make_base):
    return make_base(orchard(), "orchard")


@pytest.fixture
def owner(make_user):
    return make_user("owner")


@pytest.fixture
def session(orchard_base, owner):
    """The owner's, with one answer: soft."""
    session = start_session(orchard_base.current, owner)
    record_answer(session, "soft", ["yes"])
    return session


@pytest.fixture
def caller(db):
    """caller(user) is a client that sends the user's key. It checks CSRF as a real server does."""

    def make(user=None):
        headers = {"Authorization": f"Bearer {create_key(user, 'test')}"} if user else {}
        return Client(enforce_csrf_checks=True, headers=headers)

    return make


@pytest.fixture
def photo():
    """photo() is an upload of 40 by 20 pixels, lying on its side and marked with a place."""

    def make(name="apple.jpg"):
        exif, file = Image.Exif(), io.BytesIO()
        exif[0x0112], exif[0x8825] = 6, {1: "N"}
        Image.new("RGB", (40, 20), "red").save(file, "JPEG", exif=exif)
        file.name = name
        file.seek(0)
        return file

    return make
