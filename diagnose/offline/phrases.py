"""What the server words in Python rather than in a template, for the player to fill in. `{0}` stands for a value."""

from django.utils.formats import get_format

from charts.numbers import percentage
from diagnose.templatetags.interview import in_words
from engine.messages import message as _
from knowledge.core.document import Variable
from knowledge.core.names import outside_ranges
from pages.languages.wording import listed

SOME = 0.001  # a probability that is not 0, and rounds to it


def phrases() -> dict[str, str]:
    return {
        "or": _(" or "),
        "comma": listed(["", ""]),
        "cantTell": _("can't tell"),
        "leftOut": _("left out"),
        "paused": _("{} (paused)", "{0}"),
        "noCause": _("None of these"),
        "takenBack": _("These no longer apply, so they were taken back: {}.", "{0}"),
        "notAsked": _("“{}” does not apply to your answers as they are now.", "{0}"),
        "tickOne": _("Tick at least one answer, or press “Can't tell”."),
        "tickAll": _("Tick all that apply, or press “None of these” or “Can't tell”."),
        "tickNoticed": _("Tick what you notice, or press “Can't tell”."),
        "typeOrTick": _("Type a number or tick a range, or press “Can't tell”."),
        "typeNumber": _("Type a number, or press “Can't tell”."),
        "numberIn": _("{} ({})", "{0}", "{1}"),
        "disagree": _("The number and the ticked range disagree. Clear one of them."),
        "notANumber": _("“{typed}” is not a number. Type digits only, like 12 or 2.5.", typed="{0}"),
        "ambiguous": _("“{}” could be {} or {}. Write one of those.", "{0}", "{1}", "{2}"),
        "notUnderstood": _("Not all of “{}” was understood. Tick what you meant, or clear the search.", "{0}"),
    }


def figures() -> dict[str, str | list[str]]:
    """Every way to show a probability."""
    shares = [0, SOME, *(whole / 100 for whole in range(1, 100))]
    return {
        "percents": [percentage(share) for share in [*shares, 1 - SOME]],
        "likelihoods": [in_words(share) for share in [*shares, 1]],
        "decimalMark": get_format("DECIMAL_SEPARATOR"),
    }


class _Placeholder:
    def __format__(self, spec: str) -> str:
        return "{0}"


def outside(finding: Variable) -> str:
    """The refusal of a number that none of its values covers."""
    return str(outside_ranges(finding, _Placeholder())) if finding.numeric else ""  # type: ignore[arg-type]
