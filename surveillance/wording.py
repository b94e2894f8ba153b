"""Alerts and rules in words, for pages, commands and mail alike."""

from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from engine.outbreaks import Condition, Rule
from knowledge.core.names import YES_WORDS, fold
from knowledge.templatetags.telltale import percent
from surveillance.intake.receipts import Receipt
from surveillance.models import Alert


def cause_in(report: dict[str, Any], key: str) -> dict[str, Any]:
    """One cause's part of a report, or nothing."""
    return next((cause for cause in report.get("causes", []) if cause["key"] == key), {})


def rules_of(report: dict[str, Any], key: str) -> list[Rule]:
    return [Rule.from_plain(rule) for rule in cause_in(report, key).get("rules", [])]


def amount(cases: float) -> str:
    """A sum of probabilities, no more exactly than it deserves."""
    if cases < 0.05:
        return _("under 0.1")
    return f"{cases:,.0f}" if cases >= 9.95 else f"{cases:.1f}"


def reason(alert: Alert) -> str:
    reasons = alert.reasons
    if alert.kind == Alert.Kind.WATCHED:
        return ngettext(
            "%(count)d record makes this watched disease more likely than not.",
            "%(count)d records make this watched disease more likely than not.",
            reasons["records"],
        ) % {"count": reasons["records"]}
    first, last = date_format(alert.start, "j M"), date_format(alert.date, "j M")
    facts = {
        "observed": amount(reasons["observed"]),
        "expected": amount(reasons["expected"]),
        "when": _("on %s") % last
        if first == last
        else _("from %(first)s to %(last)s") % {"first": first, "last": last},
    }
    if alert.kind == Alert.Kind.UNEXPLAINED:
        text = _("About %(observed)s records %(when)s fit no known cause, where %(expected)s were expected.")
    else:
        text = _("The records %(when)s add up to about %(observed)s cases, where %(expected)s were expected.")
    sentences = [text % facts]
    if not reasons["history"]:
        sentences.append(_("With no history yet, that rests on the base's own figures."))
    if reasons.get("look_alike"):
        sentences.append(_("Unexplained records rose at the same time, so this may be something that resembles it."))
    return " ".join(sentences)


def condition_in_words(condition: Condition) -> str:
    if condition.relation == "=" and fold(condition.value) in YES_WORDS - {"1"}:
        return condition.attribute
    wording = {
        "=": _("%(attribute)s is %(value)s"),
        ">=": _("%(attribute)s is %(value)s or more"),
        "<": _("%(attribute)s is under %(value)s"),
    }
    return wording[condition.relation] % {"attribute": condition.attribute, "value": condition.value}


def scope_in_words(rule: Rule) -> str:
    parts = [_("where %s") % condition_in_words(condition) for condition in rule.within]
    return ", ".join(parts + [_("leaving aside “%s”") % condition_in_words(condition) for condition in rule.outside])


def rule_in_words(rule: Rule) -> str:
    scope = scope_in_words(rule)
    return _("%(condition)s: %(share)s, against %(other)s") % {
        "condition": condition_in_words(rule.condition) + (f" ({scope})" if scope else ""),
        "share": percent(rule.share),
        "other": percent(rule.other_share),
    }


def receipt_in_words(receipt: Receipt) -> str:
    counts = {name: f"{getattr(receipt, name):,}" for name in ("added", "replaced", "unchanged", "rejected")}
    return (
        _("Records: %(added)s added, %(replaced)s replaced, %(unchanged)s unchanged, %(rejected)s rejected.") % counts
    )
