"""Which cases a result was learned from, so that the next one does not count them again. No answer is kept."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from engine.arrays import Bools
from knowledge.core.caseset import CaseSet
from knowledge.core.tabular.case_rows import prepare_cases
from knowledge.core.tabular.reading import read_table

Mark = dict[str, Any]  # what a proposal stores of its cases; empty if nothing is known


@dataclass(frozen=True)
class FileRows:
    """A file is known again if it is saved in another format, sorted, or has grown at its end."""

    rows: list[str]

    @classmethod
    def read(cls, file: BinaryIO, name: str) -> "FileRows":
        file.seek(0)
        sheet = read_table(file, name)
        prepare_cases(sheet)
        return cls([_digest(row.cells) for row in sheet.rows])

    def mark(self, cases: int) -> Mark:
        return {"rows": len(self.rows), "digest": _digest(sorted(self.rows)), "cases": cases}

    def covers(self, mark: Mark) -> bool:
        return "rows" in mark and _digest(sorted(self.rows[: mark["rows"]])) == mark["digest"]

    def among(self, cases: CaseSet, mark: Mark) -> Bools:
        return np.arange(len(cases)) < (mark["cases"] if self.covers(mark) else 0)


@dataclass(frozen=True)
class ConfirmedCases:
    """All that are confirmed now. They stand for those confirmed earlier, since some may have been corrected."""

    codes: list[str]

    def mark(self, cases: int) -> Mark:
        return {"confirmed": sorted({_digest([code]) for code in self.codes})}

    def covers(self, mark: Mark) -> bool:
        return "confirmed" in mark

    def among(self, cases: CaseSet, mark: Mark) -> Bools:
        earlier = set(mark.get("confirmed", ()))
        return np.array([_digest([code]) in earlier for code in cases.ids], dtype=np.bool_)


def _digest(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()
