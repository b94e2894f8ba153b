"""Fills an installation of release 0.1 with something of everything that it stores. All of it is made up.

This is written against that release's code, and `record.py` runs it there. It prints the addresses of what it made.
"""

import json
from io import BytesIO
from unittest.mock import patch

from diagnose.trail import Action
from django.contrib.auth.models import User
from django.core import mail
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.test import Client, override_settings
from django.utils import timezone
from PIL import Image
from surveillance.simulator import Simulation

from diagnose import sessions
from diagnose.cases.keys import create_key, revoke_key
from diagnose.confirming import confirm
from evaluation.runs.options import Options, Source
from evaluation.runs.running import start_run
from knowledge import document as parts
from knowledge import drafts, publishing
from knowledge.models import Job, ReferenceCase
from knowledge.pictures import add_picture
from knowledge.workbench.operations import perform
from surveillance.alerts import mail_alerts, respond
from surveillance.analysis.running import analyse
from surveillance.models import Watch
from surveillance.sources import renew_key
from tests.site import world

CASES = b"id,truth,texture,spores,colour,size\n" + b"".join(
    b"%d,%s\n" % (number, row)
    for number, row in enumerate(
        [b"blue,soft,yes,green,4", b"grey,soft,no,,14", b"black,firm,yes,white,22", b"blue,firm,yes,,3"] * 4
    )
)
GRID = b"diagnosis,wilted,spotted\nblight,0.8,0.6\ndrought,0.9,0.1\n"


def variable(key, states, parents=(), cells=None, table=None, **fields):
    states = [parts.State(key=state) if isinstance(state, str) else state for state in states]
    table = table or parts.Table(cells={parts.row_key(*row.split("/")): cell for row, cell in cells.items()})
    return parts.Variable(key=key, states=states, parents=list(parents), table=table, **fields)


def store(pictures=(), soft="very often", temperature=1.0):
    """One diagnosis, with stages, a follow-up, a number, context, a sparse table, utilities and an observer."""
    yes_no, by = parts.yes_no_states(), ["diagnosis"]
    moulds = [
        parts.State(key="blue", label="Blue mould", synonyms=["Penicillium"], advice="Sort it.", pictures=pictures),
        parts.State(key="grey", label="Grey mould"),
        parts.State(key="black", label="Black rot", urgent=True),
    ]
    sizes = [parts.State(key="small", high=10), parts.State(key="large", low=10)]
    by_stage = {"blue/early": "small=.9, large=.1", "blue/late": [0.3, 0.7], "grey/": [0.4, 0.6], "black/": "large"}
    variables = [
        variable("diagnosis", moulds, cells={"": [0.5, 0.3, 0.2]}, role="diagnosis"),
        variable(
            "stage", ["early", "late"], by, {"blue": [0.6, 0.4], "grey": [0.5, 0.5], "black": [0.2, 0.8]}, role="hidden"
        ),
        variable(
            "texture",
            ["soft", "spongy", "firm"],
            by,
            {"blue": "soft, (spongy)", "grey": "spongy, soft, ((firm))", "black": "firm"},
            pictures=pictures,
        ),
        variable(
            "spores", yes_no, by, {"blue": soft, "grey": "sometimes", "black": "60%"}, question="Are there spores?"
        ),
        variable(
            "colour",
            ["green", "white"],
            by,
            {"blue": [0.9, 0.1], "grey": [0.4, 0.6], "black": ""},
            ask_if=parts.AskIf(finding="spores", values=["yes"]),
        ),
        variable("size", sizes, ["diagnosis", "stage"], by_stage, unit="mm"),
        variable(
            "smell",
            yes_no,
            by,
            table=parts.Table(kind="sparse", cells={"blue": "0.7"}, background="0.1"),
            group="Inside",
            price=0.1,
            cost=2,
        ),
        variable("chilled", yes_no, cells={"": "0.7"}, role="context"),
    ]
    classes = [
        parts.UtilityClass(name="Mild", members=["blue", "grey"]),
        parts.UtilityClass(name="Bad", members=["black"]),
    ]
    settings = parts.Settings(
        name="Store",
        subject="apple",
        pictures=pictures,
        temperature=temperature,
        groups=[parts.Group(name="Inside", late=True, instruction="Cut it open.")],
        utilities=parts.Utilities(unit="euro", classes=classes, losses=[[0, 1], [9, 0]]),
        observers=[parts.Observer(group="novice", finding="spores", confusion=[[0.7, 0.3], [0.2, 0.8]])],
    )
    return parts.Document(settings=settings, variables=variables)


