import re

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from diagnose import sessions
from diagnose.models import Case, Photo, Session
from evaluation import reports
from evaluation.models import Assignment, Participant, Specimen, Study
from evaluation.studies import conduct, example
from knowledge.drafts import load_draft, save_draft
from knowledge.examples import APPLE, read
from knowledge.publishing import publish_document
from tests import bases
from tests.evaluation.making import HOME, jpeg, rows_of, small_study, tables_of, upload
from tests.interview.writes import record_answer


@pytest.fixture
def study(eve):
    eve.post(f"{HOME}studies/new/", {"title": "Class", "version": 1, "withhold_results": "on"})
    return Study.objects.get()


def load(client, study, text, *names):
    photos = [SimpleUploadedFile(name, b"words" if "broken" in name else jpeg()) for name in names]
    fields = {"action": "table", "table": upload(text), "truth": "disease", "photos": photos}
    return client.post(study.get_absolute_url(), fields, follow=True).text


def photo_counts():
    return {specimen.name: specimen.case.photos.count() for specimen in Specimen.objects.all()}


def answer_all(study):
    """Every participant agrees with the expert about spores, and says the opposite about softness."""
    for assignment in Assignment.objects.filter(participant__study=study):
        session = conduct.open_assignment(assignment)
        record_answer(session, "soft", ["no" if assignment.specimen.truth == "blue" else "yes"])
        record_answer(session, "spores", ["no"])
        sessions.finish(session)


def test_specimens_load_with_their_photos_and_reference_answers(eve, study):
    text = "apple_id,disease,photos,soft\nA1,Blue,,yes\nA1-2,grey,,\nA10,grey,C:\\Photos\\IMG_7.JPG,no\n"
    load(eve, study, text, "a1.jpg", "A1_cut.jpg", "A1-2 side.jpg", "img_7.jpg")
    assert photo_counts() == {"A1": 2, "A1-2": 1, "A10": 1}
    assert Specimen.objects.get(name="A1").reference == {"soft": ["yes"]}
    assert not Case.objects.exclude(confirmed="", title="", notes="").exists()
    for photo in Photo.objects.all():
        assert photo.caption == ""
        assert b"Penicillium" not in default_storage.open(photo.path).read()


@pytest.mark.parametrize(
    ("text", "photos", "message"),
    [
        ("id,disease\nA,blue\nB,pink\n", [], "row 3"),
        ("id,disease\nA,blue\nA,grey\n", [], "its own id"),
        ("id,disease\nA,blue\nB,\n", [], "lab truth"),
        ("soft,disease\nyes,blue\n", [], "column named id"),
        ("id,disease\nA,blue\n", ["AB.jpg"], "belongs to no specimen"),
        ("id,disease,photos\nA,blue,x.jpg\n", [], "was not uploaded"),
        ("id,disease,photos\nA,blue,x.jpg\nB,grey,x.jpg\n", ["x.jpg"], "two specimens"),
    ],
)
def test_a_faulty_table_loads_nothing(eve, study, text, photos, message):
    assert message in load(eve, study, text, *photos)
    assert not Case.objects.exists()


def test_a_broken_photo_is_named_and_can_be_made_good(eve, study):
    assert "A broken.jpg is not a picture" in load(eve, study, "id,disease\nA,blue\n", "A broken.jpg", "A.jpg")
    assert photo_counts() == {"A": 1}
    fields = {"name": "A", "diagnosis": "blue", "pictures": [SimpleUploadedFile("x.jpg", jpeg())]}
    eve.post(f"{study.get_absolute_url()}specimens/{Specimen.objects.get().pk}/", fields)
    assert photo_counts() == {"A": 2}


def test_codes_are_made_only_for_specimens_that_exist(eve, study):
    load(eve, study, "id,disease\nA,blue\nB,grey\n")
    fields = {"action": "participants", "count": 3, "group": "trained"}
    assert "that many or fewer" in eve.post(study.get_absolute_url(), fields | {"share": 3}).text
    eve.post(study.get_absolute_url(), fields | {"share": 2})
    page = eve.get(f"{study.get_absolute_url()}codes/").text
    assert [person.code in page for person in Participant.objects.all()] == [True] * 3


def test_a_participant_needs_only_a_code_and_keeps_to_the_frozen_version(make_base):
    study = small_study(make_base(slug="private", public=False))
    publish_document("private", bases.moulds(slip=0.2))
    person, browser = study.participants.first(), Client()
    assert "No study has this code" in browser.post("/study/", {"code": "AAAA-AAAA"}).text
    assert browser.post("/study/", {"code": f" {person.code.lower()}"}).url == person.get_absolute_url()
    assert browser.post(person.get_absolute_url()).url == browser.post(person.get_absolute_url()).url
    session = Session.objects.get()
    assert (session.version.number, session.group, session.user, session.withhold_results) == (1, "novice", None, True)
    assert browser.get(session.get_absolute_url(), follow=True).status_code == 200
    sessions.finish(session)
    conduct.set_closed(study, True)
    assert "closed" in browser.post(person.get_absolute_url()).text
    assert Session.objects.count() == 1


