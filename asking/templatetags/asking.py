"""What other apps' pages show of asking. They reach it by these tags alone, so imports still go one way."""

from typing import Any

from django import template
from django.db.models import Count, Q

from asking import desks, limits
from asking.models import Desk, Enquiry
from asking.remembering import her_enquiries
from asking.thread import Thread
from diagnose import permissions
from diagnose.models import Session
from knowledge import access
from knowledge.core.copies import MAX_BYTES, SIZES
from knowledge.models import KnowledgeBase

UNFOLDED = 3  # of her requests on the home page, beside any further new replies

register = template.Library()
register.simple_tag(desks.offer_of)


@register.simple_tag
def asking_limits() -> dict[str, int]:
    return {
        "text": limits.MAX_TEXT,
        "address": limits.MAX_ADDRESS,
        "photos": limits.PHOTOS_AT_ONCE,
        "bytes": MAX_BYTES,
        "pixels": SIZES[-1],
    }


def _is_hers(context: template.Context, session: Session) -> bool:
    return desks.is_real(session) and permissions.may_change(context["request"].user, session)


@register.inclusion_tag("asking/card.html", takes_context=True)
def ask_card(context: template.Context) -> dict[str, Any]:
    """For a screen of the interview: the button, until she has asked."""
    session = context["screen"].session
    offer = desks.offer_of(session.base_id) if _is_hers(context, session) else None
    return (
        {"offer": offer, "session": session} if offer and not Enquiry.objects.filter(session=session).exists() else {}
    )


@register.inclusion_tag("asking/standing.html", takes_context=True)
def ask_standing(context: template.Context) -> dict[str, Any]:
    """For a screen of the interview: where her request stands, with the latest reply in full."""
    session = context["screen"].session
    enquiry = Enquiry.objects.filter(session=session).first() if _is_hers(context, session) else None
    if enquiry is None:
        return {}
    enquiry.session = session
    return {"enquiry": enquiry, "shown": None if enquiry.state == Enquiry.State.WAITING else Thread(enquiry).last_reply}


@register.inclusion_tag("asking/hers.html", takes_context=True)
def her_requests(context: template.Context, base: KnowledgeBase | None = None) -> dict[str, Any]:
    found = her_enquiries(context["request"], base or None)
    shown = max(sum(enquiry.unread for enquiry in found), UNFOLDED)
    return {"shown": found[:shown], "folded": found[shown:]}


@register.inclusion_tag("asking/inbox_link.html")
def inbox_link(user: access.Visitor) -> dict[str, Any]:
    """For those who edit a base where someone answers, or once did."""
    waiting = Count("base__enquiries", filter=Q(base__enquiries__state=Enquiry.State.WAITING))
    return Desk.objects.filter(base__in=access.bases_for(user, access.EDIT)).aggregate(
        desks=Count("pk"), waiting=waiting
    )
