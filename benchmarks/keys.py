"""Identification keys: whether a specimen drawn from a taxon's description finds it, and how long an import takes."""

import random
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import timing
from knowledge.core.compiled import Compiled
from knowledge.core.copies import picture_copies
from knowledge.core.descriptions import Agreement, descriptions_of
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Document
from knowledge.core.measurements import parts_of
from knowledge.files.exporting import write_base
from knowledge.files.loading import read_path

Answers = dict[str, tuple[str, ...]]

SPECIMENS = 1000  # of each key, or one of each taxon if that is more
LEAST_ANSWERS = 10  # a taxon described by fewer is counted apart: two wrong answers would be much of all that is said
GENERATED = (1000, 100)  # taxa and characters
STATES = 4


class Found(NamedTuple):
    specimens: int
    first: int  # its own taxon leads, and no other ties with it
    unseparated: int  # it does not, and the leader contradicts no more of the answers than its own taxon does


def specimen_of(base: Compiled, taxon: Diagnosis, wrong: int, generator: random.Random) -> Answers:
    """Every character that is described and applies, each at one of its values or at any number in its ranges."""
    descriptions, answers = descriptions_of(base), Answers()
    for key in [*(key for key in base.findings if key not in base.follow_ups.gates), *base.follow_ups.gates]:
        finding, described = base.findings[key], descriptions.of(key, taxon)
        gate = finding.ask_if
        if not described.values or (gate and answers.get(gate.finding, ("",))[0] not in gate.values):
            continue
        ranges = [
            each.reach for text in described.ranges for each in parts_of(text)[0] if np.isfinite(each.reach).all()
        ]
        if ranges:
            number = generator.uniform(*generator.choice(ranges))
            answers[key] = base.names.values(finding, round(number) if finding.measured == "count" else number)
        else:
            answers[key] = (generator.choice(described.values),)
    others = {key: sorted({*base.findings[key].state_keys} - {*descriptions.of(key, taxon).values}) for key in answers}
    mistakable = [key for key in answers if others[key]]
    for key in generator.sample(mistakable, min(wrong, len(mistakable))):
        answers[key] = (generator.choice(others[key]),)
    closed = base.follow_ups.closed(answers)
    return {key: values for key, values in answers.items() if key not in closed}


def found_in(base: Compiled, taxa: list[Diagnosis], wrong: int, each: int, seed: int = 0) -> Found:
    generator, descriptions = random.Random(seed), descriptions_of(base)

    def contradicted(taxon: Diagnosis, answers: Answers) -> int:
        agreements = (descriptions.of(key, taxon).agreement(given) for key, given in answers.items())
        return sum(each in (Agreement.DIFFERS, Agreement.INAPPLICABLE) for each in agreements)

    first = unseparated = 0
    for taxon in taxa * each:
        answers = specimen_of(base, taxon, wrong, generator)
        chances = base.probabilities(base.diagnoser().step(answers).posteriors).copy()
        own, chances[base.positions[taxon.key]] = chances[base.positions[taxon.key]], 0
        if own > chances.max() * (1 + 1e-9):
            first += 1
        else:
            unseparated += contradicted(base.diagnoses[chances.argmax()], answers) <= contradicted(taxon, answers)
    return Found(len(taxa) * each, first, unseparated)


