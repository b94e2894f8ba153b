"""The names of the sheets and their columns, and how lists are written in a cell. Reading and writing share them."""

import re
from collections.abc import Iterable

from engine import InputError
from engine.messages import message as _
from knowledge.core.cells import quoted
from knowledge.core.document import Group, Picture, State, UtilityClass, Variable
from knowledge.core.measurements import ANY_NUMBER
from knowledge.core.names import fold

BACKGROUND = "(background)"
SLOTS = {"background": BACKGROUND, "explained": "(explained)"}

# For each sheet, its columns and the fields that they fill.
ABOUT = {
    **{name: name for name in ("name", "description", "subject", "notice", "credit", "otherwise", "opening")},
    **{name: name for name in ("slip", "temperature", "overlap", "subtypes", "missing", "identification")},
    **{name: name for name in ("profiles", "release")},
    **{name.replace("_", " "): name for name in ("least_gain", "least_rise", "fit_threshold")},
}
ABOUT_UTILITIES = {"utility unit": "unit", "utility note": "note", "willingness to pay": "willingness_to_pay"}
FINDINGS = {
    **{name: name for name in ("label", "question", "help", "synonyms", "group", "cost", "price", "unit", "role")},
    "answer rate": "answer_rate",
    "is a": "is_a",
    "measured": "measured",
}
VALUES = {
    **{name: name for name in ("label", "help", "synonyms", "normal", "advice", "urgent")},
    "from": "low",
    "below": "high",
    "diagnosis key": "diagnosis_key",
    "is a": "is_a",
}
CATEGORY = {"label": "label", "description": "help", "advice": "advice", "synonyms": "synonyms", "is a": "is_a"}
DIAGNOSES = CATEGORY | {"urgent": "urgent"}
CAUSE = {"label": "label", "description": "help", "synonyms": "synonyms"}
CAUSE_STATE = {"advice": "advice", "is a": "is_a", "urgent": "urgent"}
GROUPS = {name: name for name in ("late", "instruction", "together", "question")}
GROUP_NAME, CLASS_NAME = {"group": "name"}, {"class": "name"}
PICTURES = {name: name for name in ("caption", "credit", "licence", "drawing")}
LIST_WEIGHTS = {"(common)": "common", "(less common)": "less_common", "(rare)": "rare", "(floor)": "floor"}

# For each sheet, the columns that it must have and those that it may have.
SHEETS = {
    "about": (["setting", "value"], []),
    "grid": (["diagnosis"], ["stage", "prior"]),
    "links": (["diagnosis", "finding", "frequency"], ["prior", "stage"]),
    "tables": (["variable", "probabilities"], ["given"]),
    "findings": (["finding"], [*FINDINGS, "values", "ask if", "parents", "table", "order"]),
    "values": (["finding", "value"], [*VALUES]),
    "diagnoses": (["diagnosis"], [*DIAGNOSES, "category"]),
    "groups": (["group"], [*GROUPS]),
    "scale": (["word", "value"], []),
    "utilities": (["class"], ["diagnoses"]),
    "observers": (["group", "finding", "value", "reported"], []),
    "volunteered": (["finding", "value", "rate"], ["diagnosis"]),
    "pictures": (["file"], ["finding", "value", "diagnosis", *PICTURES]),
}
OUT_OF_DATE = "out of date"  # a column, or a row of `about`, that lists translations whose plain text has changed
# Columns that hold a name. In any sheet, their translation is that of what they name.
NAMING = ("diagnosis", "stage", "finding", "variable", "group", "values")
SAME_AS_LABEL = {
    "findings": {"finding": "label", "name": "label"},
    "values": {"value": "label", "name": "label"},
    "diagnoses": {"diagnosis": "label", "name": "label"},
    "groups": {"label": "group", "name": "group"},
    "utilities": {"label": "class", "name": "class"},
}
OPEN_ENDED = ("grid", "utilities")  # their other columns are named after findings, or classes
REMARKS = frozenset({"note", "notes", "remark", "remarks", "comment", "comments", "source", "sources"})
ANY_VALUE = ANY_NUMBER  # as a whole cell
HEALTHY_NAMES = frozenset({"absent", "no", "false", "normal"})
# Arabic, Chinese and Japanese commas and semicolons. Only translations part at them: stored keys may hold one.
OTHER_COMMAS = "\u060c\u061b\u3001\uff0c\uff1b"

