from io import BytesIO

import pytest

from knowledge import examples
from knowledge.drafts import has_unpublished_edits
from knowledge.files.exporting import write_base
from knowledge.files.importing import read_base
from knowledge.models import KnowledgeBase, Picture, Version
from knowledge.versions import compiled


@pytest.mark.django_db
def test_loading_publishes_both_examples_once_with_their_drawings(client):
    examples.load()
    examples.load()

    assert sorted(Version.objects.values_list("base__slug", flat=True)) == ["apple-storage", "liver"]
    for base in KnowledgeBase.objects.all():
        assert base.visibility == KnowledgeBase.Visibility.PUBLIC
        assert not has_unpublished_edits(base)

    base = KnowledgeBase.objects.get(slug=examples.APPLE)
    apple = compiled(base.current)
    assert len(apple.settings.pictures) == 1
    assert all(len(diagnosis.pictures) == 1 for diagnosis in apple.diagnoses)
    for finding in apple.findings.values():
        assert len({state.pictures[0].digest for state in finding.states}) == len(finding.states)

    pictures = list(apple.document.pictures())
    assert all(picture.drawing for picture in pictures)
    assert {p.digest for p in pictures} == set(Picture.objects.filter(base=base).values_list("digest", flat=True))
    response = client.get(f"/pictures/apple-storage/{pictures[-1].digest}/320.webp")
    assert (response.status_code, response["Content-Type"]) == (200, "image/webp")


def test_a_base_with_an_examples_slug_is_left_alone(make_base):
    own = make_base(slug=examples.APPLE, public=False)
    version = own.current
    examples.load()
    own.refresh_from_db()
    assert (own.current, own.visibility) == (version, KnowledgeBase.Visibility.PRIVATE)
    assert KnowledgeBase.objects.filter(slug=examples.LIVER).exists()


def test_the_apple_workbook_serves_as_a_template(apple):
    workbook = write_base(apple.document, ".xlsx")
    imported = read_base(BytesIO(workbook.data), "template.xlsx")
    assert not imported.notices
    assert imported.document == apple.document