def generated_key(folder: Path, taxa: int, characters: int, seed: int = 0) -> dict[str, Path]:
    """One random key in the three formats. Every tenth character is a length, and the one after it has a follow-up."""
    generator = random.Random(seed)

    def score(character: int) -> list[int]:
        if generator.random() < 0.1:
            return []
        if character % 10 == 1:
            return [low := generator.randint(1, 80), low + generator.randint(1, 20)]
        return sorted(generator.sample(range(1, STATES + 1), 2 if generator.random() < 0.2 else 1))

    numbers = range(1, characters + 1)
    lengths, coded = [c for c in numbers if c % 10 == 1], [c for c in numbers if c % 10 != 1]
    rows = {f"Taxon {number}": {c: score(c) for c in numbers} for number in range(1, taxa + 1)}
    for row in rows.values():
        row |= {c + 1: [] for c in numbers if c % 10 == 2 and c < characters and row[c] == [1]}
    states = "".join(f" {state}. form {state}/" for state in range(1, STATES + 1))
    files = {
        "specs": f"*CHARACTER TYPES {' '.join(f'{c},RN' for c in lengths)}\n*DEPENDENT CHARACTERS "
        + " ".join(f"{c},1:{c + 1}" for c in numbers if c % 10 == 2 and c < characters),
        "chars": "*CHARACTER LIST\n"
        + "".join(f"#{c}. part {c}/{' mm/' if c in lengths else states}\n" for c in numbers),
        "items": "*ITEM DESCRIPTIONS\n"
        + "".join(
            f"# {name}/ {' '.join(f'{c},' + '/-'[c % 10 == 1].join(map(str, s)) for c, s in row.items() if s)}\n"
            for name, row in rows.items()
        ),
    }
    paths = {"DELTA": folder / "delta", "NEXUS": folder / "key.nex", "SDD": folder / "key.sdd.xml"}
    paths["DELTA"].mkdir()
    for name, text in files.items():
        (paths["DELTA"] / name).write_text(text)
    blocks = ["#NEXUS"]
    for columns, form, between in (
        (coded, 'SYMBOLS="1234"', ""),
        (lengths, "DATATYPE=CONTINUOUS ITEMS=(MIN MAX)", " "),
    ):
        blocks.append(f"BEGIN DATA; DIMENSIONS NTAX={taxa} NCHAR={len(columns)}; FORMAT {form}; MATRIX")
        for name, row in rows.items():
            entries = (f"({between.join(map(str, row[c]))})" if row[c] else "?" for c in columns)
            blocks.append(f"'{name}' {between.join(entries)}")
        blocks.append("; END;")
    paths["NEXUS"].write_text("\n".join(blocks))
    paths["SDD"].write_bytes(write_base(document_at(paths["DELTA"]), ".xml").data)
    return paths


def document_at(path: Path) -> Document:
    return read_path(path, keep=lambda data, name: picture_copies(data, name)[0]).document


def row_for(name: str, path: Path, specimens: int) -> tuple[object, ...]:
    start = time.process_time()
    base = Compiled(document_at(path))
    base.diagnoser()
    seconds, descriptions = time.process_time() - start, descriptions_of(base)
    sizes = {taxon: sum(bool(descriptions.of(key, taxon).values) for key in base.findings) for taxon in base.diagnoses}
    least = min(LEAST_ANSWERS, len(base.findings) // 2)
    taxa = [taxon for taxon, size in sizes.items() if size >= least]
    shares = []
    for wrong in (0, 2):
        found = found_in(base, taxa[:specimens], wrong, max(specimens // len(taxa), 1))
        shares += [f"{count / found.specimens:.1%}" for count in (found.first, found.unseparated)]
    return name, f"{len(taxa):,} of {len(sizes):,}", len(base.findings), seconds, *shares


def main() -> None:
    quick = timing.parser(__doc__).parse_args().quick
    with tempfile.TemporaryDirectory() as folder:
        paths = {path.name: path for path in sorted((timing.reference_data() / "keys").iterdir())}
        generated = generated_key(Path(folder), *((50, 30) if quick else GENERATED))
        paths |= {f"generated, {kind}": path for kind, path in generated.items()}
        header = ("Key", "Taxa drawn", "Findings", "CPU seconds", "First", "Not separable")
        rows = (row_for(name, path, 50 if quick else SPECIMENS) for name, path in paths.items())
        timing.print_table((*header, "First, 2 wrong", "Not separable, 2 wrong"), rows)


if __name__ == "__main__":
    main()
