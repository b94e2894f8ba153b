"""Invitations and new passwords through a real mail server, which insists on STARTTLS and a sign-in."""

import runpy
import select
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.mail import EmailMessage
from django.test import Client

from jobs.mail import Failure, deliver
from telltale import settings as defaults
from tests.asking.postbox import serving

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore:Session.login_data")]

INVITATION = {"name": "newcomer", "email": "newcomer@example.org"}
PASSWORD = "a long and private phrase"


@pytest.fixture
def certificate(tmp_path):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=mail"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "mail.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


@pytest.fixture
def postbox(settings, certificate, monkeypatch):
    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"telltale", b"secret"), handled=False)

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serving(settings, tls_context=context, require_starttls=True, auth_required=True, authenticator=check) as box:
        settings.EMAIL_USE_TLS, settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = True, "telltale", "secret"
        yield box


def follow(mail):
    guest = Client()
    guest.post(guest.get(mail.links[0]).url, dict.fromkeys(["new_password1", "new_password2"], PASSWORD))


@pytest.mark.parametrize(
    ("port", "chosen", "implicit"), [("465", "", True), ("587", "", False), ("2465", "1", True), ("465", "0", False)]
)
def test_tls_from_the_start_goes_by_the_port_unless_it_is_chosen(monkeypatch, port, chosen, implicit):
    monkeypatch.setenv("TELLTALE_SMTP_PORT", port)
    monkeypatch.setenv("TELLTALE_SMTP_IMPLICIT_TLS", chosen)
    made = runpy.run_path(defaults.__file__)
    assert (made["EMAIL_USE_SSL"], made["EMAIL_USE_TLS"]) == (implicit, not implicit)


def test_an_invitation_arrives_and_its_link_works(postbox, admin_client, django_user_model):
    assert "was sent to newcomer@example.org" in admin_client.post("/accounts/invite/", INVITATION).text
    [mail] = postbox.to("newcomer@example.org")
    follow(mail)
    assert django_user_model.objects.get(username="newcomer").check_password(PASSWORD)


def test_a_link_for_a_new_password_arrives_and_works(postbox, admin_client, make_user):
    user = make_user("ada", email="ada@example.org")
    admin_client.post("/accounts/reset/", {"name": "ada"})
    [mail] = postbox.to("ada@example.org")
    follow(mail)
    user.refresh_from_db()
    assert user.check_password(PASSWORD)


def assert_fails(admin_client, postbox, failure):
    page = admin_client.post("/accounts/invite/", INVITATION).text
    assert f"No mail went to newcomer@example.org. {failure.label}" in page
    assert "Give this link to newcomer" in page
    assert not postbox


@pytest.mark.parametrize(
    ("setting", "value", "failure"),
    [
        ("EMAIL_HOST_PASSWORD", "wrong", Failure.SIGN_IN),
        ("EMAIL_HOST_USER", "", Failure.SIGN_IN),
        ("EMAIL_USE_TLS", False, Failure.INSECURE),
    ],
)
def test_a_wrong_setting_is_named_and_the_link_is_still_given(postbox, admin_client, settings, setting, value, failure):
    setattr(settings, setting, value)
    assert_fails(admin_client, postbox, failure)


@pytest.mark.parametrize(("reply", "failure"), [("550 No", Failure.ADDRESS), ("451 Later", Failure.LATER)])
def test_a_refused_address_is_named(postbox, admin_client, reply, failure):
    postbox.refusal = reply
    assert_fails(admin_client, postbox, failure)


def test_nothing_goes_to_a_server_whose_certificate_is_not_trusted(postbox, admin_client, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert_fails(admin_client, postbox, Failure.INSECURE)


def test_nothing_goes_to_a_server_without_starttls_or_to_one_that_has_stopped(settings, admin_client):
    with serving(settings) as postbox:
        settings.EMAIL_USE_TLS = True
        assert_fails(admin_client, postbox, Failure.INSECURE)
    assert_fails(admin_client, postbox, Failure.UNREACHABLE)


def test_only_the_first_of_many_mails_waits_for_a_server_that_is_silent(settings, tmp_path, monkeypatch):
    def connections_after(count):
        for _ in range(count):
            assert deliver(EmailMessage(to=["a@example.org"])) == Failure.UNREACHABLE
        made = 0
        while select.select([silent], [], [], 0)[0]:
            silent.accept()[0].close()
            made += 1
        return made

    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.EMAIL_BACKEND, settings.HOME = "django.core.mail.backends.smtp.EmailBackend", tmp_path
        (settings.EMAIL_HOST, settings.EMAIL_PORT), settings.EMAIL_TIMEOUT = silent.getsockname(), 0.05
        assert connections_after(3) == 1
        monkeypatch.setattr("jobs.mail.REST_SECONDS", 0)
        assert connections_after(2) == 2
