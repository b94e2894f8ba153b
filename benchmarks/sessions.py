"""Fills a base with made-up sessions, for measuring the pages that read them. Django must be set up first."""

from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from diagnose.core.trail import Trail, TrailEntry
from diagnose.models import Case, Event, Session
from evaluation.runs.cases import sampled
from knowledge.core.caseset import AnsweredCase
from knowledge.core.compiled import Compiled
from knowledge.models import Version
from knowledge.versions import compiled

SCRIPTS = 200  # distinct interviews, which the sessions repeat
CHUNK = 5000
DAYS = 365
ABANDONED, CONFIRMED, SKIPPED, REVISED = 0.15, 0.1, 0.1, 0.03


def seed_sessions(version: Version, count: int = 100_000, seed: int = 0) -> None:
    """Sessions of real use over the past year, each with a case and about eight events."""
    base, rng = compiled(version), np.random.default_rng(seed)
    scripts = [_script(base, case, rng) for case in sampled(base, min(SCRIPTS, count), SKIPPED, rng)]
    now = timezone.now()
    starts = [now - timedelta(days=age) for age in np.sort(rng.random(count) * DAYS)[::-1] + 0.1]
    for first in range(0, count, CHUNK):
        with transaction.atomic():
            _write(
                version, [(start, scripts[rng.integers(len(scripts))]) for start in starts[first : first + CHUNK]], rng
            )


def _script(base: Compiled, case: AnsweredCase, rng: np.random.Generator) -> dict:
    turns = base.interviewer().interview(case.answers.get, int(rng.integers(4, 13)))
    events = []
    for turn in turns:
        chances = base.probabilities(turn.step.posteriors)
        leaders = [[base.diagnoses[place].key, float(chances[place])] for place in np.argsort(-chances)[:5]]
        events.append(
            {
                "kind": Event.Kind.ANSWERED if turn.values else Event.Kind.SKIPPED,
                "finding": turn.finding,
                "values": list(turn.values),
                "offered": [[turn.finding, 0.2]],
                "shown": {"pictures": [], "leaders": leaders},
                "revised": bool(rng.random() < REVISED),
                "seconds": round(float(rng.gamma(2, 4)), 2),
            }
        )
    trail = Trail({turn.finding: TrailEntry(turn.finding, turn.values) for turn in turns})
    summary = {"sequence": len(turns), "entries": trail.stored(), "answered": len(trail.answers)}
    summary |= {"leader": leaders[0][0], "leader_probability": leaders[0][1]}
    return {"events": events, "summary": summary, "truth": case.label if case.label in base.positions else ""}


def _write(version: Version, planned: list, rng: np.random.Generator) -> None:
    truths = [script["truth"] if rng.random() < CONFIRMED else "" for _start, script in planned]
    cases = Case.objects.bulk_create(
        Case(base_id=version.base_id, confirmed=truth, verified=bool(truth), created_at=start)
        for truth, (start, _script) in zip(truths, planned, strict=True)
    )
    sessions = Session.objects.bulk_create(
        Session(
            case=case,
            base_id=version.base_id,
            version=version,
            group=Session.Group.values[rng.integers(len(Session.Group))],
            started_at=start,
            updated_at=start + timedelta(minutes=2),
            finished_at=None if rng.random() < ABANDONED else start + timedelta(minutes=2),
            **script["summary"],
        )
        for case, (start, script) in zip(cases, planned, strict=True)
    )
    Event.objects.bulk_create(
        Event(session=session, sequence=sequence, at=start, **event)
        for session, (start, script) in zip(sessions, planned, strict=True)
        for sequence, event in enumerate(script["events"], start=1)
    )
