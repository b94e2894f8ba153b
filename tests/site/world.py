"""One of everything that hangs on a knowledge base. Each function returns the blanks that it fills in `routes.py`.

`text` makes every name that a user would type. The benchmark of the whole site furnishes its bases here too.
"""

from io import BytesIO

import numpy as np
from django.core.files.base import ContentFile
from django.test import override_settings
from django.utils import timezone
from PIL import Image

from asking import answering, desks, sending
from asking.models import Mail
from diagnose import sessions
from diagnose.cases import keeping
from diagnose.cases.keys import create_key
from diagnose.confirming import confirm
from diagnose.models import new_code, new_token
from diagnose.offline.syncing import version_name
from evaluation.comparison.views import prepare
from evaluation.learning import drafting
from evaluation.learning import jobs as learning
from evaluation.models import Assignment, Proposal, Study
from evaluation.runs.options import Options, Source
from evaluation.runs.running import start_run
from evaluation.studies import conduct
from evaluation.studies.results import make_report
from evaluation.studies.specimens import Described, add_specimens
from jobs.queue import keep_upload, run_job
from knowledge.core.tabular.writing import csv_lines
from knowledge.pictures import add_picture
from knowledge.versions import compiled
from surveillance.analysis.running import analyse
from surveillance.example import load_as_real
from surveillance.intake.loading import load_objects
from surveillance.models import Note
from surveillance.simulation.records import Simulation
from surveillance.simulation.runs import run_simulation
from surveillance.sources import keep_attributes, renew_key, save_source, source_named
from telltale.accounts import inviting
from tests.interview.writes import record_answer

MOST_ANSWERS = 6


def quietly(*progress):
    pass


def image():
    file = BytesIO()
    Image.new("RGB", (120, 90), "red").save(file, "JPEG")
    return file.getvalue()


def interviewed(session):
    """Gives the first value to each question that is asked, for a few questions."""
    model, assessment = compiled(session.version), sessions.assess_session(session)
    while assessment.plan.questions and session.answered < min(MOST_ANSWERS, len(model.findings) - 1):
        finding = model.findings[assessment.plan.questions[0].finding]
        assessment = record_answer(session, finding.key, [finding.states[0].key])
    return session


def add_case(base, user, text=str):
    """A confirmed case with a session and a photo, and an API key."""
    model, session = compiled(base.current), interviewed(sessions.start_session(base.current, user))
    keeping.describe_case(session.case, text("Crate"), text("Notes"))
    confirm(session.case, model.diagnoses[0].key, user, text("Laboratory"))
    photo = keeping.add_photo(session.case, image(), "photo.jpg", text("Caption"))
    create_key(user, text("Script"))
    finding = model.finding_list[0]
    return {
        "slug": base.slug,
        "base": base.pk,
        "token": session.token,
        "session": session.pk,
        "case": session.case.code,
        "photo": photo.token,
        "key": user.api_keys.first().pk,
        "finding": finding.key,
        "value": finding.states[0].key,
        "words": finding.name,
        "diagnosis": model.diagnoses[0].key,
        "category": next(iter(model.categories), ""),
    }


