from dataclasses import replace
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from PIL import Image

from diagnose.sessions import start_session
from jobs.models import Job
from jobs.queue import run_job
from knowledge import drafts
from knowledge.examples import with_cover
from knowledge.examples.installing import Example, Standing, install, standings, update
from knowledge.models import Content, InstalledExample, KnowledgeBase, Version
from knowledge.publishing import publish, publish_document, roll_back
from telltale.examples import catalogue
from tests import bases

pytestmark = pytest.mark.django_db
MIGRATION = import_module("knowledge.migrations.0002_second_release")
PAGE = "/admin/examples/"


@pytest.fixture
def edition(tmp_path, monkeypatch):
    """edition(colour) ships a small example with a cover of that colour, as the only one."""
    for slug in list(catalogue.EXAMPLES):
        monkeypatch.delitem(catalogue.EXAMPLES, slug)

    def ship(colour, slug="moulds"):
        Image.new("RGB", (8, 8), colour).save(cover := tmp_path / "cover.webp")
        example = Example(slug, "Moulds", tmp_path, "*", lambda: with_cover(bases.moulds(), cover))
        monkeypatch.setitem(catalogue.EXAMPLES, slug, example)
        return example

    return ship


@pytest.fixture
def installed(edition):
    install(edition("red"))
    return KnowledgeBase.objects.get()


def command(*slugs):
    call_command("examples", *slugs, stderr=(said := StringIO()))
    return said.getvalue().strip()


def rename(base):
    def change(document):
        document.settings.name = "Mine"
        return "Renamed"

    drafts.edit_draft(base, None, change)


def test_a_newer_edition_becomes_the_next_version_once(installed, edition, client):
    first, session = installed.current, start_session(installed.current)
    old_cover = first.summary["pictures"][0]["digest"]
    assert command() == "moulds: Up to date."
    edition("green")
    assert [command(), command()] == ["moulds: Updated.", "moulds: Up to date."]

    base = KnowledgeBase.objects.get()
    session.refresh_from_db()
    assert (base.current.number, base.versions.count(), session.version) == (2, 2, first)
    assert drafts.load_draft(base) == base.current.content.document() != first.content.document()
    assert not drafts.has_unpublished_edits(base)
    assert base.pictures.get(removed=False).digest == base.current.summary["pictures"][0]["digest"]
    assert client.get(f"/pictures/moulds/{old_cover}/320.webp").status_code == 200
    edition("blue")
    assert command() == "moulds: Updated."


def test_a_hidden_example_stays_hidden(installed, edition):
    KnowledgeBase.objects.update(visibility="private")
    assert update(edition("green"))
    assert KnowledgeBase.objects.get().visibility == "private"


def test_other_files_with_the_same_content_add_no_version(installed, edition, tmp_path):
    (tmp_path / "notes.csv").write_text("remark")
    example = edition("red")
    assert update(example)
    assert (Version.objects.count(), standings(example)) == (1, [Standing.CURRENT])


@pytest.mark.parametrize(
    "touch",
    [
        rename,
        lambda base: (rename(base), publish(base)),
        lambda base: roll_back(base, base.current, None),
        lambda base: publish_document(base.slug, bases.moulds()),
    ],
    ids=["draft", "published", "rolled back", "imported over"],
)
def test_an_edited_example_is_left_alone(installed, edition, touch):
    touch(installed)
    before = drafts.load_draft(installed), Version.objects.count()
    edition("green")
    assert command() == command("moulds") == "moulds: Edited here, so it is left alone."
    assert (drafts.load_draft(installed), Version.objects.count()) == before


def test_an_edit_made_while_the_edition_is_built_is_kept(installed, edition):
    newer = edition("green")
    assert not update(replace(newer, read=lambda: (rename(installed), newer.read())[1]))
    assert drafts.load_draft(installed).settings.name == "Mine"


def test_a_deleted_example_comes_back_only_when_named(installed):
    installed.delete()
    assert "Deleted here" in command()
    assert not KnowledgeBase.objects.exists()
    assert command("moulds") == "moulds: Installed."
    with pytest.raises(CommandError, match="Use one of: moulds"):
        command("mould")


def test_a_base_of_ones_own_in_a_deleted_examples_place_is_left_alone(installed, edition, make_base):
    installed.delete()
    own = make_base(public=False)
    edition("green")
    assert "Another knowledge base has its slug" in command("moulds")
    assert list(Version.objects.all()) == [own.current]


def test_the_first_releases_examples_are_recognised(edition, make_base):
    liver, own = make_base(slug="liver"), make_base(slug="clinic")
    MIGRATION.recognise_examples(apps, None)
    assert not InstalledExample.objects.exists()

    shipped = Content.objects.create(digest=MIGRATION.FIRST_EXAMPLES["liver"]["content"], text=own.current.content.text)
    liver.versions.update(content=shipped)
    MIGRATION.recognise_examples(apps, None)
    examples = [edition("red", slug) for slug in ("liver", "clinic", "soybean")]
    assert standings(*examples) == [Standing.OUTDATED, Standing.TAKEN, Standing.DELETED]


def test_an_administrator_is_told_and_takes_it_up(installed, edition, admin_client, admin_user):
    def press(**button):
        admin_client.post(PAGE, button)
        for job in Job.objects.all():
            run_job.call(str(job.pk))

    assert "newer editions" not in admin_client.get("/admin/").text
    edition("green")
    assert "newer editions of the examples: Moulds" in admin_client.get("/admin/").text
    press(update="")
    press(update="")
    assert list(Version.objects.values_list("number", "published_by")) == [(2, admin_user.pk), (1, None)]
    assert "newer editions" not in admin_client.get("/admin/").text

    KnowledgeBase.objects.get().delete()
    press(update="")
    assert "Deleted here" in admin_client.get(PAGE).text
    press(install="moulds")
    assert "Up to date" in admin_client.get(PAGE).text
