"""Reading clinical sentences against one base of all their concepts, beside medspaCy's ConText if that is installed.

The matcher was developed on these sentences and notes, so it will do less well on others. docs/accuracy.md has the
figures that each set gave when it was first read.
"""

import csv
import importlib.util
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmarks.timing import parser, print_table, reference_data
from diagnose.matcher import Matcher
from knowledge.core.document import NO, YES, Variable, yes_no_states

Reader = Callable[[str], dict[str, str]]  # from a sentence to "yes" or "no" for each concept that is entered


class Row(NamedTuple):
    concept: str
    sentence: str
    answer: str | None  # none for a finding that is hypothetical or someone else's


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def labelled_rows() -> list[Row]:
    with (reference_data() / "notes" / "sentences.csv").open(newline="", encoding="utf-8") as file:
        return [Row(_plain(row["concept"]), row["sentence"], _answer(row)) for row in csv.DictReader(file)]


def _answer(row: dict[str, str]) -> str | None:
    if row["time"] == "Not particular" or row["experiencer"] != "Patient":
        return None
    return NO if row["negation"] == "Negated" else YES


def base_of(concepts: Iterable[str]) -> list[Variable]:
    return [Variable(key=concept, states=yes_no_states()) for concept in concepts]


def telltale(concepts: list[str]) -> Reader:
    matcher = Matcher(base_of(concepts))
    return lambda sentence: {key: values[0] for key, values in matcher.read(sentence).answers.items()}


def medspacy_context(concepts: list[str]) -> Reader:
    """With its default rules. What it calls uncertain, hypothetical or the family's is not entered."""
    import medspacy
    from loguru import logger
    from medspacy.ner import TargetRule

    logger.remove()
    pipeline = medspacy.load()
    pipeline.get_pipe("medspacy_target_matcher").add([TargetRule(concept, concept) for concept in concepts])

    def read(sentence: str) -> dict[str, str]:
        found = [(entity.label_, entity._) for entity in pipeline(sentence).ents]
        return {
            concept: NO if marks.is_negated else YES
            for concept, marks in found
            if not (marks.is_uncertain or marks.is_hypothetical or marks.is_family)
        }

    return read


def score(read: Reader, rows: list[Row]) -> Counter[str]:
    """A row is `within` if its concept lies inside a longer one ("trace …") that was entered with its answer."""
    counts: Counter[str] = Counter()
    for concept, sentence, answer in rows:
        entered = read(sentence)
        given = entered.get(concept)
        longer = next((value for key, value in entered.items() if f" {concept} " in f" {key} "), None)
        if answer is None:
            counts.update(["not facts", *(["not facts entered"] if longer else [])])
        elif given or longer:
            counts.update(["facts", "wrong" if (given or longer) != answer else "right" if given else "within"])
        else:
            counts.update(["facts"])
    return counts


def _shares(counts: Counter[str]) -> list[str]:
    facts, right, wrong = counts["facts"], counts["right"], counts["wrong"]
    return [
        str(facts),
        f"{right / facts:.1%}",
        f"{(right + counts['within']) / facts:.1%}",
        f"{wrong} ({wrong / facts:.2%})",
        f"{counts['not facts entered']} of {counts['not facts']}",
    ]


def written_notes() -> None:
    from benchmarks import django_ready  # noqa: F401
    from tests.text.bases import NOTES, tally

    outcomes = ["right", "offered", "missed", "wrong"]
    tallies = {name: tally(name) for name in NOTES}
    rows = ([name, len(NOTES[name]), *(counts[each] for each in outcomes)] for name, counts in tallies.items())
    print_table(["Set", "Notes", *map(str.capitalize, outcomes)], rows, "Findings in model-written notes")


def main() -> None:
    rows = labelled_rows()[: 200 if parser(__doc__).parse_args().quick else None]
    concepts = sorted({row.concept for row in rows})
    readers = {"Telltale": telltale(concepts)}
    if importlib.util.find_spec("medspacy"):
        readers["medspaCy"] = medspacy_context(concepts)
    header = ["Reader", "Facts", "Right", "Right, or within a longer name", "Wrong", "Others entered"]
    table = ([name, *_shares(score(read, rows))] for name, read in readers.items())
    print_table(header, table, "Clinical sentences")
    written_notes()


if __name__ == "__main__":
    main()
