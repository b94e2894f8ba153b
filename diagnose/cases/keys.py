"""Making, checking and revoking API keys."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.utils import timezone

from diagnose.models import ApiKey
from engine import InputError
from engine.messages import message as _

MAX_KEYS = 50
PREFIX = "tt_"


def new_secret() -> str:
    return PREFIX + secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    """A fast hash is enough: unlike a password, a key is 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(user: User, name: str) -> str:
    """The key itself, which can never be shown again."""
    if ApiKey.objects.filter(user=user, revoked_at=None).count() >= MAX_KEYS:
        raise InputError(_("You have {} keys, which is the limit. Revoke one first.", MAX_KEYS))
    secret = new_secret()
    ApiKey.objects.create(user=user, name=name, start=secret[:8], digest=digest_of(secret))
    return secret


def revoke_key(key: ApiKey) -> None:
    ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now())


def user_of(secret: str) -> User | None:
    live = ApiKey.objects.select_related("user").filter(revoked_at=None, user__is_active=True)
    key = live.filter(digest=digest_of(secret)).first()
    if key is None:
        return None
    # Noting only the day spares nearly every call a write.
    if key.used_on != (today := timezone.localdate()):
        ApiKey.objects.filter(pk=key.pk).update(used_on=today)
    return key.user
