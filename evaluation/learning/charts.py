"""The charts that a report's page draws."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charts import Chart, Series, bar_chart, line_chart
from diagnose.models import Session
from engine.messages import message as _

SUPPORT_EDGES = (0.5, 4.5, 19.5, 99.5)


def charts_of(report: Mapping[str, Any], support: Sequence[Mapping[str, Any]]) -> dict[str, Chart]:
    charts = {"support": _support_chart(support)} if support else {}
    if report.get("unanswered"):
        names, shares = zip(*report["unanswered"], strict=True)
        note = _("The interview asks these later, since they are less likely to get an answer.")
        title = _("Findings most often left unanswered")
        charts["unanswered"] = bar_chart(title, names, {_("Unanswered"): shares}, percent=True, note=note)
    return charts


def _support_chart(tables: Sequence[Mapping[str, Any]]) -> Chart:
    """As Figure 3 of Oniśko et al. (2000)."""
    records = [records for table in tables for _given, records in table["rows"]]
    rows = np.bincount(np.searchsorted(SUPPORT_EDGES, records), minlength=len(SUPPORT_EDGES) + 1).astype(float)
    rows[0] += float(sum(table["size"] for table in tables) - len(records))
    labels = [_("No record"), _("1 to 4"), _("5 to 19"), _("20 to 99"), _("100 or more")]
    return bar_chart(_("Rows by the records behind them"), labels, {_("Rows"): rows / rows.sum()}, percent=True)


def with_curves(groups: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    labels = dict(Session.Group.choices)
    return [{**each, "label": labels[each["group"]], "curve": _recall_chart(each["recall"])} for each in groups]


def _recall_chart(recall: Sequence[Sequence[float]]) -> Chart | None:
    """As Figure 3 of Sottocornola et al. (2021)."""
    if not recall:
        return None
    names = [_("Right first"), _("Within two"), _("Within three")]
    return line_chart(
        _("Accuracy as less reliable findings are added"),
        [Series(name, range(1, len(each) + 1), each) for name, each in zip(names, recall, strict=True)],
        x_label=_("Findings used, the most reliable first"),
        y_label=_("Cases"),
        percent=True,
        note=_("With the tables as they were, on the cases that gave the ranking. Its peak is therefore optimistic."),
    )
