"""When two ids name one case. A data frame writes 12 as 12.0 as soon as its column has a gap."""

import re
from collections.abc import Collection, Iterable

_WHOLE = re.compile(r"([0-9]+)(?:\.0)?")


def spellings(case_id: str) -> tuple[str, ...]:
    """The ways in which it may have been written, the plainest first."""
    return (whole[1], f"{whole[1]}.0") if (whole := _WHOLE.fullmatch(case_id)) else (case_id,)


def plain_id(case_id: str) -> str:
    return spellings(case_id)[0]


def as_first_written(ids: Iterable[str], known: Collection[str]) -> list[str]:
    """Each id as it is spelled among the `known` ones, or else where it first comes."""
    first = {plain_id(each): each for each in known}
    return [each if each in known else first.setdefault(plain_id(each), each) for each in ids]
