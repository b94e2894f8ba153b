"""The bundles and workbooks that release 0.1 exported."""

import pytest
from django.core.management import call_command

from knowledge.models import KnowledgeBase
from tests.upgrade import observing
from tests.upgrade.observing import FIXTURES, assert_alike

RECORDED = observing.recorded()


@pytest.mark.django_db
@pytest.mark.parametrize("name", ["store.zip", "store.xlsx", "ward.zip", "ward.xlsx"])
def test_an_export_gives_the_same_probabilities(client, name):
    slug = name.partition(".")[0]
    call_command("import_kb", FIXTURES / name, "--slug", slug, "--public")

    def post(action, answers):
        return client.post(f"/api/v1/kb/{slug}/{action}", {"answers": answers}, "application/json").json()

    found = [observing.differential(post("step", answers)) for answers in observing.ANSWERS[slug]]
    assert_alike(found, RECORDED["probabilities"][slug])
    assert post("advise", {})["decision"]
    if name == "store.zip":
        assert KnowledgeBase.objects.get().pictures.get().digest == RECORDED["blanks"]["picture"]
