"""What the console shows, as plain text for its template. Only what is on screen is worked out."""

import math
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote

from django.http import QueryDict

from charts import Chart, bar_chart
from charts.numbers import localised
from diagnose.agreement import compared
from diagnose.console.buttons import answering, order
from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.comparing import compare
from diagnose.core.deciding import Decision
from diagnose.core.reasoning import NextQuestion, Reasoning, name_to_type, one_diagnosis
from diagnose.core.trail import ActionKind, TrailEntry
from diagnose.core.verdict import kinds_of
from diagnose.matcher import NEVER
from diagnose.wording import (
    LONG_LIST,
    amount,
    consequences,
    described_as,
    entry_text,
    lack_of_signs,
    span_in,
    stated,
    value_name,
)
from engine import InputError
from engine.inference import TermMatch
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.descriptions import descriptions_of
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Variable
from knowledge.templatetags.telltale import percent
from pages.languages.wording import listed

Row = dict[str, Any]
T = TypeVar("T")

# How many rows each list has at first, and after "Show more".
LENGTHS = {
    "differential": (7, 100),
    "weights": (10, 200),
    "expected": (4, 20),
    "questions": (3, 15),
    "tests": (3, 30),
    "out": (3, 100),
}
URGENT = 5
TOGETHER = 3
CHOICES = 4
BROADER_LOOKED_AT, LEAST_BROADER = 50, 0.05
LIKELIEST_VALUES = 6


