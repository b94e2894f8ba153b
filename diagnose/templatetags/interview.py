"""The interview's filters, and the two lists that change with every answer: a loop costs several times more."""

from collections.abc import Iterable

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from diagnose.core.assessment import Ranked
from diagnose.core.verdict import LIKELY
from diagnose.interview.page import AnswerLine
from diagnose.interview.result import Combination
from diagnose.wording import LONG_LIST, figures, span_in, value_name
from engine.arrays import whole_percent
from engine.messages import message as _
from knowledge.core.document import State, Variable
from knowledge.core.italics import plain_text
from knowledge.core.measurements import offered
from knowledge.templatetags.telltale import bar, percent

register = template.Library()
register.filter(figures)
register.filter(value_name)
register.filter(offered)
register.filter(span_in)


@register.filter
def is_long(finding: Variable) -> bool:
    return len(finding.states) > LONG_LIST and not finding.measured


@register.filter
def names_of(state: State) -> str:
    """What a search finds it by."""
    return " ".join([state.name, *state.synonyms, plain_text(state.help)]).strip()


@register.filter
def in_words(probability: float) -> str:
    """By the whole percentage beside them, so that one figure never gets two words."""
    words = ((0.95, _("Very likely")), (LIKELY, _("Likely")), (0.2, _("Possible")), (0.05, _("Less likely")))
    shown, below = whole_percent(probability) / 100, _("Unlikely") if probability else _("Ruled out")
    return next((word for least, word in words if shown >= least), below)


@register.simple_tag
def ranking(rows: Iterable[Ranked | Combination]) -> SafeString:
    items = format_html_join(
        "",
        '<li><span class="name">{}</span><span class="number">{}</span>{}</li>',
        ((row.name, percent(row.probability), bar(row.probability)) for row in rows),
    )
    return format_html('<ol class="ranking">{}</ol>', items)


@register.simple_tag
def answer_list(answers: Iterable[AnswerLine]) -> SafeString:
    items = format_html_join("", '<li><a href="{2}"><span>{0}</span> <strong>{1}</strong></a></li>', answers)
    return format_html('<ul class="answers">{}</ul>', items)
