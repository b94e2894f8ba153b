import io

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from PIL import Image

from diagnose.cases.finding import case_gaps
from diagnose.cases.keeping import add_photo, describe_case
from diagnose.cases.keys import create_key, user_of
from diagnose.confirming import confirm
from diagnose.models import ApiKey, Case
from diagnose.sessions import start_session
from jobs.models import Job
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document
from tests import bases
from tests.console.conftest import orchard
from tests.interview.writes import record_answer
from tests.site.forms import form_on, forms_in


@pytest.fixture
def case(session, client, owner):
    client.force_login(owner)
    return session.case


def at(name, case, *more):
    return reverse(f"cases:{name}", args=[case.code, *more])


def found(client, text=""):
    return [row.case for row in client.get(reverse("cases:list"), {"q": text}).context["rows"]]


def test_the_list_holds_ones_own_real_cases_and_is_searched(client, case, owner, make_user):
    version = case.base.current
    other = start_session(version, owner)
    record_answer(other, "fur", ["yes"])
    start_session(version, make_user("outsider"))
    start_session(version, owner, purpose="test")
    describe_case(case, "Bin 7", "From the north store")
    confirm(case, "black", owner)
    assert found(client) == found(client, "orchard") == [other.case, case]
    assert found(client, "NORTH bin") == found(client, "black") == found(client, case.code[:6]) == [case]
    assert found(client, "grey") == [other.case]
    assert found(client, "%") == []


def test_the_list_makes_a_fixed_number_of_queries(client, case, owner, django_assert_num_queries):
    with CaptureQueriesContext(connection) as one_case:
        found(client)
    expected = len(one_case)
    for _ in range(5):
        record_answer(start_session(case.base.current, owner), "soft", ["no"])
    with django_assert_num_queries(expected):
        found(client)


@pytest.mark.parametrize(
    ("role", "status"), [("editor_of", 200), ("evaluator_of", 200), ("official_of", 404), ("first_name", 404)]
)
def test_a_code_opens_a_case_for_editors_and_evaluators_only(client, case, session, make_user, photo, role, status):
    token = add_photo(case, photo().read(), "apple.jpg").token
    client.force_login(make_user("other", **{role: "Other" if role == "first_name" else case.base}))
    for address in (at("detail", case), at("report", case), at("photo", case, token)):
        response = client.get(address)
        assert response.status_code == status and session.token.encode() not in response.content
    search = client.get(reverse("cases:list"), {"q": case.code.lower().replace("-", " ")})
    assert search.status_code == (302 if status == 200 else 200)
    changes = [at("delete", case), at("remove_photo", case, token)]
    client.post(at("detail", case), {"notes": "Not hers", "photos": photo()})
    assert (Case.objects.get().notes, case.photos.count()) == ("", 1)
    assert {client.post(address).status_code for address in changes} == {403 if status == 200 else 404}


def test_a_visitor_is_sent_to_sign_in(client, case):
    client.logout()
    for address in (reverse("cases:list"), reverse("cases:keys"), at("detail", case), at("photo", case, "x")):
        assert client.get(address).url.startswith(reverse("login"))


def test_a_case_closes_with_its_base(client, case):
    KnowledgeBase.objects.update(visibility="private")
    assert client.get(at("detail", case)).status_code == 404 and found(client) == []


def test_a_specimen_of_a_study_has_no_page(client, orchard_base, make_user):
    evaluator = make_user("evaluator", evaluator_of=orchard_base)
    specimen = start_session(orchard_base.current, evaluator, purpose="study").case
    client.force_login(evaluator)
    assert client.get(at("detail", specimen)).status_code == 404 and found(client, specimen.code) == []


def test_corrections_keep_a_history_and_only_colleagues_verify(client, case, owner, make_user):
    assert "nearest" in client.post(at("detail", case), {"diagnosis": "bleu"}).text
    client.post(at("detail", case), {"diagnosis": "Blue"})
    assert Case.objects.values_list("confirmed", "verified").get() == ("blue", False)
    editor = make_user("editor", editor_of=case.base)
    client.force_login(editor)
    client.post(at("detail", case), {"diagnosis": "grey", "note": "By culture"})
    client.force_login(owner)
    assert client.post(at("detail", case), {"withdraw": ""}).status_code == 422
    assert Case.objects.values_list("confirmed", "verified").get() == ("grey", True)
    client.force_login(editor)
    page = client.post(at("detail", case), {"withdraw": ""}, follow=True)
    assert [name for _, name in page.context["history"]] == ["", "grey", "blue"] and "By culture" in page.text


