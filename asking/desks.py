"""Whether someone answers for a base, and who."""

from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from asking.models import Desk
from diagnose import permissions
from diagnose.models import Session
from engine.messages import message as _
from knowledge.drafts import record
from knowledge.models import KnowledgeBase


class Offer(NamedTuple):
    """What a visitor is promised."""

    who: str
    how_soon: str  # a sentence
    by_mail: bool


def offer_of(base: KnowledgeBase | int) -> Offer | None:
    desk = Desk.objects.filter(base=base, is_open=True).first()
    return promise_of(desk) if desk else None


def promise_of(desk: Desk) -> Offer:
    return Offer(desk.who, desk.get_delay_display(), settings.MAIL_CONFIGURED)


def is_real(session: Session) -> bool:
    """Nobody is asked about a preview or a test, and a study measures what its participants manage alone."""
    return session.purpose == Session.Purpose.USE and not permissions.is_blinded(session)


@transaction.atomic
def set_desk(base: KnowledgeBase, user: User, *, is_open: bool, who: str, delay: str) -> None:
    desk = Desk.objects.select_for_update().get_or_create(base=base)[0]
    if (desk.is_open, desk.who, desk.delay) == (is_open, who, delay):
        return
    if is_open and not desk.is_open:
        desk.opened_by = user
    desk.is_open, desk.who, desk.delay = is_open, who, delay
    desk.save()
    record(base, user, _("Said that {} answers requests", who) if is_open else _("Said that nobody answers requests"))


def answerers(base: KnowledgeBase | int) -> list[User]:
    """Its editors, and an administrator who opened the desk. An unused invitation may name anyone's address."""
    opener = Q(is_superuser=True, pk__in=Desk.objects.filter(base=base).values("opened_by"))
    people = User.objects.filter(Q(edited_bases=base) | opener, is_active=True).distinct().order_by("username")
    return [user for user in people if user.last_login or user.has_usable_password()]