def ward():
    """Several causes. Flu has two abnormal states, and the others have one."""

    def noisy(key, strengths):
        cells = {parts.row_key(*row.split("/")): cell for row, cell in strengths.items()}
        parents = dict.fromkeys(row.split("/")[0] for row in strengths)
        table = parts.Table(kind="noisy", cells=cells, background="0.01")
        return variable(key, parts.yes_no_states(), parents, table=table)

    explained = parts.Table(kind="explained", explained="0.7", background="0.05")
    variables = [
        variable(
            "flu",
            ["severe", "mild", parts.State(key="absent", normal=True)],
            cells={"": [0.03, 0.1, 0.87]},
            role="diagnosis",
        ),
        variable("fracture", parts.cause_states(), cells={"": "0.05"}, role="diagnosis"),
        variable("measles", parts.cause_states(), cells={"": "0.0001"}, role="diagnosis"),
        noisy("fever", {"flu/severe": "0.95", "flu/mild": "0.6", "measles/present": "0.9"}),
        noisy("breathless", {"flu/severe": "0.9", "flu/mild": "0.02"}),
        noisy("swollen", {"fracture/present": "0.9"}),
        noisy("rash", {"measles/present": "0.95"}),
        noisy("white spots", {"measles/present": "0.9"}),
        noisy("red eyes", {"measles/present": "0.9"}),
        variable("pain", parts.yes_no_states(), ["flu", "fracture"], table=explained),
    ]
    classes = [
        parts.UtilityClass(name="Infection", members=["flu=severe", "flu=mild", "measles"]),
        parts.UtilityClass(name="Injury", members=["fracture"]),
    ]
    utilities = parts.Utilities(unit="days", classes=classes, losses=[[0, 3], [5, 0]])
    return parts.Document(settings=parts.Settings(name="Ward", slip=0, utilities=utilities), variables=variables)


def published(base, user, note):
    publishing.publish(base, user, note)
    base.refresh_from_db()


def played(base, user, via, *steps, group=""):
    """A step is "kind finding value…"."""
    session = sessions.start_session(base.current, user, group=group)
    for kind, finding, *values in map(str.split, steps):
        sessions.record(session, [Action(kind, finding, tuple(values))], via)
    return session


def work():
    call_command("db_worker", "--batch", "--no-reload", "--no-startup-delay", verbosity=0)


def furnish_store(expert, farmer):
    base = drafts.create_base("store", store(), expert)
    published(base, expert, "First")
    played(base, farmer, "interview", "answered texture soft", "skipped spores", "answered size small")
    file = BytesIO()
    Image.new("RGB", (40, 30), "blue").save(file, "PNG")
    pictures = [add_picture(base, file.getvalue(), "blue.png", caption="A blue patch", licence="CC0")]
    drafts.save_draft(base, store(pictures, "often", 1.5), expert, "Added a picture")
    published(base, expert, "Second")

    opened = ("answered spores yes", "answered colour green")
    for session, truth in [
        (played(base, farmer, "interview", *opened, "answered texture soft spongy", group="novice"), "blue"),
        (played(base, farmer, "console", "answered texture firm", "answered smell yes", "paused smell"), "black"),
        (played(base, None, "api", "answered size large", "paused size", "resumed size", "skipped smell"), "grey"),
    ]:
        sessions.finish(session)
        confirm(session.case, truth, expert, "By culture")
    # That release let a follow-up's answer outlive its opener, outside the interview.
    played(base, farmer, "api", *opened, "retracted spores")
    played(base, farmer, "console", *opened, "paused spores")
    played(base, farmer, "interview", *opened, "retracted colour", "answered spores no")

    blanks = world.add_case(base, farmer)
    for add in (world.add_comparison, world.add_study, world.add_proposals):
        blanks |= add(base, expert)
    options = Options(source=Source(kind="sessions"), versions=[2, 1])
    run = start_run(base, expert, "Confirmed cases", options, None)
    work()
    ReferenceCase.objects.create(base=base, name="Soft and green", answers={"texture": ["soft"]}, expected="blue")
    perform(base, expert, "add_value", {"variable": "colour", "name": "pink"})
    perform(base, expert, "remove_state", {"variable": "texture", "state": "spongy"})
    return base, blanks | {"run": run.pk, "job": str(run.job_id), "undo": base.changes.exclude(before=None)[0].pk}