@pytest.mark.parametrize("count", [1, 3])
def test_photos_are_cleaned_and_a_bad_file_is_named(client, case, photo, count):
    text = io.BytesIO(b"not a picture")
    text.name = "x.jpg"
    page = client.post(at("detail", case), {"photos": [text, *(photo() for _ in range(count))]}, follow=True)
    assert "x.jpg is not a picture" in page.text and page.request["PATH_INFO"] == at("detail", case)
    assert (case.photos.count(), Job.objects.count()) == (count, count // 3)
    image = Image.open(io.BytesIO(client.get(at("photo", case, case.photos.first().token)).content))
    assert image.size == (20, 40) and not image.getexif()


def test_deleting_a_case_deletes_its_photos(client, case, photo, django_capture_on_commit_callbacks):
    path = add_photo(case, photo().read(), "apple.jpg").path
    with django_capture_on_commit_callbacks(execute=True):
        client.post(at("delete", case), {"confirmed": 1})
    assert not Case.objects.exists() and not default_storage.exists(path)


def test_the_report_names_the_version_that_was_used_and_keeps_markup_as_text(client, case, session):
    client.post(at("detail", case), {"title": "<b>7</b>", "notes": "</textarea><script>A & B"})
    renamed = orchard()
    renamed.settings.name = "Renamed"
    publish_document("orchard", renamed)
    page = client.get(at("report", case))
    assert "Orchard, version 1" in page.text and "<script>A" not in page.text and "<b>7" not in page.text
    assert all(part in page.context["report"].text for part in ("<script>A & B", "- soft: yes", "1. blue: 75%"))
    client.logout()
    assert "A &amp; B" not in client.get(reverse("console:report", args=[session.token])).text


def test_a_key_is_shown_once_kept_hashed_and_revoked(client, case, owner, make_user):
    secret = client.post(reverse("cases:keys"), {"name": "Lab"}).context["secret"]
    assert user_of(secret) == owner
    assert secret not in str(ApiKey.objects.values().get()) + client.get(reverse("cases:keys")).text
    revoke = reverse("cases:revoke", args=[ApiKey.objects.get().pk])
    client.force_login(make_user("outsider"))
    assert client.post(revoke).status_code == 404
    client.force_login(owner)
    client.post(revoke, {"confirmed": 1})
    assert user_of(secret) is None


@pytest.mark.parametrize("word", ["łódź", "ŁÓDŹ", "lodz", "Lo\u0301dz\u0301", "süd", "ΟΔΟΣ", "(a+b)"])
def test_the_search_ignores_case_and_accents_in_any_alphabet(client, case, word):
    describe_case(case, "Łódź, οδός", "SU\u0308D (a+b)")
    assert found(client, word) == [case] and found(client, word + "x") == []


def test_the_search_knows_a_diagnosis_by_its_synonyms(client, case, owner):
    document = orchard()
    document.variables[0].states[2].synonyms = ["Alternaria"]
    publish_document("orchard", document)
    confirm(Case.objects.get(), document.variables[0].states[2].key, owner)
    assert found(client, "altern") == [case]


@pytest.mark.parametrize("button", ["record", "add_photos", "withdraw"])
def test_every_button_of_the_page_saves_the_notes(client, case, button):
    form_on(client, at("detail", case), "notes").send(client, {"notes": "Bruised", button: ""})
    assert Case.objects.get().notes == "Bruised"


def test_a_page_that_was_left_open_does_not_undo_newer_notes(client, case):
    old = form_on(client, at("detail", case), "notes")
    describe_case(case, "Bin 7", "Newer")
    old.send(client, {"diagnosis": "grey", "title": "Bin 8"})
    assert Case.objects.values_list("title", "notes", "confirmed").get() == ("Bin 8", "Newer", "grey")


def test_notes_are_saved_beside_a_refused_diagnosis_and_can_then_be_cleared(client, case):
    page = form_on(client, at("detail", case), "notes").send(client, {"notes": "Bruised", "diagnosis": "bluee"})
    assert Case.objects.get().notes == "Bruised"
    forms_in(page.content, at("detail", case))[1].send(client, {"notes": "", "diagnosis": "blue"})
    assert Case.objects.values_list("notes", "confirmed").get() == ("", "blue")


def test_the_report_gives_each_reason_with_its_value(client, case):
    assert "For the first: soft: yes" in client.get(at("report", case)).context["report"].text


def test_a_diagnosis_that_the_base_lacks_is_a_gap_until_it_has_it(client, case):
    assert "lacks Sour rot" in client.post(at("detail", case), {"diagnosis": "Sour rot"}, follow=True).text
    assert client.post(at("detail", case), {"diagnosis": "bluee"}).status_code == 422
    assert client.post(at("detail", case), {"diagnosis": "blue; grey"}).status_code == 422
    client.post(at("detail", case), {"diagnosis": "Other: bluee"})
    assert case_gaps(Case.objects.get()) == ["bluee"]
    document = orchard()
    document.variables[0].states[0].synonyms = ["bluee"]
    publish_document("orchard", document)
    assert case_gaps(Case.objects.get()) == []


@pytest.mark.parametrize(
    ("sent", "stored", "unlisted"),
    [
        ("Flu; BROKEN ARM", "Flu|Broken arm", []),
        ("flu and broken arm", "Flu|Broken arm", []),
        ("flu, cold", None, None),
        (["flu", "broken arm", "flu"], "Flu|Broken arm", []),
        (["flu", "Pain, cause unknown"], "Flu|Pain, cause unknown", ["Pain, cause unknown"]),
        ("Healthy", "none", []),
        ("none; flu", None, None),
        ("flu; borken arm", None, None),
        (";", None, None),
    ],
)
def test_several_causes_can_be_confirmed(client, make_base, owner, sent, stored, unlisted):
    case = start_session(make_base(bases.ailments(), "ward").current, owner).case
    headers = {"Authorization": f"Bearer {create_key(owner, 'Lab')}"}
    address = f"/api/v1/cases/{case.code}/confirmation"
    reply = client.put(address, {"diagnosis": sent}, "application/json", headers=headers)
    assert reply.status_code == (200 if stored else 422)
    assert (reply.json().get("confirmed"), reply.json().get("unlisted")) == (stored, unlisted)


def test_a_wrong_method_is_explained(client, db):
    reply = client.get("/api/v1/kb/any/step")
    assert (reply.status_code, reply["Allow"]) == (405, "POST") and "Use POST" in reply.json()["detail"]
    assert "belongs to a button" in client.get("/kb/any/start/").text
