"""The data behind the benchmark of the whole site. It is made once for each data folder. Django must be set up."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.management import call_command

from benchmarks import hpo, timing
from benchmarks.ingest import load_records
from benchmarks.sessions import seed_sessions
from evaluation.runs.cases import MOST_SAMPLED_ANSWERS, sampled
from knowledge.core.tabular.writing import csv_lines
from knowledge.drafts import load_draft
from knowledge.examples import APPLE
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from knowledge.workbench.library import share_pictures
from surveillance.watches import current_version
from tests.site import world

USER = "benchmark"
MOST_COLUMNS = 200
EVALUATED = (world.add_run, world.add_comparison, world.add_study, world.add_proposals)
BUSY_APPLE, BUSY_CLINIC = "busy-apple", "busy-clinic"

Blanks = dict[str, Any]


def _base(slug: str) -> KnowledgeBase:
    return KnowledgeBase.objects.select_related("current").get(slug=slug)


def _imported(file: Path, slug: str, *options: str) -> None:
    call_command("import_kb", str(file), f"--slug={slug}", *options, stdout=sys.stderr)


def _pathfinder(home: Path, quick: bool) -> None:
    _imported(timing.reference_data() / "networks" / "pathfinder.bif", "pathfinder", "--diagnosis=Fault")


def _hpo(home: Path, quick: bool) -> None:
    annotations, *ontology = hpo.files(timing.reference_data())
    _imported(Path(annotations), "hpo", *ontology, *["--only=DECIPHER"] * quick)


def _busy_apple(home: Path, quick: bool) -> None:
    document = load_draft(_base(APPLE))
    version = publish_document(BUSY_APPLE, document)
    share_pictures(_base(APPLE), version.base, document)
    seed_sessions(version, 20 if quick else 100_000)


def _busy_clinic(home: Path, quick: bool) -> None:
    load_records(2000 if quick else 1_000_000, BUSY_CLINIC)


# For each base: how it is made, unless it is an example, and what it is given beside a case and a picture.
SCENES: dict[str, tuple[Callable[[Path, bool], None] | None, tuple[Callable[..., Blanks], ...]]] = {
    APPLE: (None, (*EVALUATED, world.add_invitation, world.add_request)),
    "liver": (None, (world.add_run,)),
    "soybean": (None, ()),
    "clinic": (None, (world.add_records,)),
    "pathfinder": (_pathfinder, EVALUATED),
    "hpo": (_hpo, (world.add_run,)),
    BUSY_APPLE: (_busy_apple, ()),
    BUSY_CLINIC: (_busy_clinic, (world.add_records,)),
}


def administrator() -> User:
    return User.objects.get_or_create(username=USER, defaults={"is_staff": True, "is_superuser": True})[0]


def prepare() -> None:
    call_command("migrate", verbosity=0)
    administrator()
    call_command("examples", stdout=sys.stderr)


def scene(slug: str, home: Path, quick: bool) -> Blanks:
    """The blanks of the base's addresses."""
    kept, (make, parts) = home / f"{slug}.json", SCENES[slug]
    if not kept.exists():
        print(f"Making {slug}…", file=sys.stderr)
        if make and not KnowledgeBase.objects.filter(slug=slug).exists():
            make(home, quick)
        blanks: Blanks = {}
        for add in (world.add_case, world.add_library_picture, *parts):
            blanks |= add(_base(slug), administrator())
        kept.write_text(json.dumps(blanks))
    return json.loads(kept.read_text())


def spare_case(slug: str) -> Blanks:
    """A case, a photo and a key that may be deleted. A user may hold only so many keys."""
    user = administrator()
    user.api_keys.filter(name="Spare").delete()
    return world.add_case(_base(slug), user, lambda name: "Spare")


def write_cases(slug: str, file: Path, count: int) -> Path:
    """Sampled cases, with their diagnoses in the column "truth"."""
    model = compiled(current_version(_base(slug)))
    cases = sampled(model, min(count, MOST_SAMPLED_ANSWERS // len(model.findings)), 0.3, np.random.default_rng(0))
    findings = list(model.findings)[:MOST_COLUMNS]
    rows = ([case.label, *("".join(case.answers.get(key, ())) for key in findings)] for case in cases)
    file.write_text("".join(csv_lines([["truth", *findings], *rows])), encoding="utf-8")
    return file
