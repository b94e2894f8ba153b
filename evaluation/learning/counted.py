"""Which cases a result was learned from, so that the next one does not count them again. No answer is kept."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from operator import eq
from typing import Any, BinaryIO

import numpy as np

from engine.arrays import Bools
from knowledge.core.caseset import CaseSet
from knowledge.core.tabular.case_rows import prepare_cases
from knowledge.core.tabular.reading import read_table

Mark = dict[str, Any]  # what a proposal stores of its cases; empty if nothing is known
# Distinct rows. With so many in each part, no other file matches by chance, and a digest gives no row away.
ROWS_IN_A_PART, LEAST_PARTS, MOST_PARTS = 8, 5, 256


@dataclass(frozen=True)
class FileRows:
    """A file is known again if it is saved in another format, sorted, grown at its end, or corrected in a few rows."""

    rows: list[str]

    @classmethod
    def read(cls, file: BinaryIO, name: str) -> "FileRows":
        file.seek(0)
        sheet = read_table(file, name)
        prepare_cases(sheet)
        return cls([_digest(row.cells) for row in sheet.rows])

    def mark(self, cases: int) -> Mark:
        whole = {"rows": len(self.rows), "digest": _digest(sorted(self.rows)), "cases": cases}
        parts = min(len(set(self.rows)) // ROWS_IN_A_PART, MOST_PARTS)
        return whole | ({"parts": _parts(self.rows, parts)} if parts >= LEAST_PARTS else {})

    def covers(self, mark: Mark) -> bool:
        if "rows" not in mark:
            return False
        rows, parts = self.rows[: mark["rows"]], mark.get("parts", [])
        if _digest(sorted(rows)) == mark["digest"]:
            return True
        return bool(parts) and 2 * sum(map(eq, parts, _parts(rows, len(parts)))) > len(parts)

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


def _parts(rows: Iterable[str], count: int) -> list[str]:
    """Rows are dealt by their own digests, so altering one changes two parts at most, wherever it stands."""
    parts: list[list[str]] = [[] for _part in range(count)]
    for row in rows:
        parts[int(row, 16) % count].append(row)
    return [_digest(sorted(part)) for part in parts]


def _digest(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()
