"""What pages hold for the scripts in static/offline/."""

from django import template
from django.utils.html import json_script

from diagnose import permissions
from diagnose.models import Session
from diagnose.offline import guide, saving
from diagnose.offline.syncing import goes_offline, handed_over
from knowledge.models import Version

COOKIE = "offline"  # set by static/offline/upkeep.js while anything is kept on the device

register = template.Library()
register.simple_tag(guide.why_not)


@register.simple_tag
def about_guide(version: Version, exported: bool) -> str:
    return json_script(saving.about(version, exported=bool(exported)), "about")


@register.simple_tag(takes_context=True)
def handover(context: template.Context, session: Session) -> str:
    """The session's state, from which a saved guide can take over. A browser that has none is not sent it."""
    request = context["request"]
    if COOKIE not in request.COOKIES or not (goes_offline(session) and permissions.may_change(request.user, session)):
        return ""
    # Even nobody's session leaves the device with the account that opened it.
    more = {"name": saving.name_of(session.version), "account": request.user.pk or 0}
    return json_script(handed_over(session) | more, "handover")
