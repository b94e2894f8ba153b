"""A private base with one of everything, another expert's base, and a visitor in each role."""

from collections import namedtuple
from contextlib import contextmanager
from io import BytesIO

from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import DataError, connection, transaction
from django.test import Client
from django.utils import timezone

from diagnose.cases.keys import create_key
from diagnose.models import ApiKey, Session
from jobs.queue import run_job
from knowledge import drafts, publishing
from knowledge.core import document as parts
from knowledge.core.translations import translate
from knowledge.models import ReferenceCase
from knowledge.pictures import add_picture
from knowledge.workbench.views.files import export
from tests import bases
from tests.site import world
from tests.site.routes import VISITORS

SLUG, OTHER_SLUG = "hidden-store", "elsewhere"
SIGN_IN_PAGES = ("/accounts/login/?next=", "/admin/login/?next=")

Reply = namedtuple("Reply", "status location type content queries")


def store(text, pictures=()):
    """Three diagnoses and four findings, with every field filled that holds a user's words."""

    def state(name, **fields):
        words = {field: text(f"{field} of {name}") for field in ("label", "help")}
        return parts.State(key=text(name), synonyms=[text(f"other {name}")], pictures=pictures, **words, **fields)

    def finding(name, states, chances, **fields):
        words = {field: text(f"{field} of {name}") for field in ("label", "question", "help")}
        table = parts.Table(cells={each.key: [p, 1 - p] for each, p in zip(moulds, chances, strict=True)})
        more = {"group": text("Outside"), "synonyms": [text(f"other {name}")], "pictures": pictures, **words, **fields}
        return parts.Variable(key=text(name), states=states, parents=["diagnosis"], table=table, **more)

    moulds = [state(name, advice=text("Advice"), urgent=name == "black") for name in ("blue", "grey", "black")]
    genus = parts.Category(
        key=text("mould"), **{field: text(f"{field} of mould") for field in ("label", "help", "advice")}
    )
    moulds[0].is_a = moulds[1].is_a = [genus.key]
    spores = parts.AskIf(finding=text("spores"), values=["yes"])
    classes = [parts.UtilityClass(name=text(f"Class {n}"), members=[each.key]) for n, each in enumerate(moulds)]
    settings = parts.Settings(
        **{field: text(f"Secret {field}") for field in ("name", "description", "subject", "notice", "credit")},
        pictures=pictures,
        categories=[genus],
        groups=[parts.Group(name=text("Outside"), instruction=text("Turn it over"))],
        utilities=parts.Utilities(
            unit=text("euro"), note=text("Guessed"), classes=classes, losses=[[0, 1, 1], [2, 0, 2], [9, 9, 0]]
        ),
    )
    variables = [
        parts.Variable(key="diagnosis", role="diagnosis", states=moulds),
        finding("texture", [state("soft"), state("firm")], (0.8, 0.6, 0.1)),
        finding("spores", parts.yes_no_states(), (0.6, 0.3, 0.9), price=0.1),
        finding("colour", [state("green"), state("white")], (0.9, 0.4, 0.2), ask_if=spores),
        finding("size", [state("small", high=10), state("large", low=10)], (0.7, 0.4, 0.1), unit=text("mm")),
    ]
    settings.languages = ["nl"]
    translate(variables[1], "question", "nl", text("vraag"), outdated=True)
    return parts.Document(settings=settings, variables=variables)


def ward(text):
    """Causes that can occur together, which have pages of their own."""
    document = bases.ailments()
    for variable in document.variables:
        variable.label = text(variable.key)
    return document


