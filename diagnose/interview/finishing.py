"""Finishing locks a study's interview, so a participant who still has questions is asked first."""

from django.http import HttpRequest, HttpResponse

from diagnose.models import Session
from engine.messages import message as _
from pages.removing import ask_first


def ask_before_finishing(request: HttpRequest, session: Session) -> HttpResponse | None:
    """A page with an address of its own, so that Back and a reload can show it."""
    if session.purpose != Session.Purpose.STUDY or session.finished_at:
        return None
    goes = [_("The questions that you have not answered"), _("The chance to change an answer")]
    stays = _("Answers given so far: {}.", session.answered)
    if not session.answered:
        stays = _("You have not answered anything, so this specimen will not count.")
    question, back = _("Finish this specimen now?"), session.get_absolute_url()
    return ask_first(request, question, goes=goes, button=_("Finish this specimen"), back=back, stays=stays)
