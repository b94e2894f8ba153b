"""What fills the shapes of replies on an assessment. Calls that store nothing and stored sessions share these."""

import math
from typing import Any

from diagnose.api.asking import Advise, Explain
from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.comparing import CANDIDATES, compare
from diagnose.core.deciding import Decision
from diagnose.core.reasoning import NextQuestion, Reasoning, one_diagnosis
from diagnose.core.verdict import InterviewVerdict, verdict_of
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.rolling_up import RolledUp
from knowledge.models import Version

Json = dict[str, Any]

CONFLICT = "These answers cannot all hold, so the differential allows for a slip."
APPROXIMATE = "Exact inference would take too long here, so the probabilities are approximate."


def ranked(row: Ranked) -> Json:
    diagnosis = row.diagnosis
    return {
        "variable": diagnosis.variable,
        "state": diagnosis.state,
        "diagnosis": diagnosis.key,
        "name": diagnosis.name,
        "urgent": diagnosis.urgent,
        "probability": row.probability,
    }


def step(version: Version, assessment: Assessment, limit: int | None) -> Json:
    suspect, verdict = Reasoning(assessment).suspect, verdict_of(assessment)
    leaders = assessment.differential(min(limit or CANDIDATES, CANDIDATES))
    return {
        "version": version.number,
        "differential": [ranked(row) for row in assessment.differential(limit)],
        "broader": [_broader(each) for each in assessment.broader[:limit]],
        "agreement": [] if assessment.compiled.several else [_agreement(assessment, row.diagnosis) for row in leaders],
        "questions": [_question(*question) for question in assessment.plan.first(limit)],
        "stop": assessment.stop,
        "remaining": assessment.plan.remaining,
        "verdict": _verdict(verdict),
        "poor_fit": assessment.poor_fit,
        "fit_score": assessment.fit_score,
        "conflict": list(assessment.conflict),
        "allows_for_slip": bool(assessment.conflict),
        "suspect": suspect.key if suspect else None,
        "approximate": bool(assessment.approximate),
        "notes": [
            *assessment.left_out,
            *[CONFLICT] * bool(assessment.conflict),
            *[APPROXIMATE] * bool(assessment.approximate),
        ],
    }


def _broader(row: RolledUp) -> Json:
    return {"diagnosis": row.key, "name": row.name, "probability": row.probability}


def _verdict(verdict: InterviewVerdict) -> Json:
    plain = {"code": verdict.code, "diagnoses": list(verdict.diagnoses)}
    return plain | {"broader": [_broader(each) for each in verdict.broader]} if verdict.broader else plain


def _agreement(assessment: Assessment, diagnosis: Diagnosis) -> Json:
    matches, differs, unknown = compare(assessment.compiled, assessment.answers, diagnosis)
    differences = [
        {"finding": finding.key, "applies": it.applies, "values": [] if it.ranges else it.values, "ranges": it.ranges}
        for finding, it in differs
    ]
    return {"diagnosis": diagnosis.key, "matches": matches, "differs": differences, "unknown": unknown}


def _question(finding: str, gain: float, score: float, together: tuple[str, ...]) -> Json:
    question = {"finding": finding, "gain": gain, "score": score}
    return question | {"together": list(together)} if together else question


def explanation(assessment: Assessment, asked: Explain) -> Json:
    base, reasoning = assessment.compiled, Reasoning(assessment)
    chosen = one_diagnosis(base, asked.diagnosis) if asked.diagnosis else assessment.differential(1)[0].diagnosis
    rival = one_diagnosis(base, asked.against) if asked.against else None
    possible = reasoning.probability(chosen) > 0 and not assessment.conflict  # which spares an inference an answer
    return {
        "diagnosis": ranked(Ranked(chosen, reasoning.probability(chosen))),
        "against": ranked(Ranked(rival, reasoning.probability(rival))) if rival else None,
        "agreement": None if base.several else _agreement(assessment, chosen),
        "weights": [_weight(*pair) for pair in reasoning.evidence.weights(chosen, rival).items()],
        "ruled_out_by": () if possible else reasoning.evidence.ruled_out_by(chosen),
        "expected": reasoning.expected(chosen, asked.limit),
        "separating": _separating(reasoning, chosen, rival, asked.limit) if rival else [],
        "matches": [
            {"finding": key, **match._asdict()} for key, match in reasoning.matches(chosen, assessment.answers)
        ],
        "notes": list(assessment.left_out),
        "approximate": assessment.approximate,
    }


def _weight(finding: str, bits: float) -> Json:
    if math.isinf(bits):
        return {"finding": finding, "bits": None, "effect": "rules in" if bits > 0 else "rules out"}
    effect = "neither" if abs(bits) < 1e-9 else "for" if bits > 0 else "against"
    return {"finding": finding, "bits": bits, "effect": effect}


def _separating(reasoning: Reasoning, chosen: Diagnosis, rival: Diagnosis, limit: int) -> list[Json]:
    return [
        {
            "finding": finding.key,
            "gain": gain,
            "values": {value.key: chances for value, *chances in reasoning.contrast(finding, chosen, rival)},
        }
        for finding, gain in reasoning.separating(chosen, rival, limit)
    ]


def advice(assessment: Assessment, asked: Advise) -> Json:
    reasoning = Reasoning(assessment)
    pursued = one_diagnosis(assessment.compiled, asked.pursue) if asked.pursue else None
    return {
        "questions": [_next(reasoning, question, pursued) for question in reasoning.questions(asked.limit, pursued)],
        "urgent": [ranked(row) for row in reasoning.urgent(asked.limit)],
        "exact_gains": assessment.step.exact_gains,
        "together": [{"diagnoses": causes, "probability": p} for causes, p in reasoning.together(asked.limit)],
        "ruled_out": [
            {"diagnosis": diagnosis.key, "by": reasoning.evidence.ruled_out_by(diagnosis)}
            for diagnosis in reasoning.ruled_out[: asked.limit]
        ],
        "decision": _decision(reasoning.decision, asked.limit) if reasoning.decision else None,
        "notes": list(assessment.left_out),
        "approximate": assessment.approximate,
    }


def _next(reasoning: Reasoning, question: NextQuestion, pursued: Diagnosis | None) -> Json:
    finding = question.finding
    costs = {"cost": finding.cost, "price": finding.price}
    return {"finding": finding.key, "gain": question.gain, **costs, "outcomes": reasoning.outcomes(finding, pursued)}


def _decision(decision: Decision, limit: int) -> Json:
    return {
        "unit": decision.unit,
        "note": decision.note,
        "best": decision.best.name,
        "diagnosis": decision.diagnosis,
        "likeliest": decision.likeliest.diagnosis.key,
        "because_of": decision.risk.ranked.diagnosis.key if decision.risk else None,
        "choices": decision.choices,
        "tests": decision.tests(limit),
    }
