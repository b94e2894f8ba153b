"""Many cases' answers as one array of codes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from engine.arrays import UNANSWERED, Bools, Floats, Ints, chunks
from engine.inference.evidence import Answers, Evidence, Ticked, evidence_from
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.model import CodedFollowUps

_UNKNOWN = -2
# Cases are coded a few at a time, so that the lists of names stay in the processor's cache.
_CASES_CODED_AT_ONCE = 256  # so that one odd answer sends only these the slow way
_MAX_CODE_TABLE = 4_000_000

Codes = NDArray[np.int32]


@dataclass
class EvidenceBatch:
    """A code is a value's position. Codes past a finding's values stand for its `several` ticked values, in order."""

    layout: ValueLayout
    codes: Codes  # (cases, findings)
    several: dict[int, dict[Ticked, int]] = field(default_factory=dict)

    @classmethod
    def blank(cls, layout: ValueLayout, count: int) -> "EvidenceBatch":
        return cls(layout, np.full((count, len(layout.findings)), UNANSWERED, dtype=np.int32))

    @classmethod
    def of(cls, layout: ValueLayout, all_evidence: Sequence[Evidence]) -> "EvidenceBatch":
        cases = cls.blank(layout, len(all_evidence))
        for row, evidence in enumerate(all_evidence):
            cases.write(row, evidence)
        return cases

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Ints | Bools) -> "EvidenceBatch":
        return EvidenceBatch(self.layout, self.codes[rows], self.several)

    def code(self, finding: int, ticked: Ticked) -> int:
        if len(ticked) == 1:
            return ticked[0]
        known = self.several.setdefault(finding, {})
        return known.setdefault(ticked, int(self.layout.sizes[finding]) + len(known))

    def ticked(self, finding: int, code: int) -> Ticked:
        size = self.layout.sizes[finding]
        return (code,) if code < size else list(self.several[finding])[code - size]

    def write(self, row: int, evidence: Evidence) -> None:
        self.codes[row, list(evidence)] = [self.code(finding, ticked) for finding, ticked in evidence.items()]

    def evidence(self, row: int) -> Evidence:
        codes = self.codes[row]
        return {finding: self.ticked(finding, int(codes[finding])) for finding in np.flatnonzero(codes >= 0).tolist()}

    def likelihoods(self, observation: ObservationModel, finding: int) -> Floats:
        """(true values, codes), starting with the code for no answer."""
        matrix = observation.matrix(finding)
        several = [observation.likelihood(finding, ticked) for ticked in self.several.get(finding, ())]
        return np.column_stack([np.ones(len(matrix)), matrix, *several])

    def indicators(self) -> tuple[Any, list[tuple[int, Ticked]]]:
        """A sparse 0/1 matrix (cases, answers), and the answers that its columns past the value axis stand for."""
        layout, answered = self.layout, self.codes >= 0
        columns = self.codes + layout.starts.astype(np.int32)
        extra: list[tuple[int, Ticked]] = []
        for finding, known in self.several.items():
            beyond = self.codes[:, finding] - layout.sizes[finding]
            columns[beyond >= 0, finding] = layout.value_count + len(extra) + beyond[beyond >= 0]
            extra += [(finding, ticked) for ticked in known]
        cells = np.flatnonzero(answered)
        ends = np.searchsorted(cells, np.arange(len(self) + 1) * len(layout.findings)).astype(np.int32)
        shape = (len(self), layout.value_count + len(extra))
        return scipy.sparse.csr_array((np.ones(len(cells)), columns.take(cells), ends), shape=shape), extra

    def settle(self, follow_ups: CodedFollowUps) -> Bools:
        """`FollowUps.evidence` for every case, in place. Returns the cases with a contradiction."""
        contradicted = self._imply(follow_ups)
        if follow_ups.terms:
            self._drop_repeated(follow_ups)
        return contradicted

    def answered(self) -> Iterator[int]:
        yield from np.flatnonzero((self.codes >= 0).any(axis=0)).tolist()

    def among(self, finding: int, values: Ticked) -> Bools:
        """The cases whose answer ticks only these values."""
        codes = self.codes[:, finding]
        several = (code for ticked, code in self.several.get(finding, {}).items() if {*ticked} <= {*values})
        return reduce(np.logical_or, (codes == code for code in (*values, *several)))

    def _drop_repeated(self, follow_ups: CodedFollowUps) -> None:
        hierarchy, terms = follow_ups.hierarchy, follow_ups.terms
        narrowest_first = hierarchy.upwards(self.answered())
        affirmed = {finding: self.among(finding, terms[finding].present) for finding in narrowest_first}
        covered = {finding: np.zeros(len(self), dtype=np.bool_) for finding in narrowest_first}
        for finding in narrowest_first:
            if (counted := affirmed[finding] & ~covered[finding]).any():
                for broader in follow_ups.stands_for(finding):
                    covered[broader] |= counted
        absent: dict[int, Bools] = {}
        for finding in reversed(narrowest_first):
            closed = np.logical_or.reduce([absent[parent] for parent in terms[finding].broader], initial=False)
            absent[finding] = closed | self.among(finding, terms[finding].absent)
            self.codes[np.where(affirmed[finding], covered[finding], closed), finding] = UNANSWERED

    def _imply(self, follow_ups: CodedFollowUps) -> Bools:
        contradicted = np.zeros(len(self), dtype=np.bool_)
        for finding, term, gate in follow_ups.implications(self.answered()):
            opener = gate.finding
            asked = np.flatnonzero(self.among(finding, term.present) if term else self.codes[:, finding] >= 0)
            before = self.codes[asked, opener]
            for code in np.unique(before).tolist():
                rows = asked[before == code]
                if ticked := gate.narrowed(None if code < 0 else self.ticked(opener, code)):
                    self.codes[rows, opener] = self.code(opener, ticked)
                else:
                    contradicted[rows] = True
        return contradicted

    def distinct(self) -> tuple["EvidenceBatch", Ints]:
        """The different cases, and which of them each case is."""
        codes = self.codes.astype(np.int8 if self.codes.max(initial=0) < 128 else np.int32, order="C")
        if not codes.size:
            return self, np.arange(len(self))
        keys = codes.view(f"V{codes.strides[0]}").ravel().tolist()
        first_seen: dict[bytes, int] = {}
        twins = np.fromiter(map(first_seen.setdefault, keys, range(len(keys))), np.intp, len(keys))
        is_first = twins == np.arange(len(twins))
        return self[is_first], (np.cumsum(is_first) - 1)[twins]


class EvidenceEncoder:
    """Names to codes, with no Python loop over the answers: on small networks that loop would cost more than the maths.

    Findings and the names of values are numbered separately, and a table turns the two numbers into a code.
    """

    def __init__(self, layout: ValueLayout) -> None:
        self.layout = layout
        numbers = {word: number for number, word in enumerate(dict.fromkeys(chain(*layout.state_index)))}
        self.words: dict[Any, int] = {**numbers, **{(word,): number for word, number in numbers.items()}}
        self.other = len(numbers)  # the number of any answer but one known value
        self.table: Codes | None = None
        if len(layout.findings) * self.other <= _MAX_CODE_TABLE:
            self.table = np.full((len(layout.findings), self.other + 1), _UNKNOWN, dtype=np.int32)
            for finding, index in enumerate(layout.state_index):
                self.table[finding, [numbers[word] for word in index]] = range(len(index))

    def cases(self, answers: Sequence[Answers]) -> EvidenceBatch:
        cases = EvidenceBatch.blank(self.layout, len(answers))
        for rows in chunks(len(answers), _CASES_CODED_AT_ONCE):
            for row in self._write_plain(answers[rows], cases.codes[rows]):
                cases.codes[rows.start + row] = UNANSWERED
                cases.write(rows.start + row, evidence_from(self.layout, answers[rows.start + row]))
        return cases

    def _write_plain(self, answers: Sequence[Answers], into: Codes) -> Iterable[int]:
        """Returns the cases that are left to do, because not every answer of theirs is one known value."""
        names: list[str] = []
        values: list[object] = []
        for case in answers:
            names += case
            values += case.values()
        try:
            findings = _as_array(_looked_up(names, self.layout.position), len(self.layout.findings))
        except KeyError:
            return range(len(answers))
        if self.table is None:
            return range(len(answers))
        codes = self.table.take(findings * self.table.shape[1] + _as_array(self._words(values), self.other + 1))
        rows = np.repeat(np.arange(len(answers)), list(map(len, answers)))
        into.reshape(-1)[rows * into.shape[1] + findings] = codes
        return np.unique(rows[codes == _UNKNOWN]).tolist()

    def _words(self, values: list[Any]) -> Sequence[int]:
        try:
            return _looked_up(values, self.words)
        except (KeyError, TypeError):
            return [
                self.words.get(value, self.other) if isinstance(value, str | tuple) else self.other for value in values
            ]


def _looked_up(keys: Sequence[Any], numbering: dict[Any, int]) -> Sequence[int]:
    # An itemgetter makes all its look-ups in one C loop.
    return itemgetter(*keys)(numbering) if len(keys) > 1 else [numbering[key] for key in keys]


def _as_array(numbers: Sequence[int], bound: int) -> Ints:
    # Bytes are the quickest way from small integers to NumPy.
    if bound <= 256:
        return np.frombuffer(bytearray(numbers), dtype=np.uint8).astype(np.intp)
    return np.fromiter(numbers, np.intp, len(numbers))
