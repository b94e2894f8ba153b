import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from knowledge.drafts import create_base, load_draft
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish
from knowledge.workbench.urls import of_a_base
from tests.workbench import bases
from tests.workbench.visitor import Visitor

PAGES = [route.name for route in of_a_base if route.name not in ("picture", "download", "qr")]


def addresses(base):
    return [
        reverse(f"workbench:{route.name}", args=[base.slug, *["0" * 64] * len(route.pattern.converters)])
        for route in of_a_base
    ]


@pytest.mark.parametrize("document", [bases.moulds, bases.staged, bases.clinic])
def test_every_page_opens_for_every_shape(start, expert, owner, document):
    base = start(document())
    publish(base, owner)
    for name in PAGES:
        assert expert.open(name, base).status == 200, name
    for variable in document().variables:
        assert variable.name in expert.open("variable", base, key=variable.key).text
        assert variable.name in expert.open("questionnaire", base, key=variable.key).text


def test_a_colleague_needs_no_staff_status_to_edit_but_cannot_start_a_base(draft, make_user):
    colleague = Visitor(make_user("plain", editor_of=draft, is_staff=False))
    assert colleague.open("grid", draft).status == 200
    assert colleague.open("new").status == colleague.open("import").status == 403


@pytest.mark.parametrize(("visibility", "status"), [("private", 404), ("public", 403)])
def test_another_expert_reaches_no_page(draft, make_user, visibility, status):
    KnowledgeBase.objects.update(visibility=visibility)
    client = Visitor(make_user("outsider", is_staff=True)).client
    for address in addresses(draft):
        assert client.get(address).status_code == status, address
        assert client.post(address, {"visibility": "public"}).status_code in (status, 405), address


def test_evaluators_cannot_edit_and_strangers_must_sign_in(draft, make_user, client):
    evaluator = Visitor(make_user("evaluator", evaluator_of=draft, is_staff=True)).client
    for address in addresses(draft):
        assert evaluator.get(address).status_code == 403
        assert client.get(address).url.startswith(reverse("login"))


def test_the_stock_admin_shows_an_expert_only_her_own_whatever_her_permissions(draft, make_user):
    outsider = make_user("outsider", is_staff=True)
    outsider.user_permissions.set(Permission.objects.filter(content_type__app_label="knowledge"))
    own = create_base("own", bases.clinic(), outsider)
    client = Visitor(outsider).client
    for name in ("admin:index", "admin:knowledge_knowledgebase_changelist"):
        text = client.get(reverse(name)).content.decode()
        assert "Clinic" in text
        assert "Moulds" not in text
    for action in ("change", "history", "delete"):
        address = reverse(f"admin:knowledge_knowledgebase_{action}", args=[draft.pk])
        assert b"Moulds" not in client.post(address, {"post": "yes"}, follow=True).content
    query = {"app_label": "knowledge", "model_name": "version", "field_name": "base"}
    assert [each["text"] for each in client.get(reverse("admin:autocomplete"), query).json()["results"]] == ["Clinic"]
    assert client.get(reverse("admin:knowledge_knowledgebase_change", args=[own.pk])).url == "/admin/kb/own/"
    assert KnowledgeBase.objects.count() == 2


def test_a_private_base_cannot_be_copied_or_merged_and_a_public_one_gives_only_its_version(draft, make_user, expert):
    publish(draft)
    expert.open("grid", draft).fill("soft: blue", "never").press("Save")
    user = make_user("outsider", is_staff=True)
    outsider, own = Visitor(user), create_base("own", bases.staged(), user)
    outsider.open("new").fill("Copy of", "moulds").fill("Name of your copy", "Mine").press("Make the copy")
    outsider.open("merge", own).fill("Merge with", "moulds").press("Merge into")
    assert KnowledgeBase.objects.count() == 2
    KnowledgeBase.objects.filter(slug="moulds").update(visibility="public")
    outsider.open("new").fill("Copy of", "moulds").fill("Name of your copy", "Mine").press("Make the copy")
    assert load_draft(KnowledgeBase.objects.get(slug="mine")).variables == bases.moulds().variables


def test_no_page_makes_more_queries_for_a_larger_base(start, expert):
    def queries(base, name):
        with CaptureQueriesContext(connection) as captured:
            expert.open(name, base)
        return len(captured)

    small, large = start(bases.wide(3, 2), "small"), start(bases.wide(40, 30), "large")
    assert [queries(large, name) for name in PAGES] == [queries(small, name) for name in PAGES]


def test_names_stay_text_on_every_page(start, expert):
    document, markup = bases.moulds(), "<script>x</script>"
    document.settings.name = markup
    for variable in document.variables:
        variable.label = variable.question = variable.states[0].label = markup
    base = start(document)
    for name in PAGES:
        assert markup not in expert.open(name, base).source, name


def test_a_nul_character_is_refused_before_it_reaches_the_database(draft, expert):
    assert expert.open("findings", draft, q="a\0").status == 400


def test_sharing_adds_people_by_exact_name_and_lists_nobody_else(draft, expert, make_user):
    make_user("Marta"), make_user("stranger")
    page = expert.open("sharing", draft)
    assert "stranger" not in page.source
    assert "Nobody signs in as “Mar”" in page.fill("Editors: user name", "Mar").press("Add").text
    page = page.fill("Editors: user name", "marta").press("Add")
    assert not draft.editors.get(username="Marta").is_staff
    assert "needs an editor" in page.press("Remove Marta").confirm().press("Remove owner").confirm().text
    assert [user.username for user in draft.editors.all()] == ["owner"]


def test_making_a_base_public_opens_it_to_strangers(draft, expert, client):
    publish(draft)
    assert client.get(draft.get_absolute_url()).status_code == 302
    page = expert.open("sharing", draft).fill("visibility", "public").press("Save")
    assert "http://testserver/kb/moulds/" in page.text
    assert client.get(draft.get_absolute_url()).status_code == 200
    assert expert.client.get(reverse("workbench:qr", args=["moulds"])).content.startswith(b"\x89PNG")


def test_an_editor_deletes_only_a_base_that_was_never_published(start, expert, admin_user):
    unpublished, published = start(slug="a"), start(slug="b")
    publish(published)
    assert "type “a” exactly" in expert.open("sharing", unpublished).fill("delete", "b").press("Delete it").text
    expert.open("sharing", unpublished).fill("delete", "a").press("Delete it")
    assert expert.client.post(reverse("workbench:sharing", args=["b"]), {"delete": "b"}).status_code == 403
    assert [base.slug for base in KnowledgeBase.objects.all()] == ["b"]
    Visitor(admin_user).open("sharing", published).fill("delete", "b").press("Delete it")
    assert not KnowledgeBase.objects.exists()
