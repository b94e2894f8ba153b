"""Alerts and rules in words, for pages, commands and mail alike."""

from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from engine.outbreaks import Condition, Rule
from knowledge.core.compiled import Compiled
from knowledge.core.names import YES_WORDS, fold
from knowledge.templatetags.telltale import percent
from surveillance.intake.receipts import Receipt
from surveillance.models import Alert, Context


def cause_in(report: dict[str, Any], key: str) -> dict[str, Any]:
    """One cause's part of a report, or nothing."""
    return next((cause for cause in report.get("causes", []) if cause["key"] == key), {})


def rules_of(report: dict[str, Any], key: str, part: str = "rules") -> list[Rule]:
    """A cause's predictors, counted in cases. The part "tree" has them under the priors that fit those days."""
    return [Rule.from_plain(rule) for rule in cause_in(report, key).get(part, [])]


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
    first, last = date_format(alert.start, "j M"), date_format(alert.until, "j M")
    facts = {
        "observed": amount(reasons["observed"]),
        "expected": amount(reasons["expected"]),
        "when": _("on %s") % last
        if first == last
        else _("from %(first)s to %(last)s") % {"first": first, "last": last},
    }
    if alert.kind == Alert.Kind.UNEXPLAINED:
        text = _("The records %(when)s add up to %(observed)s unexplained cases, where %(expected)s were expected.")
    else:
        text = _("The records %(when)s add up to %(observed)s cases, where %(expected)s were expected.")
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
    return ", ".join(narrowing_in_words(each, each in rule.within) for each in (*rule.within, *rule.outside))


def rule_in_words(rule: Rule) -> str:
    scope = scope_in_words(rule)
    return _("%(condition)s: %(share)s, against %(other)s") % {
        "condition": condition_in_words(rule.condition) + (f" ({scope})" if scope else ""),
        "share": percent(rule.share),
        "other": percent(rule.other_share),
    }


def narrowing_in_words(condition: Condition, wanted: bool) -> str:
    return (_("where %s") if wanted else _("leaving aside “%s”")) % condition_in_words(condition)


def context_in_words(base: Compiled, row: Context) -> str:
    """With labels, unless the version no longer has that value."""
    variable = base.variables.get(row.variable)
    names = {state.key: state.name for state in variable.states} if variable else {}
    return f"{variable.name}: {names[row.value]}" if variable and row.value in names else str(row)


def in_lines(alerts: list[Alert]) -> list[str]:
    """Alerts as the commands print them."""
    lines = []
    for alert in alerts:
        state = f"{alert.get_status_display().lower()}{', ongoing' if alert.ongoing else ''}"
        details = [reason(alert), *map(rule_in_words, rules_of(alert.report, alert.diagnosis))]
        lines += [f"{alert.date}  {alert} ({state})", *(f"    {detail}" for detail in details)]
    return lines or ["No alerts."]


def receipt_in_words(receipt: Receipt) -> str:
    counts = {name: f"{getattr(receipt, name):,}" for name in ("added", "replaced", "unchanged", "rejected")}
    return (
        _("Records: %(added)s added, %(replaced)s replaced, %(unchanged)s unchanged, %(rejected)s rejected.") % counts
    )
