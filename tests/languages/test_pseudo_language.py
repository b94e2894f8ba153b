"""No page that a visitor or a participant meets has a word that cannot be translated."""

import random
import re
from gettext import GNUTranslations
from html import unescape
from urllib.parse import urljoin

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils.translation import trans_real

from asking import answering
from diagnose.models import Session
from diagnose.offline import phrases
from knowledge import examples
from knowledge.publishing import publish_document
from pages.languages import catalogues, speaking
from pages.languages.middleware import STAFF_PAGES
from pages.languages.tags import ENGLISH
from tests import bases
from tests.hierarchies.skin import skin
from tests.interview.test_keys import genets
from tests.languages.pseudo import TAG, catalogues_copied_to, pseudo, untranslated, with_translation, write_catalogues
from tests.site import world
from tests.site.forms import forms_in
from tests.site.institute import Institute, assert_none, insider, undone
from tests.site.routes import ROUTES
from tests.site.test_every_form import ERROR

pytestmark = pytest.mark.django_db

NONSENSE = pseudo("qqq")
VISITORS_ROUTES = [
    route for route in ROUTES if not (STAFF_PAGES.match(route.template) or route.template.startswith("/api/"))
]


@pytest.fixture(scope="module")
def institute(tmp_path_factory, django_db_setup, django_db_blocker):
    with catalogues_copied_to(tmp_path_factory.mktemp("catalogues")), django_db_blocker.unblock(), undone():
        write_catalogues()
        yield Institute(pseudo)


@pytest.fixture
def faults(monkeypatch):
    """faults(*readers) lists the words on their pages that are not translated.

    Django words some errors and labels itself, and may have them in Russian but not in a language that we ship.
    """
    looked_up = {}

    def note(name):
        def noting(self, text, *more):
            found = getattr(GNUTranslations, name)(self, text, *more)
            if self.language() == TAG and found != text:
                looked_up[(text, 0) if more else text] = max(re.split(catalogues.PLACEHOLDER, found), key=len)
            return found

        monkeypatch.setattr(trans_real.DjangoTranslation, name, noting)

    note("gettext")
    note("ngettext")

    def faults(*readers):
        pages = [page for reader in readers for page in reader.pages]
        found = {text: place for place, html in pages for text in untranslated(html)}
        whole = unescape("".join({html for _place, html in pages}))
        for language in set(catalogues.shipped()) - {ENGLISH, TAG}:
            catalogues.install(language)
            known = trans_real.translation(language)._catalog
            found |= {
                f"{key} in {language}": "Django" for key in looked_up if key not in known and looked_up[key] in whole
            }
        return [f"{place}: {text[:150]}" for text, place in found.items()]

    return faults


class Reader:
    """A browser that asks for the pseudo-language, and keeps every page that it is sent."""

    def __init__(self, institute, visitor="anonymous", **options):
        self.client = Client(headers={"Accept-Language": TAG}, **options)
        self.session, self.pages = institute.cookies.get(visitor), []

    def read(self, reply):
        path, kind = reply.request["PATH_INFO"], reply.get("Content-Type", "")
        if kind.startswith("text/html") and not STAFF_PAGES.match(path):
            self.pages.append((f"{reply.request['REQUEST_METHOD']} {path} ({reply.status_code})", reply.text))
        elif kind == "application/json" and reply.status_code >= 400:
            self.pages.append((path, " ".join(reply.json()["problems"])))
        return reply

    def signed_in(self):
        if self.session:
            self.client.cookies["sessionid"] = self.session
        return self.client

    def get(self, address):
        return self.read(self.signed_in().get(address, follow=True))

    def post(self, address, fields=None, **options):
        return self.read(self.signed_in().post(address, fields, follow=True, **options))

    def send(self, form, fields):
        return self.read(form.send(self.signed_in(), fields, follow=True))

    def try_forms(self, reply, tried):
        """Each button, with the form as it came, with nonsense, and with too much."""
        for form in forms_of(reply):
            boxes = [name for name, values in form.fields.items() if values == [""] or name in form.typed]
            fillings = [{}, *(dict.fromkeys(boxes, NONSENSE * times) for times in (1, 400) if boxes)]
            for button in form.kinds_of_button() or [{}]:
                if (shape := (re.sub(r"\d+", "", form.action), tuple(form.fields), str(button))) not in tried:
                    tried.add(shape)
                    for filling in fillings:
                        with undone():
                            self.agree(self.send(form, filling | button))

    def agree(self, reply):
        if "removing.html" in [template.name for template in reply.templates]:
            self.send(asking := forms_of(reply)[-1], asking.buttons[0])


