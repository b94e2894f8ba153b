"""A question or a checklist with its cards, apart from any session."""

from collections.abc import Sequence

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.italics import capitalised, styled


def heading_of(base: Compiled, lines: Sequence[Variable]) -> str:
    """Of a screen, from the findings on it."""
    if len(lines) == 1:
        return styled(lines[0].question) or _("{}?", capitalised(lines[0].name))
    group = next(group for group in base.settings.groups if group.name == lines[0].group)
    return styled(group.question) or _("{}: which of these apply?", capitalised(group.title))


def drawn_question(
    base: Compiled, slug: str, finding: Variable, ticked: Sequence[str] = (), number: str = ""
) -> SafeString:
    context = {
        "heading": heading_of(base, [finding]),
        "finding": finding,
        "slug": slug,
        "ticked": ticked,
        "number": number,
    }
    return render_to_string("interview/choices.html", context)


def drawn_checklist(base: Compiled, slug: str, lines: Sequence[Variable], ticked: Sequence[str] = ()) -> SafeString:
    context = {"heading": heading_of(base, lines), "findings": lines, "slug": slug, "ticked": ticked}
    return render_to_string("interview/checklist.html", context)
