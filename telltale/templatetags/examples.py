from django import template

from knowledge.examples.installing import Standing
from telltale.examples.catalogue import having

register = template.Library()


@register.simple_tag
def outdated_examples() -> list[str]:
    return [example.title for example in having([Standing.OUTDATED])]