@override_settings(MAIL_CONFIGURED=True, EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend")
def add_request(base, user, text=str):
    """A request with a photo, a mailed reply that names what the base lacks, and her further note."""
    desks.set_desk(base, user, is_open=True, who=text("Advice service"), delay="day")
    session = interviewed(sessions.start_session(base.current, user))
    files = [ContentFile(image(), "photo.jpg")]
    sending.ask(session, sending.Submission(text("Note"), files, "grower@example.org"))
    enquiry = session.enquiry
    answering.answer(
        enquiry, base.editors.first() or user, answering.standing(enquiry), text("Reply"), label=text("Scald")
    )
    sending.ask(session, sending.Submission(text("Thanks")))
    return {
        "asked": session.token,
        "asked_photo": session.case.photos.get().token,
        "enquiry": enquiry.pk,
        "mail": Mail.objects.get(post__enquiry=enquiry).token,
    }


def phone_log(base):
    """What a phone sends of a new case with a few answers."""
    now, model = timezone.now().timestamp() * 1000, compiled(base.current)
    findings = [each for each in model.finding_list if not (each.ask_if or each.is_a)][:MOST_ANSWERS]
    actions = [{"kind": "answered", "finding": each.key, "values": [each.states[0].key]} for each in findings]
    log = [{"id": f"tap-{number}", "at": now, "actions": [action]} for number, action in enumerate(actions)]
    times = dict.fromkeys(("started", "finished", "now"), now)
    return {"id": new_token(), "code": new_code(), "version": version_name(base.current), "log": log, **times}


def add_library_picture(base, user, text=str):
    return {"picture": add_picture(base, image(), text("Picture"), caption=text("Caption")).digest}


def add_run(base, user, text=str):
    options = Options(source=Source(kind="sampled", count=20, missing=0.3), versions=[base.current.number])
    run = start_run(base, user, text("Run"), options, None)
    run_job.call(str(run.job_id))
    return {"run": run.pk, "job": str(run.job_id)}


def add_comparison(base, user, text=str):
    token, choices = new_token(), {"title": text("Comparison"), "size": 26, "repeats": True, "slip": None}
    prepare(quietly, base.current_id, {"kind": "sampled", "count": 4}, "", token, choices)
    comparison = base.comparisons.get(token=token)
    even = np.full(len(compiled(base.current).diagnoses), 1 / len(compiled(base.current).diagnoses)).tolist()
    for case in comparison.cases.all()[1:]:
        case.descriptive, case.ratings, case.informed = even, dict.fromkeys(case.methods, 5), even
        case.save()
    return {"comparison": comparison.pk, "rater": token}


def add_study(base, user, text=str):
    model = compiled(base.current)
    study = Study.objects.create(base=base, version=base.current, title=text("Study"), instructions=text("Look"))
    reference = {finding.key: [finding.states[0].key] for finding in model.finding_list[:MOST_ANSWERS]}
    add_specimens(study, [Described(text(f"Specimen {n}"), model.diagnoses[n % 2].key, reference) for n in range(4)])
    conduct.add_participants(study, 2, 4, "novice", np.random.default_rng(0))
    *finished, waiting = Assignment.objects.filter(participant__study=study).order_by("pk")
    for assignment in finished:
        sessions.finish(interviewed(conduct.open_assignment(assignment)))
    make_report(quietly, study.pk)
    return {
        "study": study.pk,
        "expert": study.expert_token,
        "specimen": waiting.specimen.token,
        "specimen_row": waiting.specimen.pk,
        "study_session": conduct.open_assignment(finished[0]).pk,
        "participant": waiting.participant.code,
        "study_token": conduct.open_assignment(waiting).token,
        "study_photo": keeping.add_photo(waiting.specimen.case, image(), "photo.jpg").token,
    }


def add_proposals(base, user, text=str):
    """New tables for the base, and a table of cases whose columns await review."""
    model, truth = compiled(base.current), text("disease")
    findings = model.finding_list[:MOST_ANSWERS]
    rows = [[model.diagnoses[n % 2].key, *(each.states[n % 3 % 2].key for each in findings)] for n in range(12)]
    table = "".join(csv_lines([[truth, *(each.key for each in findings)], *rows])).encode()
    upload, name = keep_upload(ContentFile(table, "cases.csv")), text("cases.csv")
    tables = drafting.start_proposal(Proposal.Path.TABLES, user, base, upload, name)
    learning.improve(quietly, tables.pk, truth, {})
    new = drafting.start_proposal(Proposal.Path.NEW, user, None, upload, name)
    learning.survey(quietly, new.pk, "", False)
    return {"proposal": tables.pk, "survey": new.pk}


def add_records(base, user, text=str):
    """A source with a key and a record, and an alert with a note. A base without an outbreak is given one."""
    if not base.alerts.exists():
        outbreak = f"{compiled(base.current).diagnoses[-1].key}@24:30 29:30"
        simulation = Simulation(base, days=30, volume="20", outbreaks=[outbreak], exposure=text("skated"))
        load_as_real(simulation, text("Simulated"))
    source = source_named(base, text("North"))
    keep_attributes(source, [text("district")])
    save_source(source)
    today = timezone.localdate().isoformat()
    finding = compiled(base.current).finding_list[0]
    fields = {"id": text("A-1"), "date": today, finding.key: finding.states[0].key, text("district"): text("Hill")}
    load_objects(source, [fields])
    analyse(base)
    alert = base.alerts.last()
    drill = {"days": 3, "volume": "20", "outbreaks": [f"{compiled(base.current).diagnoses[-1].key}@30"]}
    Note.objects.create(alert=alert, user=user, text=text("Note"))
    return {
        "source": source.pk,
        "source_key": renew_key(source),
        "record": source.records.get().pk,
        "alert": alert.pk,
        "cause": alert.diagnosis,
        "simulated": run_simulation(base, text("Drill"), drill).pk,
        "today": today,
    }


def add_invitation(base, user, text=str):
    invited = inviting.invite(text(f"new-to-{base.slug}"), "", base, ["officials"], expert=False, by=user)
    return {"invitation": inviting.joining_path(invited).split("/join/")[1].strip("/"), "user": invited.pk}
