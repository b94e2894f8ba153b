"""The questions that elicit the numbers of a Bayesian network, in plain words."""

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from knowledge.core.document import STAGE, Variable
from knowledge.core.kinds import kind_of
from knowledge.core.names import YES_WORDS, fold
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.entries import Address, lists_diagnoses


def question(boxes: Boxes, address: Address, subject: str) -> SafeString:
    """The question whose answer is the box at this address, with what sets it apart from its neighbours in bold."""
    variable = boxes.variables[address.variable]
    phrases = [format_html("<b>{}</b>", phrase) for phrase in boxes.phrases(address)]
    name, present = variable.name, variable.present
    if present and fold(present.key) not in YES_WORDS:
        name = f"{name}: {present.name}"
    given = ", ".join(phrases)
    if list(address.given)[1:] == [STAGE]:
        given = _("%(diagnosis)s at the stage %(stage)s") % {"diagnosis": phrases[0], "stage": phrases[1]}
    words = {"name": escape(name), "given": given, "subject": escape(subject or _("case"))}
    return mark_safe(_sentence(boxes, address, variable) % words)


def _sentence(boxes: Boxes, address: Address, variable: Variable) -> str:
    keys = list(address.given)
    if address.slot != "rows" or kind_of(variable).causal:
        return _about_causes(address, variable)
    if variable.measured and keys:
        return _("What range does “%(name)s” have, given %(given)s?")
    if not keys:
        return _("How common is “%(name)s”?") if variable.present else _("Which values of “%(name)s” are common?")
    if variable.role == "finding" and lists_diagnoses(boxes.variables[keys[0]]) and keys[1:] in ([], [STAGE]):
        return _as_in_the_apple_paper(variable)
    if variable.present:
        return _("How frequently do you observe “%(name)s”, given %(given)s?")
    return _("Which values of “%(name)s” are you likely to observe, given %(given)s?")


def _as_in_the_apple_paper(variable: Variable) -> str:
    """After Sottocornola et al. (2021), section 3.2."""
    if variable.present:
        return _("How frequently do you observe “%(name)s”, given that the %(subject)s is affected by %(given)s?")
    return _(
        "Which values of “%(name)s” are you likely to observe, given that the %(subject)s is affected by %(given)s?"
    )


def _about_causes(address: Address, variable: Variable) -> str:
    """A strength is asked for with Díez's question, as quoted by Oniśko et al. (2001)."""
    if address.slot == "explained":
        return _("How frequently do you observe “%(name)s” when at least one of its causes is present?")
    if address.slot == "background" and not kind_of(variable).causal:
        return _("How frequently do you observe “%(name)s” in the cases that you leave blank below?")
    if address.slot == "background":
        return _("How frequently do you observe “%(name)s” when none of its listed causes is present?")
    if variable.present:
        return _("What is the probability that %(given)s results in “%(name)s” when no other cause of it is present?")
    return _("Which values of “%(name)s” does %(given)s result in when no other cause of it is present?")
