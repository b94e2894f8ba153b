"""What is remembered for a day about a form that was sent."""

import base64
import json
import zlib
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

LIFETIME = timedelta(days=1)


def index_of(secret: str) -> str:
    return salted_hmac("pages.index", secret, algorithm="sha256").hexdigest()


def _cipher(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("pages.cipher", secret, algorithm="sha256").digest()))


def seal(secret: str, content: Any) -> bytes:
    return _cipher(secret).encrypt(zlib.compress(json.dumps(content).encode(), 1))


class Sealed(models.Model):
    """Found and decrypted by a secret that only the browser holds, since it may be a new API key or a patient's."""

    index = models.CharField(max_length=64, unique=True)
    content = models.BinaryField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.index

    def opened(self, secret: str) -> Any:
        return json.loads(zlib.decompress(_cipher(secret).decrypt(bytes(self.content or b""))))


class Reply(Sealed):
    """The reply to a form, for a repeat of it. It has no content while the first is being carried out."""

    form = models.CharField(max_length=64, db_index=True)
    anonymous = models.BooleanField(default=False)


class KeptEntry(Sealed):
    """A form that waits for its sender to sign in again."""

    account = models.CharField(max_length=32, db_index=True)


def forget_expired() -> None:
    for model in (Reply, KeptEntry):
        model.objects.filter(created_at__lt=timezone.now() - LIFETIME).delete()