_NAME = r'\s*+(?:"((?:[^"]|"")*+)"\s*+|({}*+))'
_LISTED = re.compile(_NAME.format(r"[^,;\n]") + r"(?:[,;\n]|\Z)")
_LISTED_IN_ANY_SCRIPT = re.compile(_NAME.format(rf"[^,;\n{OTHER_COMMAS}]") + rf"(?:[,;\n{OTHER_COMMAS}]|\Z)")
_BEFORE_EQUALS = re.compile(_NAME.format("[^=]") + "=")


def columns_of(sheet: str) -> list[str]:
    required, optional = SHEETS[sheet]
    return [*required, *optional]


def translatable_columns(sheet: str) -> list[str]:
    """Those that may also come as `COLUMN@LANGUAGE`."""
    naming = [name for name in columns_of(sheet) if name in NAMING and (sheet, name) != ("observers", "group")]
    return list(dict.fromkeys([*text_columns(sheet), *naming]))


def text_columns(sheet: str) -> list[str]:
    """Those whose translations belong to the row's own part, and are written beside them."""
    fields, texts = {
        "findings": (FINDINGS, Variable.TEXTS),
        "values": (VALUES, State.TEXTS),
        "diagnoses": (DIAGNOSES, State.TEXTS),
        "groups": (GROUP_NAME | GROUPS, Group.TEXTS),
        "utilities": (CLASS_NAME, UtilityClass.TEXTS),
        "pictures": (PICTURES, Picture.TEXTS),
        "about": ({"value": ""}, ("",)),
    }.get(sheet, ({}, ()))
    return [column for column, field in fields.items() if field in texts]


def names_in(text: str) -> list[str]:
    """The names in `a, b; "c, d"`."""
    return [name for match in _LISTED.finditer(text) if (name := _name(match))]


def translated_names_in(text: str) -> list[str]:
    """As `names_in`, for a list that is typed with its own script's commas."""
    return [name for match in _LISTED_IN_ANY_SCRIPT.finditer(text) if (name := _name(match))]


def name_and_rest(text: str) -> tuple[str, str]:
    """The two sides of `name = …`. Without the sign, the rest is empty."""
    match = _BEFORE_EQUALS.match(text + "=")
    assert match is not None
    return _name(match), text[match.end() :]


def pairs_in(text: str) -> dict[str, str]:
    """The pairs in `a=b, c=d`."""
    pairs = {}
    while text.strip():
        name, text = name_and_rest(text)
        value = _LISTED.match(text)
        if not value or not _name(value) or name in pairs:
            raise InputError(_("“{}” needs one value. Write it like: season=winter, age=old.", name[:80]))
        pairs[name], text = _name(value), text[value.end() :]
    return pairs


def _name(match: re.Match[str]) -> str:
    return " ".join((match[2] if match[1] is None else match[1].replace('""', '"')).split())


def list_text(names: Iterable[str]) -> str:
    written = map(quoted, names)
    return ", ".join(f'"{name}"' if name[:1] != '"' and set(name) & set(OTHER_COMMAS) else name for name in written)


def picture_name(digest: str) -> str:
    return f"{digest}.webp"


def states_named(keys: list[str]) -> list[State]:
    """States, of which the one named absent, no, false or normal, if there is just one, is the normal one."""
    healthy = [key for key in keys if fold(key) in HEALTHY_NAMES]
    return [State(key=key, normal=healthy == [key]) for key in keys]
