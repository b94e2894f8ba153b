"""A session step by step, from its log."""

from dataclasses import dataclass

import numpy as np

import charts
from charts.numbers import localised
from diagnose.core.trail import Action, Trail
from diagnose.models import Event, Session
from engine.arrays import Floats, top
from engine.messages import message as _
from evaluation.wording import Wording
from knowledge.core.document import Picture, State, Variable
from knowledge.versions import compiled

LINES, LEADERS = 5, 3
MOST_STEPS = 300  # the export has them all


@dataclass(frozen=True)
class Moment:
    event: Event
    question: str
    answer: str
    before: str  # the answer that it replaced
    pictures: list[Picture]
    offered: list[str]
    leaders: list[tuple[str, float]]


def replay(session: Session) -> tuple[list[Moment], charts.Chart]:
    base, wording = compiled(session.version), Wording.of(session.version)
    events, trails = list(session.events.all()[:MOST_STEPS]), [Trail({})]
    for event in events:
        trails.append(trails[-1].after(Action(event.kind, event.finding, tuple(event.values), event.number)))
    batch = base.diagnoser(group=session.group).batch([trail.answers for trail in trails])
    probabilities, names = base.probabilities(batch), [diagnosis.name for diagnosis in base.diagnoses]
    moments = []
    for event, trail, after in zip(events, trails, probabilities[1:], strict=False):
        earlier = trail.answers.get(event.finding, ()) if event.revised else ()
        finding = base.findings[event.finding]
        typed = "" if event.number is None else f" ({localised(event.number, 'g')} {finding.unit}".rstrip() + ")"
        moments.append(
            Moment(
                event=event,
                question=finding.question or finding.name,
                answer=wording.values(event.finding, event.values) + typed,
                before=wording.values(event.finding, earlier),
                pictures=_pictures(finding, event.shown.get("pictures", [])),
                offered=[wording.finding(key) for key, _gain in event.offered],
                leaders=[(names[place], after[place]) for place in top(after, LEADERS)],
            )
        )
    return moments, _chart(probabilities, names, bool(batch.approximate.any()))


def _pictures(finding: Variable, digests: list[str]) -> list[Picture]:
    parts: list[Variable | State] = [finding, *finding.states]
    return [
        picture.model_copy(update={"caption": part.name if isinstance(part, State) else picture.caption or part.name})
        for part in parts
        for picture in part.pictures
        if picture.digest in digests
    ]


def _chart(probabilities: Floats, names: list[str], approximate: bool) -> charts.Chart:
    """The diagnoses that ended highest, and any that led on the way."""
    leaders = top(probabilities.max(axis=0) + probabilities[-1], LINES)
    steps = np.arange(len(probabilities)).tolist()
    return charts.line_chart(
        _("Probabilities over the steps"),
        [charts.Series(names[place], steps, probabilities[:, place]) for place in leaders],
        x_label=_("Step"),
        y_label=_("Probability"),
        percent=True,
        note=_("These probabilities are approximate.") if approximate else "",
    )
