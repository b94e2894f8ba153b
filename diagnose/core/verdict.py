"""What an interview comes to: a verdict, the top three, and the answers that decided them. Nothing here is worded."""

from enum import StrEnum, auto
from typing import NamedTuple

from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.reasoning import Reasoning
from engine.arrays import to_digits, top, whole_percent
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import STAGE, State, Variable
from knowledge.core.rolling_up import RolledUp

SHOWN = 3
LIKELY = 0.65
CAUSE_PRESENT = 0.5  # with several causes, each is judged alone
DECISIVE_BITS = 0.3
REASONS_FOR, REASONS_AGAINST = 3, 2
EVEN = 1e-6  # stages whose chances differ by less have no likeliest


class VerdictCode(StrEnum):
    NO_ANSWERS = auto()
    NO_FINDINGS = auto()  # only circumstances, such as age and sex
    CONFLICT = auto()
    NOTHING_ABNORMAL = auto()
    POOR_FIT = auto()
    MOST_LIKELY = auto()  # with the diagnoses that stand out
    NO_CAUSE = auto()
    UNSURE = auto()  # with the leader and the runner-up


class InterviewVerdict(NamedTuple):
    code: VerdictCode
    diagnoses: tuple[str, ...] = ()  # keys
    ask_more: bool = False  # whether more answers could settle it
    broader: tuple[RolledUp, ...] = ()  # what stands out although nothing under it does

    @property
    def trusted(self) -> bool:
        """Whether the probabilities may be put into words such as "very likely"."""
        return self.code in (VerdictCode.MOST_LIKELY, VerdictCode.NO_CAUSE, VerdictCode.UNSURE)


def verdict_of(assessment: Assessment) -> InterviewVerdict:
    if assessment.conflict:
        return InterviewVerdict(VerdictCode.CONFLICT)
    if withheld := without_signs(assessment):
        return InterviewVerdict(withheld, ask_more=assessment.best_question is not None)
    if assessment.poor_fit:
        return InterviewVerdict(VerdictCode.POOR_FIT)
    leaders, broader = shortlist(assessment), broader_standing_out(assessment)
    if likely := tuple(ranked.diagnosis.key for ranked in leaders if stands_out(assessment, ranked)):
        return InterviewVerdict(VerdictCode.MOST_LIKELY, likely, broader=broader)
    if assessment.compiled.several:
        return InterviewVerdict(VerdictCode.NO_CAUSE, (), not assessment.stop, broader)
    return InterviewVerdict(
        VerdictCode.UNSURE, tuple(r.diagnosis.key for r in leaders[:2]), not assessment.stop, broader
    )


def broader_standing_out(assessment: Assessment) -> tuple[RolledUp, ...]:
    """The most specific broader diagnoses that stand out, unless they or something under them do by themselves."""
    base = assessment.compiled
    if not (likely := [each for each in assessment.broader if stands_out(assessment, each)]):
        return ()
    tree = base.diagnosis_tree
    alone = [ranked.diagnosis.key for ranked in shortlist(assessment) if stands_out(assessment, ranked)]
    said = set(alone).union(*map(tree.hierarchy.above, [*alone, *(each.key for each in likely)]))
    found = sorted((each for each in likely if each.key not in said), key=lambda each: len(tree.members[each.key]))
    return tuple(found[: SHOWN if base.several else 1])


def kinds_of(assessment: Assessment, broader: RolledUp) -> list[Ranked]:
    """The likeliest diagnoses under a broader one."""
    base = assessment.compiled
    members = base.diagnosis_tree.members[broader.key]
    chances = assessment.probabilities[members]
    likeliest = top(to_digits(chances), SHOWN).tolist()
    return [Ranked(base.diagnoses[members[i]], chances.item(i)) for i in likeliest if chances[i]]


def without_signs(assessment: Assessment) -> VerdictCode | None:
    """Why no diagnosis may be named yet, if so. One that leads by elimination alone is no finding of disease."""
    if assessment.anything_abnormal:
        return None
    if assessment.diagnoser.circumstances.issuperset(assessment.answers):
        return VerdictCode.NO_FINDINGS if assessment.answers else VerdictCode.NO_ANSWERS
    leader = assessment.differential(1)[0]
    healthy = assessment.compiled.variables[leader.diagnosis.variable].state(leader.diagnosis.state).normal
    return None if healthy and stands_out(assessment, leader) else VerdictCode.NOTHING_ABNORMAL


def shortlist(assessment: Assessment) -> list[Ranked]:
    """The top three, and any further cause that is probably present too. A likely emergency comes first."""
    ranked = assessment.differential(3 * SHOWN)
    listed = ranked[:SHOWN] + [further for further in ranked[SHOWN:] if stands_out(assessment, further)]
    return sorted(listed, key=lambda each: not (each.diagnosis.urgent and stands_out(assessment, each)))


def stage_of(base: Compiled, diagnosis: Diagnosis) -> Variable | None:
    """Other hidden variables are a model's inner workings, which mean nothing to the person asking."""
    stage = base.variables.get(STAGE)
    if not (stage and stage.role == "hidden") or base.settings.subtypes:
        return None
    row = stage.table.cells.get(diagnosis.state)
    only_others_have_stages = isinstance(row, list) and sum(map(bool, row)) == 1
    return None if only_others_have_stages else stage


def likely_stage(assessment: Assessment, ranked: Ranked) -> tuple[State, float] | None:
    stage = stage_of(assessment.compiled, ranked.diagnosis)
    if not (stage and assessment.answers and ranked.probability):
        return None
    chances = assessment.step.given(ranked.diagnosis.variable, ranked.diagnosis.state)[STAGE]
    likeliest = to_digits(chances).argmax()
    return (stage.states[likeliest], chances[likeliest]) if chances.max() - chances.min() >= EVEN else None


def deciding_answers(reasoning: Reasoning, diagnosis: Diagnosis) -> list[tuple[str, float]]:
    """The heaviest findings for a diagnosis and then against it, with their weights of evidence in bits."""
    weights = reasoning.evidence.weights(diagnosis).items()
    supporting = [(key, bits) for key, bits in weights if bits >= DECISIVE_BITS]
    opposing = [(key, bits) for key, bits in weights if bits <= -DECISIVE_BITS]
    return supporting[:REASONS_FOR] + opposing[:REASONS_AGAINST]


def stands_out(assessment: Assessment, ranked: Ranked | RolledUp) -> bool:
    """By the whole percentage that people see, so that one figure never gets two verdicts."""
    return whole_percent(ranked.probability) / 100 >= (CAUSE_PRESENT if assessment.compiled.several else LIKELY)