def forms_of(reply):
    is_page = reply.get("Content-Type", "").startswith("text/html") and not STAFF_PAGES.match(address_of(reply))
    return forms_in(reply.content, address_of(reply)) if is_page else []


def address_of(reply):
    return reply.wsgi_request.get_full_path()


def test_every_address_and_every_form(institute, faults):
    readers, tried = {}, set()
    for route in VISITORS_ROUTES:
        for visitor in ("anonymous", "user", *([insider(route)] if route.allowed else [])):
            reader = readers.setdefault(visitor, Reader(institute, visitor))
            with undone():
                if route.method == "GET":
                    reader.try_forms(reader.get(route.address(institute.blanks)), tried)
                else:
                    fields = {name: pseudo(value) for name, value in (route.sent(institute.blanks) or {}).items()}
                    reader.post(route.address(institute.blanks), fields)
    assert_none(faults(*readers.values()))
    assert sum(len(reader.pages) for reader in readers.values()) > 200
    assert len(tried) > 30


def apple():
    return examples.read(examples.APPLE).document


@pytest.mark.parametrize("document", [apple, skin, genets, bases.ailments])
def test_an_interview_and_its_console(institute, faults, document):
    document = document()
    document.settings.name = "Walked"
    base = publish_document("walked", with_translation(document), public=True).base
    reader, chance, tried = Reader(institute), random.Random(1), set()
    reader.get("/")
    reader.get(base.get_absolute_url())
    reply = reader.post("/kb/walked/start/")
    session = re.match("/s/[^/]+/", address_of(reply))[0]
    for _question in range(8):
        reader.get(f"{session}result/")
        if not (choices := re.findall(r'name="(value|sign|present)" value="([^"]+)"', reply.text)):
            break
        reader.try_forms(reply, tried)
        name, value = chance.choice(choices)
        reply = reader.send(forms_of(reply)[0], {name: unescape(value)})
    for page in ("report/", "console/browse/", "console/"):
        reader.try_forms(reply := reader.get(session + page), tried)
    for link in re.findall(r'data-view\S* [^>]*href="([^"]+)"', reply.text)[-6:]:
        reader.get(urljoin(address_of(reply), unescape(link)))
    reader.get("/")
    assert_none(faults(reader))
    assert len(reader.pages) > 20


def test_asking_an_expert_and_the_mail_that_tells_of_the_reply(
    institute, faults, settings, mailoutbox, django_capture_on_commit_callbacks
):
    settings.MAIL_CONFIGURED, settings.SITE_URL = True, "https://telltale.example.org"
    owner, page = Reader(institute, "owner"), f"/s/{institute.blanks['token']}/ask/"
    for refused in (
        {"address": NONSENSE},
        {"note": NONSENSE * 9000},
        {"photos": SimpleUploadedFile(NONSENSE, b"words")},
    ):
        assert re.search(ERROR, owner.post(page, {"note": NONSENSE, **refused}).text)
    with django_capture_on_commit_callbacks(execute=True):
        owner.post(page, {"note": NONSENSE, "address": "another@example.org"})
        enquiry = Session.objects.get(token=institute.blanks["token"]).enquiry
        answering.answer(enquiry, institute.users["editor"], answering.standing(enquiry), NONSENSE)
    for address in ("/", page, page.replace("/ask/", "/result/")):
        owner.get(address)
    hers = [("mail", f"{each.subject} {each.body}") for each in mailoutbox if each.to == ["another@example.org"]]
    assert hers
    owner.pages += hers
    assert_none(faults(owner))


