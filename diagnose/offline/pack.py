"""A version as the offline player needs it: all that can be worked out, drawn or translated beforehand."""

import base64
import zlib
from html import unescape
from typing import Any

import numpy as np
from django.utils.translation import get_language

from diagnose.core import cautions, comparing, verdict
from diagnose.core.verdict import InterviewVerdict, VerdictCode, stage_of
from diagnose.interview import opening, page, result, screen
from diagnose.interview.questions import drawn_checklist, drawn_question
from diagnose.offline import phrases, templates
from diagnose.wording import described_as, value_name
from engine import portable
from engine.analysis import LEAST_THRESHOLD
from engine.messages import Styled
from knowledge.core import rolling_up
from knowledge.core.compiled import Compiled
from knowledge.core.descriptions import descriptions_of
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import DEFAULT_SLIP, STAGE, Category, Picture, Variable
from knowledge.core.italics import styled
from knowledge.core.opening import opening_cards

# Values x joint states. A key of 2,000 taxa and 4,000 values is this large, and takes 64 MB of a phone's memory.
MAX_LISTED = 8_000_000
ITALICS = "\ufdd0\ufdd1"  # Unicode keeps these for a program's own use


def can_be_packed(base: Compiled) -> bool:
    return base.diagnoser().listed_size <= MAX_LISTED


def pack_of(base: Compiled, slug: str) -> dict[str, Any]:
    """JSON values, in the active language. static/offline/player/pack.js opens them."""
    return _with_italics(_pack(base, slug))


def deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _with_italics(value: Any) -> Any:
    """Two characters that no text has stand for the tags, so that the player can join names as plain strings."""
    if isinstance(value, Styled):
        return unescape(value.__html__().replace("<i>", ITALICS[0]).replace("</i>", ITALICS[1]))
    if isinstance(value, dict):
        return {name: _with_italics(each) for name, each in value.items()}
    return list(map(_with_italics, value)) if isinstance(value, list) else value


def _pack(base: Compiled, slug: str) -> dict[str, Any]:
    about = base.settings
    return {
        **_numbers(base),
        **phrases.figures(),
        "phrases": phrases.phrases(),
        "templates": {
            "question": templates.content_of("interview/question.html"),
            "result": templates.content_of("interview/result.html"),
            "found": templates.part("interview/opening.html#found"),
        },
        "language": get_language(),
        "about": {
            name: getattr(about, name)
            for name in ("name", "notice", "credit", "opening", "otherwise", "identification")
        },
        "groups": [{name: getattr(g, name) for name in ("name", "title", "late", "instruction")} for g in about.groups],
        "groupTitles": base.group_titles,
        "findings": [
            _finding(base, slug, finding) | asked
            for finding, asked in zip(base.finding_list, portable.asking(base.interviewer()), strict=True)
        ],
        "checklistScreens": {name: drawn_checklist(base, slug, lines) for name, lines in _checklists(base).items()},
        "cards": [opening.sent_as(base, sign) for sign in opening_cards(base)] if about.opening else [],
        "diagnoses": [_diagnosis(base, diagnosis) for diagnosis in base.diagnoses],
        "broader": [_broader(base, key) for key in rolling_up.broader_keys(base)],
        "stage": _stage(base),
    }


def _numbers(base: Compiled) -> dict[str, Any]:
    arrays: dict[bytes, int] = {}  # Most tables are the same in a conflict, and for every group of users.

    def stored(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return arrays.setdefault(value.astype("<f8").tobytes(), len(arrays))
        return {name: stored(each) for name, each in value.items()} if isinstance(value, dict) else value

    groups = ["", *sorted(base.observer_groups)]
    return {
        **portable.planning(base.interviewer()),
        "diagnosers": {group: stored(portable.tables(base.diagnoser(group=group))) for group in groups},
        "forgiving": None if base.settings.slip else stored(portable.tables(base.diagnoser(DEFAULT_SLIP))),
        "arrays": [deflated(array) for array in arrays],
        "fitThreshold": max(base.fit_threshold, LEAST_THRESHOLD),
        "trusted": [code for code in VerdictCode if InterviewVerdict(code).trusted],
        "rules": portable.constants(cautions, comparing, opening, page, result, rolling_up, screen, verdict),
    }


def _finding(base: Compiled, slug: str, finding: Variable) -> dict[str, Any]:
    return {
        **{
            name: getattr(finding, name) for name in ("key", "name", "group", "unit", "numeric", "measured", "synonyms")
        },
        "present": finding.states.index(finding.present) if finding.present else None,
        "pictures": _pictures(finding.pictures),
        "outside": phrases.outside(finding),
        "described": _described(base, finding),
        "screen": drawn_question(base, slug, finding),
        "states": [
            {name: getattr(state, name) for name in ("key", "normal", "low", "high", "synonyms")}
            | {"name": value_name(state), "pictures": _pictures(state.pictures)}
            for state in finding.states
        ],
    }


def _described(base: Compiled, finding: Variable) -> dict[str, Any]:
    """Its distinct descriptions, and which of them each diagnosis has."""
    each_has = [descriptions_of(base).of(finding.key, diagnosis) for diagnosis in base.diagnoses]
    places, index = {each: place for place, each in enumerate(dict.fromkeys(each_has))}, base.network[finding.key].index
    distinct = [
        {"values": [index[key] for key in each.values], "complete": each.complete, "text": described_as(finding, each)}
        for each in places
    ]
    return {"distinct": distinct, "of": [places[each] for each in each_has]}


def _checklists(base: Compiled) -> dict[str, list[Variable]]:
    lines: dict[str, list[Variable]] = {}
    for key, name in base.checklists.items():
        lines.setdefault(name, []).append(base.findings[key])
    return lines


def _diagnosis(base: Compiled, diagnosis: Diagnosis) -> dict[str, Any]:
    return _named(base, diagnosis) | {
        "urgent": diagnosis.urgent,
        "column": _column(base, diagnosis),
        "normal": base.variables[diagnosis.variable].states[_state(base, diagnosis)].normal,
        "staged": stage_of(base, diagnosis) is not None,
        "pictures": _pictures(diagnosis.pictures),
    }


def _broader(base: Compiled, key: str) -> dict[str, Any]:
    members = base.diagnosis_tree.members[key]
    return _named(base, base.named(key)) | {"columns": [_column(base, base.diagnoses[place]) for place in members]}


def _named(base: Compiled, named: Diagnosis | Category) -> dict[str, Any]:
    return {
        "key": named.key,
        "name": named.name,
        "description": styled(named.description),
        "advice": styled(named.advice),
        "above": sorted(base.diagnosis_tree.hierarchy.above(named.key)),
    }


def _state(base: Compiled, diagnosis: Diagnosis) -> int:
    return base.network[diagnosis.variable].index[diagnosis.state]


def _column(base: Compiled, diagnosis: Diagnosis) -> int:
    start = base.diagnoser().column_starts.item(base.diagnosis_variables.index(diagnosis.variable))
    return start + _state(base, diagnosis)


def _stage(base: Compiled) -> dict[str, Any] | None:
    if STAGE not in base.diagnoser().hidden:
        return None
    stage = base.variables[STAGE]
    states = [{"name": state.name} for state in stage.states]
    return {"name": stage.name, "place": base.diagnoser().core.index(STAGE), "states": states}


def _pictures(pictures: list[Picture]) -> list[dict[str, Any]]:
    return [each.model_dump(exclude={"translations"}) | {"caption": styled(each.caption)} for each in pictures]
