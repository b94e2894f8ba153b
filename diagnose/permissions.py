"""Who may open and change sessions and cases. A session's address is a secret; the base's visibility still applies."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from diagnose.models import Case, Session, tidy_code
from knowledge import access
from knowledge.access import Visitor

_BLINDED = Q(purpose=Session.Purpose.STUDY) | Q(withhold_results=True)


def find_session(token: str) -> Session | None:
    try:
        # Every answer starts here, and `first` would spend a tenth of the request on an ordering.
        return Session.objects.select_related("base", "version").get(token=token)
    except Session.DoesNotExist:
        return None


def may_read(user: Visitor, session: Session) -> bool:
    if session.purpose == Session.Purpose.PREVIEW:
        return access.allowed(user, session.base, access.EDIT)
    return access.allowed(user, session.base, access.VIEW)


def may_open(request: HttpRequest, session: Session) -> bool:
    """As `may_read`, but for the interview, which participants in a study use without an account."""
    if session.purpose == Session.Purpose.STUDY and access.admitted(request, session.base):
        return True
    return may_read(request.user, session)


def may_change(user: Visitor, session: Session) -> bool:
    """For someone who may read it. A signed-in person's session is theirs alone to change."""
    return session.user_id is None or session.user_id == user.pk


def is_blinded(session: Session) -> bool:
    """A study's session has the interview alone. The console, the report and the API would show what it withholds."""
    return session.purpose == Session.Purpose.STUDY or session.withhold_results


def owns(user: Visitor, case: Case) -> bool:
    return case.owner_id is not None and case.owner_id == user.pk


def own_cases(user: Visitor) -> QuerySet[Case]:
    return _unblinded().filter(owner=user.pk, owner__isnull=False, base__in=access.bases_for(user, access.VIEW))


def find_case(user: Visitor, code: str) -> Case | None:
    """For its owner, and for the base's editors and evaluators. Anyone else cannot tell whether the code exists."""
    return _open_cases(user).filter(code=tidy_code(code)).first()


def cases_marked(user: Visitor, code: str) -> list[Case]:
    """Those whose sample may bear this code. There are two only where a phone made a code that was taken."""
    return list(_open_cases(user).filter(Q(code=tidy_code(code)) | Q(clashing_code=tidy_code(code))).order_by("pk"))


def _open_cases(user: Visitor) -> QuerySet[Case]:
    cases = own_cases(user) | _unblinded().filter(base__in=access.bases_for(user, access.CONFIRM))
    return cases.select_related("base__current")


def _unblinded() -> QuerySet[Case]:
    """A specimen in a study holds its true diagnosis, and an evaluator may be a participant too."""
    return Case.objects.filter(~Exists(Session.objects.filter(_BLINDED, case=OuterRef("pk"))))
