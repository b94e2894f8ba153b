"""Recording what a case turned out to be.

A case's label is the key of a diagnosis or category, or a synonym that several share. Where causes can occur together
it may list several, joined by "|", or be "none". A diagnosis that the base lacks is kept as it was written, so it
counts as a gap until a version has it, and from then on as that diagnosis.
"""

import re

from django.contrib.auth.models import User
from django.db import transaction
from rapidfuzz import fuzz, process, utils

from diagnose.models import Case, Confirmation
from engine import InputError, UnknownName
from engine.messages import message as _
from knowledge import access
from knowledge.core.caseset import HEALTHY, causes_or_none
from knowledge.core.compiled import Compiled
from knowledge.core.names import AmbiguousName
from knowledge.versions import shown

MOST_CAUSES = 20
TOO_ALIKE = 75  # of 100: two letters swapped in a name of four
_OTHER = re.compile(r"other\s*:\s*(?=\S)", re.IGNORECASE)


def confirm(case: Case, label: str, user: User | None, note: str = "") -> None:
    """Set the confirmed diagnosis, or withdraw it with an empty label. Without a user it counts as verified."""
    store_label(case, diagnosis_key(case, label, checked=True) if label.strip() else "", user, note)


def store_label(case: Case, diagnosis: str, user: User | None, note: str = "") -> None:
    """For a label that `diagnosis_key` gave."""
    verified = user is None or access.allowed(user, case.base, access.CONFIRM)
    with transaction.atomic():
        stored = Case.objects.select_for_update().get(pk=case.pk)
        if stored.verified and not verified:
            raise InputError(_("An editor or evaluator confirmed this diagnosis. Ask them to correct it."))
        case.confirmed, case.verified = diagnosis, verified and bool(diagnosis)
        if (stored.confirmed, stored.verified) != (case.confirmed, case.verified) or note:
            case.save(update_fields=["confirmed", "verified"])
            Confirmation.objects.create(case=case, diagnosis=diagnosis, verified=verified, note=note, user=user)


def diagnosis_key(case: Case, label: str, *, checked: bool = False) -> str:
    """The label to store for what someone wrote.

    An unknown name needs "other:" before it if it could be a slip, or if it is not `checked`, as in a long file.
    """
    if case.base.current is None:
        raise InputError(_("Publish the knowledge base before confirming its cases."))
    base = shown(case.base.current)
    parts = _written_parts(base, label.strip())
    if not 1 <= len(parts) <= MOST_CAUSES:
        raise InputError(_("Name between 1 and {} diagnoses.", MOST_CAUSES))
    if len(parts) > 1 and not base.several:
        raise InputError(_("In this knowledge base a case has one diagnosis. Name the main one, and note the rest."))
    earlier = parts_of(base, case.confirmed)
    keys = list(dict.fromkeys(_key(base, part, checked, earlier) for part in parts))
    variables = [base.diagnoses[base.positions[key]].variable for key in keys if key in base.positions]
    if len(set(variables)) < len(variables) or (len(keys) > 1 and any(causes_or_none(base, k) == [] for k in keys)):
        raise InputError(_("These cannot all be true of one case. Keep one of those that exclude each other."))
    return "|".join(keys)


def _written_parts(base: Compiled, text: str) -> list[str]:
    """A comma or "and" may be part of a name, so it separates only names that the base knows."""
    if _found(base, text):
        return [text]
    parts = [part.strip() for part in re.split(r"[|;]", text) if part.strip()]
    loose = [part.strip() for part in re.split(r"[|;,+&]|\band\b", text, maxsplit=MOST_CAUSES) if part.strip()]
    return loose if loose and all(_found(base, part) for part in loose) and len(parts) == 1 else parts


def _found(base: Compiled, text: str, *, strict: bool = False) -> list[str]:
    if text in base.positions:
        return [text]
    try:
        return base.names.diagnosis_keys(text)
    except AmbiguousName:
        if strict:
            raise
        return []
    except UnknownName:
        return []


def _key(base: Compiled, part: str, checked: bool, earlier: list[str]) -> str:
    name = _OTHER.sub("", part, count=1) if _OTHER.match(part) else part
    if found := _found(base, name, strict=True):
        # A synonym that several diagnoses share is kept as it is: the laboratory did not tell them apart.
        return found[0] if len(found) == 1 else name
    if causes_or_none(base, name) == []:
        return HEALTHY
    if name != part or name in earlier:
        return name
    known = [base.named(key) for key in base.positions | base.diagnosis_tree.members]
    names = [each.name for each in known]
    alike = process.extract(
        name, names, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=3, score_cutoff=TOO_ALIKE
    )
    if checked and not alike:
        return name
    nearest = _(" The nearest: {}.", ", ".join(f"“{each[0]}”" for each in alike)) if alike else ""
    problem = _("“{0}” is not a known diagnosis.{1} If the knowledge base lacks it, write “other: {0}”.", name, nearest)
    raise UnknownName(problem, name, [known[each[2]].key for each in alike])


def parts_of(base: Compiled, label: str) -> list[str]:
    return [label] if _found(base, label) else [part for part in label.split("|") if part]


def gaps_in(base: Compiled, label: str) -> list[str]:
    """The diagnoses of a stored label that this version lacks."""
    return [part for part in parts_of(base, label) if causes_or_none(base, part) is None]


def label_in_words(base: Compiled, label: str) -> str:
    def name(part: str) -> str:
        if part in base.positions or part in base.categories:
            return base.named(part).name
        return _("None of them") if causes_or_none(base, part) == [] else part

    return " + ".join(map(name, parts_of(base, label)))
