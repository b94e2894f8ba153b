import logging
import re

import pytest
from django.core import mail
from django.test import Client

from diagnose import sessions
from pages.senders import client_address
from telltale.logs import SafeFormatter
from telltale.serving.addresses import names_for
from telltale.wsgi import application

pytestmark = pytest.mark.django_db


def test_probes_answer_under_any_host_name(client):
    assert client.get("/healthz", HTTP_HOST="balancer").json() == {"status": "alive"}
    assert client.get("/readyz", HTTP_HOST="balancer").json() == {"status": "ready"}
    assert client.get("/", HTTP_HOST="balancer").status_code == 400


def test_a_database_that_lacks_a_migration_is_not_ready(client):
    from django.db.migrations.recorder import MigrationRecorder

    MigrationRecorder.Migration.objects.filter(app="surveillance").delete()
    assert client.get("/readyz").status_code == 503


def test_the_request_limit_is_for_each_address_and_ignores_forged_headers(client, settings):
    settings.RATE_LIMIT = 3
    statuses = [client.get("/", HTTP_X_FORWARDED_FOR=f"127.0.1.{n}").status_code for n in range(4)]
    assert statuses == [200, 200, 200, 429]
    assert int(client.get("/")["Retry-After"]) > 0
    assert client.get("/", REMOTE_ADDR="127.0.0.2").status_code == 200


def test_behind_a_proxy_the_limit_follows_the_address_that_the_proxy_saw(client, settings):
    settings.RATE_LIMIT = settings.PROXIES = 1
    seen = ["127.0.1.1", "127.0.1.2", "127.0.9.9, 127.0.1.1"]
    assert [client.get("/", HTTP_X_FORWARDED_FOR=header).status_code for header in seen] == [200, 200, 429]


@pytest.mark.parametrize(
    ("header", "address"),
    [
        ("192.0.2.7:4711", "192.0.2.7"),
        ("198.51.100.1,  192.0.2.7 ", "192.0.2.7"),
        ("[2001:db8::7]:4711", "2001:db8::7"),
        ('"[2001:db8::7]"', "2001:db8::7"),
        ("2001:DB8:0:0::7", "2001:db8::7"),
        ("::ffff:192.0.2.7", "192.0.2.7"),
        ("fe80::7%eth0", "fe80::7"),
        ("unknown", "127.0.0.1"),
        ("192.0.2.7,", "127.0.0.1"),
    ],
)
def test_a_forwarded_address_is_read_in_each_form_that_proxies_write(rf, settings, header, address):
    settings.PROXIES = 1
    assert client_address(rf.get("/", HTTP_X_FORWARDED_FOR=header)) == address


def test_a_new_port_at_each_guess_does_not_escape_the_lockout(client, make_user, settings):
    settings.PROXIES = 1
    make_user("ada")

    def sign_in(password, sender):
        return client.post("/accounts/login/", {"username": "ada", "password": password}, HTTP_X_FORWARDED_FOR=sender)

    for port in range(5):
        sign_in("guess", f"192.0.2.7:{4711 + port}")
    assert [sign_in("ada", sender).status_code for sender in ("192.0.2.7:80", "192.0.2.8:80")] == [429, 302]


def test_only_someone_signed_in_may_send_a_large_upload(client, settings, make_user):
    settings.MAX_ANONYMOUS_REQUEST_BYTES = 1000
    assert client.post("/accounts/login/", {"username": "x" * 2000}).status_code == 413
    client.force_login(make_user("expert"))
    assert client.post("/accounts/login/", {"username": "x" * 2000}).status_code == 200


@pytest.mark.parametrize("address", ["/accounts/login/", "/admin/login/"])
def test_guessing_a_password_is_stopped(client, make_user, address):
    make_user("ada", is_staff=True)
    for _ in range(5):
        client.post(address, {"username": "ada", "password": "guess"})
    assert client.post(address, {"username": "ada", "password": "ada"}).status_code == 429


def test_forms_need_their_token_and_pages_carry_a_strict_policy(base):
    client = Client(enforce_csrf_checks=True)
    assert client.post("/kb/moulds/start/").status_code == 403
    policy = client.get("/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_crash_is_logged_with_its_place_and_without_the_token_or_the_answer(base, caplog, monkeypatch):
    session = sessions.start_session(base.current)

    def crash(session, actions, *args, **options):
        raise ValueError(actions[0].values)

    monkeypatch.setattr(sessions, "record", crash)
    Client(raise_request_exception=False).post(session.get_absolute_url() + "q/1/", {"value": "private"})
    log = "".join(SafeFormatter().format(record) for record in caplog.records if record.levelno == logging.ERROR)
    assert "ValueError" in log
    assert "diagnose/interview/views.py" in log.replace("\\", "/")
    assert session.token not in log
    assert "private" not in log


def test_an_invitation_gives_its_roles_and_works_once(admin_client, base, settings):
    settings.MAIL_CONFIGURED = True
    form = {"name": "newcomer", "email": "newcomer@example.org", "base": base.pk, "roles": ["editors", "officials"]}
    link = re.search(r'value="(http[^"]+)"', admin_client.post("/accounts/invite/", form).text)[1]
    assert link in mail.outbox[0].body

    guest = Client()
    guest.post(guest.get(link).url, dict.fromkeys(["new_password1", "new_password2"], "a long and private phrase"))
    assert guest.get("/admin/").status_code == 200
    assert [base.editors.count(), base.evaluators.count(), base.officials.count()] == [1, 0, 1]
    assert "no longer works" in Client().get(link, follow=True).text


def test_a_server_on_every_interface_answers_to_the_machines_addresses():
    assert "127.0.0.1" in names_for("0.0.0.0")
    assert names_for("::1") == ["[::1]"]


def test_the_settings_for_https_pass_the_deployment_checks(install):
    installation = install(sqlite=True)
    installation.environment["TELLTALE_URL"] = "https://telltale.example.org"
    assert "no issues" in installation.run("check", "--deploy", "--fail-level", "WARNING")


@pytest.mark.parametrize(
    ("declared", "form", "address"),
    [
        ("charset=UTF8", 200, 200),
        ("charset=unheard-of", 200, 200),
        *((f"charset={name}", 400, 200) for name in ("utf-16", "utf-7", "unicode_escape", "hex", "rot13", "undefined")),
        *((broken, 400, 400) for broken in ("charset*=unheard-of''a", "a*=b; a*0=c", "charset=a\0")),
    ],
)
def test_a_form_in_another_charset_is_refused_and_an_address_is_read_as_ever(rf, base, declared, form, address):
    def sent(method, path, body, kind):
        environ = rf.generic(method, path, body, HTTP_COOKIE=f"csrftoken={'a' * 32}", HTTP_X_CSRFTOKEN="a" * 32).environ
        request = application.request_class(environ | {"CONTENT_TYPE": f"{kind}; {declared}"})
        return application.get_response(request).status_code

    part = b'--a\r\nContent-Disposition: form-data; name="username"\r\n\r\n+2AA- \\ud800\r\n--a--\r\n'
    assert sent("POST", "/accounts/login/?a=b", b"username=a", "application/x-www-form-urlencoded") == form
    assert sent("POST", "/accounts/login/", part, "multipart/form-data; boundary=a") == form
    assert sent("GET", "/api/v1/kb/moulds/suggest?q=soft", b" ", "application/json") == address
