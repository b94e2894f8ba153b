"""An interviewer as plain numbers, for a program that cannot run NumPy: see static/offline/player/.

Findings and values go by position. The program gets the constants too, so that each is set in one place.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from engine import arrays
from engine.analysis import goodness_of_fit, weight_of_evidence
from engine.arrays import Floats
from engine.decisions import Interviewer, outlook, plan, preposterior, questionnaire
from engine.inference import Diagnoser, conflicts, remainders
from engine.inference.listing import ListedModel
from engine.model import CodedFollowUps

CONSTANTS_OF = (
    arrays,
    conflicts,
    goodness_of_fit,
    outlook,
    plan,
    preposterior,
    questionnaire,
    remainders,
    weight_of_evidence,
)


def constants(*modules: ModuleType) -> dict[str, dict[str, Any]]:
    """The named numbers of the engine and of some further modules, under each module's own name."""
    return {
        module.__name__.rpartition(".")[2]: {
            name.lstrip("_"): value
            for name, value in vars(module).items()
            if name.isupper() and isinstance(value, int | float | tuple)
        }
        for module in (*CONSTANTS_OF, *modules)
    }


def planning(interviewer: Interviewer) -> dict[str, Any]:
    """What is the same for every group of users."""
    diagnoser, form, policy = interviewer.diagnoser, interviewer.questionnaire, interviewer.policy
    gates = diagnoser.coded_follow_ups.gates.items()
    return {
        "core": [len(diagnoser.network[name].states) for name in diagnoser.core],
        "diagnosisVariables": len(diagnoser.diagnoses),
        "temperature": diagnoser.tempering.temperature,
        "overlap": diagnoser.tempering.overlap,
        "leastGain": policy.least_gain,
        "leastRise": policy.least_rise,
        "losses": None if policy.losses is None else policy.losses.tolist(),
        "late": list(form.late),
        "checklists": list(form.checklists),
        "linked": diagnoser.coded_follow_ups.links.order,
        "gates": [{"finding": finding, "opener": gate.finding, "values": gate.values} for finding, gate in gates],
        "openings": [
            {"opener": opener, "values": values, "followUps": follow_ups}
            for opener, by_values in form.follow_ups.items()
            for values, follow_ups in by_values.items()
        ],
    }


def asking(interviewer: Interviewer) -> list[dict[str, Any]]:
    """For each finding, how it is asked."""
    diagnoser, form = interviewer.diagnoser, interviewer.questionnaire
    late = {place: name for name, members in form.late.items() for place in np.flatnonzero(members).tolist()}
    return [
        {
            "effort": form.efforts.item(place),
            "rate": form.rates.item(place),
            "context": form.is_context.item(place),
            "circumstance": finding in diagnoser.circumstances,
            "late": late.get(place),
            "checklist": form.checklist_of.get(place),
            "term": _term(diagnoser.coded_follow_ups, place),
        }
        for place, finding in enumerate(diagnoser.findings)
    ]


def _term(rule: CodedFollowUps, finding: int) -> dict[str, Any] | None:
    if finding not in rule.terms:
        return None
    return rule.terms[finding]._asdict() | {
        "above": sorted(rule.hierarchy.above(finding)),
        "below": sorted(rule.hierarchy.below(finding)),
        "standsFor": sorted(rule.stands_for(finding)),
    }


def tables(diagnoser: Diagnoser) -> dict[str, Any]:
    """Its arrays. All but the priors have a row for each value of each finding."""
    listing, starts = diagnoser.listing(), diagnoser.value_starts

    def with_rows(table: Floats, rows: Mapping[int, Floats]) -> Floats:
        for finding, own in rows.items():
            table[starts[finding] : starts[finding + 1]] = own
        return table

    def model(listed: ListedModel | None) -> dict[str, Any] | None:
        return listed and {"logPrior": listed.log_prior, "reported": listed.reported, "stratified": listed.stratified}

    return {
        "plain": model(listing.plain),
        "lenient": model(listing.lenient),
        "opened": model(listing.opened),
        "odds": listing.opened and with_rows(np.ones((starts[-1], diagnoser.column_starts[-1])), listing.odds),
        "givenParents": with_rows(listing.plain.reported.copy(), listing.given_parents),
        "reporting": np.concatenate([[], *(diagnoser.reporting(finding).ravel() for finding in diagnoser.findings)]),
    }