class Board:
    """The address holds the view: `why` a diagnosis, `against` a rival, one to `pursue`, and a list with `more`."""

    def __init__(self, assessment: Assessment, query: QueryDict) -> None:
        self.assessment = assessment
        self.base = assessment.compiled
        self.reasoning = Reasoning(assessment)
        self.problems: list[str] = []
        picked = {name: self._diagnosis(query.get(name, "")) for name in ("why", "against", "pursue")}
        self.more = query.get("more", "") if query.get("more") in LENGTHS else ""
        self.view = {name: d.key for name, d in picked.items() if d} | ({"more": self.more} if self.more else {})
        self.leaders = assessment.differential(self._length("differential"))
        self.chosen = picked["why"] or self.leaders[0].diagnosis
        self.rival = None if picked["against"] is self.chosen else picked["against"]
        self.pursued = picked["pursue"]

    def context(self) -> Row:
        reasoning, assessment = self.reasoning, self.assessment
        return {
            "board": self,
            "notice": consequences(assessment),
            "more": {name: self.link(more="" if name == self.more else name) for name in LENGTHS},
            "longer": self.more,
            "entries": [self._entry(entry) for entry in assessment.trail.entries.values()],
            "doubt": self._doubt(),
            "lack_of_signs": lack_of_signs(assessment),
            "approximate": assessment.approximate,
            "leader": self._ranked(self.leaders[0]),
            "differential": [self._ranked(row) | self._differences(row) for row in self.leaders if row.probability > 0],
            "unlisted": len(self.base.diagnoses) > LENGTHS["differential"][0],
            "broader": self._broader(),
            "urgent": self._urgent(),
            "together": [(listed(d.name for d in causes), percent(p)) for causes, p in reasoning.together(TOGETHER)],
            "ruled_out": self._ruled_out(),
            "ruled_out_count": str(len(reasoning.ruled_out)),
            "ruled_out_cut": len(reasoning.ruled_out) > LENGTHS["out"][0],
            "why": self._why(),
            "next": self._next(),
            "decision": self._decision(reasoning.decision) if reasoning.decision else None,
        }

    def link(self, **changes: str) -> str:
        return "?" + "&".join(f"{name}={quote(value)}" for name, value in (self.view | changes).items() if value)

    def _diagnosis(self, label: str) -> Diagnosis | None:
        try:
            return one_diagnosis(self.base, label) if label.strip() else None
        except InputError as error:
            self.problems += error.problems
            return None

    def _length(self, name: str) -> int:
        return LENGTHS[name][name == self.more]

    def _names(self, findings: tuple[str, ...]) -> str:
        return joined("; ", (self._said(key) for key in findings))

    def _said(self, key: str) -> str:
        finding = self.base.findings[key]
        entry = self.assessment.trail.entries[key]
        return _("{}: {}", finding.name, stated(finding, entry.values, entry.number if finding.measured else None))

    def _entry(self, entry: TrailEntry) -> Row:
        finding, toggle = self.base.findings[entry.finding], ActionKind.RESUMED if entry.paused else ActionKind.PAUSED
        return {
            "name": finding.name,
            "key": quote(finding.key),
            "answer": entry_text(finding, entry),
            "paused": entry.paused,
            "pause": order(toggle, finding.key) if entry.values else "",
            "remove": order(ActionKind.RETRACTED, finding.key),
        }

    def _doubt(self) -> Row | None:
        if not (self.assessment.conflict or self.assessment.poor_fit):
            return None
        doubt: Row = {"conflict": self._names(self.assessment.conflict)}
        if suspect := self.reasoning.suspect:
            key = suspect.key
            doubt |= {"suspect": self._said(key), "key": quote(key), "pause": order(ActionKind.PAUSED, key)}
        return doubt

    def _ranked(self, row: Ranked) -> Row:
        diagnosis = row.diagnosis
        return {
            "name": diagnosis.name,
            "id": str(self.base.positions[diagnosis.key]),
            "percent": percent(row.probability),
            "bar": f"{row.probability:.3f}",
            "urgent": diagnosis.urgent,
            "chosen": diagnosis is self.chosen,
            "link": self.link(why=diagnosis.key, against=""),
        }

    def _broader(self) -> list[tuple[str, str, str]]:
        """The likeliest broader diagnoses. Of those with the same figure and leaders, only the most specific."""
        assessment, members = self.assessment, self.base.diagnosis_tree.members
        rows: dict[tuple[str, str], str] = {}
        likely = [each for each in assessment.broader[:BROADER_LOOKED_AT] if each.probability >= LEAST_BROADER]
        for each in sorted(likely, key=lambda each: (-round(each.probability, 2), len(members[each.key]))):
            if len(kinds := kinds_of(assessment, each)) > 1:
                rows.setdefault((listed(kind.name for kind in kinds), percent(each.probability)), each.name)
        return [(name, *rest) for rest, name in rows.items()][: self._length("differential") // 2 + 1]

    def _differences(self, row: Ranked) -> Row:
        return {"differs": len(compare(self.base, self.assessment.answers, row.diagnosis).differs)}

    def _urgent(self) -> list[Row]:
        """Those that the differential is too short to reach."""
        shown = [row.diagnosis for row in self.leaders]
        urgent = self.reasoning.urgent(len(shown) + max(URGENT, self._length("differential")))
        return [self._ranked(row) for row in urgent if row.diagnosis not in shown]

    def _ruled_out(self) -> list[Row]:
        evidence = self.reasoning.evidence
        return [
            {"name": d.name, "link": self.link(why=d.key, against=""), "by": self._names(evidence.ruled_out_by(d))}
            for d in self.reasoning.ruled_out[: self._length("out")]
        ]

    def _why(self) -> Row:
        chosen, rival, reasoning = self.chosen, self.rival, self.reasoning
        probability = reasoning.probability(chosen)
        weights = reasoning.some_weights(chosen, rival, self._length("weights"))
        finite = {key: bits for key, bits in weights.items() if math.isfinite(bits)}
        unchecked = self._separating(rival) if rival else self._expected()
        second = next((row.diagnosis for row in self.leaders if row.diagnosis is not chosen), None)
        return {
            "diagnosis": chosen,
            "percent": percent(probability),
            "compared": compared(self.assessment, chosen),
            "rival": rival,
            "typed": [name_to_type(self.base, each) if each else "" for each in (chosen, rival)],
            "rival_percent": percent(reasoning.probability(rival)) if rival else "",
            "ruled_out": probability == 0,
            "excluding": self._names(reasoning.evidence.ruled_out_by(chosen)) if probability == 0 else "",
            "settling": self._names(tuple(key for key, bits in weights.items() if bits == math.inf)),
            "chart": self._chart(finite) if finite else None,
            "matches": [] if rival else [self._match(*each) for each in reasoning.matches(chosen, weights)],
            "cut": len(self.assessment.answers) > LENGTHS["weights"][0],
            "separating" if rival else "expected": unchecked,
            "longer": len(unchecked) >= LENGTHS["expected"][0],
            "runner_up": second and {"name": second.name, "link": self.link(why=chosen.key, against=second.key)},
            "alone": self.link(against=""),
            "pursue": self.link(pursue=chosen.key) if probability and chosen is not self.pursued else "",
        }

    def _match(self, key: str, match: TermMatch) -> Row:
        findings, diseases = self.base.findings, self.base.variables[self.chosen.variable]
        through = (
            match.through
            and (diseases.state(match.through) if match.relation == "lookalike" else findings[match.through]).name
        )
        return {
            "said": self._said(key),
            "relation": match.relation,
            "annotation": match.annotation and findings[match.annotation].name,
            "share": percent(match.frequency),
            "through": through,
        }

    def _chart(self, weights: dict[str, float]) -> Chart:
        note = _("One bit doubles the odds. Each finding is weighed given all the others.")
        bits = {_("Bits"): [round(weight, 2) + 0.0 for weight in weights.values()]}
        return bar_chart(_("Weight of evidence, in bits"), [self._said(key) for key in weights], bits, note=note)

    def _expected(self) -> list[Row]:
        return [
            {
                "name": _("{}: {}", finding.name, value_name(value)),
                "key": quote(finding.key),
                "percent": percent(probability),
                "order": answering(finding, value),
            }
            for finding, value, probability in self.reasoning.expected(self.chosen, self._length("expected"))
            if not finding.measured
        ]

    def _separating(self, rival: Diagnosis) -> list[Row]:
        questions = self.reasoning.separating(self.chosen, rival, self._length("expected"))
        return [self._question(each) | self._contrast(each.finding, rival) for each in questions]

    def _contrast(self, finding: Variable, rival: Diagnosis) -> Row:
        if finding.measured:
            both = (descriptions_of(self.base).of(finding.key, each) for each in (self.chosen, rival))
            return {"values": [], "ranges": [described_as(finding, each) or "?" for each in both]}
        rows = [row for row in self.reasoning.contrast(finding, self.chosen, rival) if max(row[1:]) >= NEVER]
        kept = _likeliest(rows, lambda row: max(row[1:]))
        values = [(value_name(value), answering(finding, value), percent(a), percent(b)) for value, a, b in kept]
        return {"values": values, "cut": len(kept) < len(rows)}

    def _question(self, question: NextQuestion) -> Row:
        finding, utilities = question.finding, self.base.settings.utilities
        return {
            "name": finding.name,
            "key": quote(finding.key),
            "gain": localised(question.gain, ".2f") if question.gain >= 0.005 else "<" + localised(0.01, ".2f"),
            "cost": amount(finding.cost),
            "price": f"{amount(finding.price)} {utilities.unit if utilities else ''}" if finding.price else "",
        }

    def _next(self) -> Row:
        questions = self.reasoning.questions(self._length("questions"), self.pursued)
        return {
            "release": self.link(pursue=""),
            "stop": self.assessment.stop and not self.pursued and bool(self.assessment.answers),
            "questions": [
                self._question(question)
                | {"skip": order(ActionKind.SKIPPED, question.finding.key)}
                | self._outcomes(question.finding)
                for question in questions
            ],
        }

    def _outcomes(self, finding: Variable) -> Row:
        if finding.measured:
            return {"span": span_in(finding)}
        effects, named = self.reasoning.outcomes(finding, self.pursued), not self.pursued
        outcomes = [
            (value_name(value), answering(finding, value), percent(chance), leader.name if named else "", percent(p))
            for value, chance, leader, p in _likeliest(effects, lambda effect: effect.chance)
        ]
        return {"outcomes": outcomes, "cut": len(outcomes) < len(effects)}

    def _decision(self, decision: Decision) -> Row:
        risk, tests = decision.risk, decision.tests(self._length("tests"))
        return {
            "unit": decision.unit,
            "best": decision.best.name,
            "diagnosis": (decision.diagnosis or decision.best).name,
            "likeliest": decision.likeliest.diagnosis.name,
            "usual": decision.usual and decision.usual.name,
            "risk": risk
            and self._ranked(risk.ranked) | {"if_usual": amount(risk.if_usual), "if_best": amount(risk.if_best)},
            "choices": [(name, amount(loss)) for name, loss in decision.choices[:CHOICES]],
            "tests": [
                (finding.name, quote(finding.key), amount(value), amount(finding.price), amount(net, signed=True))
                for finding, value, net, _gain in tests
            ],
            "worthwhile": bool(tests) and tests[0].net > 0,
        }


def _likeliest(rows: list[T], chance: Callable[[T], float]) -> list[T]:
    """Of the values of a long list. The others are a link away, with a search."""
    return rows if len(rows) <= LONG_LIST else sorted(rows, key=chance, reverse=True)[:LIKELIEST_VALUES]
