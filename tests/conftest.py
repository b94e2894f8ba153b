import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests import bases

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
gc.set_threshold(50_000)  # Thousands of collected tests make each search for cycles dear.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`-m database` picks the tests that a second database could fail."""
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db", "install"} & {*item.fixturenames}:
            item.add_marker("database")


@pytest.fixture(scope="session")
def reference():
    """The folder of real networks, cases and photos, which are not part of this project."""
    if not os.environ.get("TELLTALE_REFERENCE_DATA"):
        pytest.skip("TELLTALE_REFERENCE_DATA does not name the folder of reference data")
    return Path(os.environ["TELLTALE_REFERENCE_DATA"])


@pytest.fixture
def make_base(db):
    """make_base(document, slug, public=True) gives a published base."""
    from knowledge.publishing import publish_document

    def make(document=None, slug="moulds", public=True):
        return publish_document(slug, document or bases.moulds(), public=public).base

    return make


@pytest.fixture
def base(make_base):
    return make_base()


@pytest.fixture
def make_user(django_user_model):
    """make_user("name", editor_of=base, evaluator_of=base, official_of=base). The password is the name."""

    def make(name, editor_of=None, evaluator_of=None, official_of=None, **fields):
        user = django_user_model.objects.create_user(name, password=name, **{"is_staff": bool(editor_of), **fields})
        for base, role in ((editor_of, "editors"), (evaluator_of, "evaluators"), (official_of, "officials")):
            if base:
                getattr(base, role).add(user)
        return user

    return make


@pytest.fixture
def allowances(settings, monkeypatch):
    """The settings, with the default limits on visitors in force and nothing counted yet."""
    from diagnose import allowance
    from pages.sharing import Tally
    from telltale import settings as defaults

    for name in ("RATE_LIMIT", "ADDRESS_BYTES", "ANONYMOUS_BYTES"):
        setattr(settings, name, getattr(defaults, name))
    for name, tally in list(vars(allowance).items()):
        if isinstance(tally, Tally):
            monkeypatch.setattr(allowance, name, Tally(tally.seconds))
    return settings
