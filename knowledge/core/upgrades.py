"""From a stored document of any earlier format to the current one, a step at a time.

A change to the stored form, even of a default, goes into the step to the next format that is to be released.
"""

from collections.abc import Callable
from typing import Any

from engine import InputError
from engine.messages import message as _
from knowledge.core.italics import literal

Json = dict[str, Any]

FIRST_FORMAT, FORMAT = 1, 2


_MAY_BE_ITALIC = ("label", "question", "help", "advice", "description", "caption")


def _to_format_2(content: Json) -> Json:
    """Format 2 adds optional fields and italics. Stars in the text of format 1 stay stars."""
    parts = [content.get("settings", {})]
    for variable in content.get("variables", []):
        for named in (variable, *variable.get("states", [])):
            parts.append(named)
            name = named.get("key", "").replace("_", " ")
            if not named.get("label") and literal(name) != name:
                named["label"] = name
    pictures = [picture for part in parts for picture in part.get("pictures", [])]
    for part in parts + pictures:
        part.update({field: literal(part[field]) for field in _MAY_BE_ITALIC if field in part})
    return content


# By the format that each reads. A step may be given a document that lacks its variables or any of its settings.
STEPS: dict[int, Callable[[Json], Json]] = {1: _to_format_2}


def upgraded(content: Json, stored_format: object) -> Json:
    """A document's JSON values in the current format."""
    if type(stored_format) is not int or stored_format < FIRST_FORMAT:
        raise InputError(_("This knowledge base has no valid format number. Use a copy as Telltale saved it."))
    if stored_format > FORMAT:
        raise InputError(_("This knowledge base was saved by a newer Telltale. Upgrade to open it."))
    for older in range(stored_format, FORMAT):
        content = STEPS[older](content)
    return content
