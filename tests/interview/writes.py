"""Short ways for tests to fill a stored session and to read its log back."""

from diagnose.core.trail import Action, Trail
from diagnose.sessions import record


def record_answer(session, finding, values, *, number=None, via="interview", request_id=""):
    return record(session, [Action("answered", finding, tuple(values), number)], via, request_id)


def record_skip(session, finding):
    return record(session, [Action("skipped", finding)], "interview")


def replay(session):
    """The trail from the log alone, with no base and so no rule for follow-ups."""
    trail = Trail({})
    for event in session.events.all():
        action = Action(event.kind, event.finding, tuple(event.values), event.number)
        trail = trail.after(action, volunteered=event.volunteered)
    return trail
