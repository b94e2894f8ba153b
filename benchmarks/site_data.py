"""The data behind the benchmark of the whole site. It is made once for each data folder. Django must be set up."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone

from asking.addresses import mailbox_key
from asking.answering import standing
from asking.models import Enquiry, Mail, Post
from benchmarks import hpo, timing
from benchmarks.ingest import load_records
from benchmarks.keys import GENERATED, generated_key
from benchmarks.sessions import seed_sessions
from diagnose.cases.phenopackets import phenopacket_of, takes_phenopackets
from diagnose.models import Session
from diagnose.offline.guide import why_not
from evaluation.runs.cases import MOST_SAMPLED_ANSWERS, sampled
from knowledge.core.tabular.writing import csv_lines
from knowledge.drafts import edit_draft, is_large, load_draft
from knowledge.examples import APPLE
from knowledge.models import KnowledgeBase
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from knowledge.workbench.library import share_pictures
from knowledge.workbench.rows import NONE
from knowledge.workbench.translating import add_language
from surveillance.watches import current_version
from tests.profiles.miniature import TINY
from tests.site import world

USER = "benchmark"
MOST_COLUMNS = 200
EVALUATED = (world.add_run, world.add_comparison, world.add_study, world.add_proposals)
BUSY_APPLE, BUSY_CLINIC, SMALL_HPO = "busy-apple", "busy-clinic", "small-hpo"
SMALL_KEY, LARGE_KEY = KEYS = ("small-key", "large-key")
SMALL_KEY_SIZE = (50, 30)
SESSIONS_A_REQUEST = 20
TERMS_A_PATIENT = 10

Blanks = dict[str, Any]


class Size(NamedTuple):
    bases: tuple[str, ...]
    sessions: int
    records: int
    cases: int  # in the table that a command reads
    volume: int  # simulated records a day
    repeats: int
    key: tuple[int, int] = GENERATED  # taxa and characters
    catalogues: tuple[str, ...] = ()  # options that leave out most of HPO
    workbooks: bool = True  # whether a base that was imported also goes through a workbook


def _base(slug: str) -> KnowledgeBase:
    return KnowledgeBase.objects.select_related("current").get(slug=slug)


def sources(slug: str, home: Path, size: Size) -> list[list[str]]:
    """What `import_kb` is given for a base that comes from outside, in each format that it has."""
    if slug in KEYS:
        folder = home / f"{slug}-files"
        if not folder.exists():
            folder.mkdir()
            generated_key(folder, *(size.key if slug == LARGE_KEY else SMALL_KEY_SIZE))
        return [[str(path)] for path in sorted(folder.iterdir())]
    if slug == "pathfinder":
        return [[str(timing.reference_data() / "networks" / "pathfinder.bif"), "--diagnosis=Fault"]]
    if slug == "hpo":
        return [[*hpo.files(timing.reference_data()), *size.catalogues]]
    return [[str(TINY)]] if slug == SMALL_HPO else []


def _imported(slug: str, home: Path, size: Size) -> None:
    call_command("import_kb", *sources(slug, home, size)[0], f"--slug={slug}", stdout=sys.stderr)


def _busy_apple(slug: str, home: Path, size: Size) -> None:
    document = load_draft(_base(APPLE))
    version = publish_document(slug, document)
    share_pictures(_base(APPLE), version.base, document)
    seed_sessions(version, size.sessions)
    asking = Session.objects.filter(base=version.base)[: size.sessions // SESSIONS_A_REQUEST]
    enquiries = Enquiry.objects.bulk_create(Enquiry(session=each, base=version.base, language="en") for each in asking)
    Post.objects.bulk_create(
        Post(enquiry=each, kind=Post.Kind.ASKED, text="Note", entries=each.session.entries) for each in enquiries
    )


def _busy_clinic(slug: str, home: Path, size: Size) -> None:
    load_records(size.records, slug)


def _add_request(base: KnowledgeBase, user: User) -> Blanks:
    """No worker runs here, so its mail is marked as sent."""
    blanks = world.add_request(base, user)
    Mail.objects.filter(token=blanks["mail"]).update(status=Mail.Status.SENT, mailbox=mailbox_key("grower@example.org"))
    return blanks


def _add_language(base: KnowledgeBase, user: User) -> Blanks:
    """The Languages page lists no texts until there is one."""
    edit_draft(base, user, partial(add_language, name="it"), (), NONE)
    return {}


def _features(base: KnowledgeBase, user: User) -> Blanks:
    """Blanks that only some bases have, so that a request is made only where it can be served."""
    version = current_version(base)
    model = compiled(version)
    kinds = model.follow_ups.hierarchy.children
    found = {
        "inline": not is_large(base),  # the workbench leaves the preview of a large draft to a job
        "offline": not why_not(version),
        "phenopackets": takes_phenopackets(model),
        "broader": max(kinds, key=lambda key: len(kinds[key]), default=""),
    }
    return {name: value for name, value in found.items() if value}


# For each base: how it is made, unless it is an example, and what it is given beside a case and a picture.
SCENES: dict[str, tuple[Callable[[str, Path, Size], None] | None, tuple[Callable[..., Blanks], ...]]] = {
    APPLE: (None, (*EVALUATED, world.add_invitation, _add_request)),
    "liver": (None, (world.add_run,)),
    "soybean": (None, ()),
    "clinic": (None, (world.add_records,)),
    SMALL_KEY: (_imported, ()),
    SMALL_HPO: (_imported, (_add_language,)),
    "pathfinder": (_imported, EVALUATED),
    LARGE_KEY: (_imported, (_add_language,)),
    "hpo": (_imported, (world.add_run, _add_request, _add_language)),
    BUSY_APPLE: (_busy_apple, (_add_request,)),
    BUSY_CLINIC: (_busy_clinic, (world.add_records,)),
}

LARGE = ("pathfinder", LARGE_KEY, "hpo", BUSY_APPLE, BUSY_CLINIC)
SIZES = {
    "quick": Size((APPLE, "clinic", SMALL_KEY, SMALL_HPO), 20, 2000, 20, 5, 0, SMALL_KEY_SIZE, ("--only=DECIPHER",)),
    "short": Size(LARGE, 5000, 20_000, 200, 20, 3, workbooks=False),
    "full": Size(tuple(SCENES), 100_000, 1_000_000, 1000, 100, 7),
}


def administrator() -> User:
    return User.objects.get_or_create(username=USER, defaults={"is_staff": True, "is_superuser": True})[0]


def prepare() -> None:
    call_command("migrate", verbosity=0)
    administrator()
    call_command("examples", stdout=sys.stderr)


def scene(slug: str, home: Path, size: Size) -> Blanks:
    """The blanks of the base's addresses."""
    kept, (make, parts) = home / f"{slug}.json", SCENES[slug]
    if not kept.exists():
        print(f"Making {slug}…", file=sys.stderr)
        if make and not KnowledgeBase.objects.filter(slug=slug).exists():
            make(slug, home, size)
        blanks: Blanks = {}
        for add in (world.add_case, world.add_library_picture, _features, *parts):
            blanks |= add(_base(slug), administrator())
        kept.write_text(json.dumps({name: value for name, value in blanks.items() if value != ""}))
    return json.loads(kept.read_text())