def test_the_phrases_that_a_saved_guide_carries(institute):
    """Its screens are the interview's templates, and its frame is among the addresses above."""
    with speaking(TAG):
        carried = [*phrases.phrases().values(), *map(str, phrases.figures().values())]
    assert untranslated(" ".join(carried).replace("\\xa0", " ")) == []


def test_every_kind_of_refusal(institute, faults, settings, monkeypatch):
    stranger, owner, blanks = Reader(institute), Reader(institute, "owner"), institute.blanks
    forgetful, hasty = Reader(institute, enforce_csrf_checks=True), Reader(institute)
    wrong = {"username": NONSENSE, "password": NONSENSE}
    statuses = [
        stranger.get("/?q=%00").status_code,
        stranger.read(stranger.client.get("/", headers={"Host": "unknown.test"})).status_code,
        owner.get("/accounts/reset/").status_code,
        forgetful.post("/study/").status_code,
        stranger.get("/nowhere/").status_code,
        owner.get(f"/kb/{blanks['slug']}/start/").status_code,
        stranger.post("/study/", CONTENT_LENGTH=str(settings.MAX_ANONYMOUS_REQUEST_BYTES + 1)).status_code,
        [stranger.post("/accounts/login/", wrong).status_code for _ in range(settings.AXES_FAILURE_LIMIT)][-1],
    ]
    monkeypatch.setattr("diagnose.home.render", None)
    stranger.client.raise_request_exception = False
    statuses.append(stranger.get("/").status_code)
    settings.RATE_LIMIT = 1
    statuses.append([hasty.get("/study/").status_code for _ in range(2)][-1])
    assert statuses == [400, 400, 403, 403, 404, 405, 413, 429, 500, 429]
    assert_none(faults(stranger, owner, forgetful, hasty))


def test_photos_that_are_refused(institute, faults, monkeypatch):
    owner, case = Reader(institute, "owner"), f"/cases/{institute.blanks['case']}/"
    monkeypatch.setattr("knowledge.core.copies.MAX_BYTES", 2000)
    for content in (b"", b"words", world.image()[:-30], world.image() * 9):
        reply = owner.post(case, {"add_photos": "", "photos": SimpleUploadedFile(NONSENSE, content)})
        assert re.search(ERROR, reply.text)
    assert_none(faults(owner))


def test_numbers_that_are_refused(institute, faults):
    owner, page = Reader(institute, "owner"), f"/s/{institute.blanks['token']}/console/browse/"
    for fields in ({"number": NONSENSE}, {"number": "1.250"}, {"number": "3", "value": pseudo("large")}, {}):
        assert owner.post(page, {"finding": pseudo("size"), **fields}).status_code == 422
    assert_none(faults(owner))


def test_passwords_that_are_refused(institute, faults):
    reader = Reader(institute)
    page = address_of(reader.get(f"/accounts/join/{institute.blanks['invitation']}/"))
    for one, two in (("123", "123"), ("123", "4"), (pseudo("new-to-hidden-store"),) * 2):
        assert "errorlist" in reader.post(page, {"new_password1": one, "new_password2": two}).text
    assert_none(faults(reader))


@pytest.mark.parametrize(
    "added",
    [
        "<p>Plain words</p>",
        '<img alt="Plain words">',
        '<p data-sent="Plain words"></p>',
        '<p>{% translate "Plain words" %}</p>',  # marked, where the catalogues do not look
    ],
)
def test_the_walk_finds_a_word_that_is_added_to_a_page(institute, faults, settings, tmp_path, added):
    (tmp_path / "unfinished.html").write_text(added)
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path, *settings.TEMPLATES[0]["DIRS"]]}]
    reader = Reader(institute)
    reader.get("/")
    assert faults(reader) == ["GET / (200): Plain words"]