class Institute:
    def __init__(self, text=str):
        self.text = text
        self.users = {name: self._user(name) for name in VISITORS if name != "anonymous"}
        self.base = self._base()
        self.other = drafts.create_base(OTHER_SLUG, store(lambda name: name[::-1]), self.users["stranger"])
        publishing.publish(self.other)
        self.blanks = self.furnish() | self._admin_rows()
        self.keys = {name: create_key(user, "Walk") for name, user in self.users.items()}
        ApiKey.objects.update(used_on=timezone.localdate())  # or a key's first use would count as a write
        self.keys["source"] = self.blanks["source_key"]
        self.cookies = {name: self._signed_in(user) for name, user in self.users.items()}
        self.client = Client()

    def _user(self, name):
        staff = name in ("editor", "stranger", "administrator")
        return User.objects.create_user(self.text(name), is_staff=staff, is_superuser=name == "administrator")

    def _base(self):
        text, editor = self.text, self.users["editor"]
        base = drafts.create_base(SLUG, store(text), editor)
        base.evaluators.add(self.users["evaluator"])
        base.officials.add(self.users["official"], self.users["owner"])
        words = {field: text(field) for field in ("caption", "credit", "licence")}
        drafts.save_draft(base, store(text, [add_picture(base, world.image(), text("Picture"), **words)]), editor, "")
        publishing.publish(base, editor, text("First"))
        base.refresh_from_db()
        return base

    def furnish(self, text=None):
        """Adds one of everything. To do so again, give a `text` that makes other names."""
        text, users, base = text or self.text, self.users, self.base
        ReferenceCase.objects.create(base=base, name=text("Reference"), expected=self.text("blue"))
        address = export(world.quietly, base.pk, users["editor"].pk, extension=".xlsx", live=True, direct=True)
        return {
            "export": address.split("=")[1],
            "picture": base.pictures.first().digest,
            **world.add_case(base, users["owner"], text),
            **world.add_request(base, users["owner"], text),
            **world.add_run(base, users["evaluator"], text),
            **world.add_comparison(base, users["evaluator"], text),
            **world.add_study(base, users["evaluator"], text),
            **world.add_proposals(base, users["editor"], text),
            **world.add_records(base, users["official"], text),
            **world.add_invitation(base, users["administrator"], text),
        }

    def add_ward(self):
        """The blanks of a further base, with the same members."""
        owner = self.users["owner"]
        base = drafts.create_base("ward", ward(self.text), self.users["editor"])
        publishing.publish(base)
        base.refresh_from_db()
        base.evaluators.add(self.users["evaluator"])
        base.officials.add(owner)
        blanks = world.add_case(base, owner, self.text) | world.add_records(base, owner, self.text)
        return blanks | world.add_run(base, self.users["evaluator"], self.text)

    def _admin_rows(self):
        task = apps.get_model("django_tasks_database", "DBTaskResult").objects.create(
            task_path=run_job.module_path,
            backend_name="default",
            args_kwargs={"args": [], "kwargs": {}},
        )
        return {
            "session_type": ContentType.objects.get_for_model(Session).pk,
            "task": task.pk,
        }

    @staticmethod
    def _signed_in(user):
        client = Client()
        client.force_login(user)
        return client.cookies["sessionid"].value

    def ask(self, visitor, route, address=None, **blanks):
        """One request, which leaves nothing behind. The API is sent a key, and pages a cookie."""
        blanks, queries = self.blanks | blanks, []
        address = address or route.address(blanks)
        self.client.cookies.clear()
        options = {"data": route.sent(blanks)}
        if address.startswith("/api/"):
            options["headers"] = {"Authorization": f"Bearer {self.keys[visitor]}"} if visitor in self.keys else {}
            if route.body is not None:
                options["content_type"] = "application/json"
            elif route.method == "POST":
                options["data"] = {"photo": BytesIO(world.image())}
        elif visitor in self.cookies:
            self.client.cookies["sessionid"] = self.cookies[visitor]

        def note(execute, sql, values, *rest):
            queries.append(sql)
            if any(isinstance(value, str) and "\0" in value for value in values or ()):
                raise DataError("PostgreSQL refuses a NUL, so SQLite is made to as well")
            return execute(sql, values, *rest)

        self.client.raise_request_exception = False
        with undone(), connection.execute_wrapper(note):
            response = getattr(self.client, route.method.lower())(address, **options)
            content = response.getvalue()
        return Reply(
            response.status_code, response.get("Location", ""), response.get("Content-Type", ""), content, queries
        )


def insider(route):
    """The least mighty of those who may use it."""
    return next(name for name in ("owner", "editor", *VISITORS, "source") if name in route.allowed)


def is_refusal(reply):
    return reply.status in (401, 403, 404) or reply.location.startswith(SIGN_IN_PAGES)


def assert_none(faults):
    __tracebackhide__ = True
    assert not (found := list(faults)), "\n".join(map(str, found))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
