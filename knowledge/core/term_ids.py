"""The ids of an ontology's terms, such as HP:0001250."""

import re

_ID = re.compile(r"([A-Za-z][\w.]{0,19}):\w{1,30}")
_OBO_FORM = re.compile(r"\s*(?:https?://purl\.obolibrary\.org/obo/)?([A-Za-z]{2,20})_(\d{7})\s*")


def prefix_of(key: str) -> str:
    """HP for HP:0001250. Empty if it is no such id."""
    return match[1] if (match := _ID.fullmatch(key)) else ""


def compact_id(text: str) -> str:
    """HP:0001250 for HP_0001250, or for the term's address. Any other text stays as it is."""
    return f"{match[1]}:{match[2]}" if (match := _OBO_FORM.fullmatch(text)) else text
