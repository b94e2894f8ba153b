"""The parts of a report, as JSON and in the base's own words."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from engine.learning import (
    MIN_RANKED_ANSWERS,
    FamilyCounts,
    Records,
    RowComparison,
    disagreements,
    expected_counts,
    visible_rows,
)
from engine.messages import message as _
from evaluation.learning.observing import GroupModel, recall_curve
from knowledge.core.caseset import CaseSet
from knowledge.core.compiled import Compiled
from knowledge.core.document import DIAGNOSIS, Document, plain

FEW_CASES, FEW_FINDINGS = 5, 20
SHORTEST_WORD = 3  # letters; AB is not what A stands for
MAX_LISTED = 15
MAX_EMPTY_ROWS = 2000  # a table with more rows lists only those that records reach
MAX_CURVE = 100  # findings
CHANCE = 0.05


def table_notices(document: Document, records: Records, undiagnosed: int, blank_is_normal: bool) -> list[str]:
    counts = records.columns[DIAGNOSIS].shares().sum(axis=0)
    states = document.with_role("diagnosis")[0].states
    rare = [state.name for state, count in zip(states, counts, strict=True) if count < FEW_CASES]
    notices = [_("Cases left out for lack of a diagnosis: {}.", undiagnosed)] if undiagnosed else []
    if blank_is_normal:
        notices.append(_("Empty cells were read as “no”, or the normal value. You can have them read as unknown."))
    if rare:
        notices.append(_("These diagnoses have under {} cases each, so check their rows: {}.", FEW_CASES, _some(rare)))
    if initials := list(_initials(document)):
        problem = _(
            "A letter and a word were kept as two values: {}. If they are one, spell them alike.", _some(initials)
        )
        notices.append(problem)
    if (copies := _copies(records)) > len(records) / 2:
        remedy = _("If they are copies, drop them: they make the base too sure, and flatter a test on held-out cases.")
        notices.append(_("Of the {:,} cases, {:,} repeat another exactly. {}", len(records), copies, remedy))
    return notices


def _initials(document: Document) -> Iterator[str]:
    """Such as F beside female. They are not joined, since A beside absent may well be a grade."""
    for variable in document.variables:
        keys = variable.state_keys
        for letter in (key for key in keys if len(key.removesuffix(".")) == 1 and key[0].isalpha()):
            words = [key for key in keys if len(key) >= SHORTEST_WORD and key[0].casefold() == letter[0].casefold()]
            if len(words) == 1:
                yield f"“{letter}”, “{words[0]}” ({variable.name})"


def _copies(records: Records) -> int:
    """None are counted among few findings, where cases are alike by chance."""
    if len(records.columns) <= FEW_FINDINGS:
        return 0
    codes = np.column_stack([column.codes.astype(np.int16) for column in records.columns.values()])
    return len(records) - len(set(map(bytes, codes)))


def notices_of(report: Mapping[str, Any], how_to_keep: str) -> Iterator[str]:
    """As lines of text, with those on the columns."""
    yield from (*report.get("doubts", ()), *report["notices"])
    alike = defaultdict(list)
    for plan in report.get("columns", []):
        if plan["note"]:
            alike[plan["use"] == "out", plan["constant"], plan["note"]].append(f"“{plan['name']}”")
    for (out, constant, note), names in alike.items():
        remedy = how_to_keep if out and not constant else ""
        yield f"{'Left out' if out else 'Column'} {', '.join(names)}: {note}{remedy}"


def unchanged_notices(model: Compiled, tallies: Mapping[str, FamilyCounts]) -> list[str]:
    names = [variable.name for key, variable in model.variables.items() if key not in tallies]
    return [_("No case says anything about these, so their tables are unchanged: {}.", _some(names))] if names else []


def _some(names: Sequence[str]) -> str:
    more = _(" and {} more", len(names) - MAX_LISTED) if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def unanswered(document: Document) -> list[tuple[str, float]]:
    rates = [(finding.name, 1 - finding.answer_rate) for finding in document.with_role("finding")]
    return sorted((pair for pair in rates if pair[1] >= 0.01), key=lambda pair: -pair[1])[:MAX_LISTED]


def support(model: Compiled, tallies: Mapping[str, FamilyCounts]) -> list[dict[str, Any]]:
    """For each table, the records behind each row. Learned subtypes are summed, since people never see them."""
    hidden = _hidden(model) if model.settings.subtypes else []
    tables = []
    for key, variable in model.variables.items():
        if key in tallies and key not in hidden:
            parents = [model.variables[parent] for parent in variable.parents if parent not in hidden]
            sizes = [len(parent.states) for parent in parents]
            rows = dict.fromkeys(np.ndindex(*sizes), 0.0) if math.prod(sizes) <= MAX_EMPTY_ROWS else {}
            for row in visible_rows(model.network, key, tallies[key], hidden):
                rows[tuple(state for _parent, state in row.given)] = round(row.support, 2)
            named = [[[p.states[i].name for p, i in zip(parents, row, strict=True)], n] for row, n in rows.items()]
            tables.append(_table(variable.name, [parent.name for parent in parents], named, math.prod(sizes)))
    return tables


def naive_support(model: Compiled, records: Records) -> list[dict[str, Any]]:
    names, labels = [diagnosis.name for diagnosis in model.diagnoses], records.columns[DIAGNOSIS].codes
    tables = []
    for key, finding in model.findings.items():
        counts = np.bincount(labels[records.columns[key].answered], minlength=len(names)).tolist()
        rows = [[[name], count] for name, count in zip(names, counts, strict=True)]
        tables.append(_table(finding.name, [DIAGNOSIS], rows, len(rows)))
    return tables


def _table(name: str, parents: list[str], rows: list[list[Any]], size: int) -> dict[str, Any]:
    enough = sum(records >= FEW_CASES for _given, records in rows)
    return {"name": name, "parents": parents, "rows": rows, "size": size, "thin": size - enough}


def support_rows(tables: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    yield ["variable", "given", "records"]
    for table in tables:
        for states, records in table["rows"]:
            given = "; ".join(f"{parent}={state}" for parent, state in zip(table["parents"], states, strict=True))
            yield [table["name"], given, records]


def disagreement_rows(model: Compiled, cases: CaseSet) -> list[dict[str, Any]]:
    """Judged against the tables as they were, before the cases moved them."""
    tallies = expected_counts(model.network, cases.records)
    found = disagreements(model.network, tallies, _hidden(model), MAX_LISTED)
    return [_disagreement(model, row) for row, chance in found if chance < CHANCE]


def _disagreement(model: Compiled, row: RowComparison) -> dict[str, Any]:
    variable = model.variables[row.variable]
    state = variable.present or variable.states[int(np.argmax(row.observed - row.expected))]
    position = variable.states.index(state)
    given = [(model.variables[parent], i) for parent, i in row.given]
    return {
        "variable": variable.name,
        "value": state.name,
        "given": ", ".join(
            f"{p.name}: {p.states[i].name}" if len(given) > 1 or model.several else p.states[i].name for p, i in given
        ),
        "expert": float(row.expected[position] / row.support),
        "seen": round(float(row.observed[position]), 1),
        "cases": round(row.support, 1),
    }


def group_report(model: Compiled, cases: CaseSet, group: GroupModel, *, curve: bool) -> dict[str, Any]:
    ranking = [_consensus(model, group, finding, rate) for finding, rate in group.ranking]
    drawn = curve and len(ranking) <= MAX_CURVE
    recall = recall_curve(model, cases.take(cases.groups == group.group), group.ranking).T.tolist() if drawn else []
    return {"group": group.group, "cases": group.cases, "kept": group.kept, "ranking": ranking, "recall": recall}


def _consensus(model: Compiled, group: GroupModel, key: str, rate: float) -> dict[str, Any]:
    """With the commonest mistake, and the pictures of the two values that it confuses."""
    finding, counts = model.variables[key], group.counts[key]
    mistakes = counts - np.diag(counts.diagonal())
    true, reported = (finding.states[i] for i in np.unravel_index(mistakes.argmax(), mistakes.shape))
    pictures = [plain(picture) for state in (true, reported) for picture in state.pictures[:1]]
    mistake = {"true": true.name, "reported": reported.name, "times": round(mistakes.max()), "pictures": pictures}
    return {
        "finding": finding.name,
        "question": finding.question,
        "consensus": rate,
        "answers": round(counts.sum()),
        "thin": round(counts.sum()) < MIN_RANKED_ANSWERS,
        "mistake": mistake if mistakes.max() >= 1 else None,
    }


def _hidden(model: Compiled) -> list[str]:
    return [variable.key for variable in model.document.with_role("hidden")]
