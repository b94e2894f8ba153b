"""What differs in a base of profiles, whose findings are the terms of an ontology.

Its cases come from records that others coded, with another release and no check on the hierarchy. So a term that
cannot be used is named and left out, where a smaller base would refuse the case or call it a conflict.
"""

from collections.abc import Iterable, Mapping

from engine.messages import message as _
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.names import Raw
from knowledge.core.term_ids import compact_id, prefix_of


@per_base
def term_prefixes(base: Compiled) -> frozenset[str]:
    """Of the ids that are its findings' keys."""
    return frozenset(filter(None, map(prefix_of, base.findings)))


def unknown_term(base: Compiled, name: str) -> str:
    """A remark, if this is an id of the base's own kind that it lacks. Any other id might identify a person."""
    if prefix_of(compact_id(name)).upper() not in term_prefixes(base.plain) or base.names.has_finding(name):
        return ""
    reasons = _("It may be mistyped, newer than the base's ontology, or no sign, such as a mode of inheritance.")
    return _("{} {}", left_out(name), reasons)


def left_out(term: str) -> str:
    return _("{} is not a term of this base, and was left out.", term)


def usable_answers(base: Compiled, typed: Mapping[str, Raw | None]) -> tuple[Mapping[str, Raw | None], list[str]]:
    """Answers by any name, without those that a base of profiles leaves out, and a remark on each of those."""
    if not base.settings.profiles:
        return typed, []
    unknown = {name: remark for name in typed if (remark := unknown_term(base, name))}
    each = (base.names.answers({name: raw}) for name, raw in typed.items() if name not in unknown)
    known, twice = one_answer_each(base, (answer for own in each for answer in own.items()))
    answers, overruled = without_overruled(base, known)
    return answers, [*unknown.values(), *twice, *overruled]


def one_answer_each(
    base: Compiled, answers: Iterable[tuple[str, tuple[str, ...]]]
) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """A term that is both present and excluded, as at two ages or by an old id and a new, is present. With remarks."""
    kept: dict[str, tuple[str, ...]] = {}
    remarks = {}
    for key, values in answers:
        earlier, finding = kept.get(key), base.findings[key]
        if earlier and values and earlier != values and finding.present:
            values = (finding.present.key,)
            remarks[key] = _("“{}” is both present and excluded. It was read as present.", finding.name)
        kept[key] = values or earlier or ()
    return kept, list(remarks.values())


def without_overruled(
    base: Compiled, answers: dict[str, tuple[str, ...]]
) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """Answers by key without the exclusions of what is broader than a present term, and a remark on each."""
    terms, above = base.follow_ups.terms, base.follow_ups.hierarchy.above
    present = [key for key, values in answers.items() if key in terms and terms[key].affirmed(values)]
    overruled = {
        broader: key for key in present for broader in above(key) if terms[broader].denied(answers.get(broader))
    }
    remarks = [
        _(
            "“{}” is excluded, but “{}” is present and is a kind of it. The exclusion was left out.",
            *(base.findings[each].name for each in (key, overruled[key])),
        )
        for key in answers
        if key in overruled
    ]
    return {key: values for key, values in answers.items() if key not in overruled}, remarks
