"""Mistakes that people make in an evaluation, and the ways back from them."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from diagnose.confirming import confirm
from diagnose.models import Case, Session
from evaluation.models import Assignment, Participant, Specimen
from evaluation.studies import conduct
from knowledge.core.document import Observer
from knowledge.drafts import load_draft, save_draft
from tests import bases
from tests.evaluation.making import HOME, jpeg, play, rows_of, small_study, tables_of, upload
from tests.evaluation.test_runs import run
from tests.evaluation.test_studies import answer_all

YES = {"confirmed": 1}


def labels():
    return list(Case.objects.order_by("pk").values_list("confirmed", flat=True))


def report_of(eve, study):
    return eve.get(f"{study.get_absolute_url()}report/")


def interviews_reported(eve, study):
    page = eve.post(study.get_absolute_url(), {"action": "report"}, follow=True)
    return tables_of(page.context["sections"])["Table 2. Who took part"].column(3)[1:]


@pytest.mark.parametrize(("choice", "first"), [("keep", "blue"), ("replace", "grey")])
def test_a_file_names_the_verified_results_that_it_would_replace(eve, base, choice, first):
    differs, same, new = (play(base, [("soft", "yes")], truth=truth).case.code for truth in ("blue", "grey", ""))
    file = upload(f"code,diagnosis\n{differs},grey\n{same},Grey\n{new},blue\n")
    page = eve.post(f"{HOME}lab-results/", {"upload": "", "file": file}, follow=True)
    assert differs in page.text and same not in page.text and labels() == ["blue", "grey", ""]
    eve.post(page.redirect_chain[-1][0], {choice: 1})
    assert labels() == [first, "grey", "blue"]


def test_a_result_that_is_verified_during_the_review_is_named_too(eve, base):
    first, second = (play(base, [("soft", "yes")], truth=truth).case for truth in ("blue", ""))
    file = upload(f"code,diagnosis\n{first.code},grey\n{second.code},grey\n")
    page = eve.post(f"{HOME}lab-results/", {"upload": "", "file": file}, follow=True)
    confirm(second, "blue", None)
    assert second.code in eve.post(page.redirect_chain[-1][0], {"replace": 1}, follow=True).text
    assert labels() == ["blue", "blue"]


@pytest.mark.parametrize(("by_code", "new"), [(True, "grey"), (False, "grey"), (False, "")])
def test_one_result_asks_before_it_replaces_a_verified_one(eve, base, evaluator, by_code, new):
    session = play(base, [("soft", "yes")])
    confirm(session.case, "blue", evaluator, "by sequencing")
    replay, fields = f"{HOME}sessions/{session.pk}/", {"code": session.case.code, "diagnosis": new}
    address = f"{HOME}lab-results/" if by_code else replay
    assert "“blue”, verified by eve" in eve.post(address, fields).text and labels() == ["blue"]
    eve.post(address, fields | YES)
    assert labels() == [new] and "by sequencing" in eve.get(replay).text


def test_diagnoses_that_the_base_lacks_are_counted_by_name_and_scored_nowhere(eve, base):
    for label in ("blue", "grey", "Mucor rot", "mucor  Rot", "Scab"):
        code = play(base, [("soft", "yes")]).case.code
        eve.post(f"{HOME}lab-results/", {"code": code, "diagnosis": label})
    summary = eve.get(HOME).context["summary"]
    assert summary.lacking.rows == [["Mucor rot", 2], ["Scab", 1]]
    assert summary.totals.column(1)[-2:] == [5, 0.5]
    assert tables_of(run(eve, source="sessions"))["Recall"].column(1)[0] == 0.5
    for query, count in (
        ("lacking=Mucor+rot", 2),
        ("outcome=lacking", 3),
        ("outcome=scored", 2),
        ("outcome=wrong", 1),
    ):
        assert len(eve.get(f"{HOME}sessions/?{query}").context["rows"]) == count
    assert any(row["row"] == "Scab" for row in rows_of(eve.get(f"{HOME}report.csv")))


def test_several_causes_earn_the_same_on_the_dashboard_as_in_a_run(make_base, admin_client):
    base = make_base(bases.ailments())
    flu, arm = (variable.key for variable in bases.ailments().with_role("diagnosis"))
    for answers, label in (
        ([("fever", "yes"), ("pain", "yes")], f"{flu}|{arm}"),
        ([("fever", "yes"), ("pain", "no")], arm),
        ([("fever", "no")], "none"),
        ([("fever", "yes")], f"{flu}; Gout"),
    ):
        play(base, answers, truth=label)
    summary = admin_client.get(HOME).context["summary"]
    in_run = tables_of(run(admin_client, source="sessions"))["Recall"].column(1)[0]
    assert [summary.totals.column(1)[-1], in_run] == pytest.approx([2 / 3, 2 / 3])
    assert (summary.scored, summary.lacking.rows) == (3, [["Gout", 1]])


def test_finishing_early_is_asked_and_an_evaluator_can_reopen_it_or_leave_it_out(eve, base):
    study, guest = small_study(base, people=1, specimens=2), Client()
    home = study.participants.get().get_absolute_url()
    interview = guest.post(home).url
    assert f'href="{interview}finish/"' in guest.get(interview, follow=True).text
    assert "Finish this specimen now?" in guest.get(f"{interview}finish/").text
    assert Session.objects.get().finished_at is None
    guest.post(f"{interview}finish/", YES)
    assert guest.get(f"{interview}q/1/").url == home
    assert interviews_reported(eve, study) == [] and "no answers" in eve.get(study.get_absolute_url()).text

    tend = f"{HOME}sessions/{Session.objects.get().pk}/study/"
    eve.post(tend, {"action": "reopen"})
    assert guest.post(home).url == interview
    guest.post(f"{interview}q/1/", {"value": "yes"})
    guest.post(f"{interview}finish/")
    assert interviews_reported(eve, study) == [1]
    eve.post(tend, {"action": "leave-out"})
    assert interviews_reported(eve, study) == [] and "0 of 1" in guest.get(home).text
    eve.post(tend, {"action": "count"})
    assert interviews_reported(eve, study) == [1]


def test_participants_are_removed_with_their_interviews_after_asking(eve, base):
    study = small_study(base, people=3, specimens=2)
    answer_all(study)
    kept, *gone = study.participants.all()
    address, fields = f"{study.get_absolute_url()}participants/remove/", {"code": [each.code for each in gone]}
    assert "Finished interviews: 4" in eve.post(address, fields).text and Participant.objects.count() == 3
    eve.post(address, fields | YES)
    assert list(Participant.objects.all()) == [kept] and Session.objects.count() == 2
    assert Client().get(gone[0].get_absolute_url()).status_code == 404


@pytest.mark.parametrize(
    "change",
    [
        lambda study: conduct.set_left_out(Assignment.objects.first(), True),
        lambda study: conduct.reopen(Assignment.objects.first()),
        lambda study: conduct.record_reference(study.specimens.first(), {"soft": ["no"]}),
        lambda study: study.specimens.filter(name="lab-0").update(truth="grey"),
        lambda study: conduct.remove_participants(study.participants.filter(number=1)),
    ],
    ids=["left out", "reopened", "reference", "truth", "participant"],
)
def test_a_report_says_when_it_is_out_of_date(eve, base, change):
    study = small_study(base, people=2, specimens=2)
    answer_all(study)
    eve.post(study.get_absolute_url(), {"action": "report"})
    conduct.set_closed(study, True)
    assert "is out of date" not in report_of(eve, study).text
    change(study)
    assert all("is out of date" in page.text for page in (report_of(eve, study), eve.get(study.get_absolute_url())))
    assert "out of date" in rows_of(eve.get(f"{study.get_absolute_url()}report.csv"))[0]["section"]


def test_a_specimen_that_was_handed_out_can_be_corrected_and_given_photos(eve, base):
    study = small_study(base, people=1, specimens=2)
    specimen = study.specimens.first()
    address = f"{study.get_absolute_url()}specimens/{specimen.pk}/"
    assert "its own id" in eve.post(address, {"name": "lab-1", "diagnosis": "blue"}).text
    eve.post(address, {"name": "A", "diagnosis": "grey", "pictures": [SimpleUploadedFile("x.jpg", jpeg())]})
    specimen.refresh_from_db()
    assert (specimen.name, specimen.truth, specimen.case.photos.count()) == ("A", "grey", 1)
    assert "Photos: 1" in eve.post(address, {"remove": 1}).text
    eve.post(address, {"photo": specimen.case.photos.get().token} | YES)
    assert not specimen.case.photos.exists()
    eve.post(address, {"remove": 1} | YES)
    assert Specimen.objects.count() == Assignment.objects.count() == 1


def test_a_study_asks_before_it_replaces_habits_and_keeps_the_others(eve, base):
    study, draft = small_study(base, people=2, specimens=2), bases.moulds()
    answer_all(study)
    habits = [Observer(group="novice", finding=key, confusion=[[0.9, 0.1], [0.1, 0.9]]) for key in ("soft", "colour")]
    draft.settings.observers = habits
    save_draft(base, draft, None, "Edited")
    address = f"{study.get_absolute_url()}draft/"
    assert "users report soft" in eve.post(address).text and load_draft(base) == draft
    eve.post(address, YES)
    soft, colour, spores = load_draft(base).settings.observers
    assert soft != habits[0] and colour == habits[1] and spores.finding == "spores"
