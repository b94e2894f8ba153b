"""A real mail server on this machine, which keeps what it is sent."""

import re
import socket
from contextlib import contextmanager
from email import message_from_bytes, policy
from typing import NamedTuple

from aiosmtpd.controller import Controller


class Received(NamedTuple):
    recipients: list
    raw: bytes

    @property
    def message(self):
        return message_from_bytes(self.raw, policy=policy.default)

    @property
    def text(self):
        return self.message.get_content()

    @property
    def links(self):
        return re.findall(r"https?://\S+", self.text)


class Postbox(list):
    refusal = None  # what the server says to every recipient

    def __init__(self):
        self.refusals = {}  # and to some of them
        self.asked = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        refusal = self.refusals.get(address, self.refusal)
        self.asked.append(address)
        envelope.rcpt_tos += [] if refusal else [address]
        return refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append(Received(envelope.rcpt_tos, envelope.content))
        return "250 OK"

    def to(self, address):
        return [mail for mail in self if address in mail.recipients]


@contextmanager
def serving(settings, **options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = Controller(postbox := Postbox(), "127.0.0.1", port, server_hostname="localhost", **options)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", port, False
    settings.MAIL_CONFIGURED = True
    try:
        yield postbox
    finally:
        server.stop()