def spare_case(slug: str) -> Blanks:
    """A case, a photo and a key that may be deleted. A user may hold only so many keys."""
    user = administrator()
    user.api_keys.filter(name="Spare").delete()
    return world.add_case(_base(slug), user, lambda name: "Spare")


def phone_log(slug: str) -> Blanks:
    return world.phone_log(_base(slug))


def reply_to(enquiry: int) -> dict[str, str]:
    return {"text": "Reply", "shown": standing(Enquiry.objects.get(pk=enquiry))}


def phenopackets(slug: str, count: int) -> list[Blanks]:
    """Patients with terms drawn at random, which is enough for a timing."""
    model, rng = compiled(current_version(_base(slug))), np.random.default_rng(0)
    terms = [key for key, finding in model.findings.items() if finding.present]
    drawn = (rng.choice(len(terms), min(TERMS_A_PATIENT, len(terms)), replace=False) for _ in range(count))
    return [
        phenopacket_of(model, str(number), {terms[place]: ["yes"] for place in places}, "", timezone.now())
        for number, places in enumerate(drawn)
    ]


def write_cases(slug: str, file: Path, count: int) -> Path:
    """Sampled cases, with their diagnoses in the column "truth"."""
    model = compiled(current_version(_base(slug)))
    cases = sampled(model, min(count, MOST_SAMPLED_ANSWERS // len(model.findings)), 0.3, np.random.default_rng(0))
    findings = list(model.findings)[:MOST_COLUMNS]
    rows = ([case.label, *("".join(case.answers.get(key, ())) for key in findings)] for case in cases)
    file.write_text("".join(csv_lines([["truth", *findings], *rows])), encoding="utf-8")
    return file