def test_the_expert_answers_without_seeing_names_or_truth(base):
    study, browser = small_study(base), Client()
    specimen = study.specimens.get(name="lab-0")
    address = f"/study/expert/{study.expert_token}/{specimen.token}/"
    for page in (browser.get(address).text, browser.get(f"/study/expert/{study.expert_token}/").text):
        assert not any(word in page for word in ("lab-", "blue", "grey"))
    browser.post(address, {"f1": "yes", "f2": ["green", "white"]})
    specimen.refresh_from_db()
    assert specimen.reference == {"spores": ["yes"], "colour": ["green", "white"]}
    other = small_study(base)
    assert browser.get(f"/study/expert/{other.expert_token}/{specimen.token}/").status_code == 404


def test_the_report_gives_the_papers_tables(eve, base):
    study = small_study(base)
    answer_all(study)
    response = eve.post(study.get_absolute_url(), {"action": "report"}, follow=True)
    tables = tables_of(response.context["sections"])
    assert tables["Table 3. Recall@k"].column(1) == [1, 0, 0.5]
    consensus = tables["Table 4. Consensus with the expert"]
    assert (consensus.column(0), consensus.column(2), consensus.column(3)) == (["spores", "soft"], [24, 24], [1, 0])
    plain, _, best, likelihood, _ = tables["Table 5. Corrections"].column(1)
    assert (plain, best, likelihood) == (0, 0.5, 1)
    assert tables["Figure 3a. Participants"].column(1) == [0.5, 0]
    assert tables["Figure 3b. The expert"].column(1) == [0.5, 1]
    assert len(rows_of(eve.get(f"{study.get_absolute_url()}answers.csv"))) == 2 * (6 + 24)
    assert eve.get(HOME).context["summary"].sessions == 0


def test_a_report_says_what_it_lacks(eve, base):
    study = small_study(base, people=1)
    study.specimens.update(reference={})
    assert "nothing to report" in eve.post(study.get_absolute_url(), {"action": "report"}, follow=True).text
    answer_all(study)
    page = eve.post(study.get_absolute_url(), {"action": "report"}, follow=True).text
    assert "two participants or more" in page
    assert "reference answers" in page
    assert "nothing to send" in eve.post(f"{study.get_absolute_url()}draft/").text


def test_one_click_adds_what_was_learned_to_the_draft_and_keeps_its_edits(eve, base):
    study = small_study(base)
    answer_all(study)
    edited = load_draft(base)
    edited.variables[2].states.reverse()
    save_draft(base, edited, None, "Reordered")
    eve.post(f"{study.get_absolute_url()}draft/")
    draft = load_draft(base)
    observer, _spores = draft.settings.observers
    assert (observer.group, observer.finding) == ("novice", "soft")
    assert np.trace(observer.confusion) < 0.5
    assert draft.variables == edited.variables
    assert base.versions.count() == 1


def test_deleting_a_study_takes_its_cases_and_sessions(eve, base):
    study = small_study(base, people=1)
    answer_all(study)
    assert "Finished interviews: 6" in eve.post(f"{study.get_absolute_url()}delete/").text
    eve.post(f"{study.get_absolute_url()}delete/", {"confirmed": 1})
    assert not (Case.objects.exists() or Session.objects.exists() or Participant.objects.exists())


def test_the_example_is_finished_and_marked_as_simulated(make_base, admin_client):
    make_base(read(APPLE).document, APPLE)
    example.load()
    example.load()
    study = Study.objects.get()
    assert Session.objects.exclude(finished_at=None).count() == 77
    assert all("simulated" in section.title for section in reports.restored(study.report))
    assert admin_client.get(study.get_absolute_url()).text.count("Simulated</span>") == 11
    replay = admin_client.get(f"/kb/{APPLE}/evaluation/sessions/{Session.objects.first().pk}/")
    assert "This participant is simulated" in replay.text
    answers = rows_of(admin_client.get(f"{study.get_absolute_url()}answers.csv"))
    assert all("simulated" in row["participant"] for row in answers)


def test_results_that_are_not_withheld_still_hide_the_truth_and_lead_back(base):
    study, browser = small_study(base, people=1, specimens=2), Client()
    Study.objects.update(withhold_results=False)
    address, pages = study.participants.get().get_absolute_url(), []
    for _ in range(2):
        interview = browser.post(address).url
        session = Session.objects.latest("pk")
        record_answer(session, "soft", ["yes"])
        page = browser.post(f"{interview}finish/", follow=True).text
        assert "73%" in page
        assert address in page
        assert session.case.code not in page
        pages.append(re.sub(r'value="(\w{64}|\d+:[\w-]+)"', "", page.replace(session.token, "")))
    assert pages[0] == pages[1]
