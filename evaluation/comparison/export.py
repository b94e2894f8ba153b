"""All that the expert gave and was shown, one figure a row."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Any

from evaluation.comparison.rating import beliefs
from evaluation.models import RatedCase
from knowledge.core.compiled import Compiled


def rating_rows(base: Compiled, cases: Sequence[RatedCase], slip: float) -> Iterator[list[Any]]:
    yield ["number", "case", "truth", "set_aside", "measure", "source", "shown_as", "diagnosis", "value"]
    believed = beliefs(base, [case.answers for case in cases], slip) if cases else {}
    for row, case in enumerate(cases):
        start = [case.number, case.name, case.truth, case.set_aside]
        letters = dict(zip(case.methods, ascii_uppercase, strict=False))
        for method, mark in (case.ratings or {}).items():
            yield [*start, "rating", method, letters[method], "", mark]
        given = {"descriptive": case.descriptive, "informed": case.informed}
        for source, chances in (given | {method: believed[method][row].tolist() for method in case.methods}).items():
            for diagnosis, chance in zip(base.diagnoses, chances or (), strict=False):
                yield [*start, "probability", source, letters.get(source, ""), diagnosis.key, chance]
