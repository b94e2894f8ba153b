"""A record on its way in."""

from typing import NamedTuple

from surveillance.bulk import Content


class Incoming(NamedTuple):
    reference: str
    content: Content
    phrases: tuple[str, ...] = ()  # of its free text, on their way to being counted; never stored with it
