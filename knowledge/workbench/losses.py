"""Editing the utilities: classes of diagnoses that are treated alike, and the loss of treating one as another."""

import re

from engine import InputError
from engine.messages import message as _
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Excerpt, Utilities, UtilityClass
from knowledge.core.languages import language_of
from knowledge.core.names import fold, number_in
from knowledge.core.translations import translate, translated
from knowledge.history import action

MICROMORTS = "micromorts"
MOST_CLASSES = 60
LARGEST_LOSS = 1e15
OWN_CLASSES_UP_TO = 12

_MONEY = re.compile(r"[$€£¥₹]|\bmoney\b", re.IGNORECASE)


def in_micromorts(utilities: Utilities) -> bool:
    return fold(utilities.unit).startswith("micromort")


def start_utilities(document: Excerpt, unit: str) -> str:
    """A small base starts with a class for each diagnosis, and a large one with all in one class."""
    if document.settings.utilities:
        return ""
    diagnoses = diagnoses_of(document)
    classes = [UtilityClass(name=each.name, members=[each.key]) for each in diagnoses]
    for language in document.settings.languages:
        for group, each in zip(classes, diagnoses_of(translated(document, language)), strict=True):
            translate(group, "name", language, each.name if language_of(each.name, "") else "")
    if len(classes) > OWN_CLASSES_UP_TO:
        classes = [UtilityClass(name="Everything else", members=[each.key for each in diagnoses])]
    losses = [[0.0] * len(classes) for _ in classes]
    document.settings.utilities = Utilities(unit=unit.strip()[:40] or MICROMORTS, classes=classes, losses=losses)
    return action("utilities.start")


def remove_utilities(document: Excerpt) -> str:
    document.settings.utilities = None
    return action("utilities.remove")


def utilities_of(document: Excerpt) -> Utilities:
    if not document.settings.utilities:
        raise InputError(_("The utilities have been removed. Reload the page."))
    return document.settings.utilities


def position_of(utilities: Utilities, name: str) -> int:
    for position, group in enumerate(utilities.classes):
        if group.name == name:
            return position
    raise InputError(_("There is no longer a class “{}”. Reload the page.", name))


def class_name(utilities: Utilities, name: str, but: UtilityClass | None = None) -> str:
    name = " ".join(name.split())[:200]
    if not name or any(fold(group.name) == fold(name) for group in utilities.classes if group is not but):
        raise InputError(_("Give each class a name of its own."))
    return name


def add_class(document: Excerpt, name: str) -> str:
    utilities = utilities_of(document)
    if len(utilities.classes) >= MOST_CLASSES:
        raise InputError(_("There can be {} classes. Put diagnoses that are treated alike in one.", MOST_CLASSES))
    utilities.classes.append(UtilityClass(name=class_name(utilities, name)))
    utilities.losses = [*([*row, 0.0] for row in utilities.losses), [0.0] * len(utilities.classes)]
    return action("class.add", name=name)


def remove_class(document: Excerpt, name: str) -> str:
    utilities = utilities_of(document)
    position = position_of(utilities, name)
    del utilities.classes[position], utilities.losses[position]
    for row in utilities.losses:
        del row[position]
    return action("class.remove", name=name)


def assign(utilities: Utilities, diagnosis: str, name: str) -> None:
    for group in utilities.classes:
        group.members = [member for member in group.members if member != diagnosis]
    if name:
        utilities.classes[position_of(utilities, name)].members.append(diagnosis)


def loss_in(text: str, utilities: Utilities) -> float:
    """A typed loss. Among micromorts, a sum of money is converted at the willingness to pay (Heckerman 1988)."""
    amount = number_in(_MONEY.sub("", text) or "0", utilities.unit)
    if amount is None or abs(amount) > LARGEST_LOSS:
        raise InputError(_("“{}” is not a loss. Write a number of up to 15 digits.", text[:40]))
    if not (in_micromorts(utilities) and _MONEY.search(text)):
        return amount
    if not utilities.willingness_to_pay:
        raise InputError(_("To convert {}, first say how much money one micromort is worth.", text[:40]))
    return amount / utilities.willingness_to_pay
