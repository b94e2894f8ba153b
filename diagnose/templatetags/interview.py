"""The two lists that change with every answer. A template loop costs several times what these do."""

from collections.abc import Iterable

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from diagnose.core.assessment import Ranked
from diagnose.interview.page import Combination, Said
from knowledge.templatetags.telltale import bar, percent

register = template.Library()


@register.simple_tag
def ranking(rows: Iterable[Ranked | Combination]) -> SafeString:
    items = format_html_join(
        "",
        '<li><span class="name">{}</span><span class="number">{}</span>{}</li>',
        ((row.name, percent(row.probability), bar(row.probability)) for row in rows),
    )
    return format_html('<ol class="ranking">{}</ol>', items)


@register.simple_tag
def answer_list(answers: Iterable[Said]) -> SafeString:
    items = format_html_join("", '<li><a href="{2}"><span>{0}</span> <strong>{1}</strong></a></li>', answers)
    return format_html('<ul class="answers">{}</ul>', items)