def furnish_ward(expert, farmer):
    base = drafts.create_base("ward", ward(), expert)
    base.officials.add(expert)
    published(base, expert, "First")
    for truth, *steps in [
        ("flu=severe", "answered fever yes", "answered breathless yes", "skipped pain"),
        ("fracture", "answered swollen yes", "answered pain yes", "answered fever yes", "paused fever"),
    ]:
        confirm(played(base, farmer, "console", *steps).case, truth, expert, "")
        ReferenceCase.objects.create(base=base, name=truth, answers={"pain": ["yes"]}, expected=truth)

    Watch.objects.update_or_create(base=base, defaults={"watched": ["measles"]})
    outbreaks = ["fracture@24:12 29:12", "flu=severe@24:10 29:10", "measles@27:1 29:1"]
    Simulation(base, days=30, start="2024-01-01", volume="20", outbreaks=outbreaks, exposure="skated").load("North")
    analyse(base)
    mail_alerts(base)
    assert mail.outbox
    alert, source = base.alerts.get(diagnosis="fracture"), base.sources.get()
    respond(alert, expert, "acknowledged", "The pond froze.")
    with patch("surveillance.sources.new_secret", return_value="tt_made-up-for-the-source"):
        renew_key(source)
    return base, {"alert": alert.pk, "source": source.pk, "record": source.records.first().pk}


def leave_jobs(client, expert, store, blanks):
    """One that failed, one whose worker was stopped, and some that wait. Small work is made to queue as large does."""

    def queued(address, **fields):
        return str(Job.objects.get(pk=client.post(address, fields).url.split("/")[2]).pk)

    failed = queued("/kb/ward/surveillance/sources/", source="North", file=ContentFile(b"a,b\n1,2\n", "no-dates.csv"))
    preview = client.post("/admin/import/", {"file": ContentFile(GRID, "garden.csv")}).url
    work()
    records = ContentFile(b"id,date,findings\nlate-1,2024-01-30,fever\nlate-2,2024-01-30,swollen; pain\n", "late.csv")
    options = Options(source=Source(kind="file", file_name="cases.csv", truth="truth"), versions=[2])
    learning = {"truth": "truth", "worth": 10, "missing": "unknown", "file": ContentFile(CASES, "cases.csv")}
    with patch("knowledge.drafts.is_large"), patch("knowledge.workbench.views.files.BYTES_WITHOUT_A_JOB", 0):
        jobs = {
            "edit": queued("/admin/kb/ward/findings/", do=json.dumps(["add_variable", {"name": "cough"}])),
            "read": queued("/admin/import/", file=ContentFile(GRID, "orchard.csv")),
            "import": queued(preview, accept="1", name="Garden"),
            "run": str(start_run(store, expert, "Waiting", options, CASES).job_id),
            "learning": queued("/admin/kb/store/learn/expert/", **learning),
            "upload": queued("/kb/ward/surveillance/sources/", source="North", file=records),
            "stopped": queued("/admin/kb/store/files/", format=".xlsx", which="live"),
        }
    Job.objects.filter(pk=jobs["stopped"]).update(status="running", attempts=1, alive_at=timezone.now())
    return blanks | {"failed": failed, "queued": jobs}


@override_settings(MAIL_CONFIGURED=True, EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend")
def furnish():
    expert = User.objects.create_superuser("expert", "expert@example.org", "expert")
    farmer = User.objects.create_user("farmer", password="farmer")
    for user, name in ((expert, "revoked"), (expert, "expert"), (farmer, "farmer")):
        with patch("diagnose.cases.keys.new_secret", return_value=f"tt_made-up-for-the-{name}"):
            create_key(user, name)
    revoke_key(expert.api_keys.get(name="revoked"))
    base, blanks = furnish_store(expert, farmer)
    base.officials.add(farmer)
    blanks |= furnish_ward(expert, farmer)[1]
    client = Client(SERVER_NAME="localhost")
    client.force_login(expert)
    blanks = leave_jobs(client, expert, base, blanks)
    client.logout()
    tokens = sessions.Session.objects.exclude(purpose="study").order_by("pk").values_list("token", flat=True)
    print(json.dumps(blanks | {"picture": base.pictures.get().digest, "tokens": list(tokens)}))


furnish()
