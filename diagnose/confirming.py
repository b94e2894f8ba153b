"""Recording what a case turned out to be."""

from django.contrib.auth.models import User
from django.db import transaction

from diagnose.models import Case, Confirmation
from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.versions import compiled


def confirm(case: Case, label: str, user: User | None, note: str = "") -> None:
    """Set the confirmed diagnosis, or withdraw it with an empty label. Without a user it counts as verified."""
    verified = user is None or access.allowed(user, case.base, access.CONFIRM)
    diagnosis = diagnosis_key(case, label) if label.strip() else ""
    with transaction.atomic():
        stored = Case.objects.select_for_update().get(pk=case.pk)
        if stored.verified and not verified:
            raise InputError(_("An editor or evaluator confirmed this diagnosis. Ask them to correct it."))
        case.confirmed, case.verified = diagnosis, verified and bool(diagnosis)
        if (stored.confirmed, stored.verified) != (case.confirmed, case.verified) or note:
            case.save(update_fields=["confirmed", "verified"])
            Confirmation.objects.create(case=case, diagnosis=diagnosis, verified=verified, note=note, user=user)


def diagnosis_key(case: Case, label: str) -> str:
    """A synonym that several diagnoses share is kept as it is: the laboratory did not tell them apart."""
    if case.base.current is None:
        raise InputError(_("Publish the knowledge base before confirming its cases."))
    base = compiled(case.base.current)
    found = base.names.diagnoses(label)
    return base.diagnoses[found[0]].key if len(found) == 1 else label.strip()
