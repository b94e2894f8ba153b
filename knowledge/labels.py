"""What people read in place of the keys of roles, kinds of table and fields. Each is the code of a message."""

from django.utils.translation import gettext_noop

from engine.messages import message as _

ROLES = {
    "finding": gettext_noop("Observed"),
    "context": gettext_noop("Known beforehand"),
    "diagnosis": gettext_noop("Diagnosis"),
    "hidden": gettext_noop("Hidden, never asked"),
}
KIND_LABELS = {
    "full": gettext_noop("An answer for every combination"),
    "sparse": gettext_noop("A usual answer, and its exceptions"),
    "noisy": gettext_noop("Each cause acts by itself"),
    "explained": gettext_noop("Any one cause explains it"),
}
VISIBILITIES = {
    "private": gettext_noop("Private to its editors"),
    "signed-in": gettext_noop("Open to signed-in users"),
    "public": gettext_noop("Public"),
}
STATUSES = {"current": gettext_noop("up to date"), "outdated": gettext_noop("out of date")}  # of a translation
TEAMS = {
    "editors": gettext_noop("editors"),
    "evaluators": gettext_noop("evaluators"),
    "officials": gettext_noop("officials"),
}
FIELDS = {
    "name": gettext_noop("Name"),
    "question": gettext_noop("Question"),
    "help": gettext_noop("Help"),
    "description": gettext_noop("Description"),
    "synonyms": gettext_noop("Synonyms"),
    "pictures": gettext_noop("Pictures"),
    "group": gettext_noop("Group"),
    "groups": gettext_noop("Groups"),
    "cost": gettext_noop("Effort"),
    "price": gettext_noop("Price"),
    "answer_rate": gettext_noop("Share of people who can answer"),
    "unit": gettext_noop("Unit"),
    "measured": gettext_noop("People answer by"),
    "normal": gettext_noop("Normal"),
    "low": gettext_noop("From"),
    "high": gettext_noop("Below"),
    "advice": gettext_noop("Advice"),
    "urgent": gettext_noop("Urgent"),
    "subject": gettext_noop("What is examined"),
    "notice": gettext_noop("Notice"),
    "credit": gettext_noop("Credit"),
    "slip": gettext_noop("Share of mistaken answers"),
    "temperature": gettext_noop("Caution of the probabilities"),
    "least_gain": gettext_noop("When to offer the result"),
    "missing": gettext_noop("A blank in a table of cases"),
    "overlap": gettext_noop("How far answers repeat one another"),
    "least_rise": gettext_noop("What a question must add"),
    "fit_threshold": gettext_noop("When to warn that nothing fits"),
    "opening": gettext_noop("Begin with “What do you notice?”"),
    "identification": gettext_noop("An identification key"),
    "otherwise": gettext_noop("If it is none of these"),
    "together": gettext_noop("One checklist"),
    "volunteered": gettext_noop("What people say unasked"),
    "profiles": gettext_noop("Match findings loosely, as profiles"),
    "release": gettext_noop("Release of the ontology"),
    "subtypes": gettext_noop("Learned subtypes"),
    "observers": gettext_noop("How users report findings"),
    "common": gettext_noop("Weight of a common value"),
    "less_common": gettext_noop("Weight of a less common value"),
    "rare": gettext_noop("Weight of a rare value"),
    "floor": gettext_noop("Weight added to every value"),
    "willingness_to_pay": gettext_noop("Money per micromort"),
    "note": gettext_noop("Note"),
    "role": gettext_noop("Role"),
    "ask_if": gettext_noop("Ask only after"),
    "is_a": gettext_noop("Is a kind of"),
    "late": gettext_noop("Asked last"),
    "instruction": gettext_noop("Instruction"),
    "caption": gettext_noop("Caption"),
    "licence": gettext_noop("Licence"),
    "drawing": gettext_noop("Drawing"),
}


def field_label(field: str) -> str:
    return _(FIELDS.get("name" if field == "label" else field, field))
