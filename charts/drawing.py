"""The four kinds of chart."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.template.loader import render_to_string

from charts.axes import Axis, axis_for
from charts.numbers import figure, known

COLOURS = 6
SHADES = 5
MOST_DOTS = 31  # a longer line is drawn without them

Numbers = Iterable[Any]  # floats, with None or NaN for a gap; along x, also dates


@dataclass(frozen=True)
class Series:
    name: str
    x: Numbers
    y: Numbers
    labels: Sequence[str] = ()  # names the points of a scatter chart


@dataclass(frozen=True)
class Band:
    """A shaded range behind the lines, such as an interval or what is expected."""

    name: str
    x: Numbers
    low: Numbers
    high: Numbers


@dataclass(frozen=True)
class Mark:
    """An upright line at one x, such as an alert."""

    x: Any
    label: str


@dataclass(frozen=True)
class Chart:
    template: str
    context: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return render_to_string(f"charts/{self.template}.html", self.context)


def _path(points: Iterable[tuple[Any, Any]], across: Axis, up: Axis) -> str:
    """SVG path data, with the pen lifted over gaps."""
    moves, drawing = [], False
    for x, y in points:
        if known(y):
            moves.append(f"{'L' if drawing else 'M'}{across.place(x):.2f} {100 - up.place(y):.2f}")
        drawing = known(y)
    return "".join(moves)


def _dot(x: Any, y: Any, across: Axis, up: Axis, text: str) -> dict[str, str]:
    return {"x": f"{across.place(x):.2f}%", "y": f"{100 - up.place(y):.2f}%", "text": text}


def _frame(across: Axis, up: Axis) -> dict[str, Any]:
    return {
        "x_ticks": [(f"{across.place(tick):.2f}%", word) for tick, word in across.ticks],
        "y_ticks": [(f"{100 - up.place(tick):.2f}%", word) for tick, word in up.ticks],
    }


def _colour(position: int) -> str:
    return f"series-{position % COLOURS + 1}"


def line_chart(
    title: str,
    series: Sequence[Series],
    *,
    x_label: str,
    y_label: str,
    percent: bool = False,
    x_percent: bool = False,
    reaching: Sequence[float] = (0,),
    band: Band | None = None,
    marks: Sequence[Mark] = (),
    note: str = "",
) -> Chart:
    """Lines over numbers or dates. With `percent`, y holds shares. The y axis also takes in `reaching`."""
    lines = [(one.name, list(zip(one.x, one.y, strict=True))) for one in series]
    edges = [list(zip(band.x, ys, strict=True)) for ys in (band.low, band.high)] if band else []
    everything = [point for points in [*(points for _, points in lines), *edges] for point in points]
    across = axis_for([*(x for x, _ in everything), *(mark.x for mark in marks)], x_percent, reaching=())
    up = axis_for((y for _, y in everything), percent, reaching)
    drawn = [
        {
            "name": name,
            "colour": _colour(position),
            "path": _path(points, across, up),
            "dots": [
                _dot(x, y, across, up, f"{name}, {figure(x, x_percent)}: {figure(y, percent)}")
                for x, y in (points if len(points) <= MOST_DOTS else [])
                if known(y)
            ],
        }
        for position, (name, points) in enumerate(lines)
    ]
    outline = [point for point in [*edges[0], *reversed(edges[1])] if known(point[1])] if band else []
    columns = [dict(points) for _, points in lines]
    limits = [dict(edge) for edge in edges]
    rows = [
        [figure(x, x_percent), *(figure(column.get(x), percent) for column in columns)]
        + ([" to ".join(figure(limit.get(x), percent) for limit in limits)] if band else [])
        for x in sorted({x for x, _ in everything})
    ]
    context = {
        "series": drawn,
        "band": band and {"name": band.name, "path": _path(outline, across, up)},
        "marks": [(f"{across.place(mark.x):.2f}%", mark.label, figure(mark.x, x_percent)) for mark in marks],
        "mark_names": list(dict.fromkeys(mark.label for mark in marks)),
        "header": [x_label, *(name for name, _ in lines), *([band.name] if band else [])],
        "rows": rows,
    }
    words = {"title": title, "note": note, "x_label": x_label, "y_label": y_label}
    return Chart("plot", words | context | _frame(across, up))


def scatter_chart(
    title: str,
    series: Sequence[Series],
    *,
    x_label: str,
    y_label: str,
    percent: bool = False,
    x_percent: bool = False,
    diagonal: bool = False,
    note: str = "",
) -> Chart:
    """Points. `diagonal` gives both axes one range and draws y = x."""
    points = [
        (position, label, x, y)
        for position, one in enumerate(series)
        for number, (x, y) in enumerate(zip(one.x, one.y, strict=True))
        for label in [", ".join([*one.labels[number : number + 1], *([one.name] if len(series) > 1 else [])])]
        if known(x) and known(y)
    ]
    xs, ys = [point[2] for point in points], [point[3] for point in points]
    across = axis_for(xs + ys if diagonal else xs, x_percent)
    up = axis_for(xs + ys if diagonal else ys, percent)
    drawn: list[dict[str, Any]] = [{"name": one.name, "colour": _colour(n), "dots": []} for n, one in enumerate(series)]
    rows = []
    for position, label, x, y in points:
        rows.append([label or series[position].name, figure(x, x_percent), figure(y, percent)])
        drawn[position]["dots"].append(_dot(x, y, across, up, "{}: {}, {}".format(*rows[-1])))
    words = {"title": title, "note": note, "x_label": x_label, "y_label": y_label}
    context = {"series": drawn, "diagonal": diagonal, "header": ["", x_label, y_label], "rows": rows}
    return Chart("plot", words | context | _frame(across, up))


def bar_chart(
    title: str, labels: Sequence[str], series: Mapping[str, Numbers], *, percent: bool = False, note: str = ""
) -> Chart:
    """A row of level bars for each label, one bar a series. Negative values make it diverge from a centre line."""
    columns = {name: list(values) for name, values in series.items()}
    values = [float(value) for column in columns.values() for value in column if known(value)]
    reach = max(map(abs, values), default=0) or 1
    diverging = any(value < 0 for value in values)
    axis = Axis(-reach if diverging else 0, max(reach, 1) if percent and not diverging else reach, [])

    def bar(position: int, name: str, value: Any) -> dict[str, str]:
        start, end = sorted([axis.place(0), axis.place(value if known(value) else 0)])
        against = len(columns) == 1 and known(value) and value < 0
        place = {"x": f"{start:.2f}%", "width": f"{end - start:.2f}%"}
        return place | {"name": name, "colour": _colour(position + int(against)), "text": figure(value, percent)}

    rows = [
        (label, [bar(position, name, column[row]) for position, (name, column) in enumerate(columns.items())])
        for row, label in enumerate(labels)
    ]
    legend = [{"name": name, "colour": _colour(position)} for position, name in enumerate(columns)]
    return Chart("bars", {"title": title, "note": note, "series": legend, "rows": rows, "diverging": diverging})


def heat_map(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Iterable[Numbers],
    *,
    row_label: str,
    column_label: str,
    percent: bool = False,
    by_row: bool = False,
    note: str = "",
) -> Chart:
    """A table shaded by value. `by_row` shades each row against its own total, as a confusion matrix needs."""
    table = [list(row) for row in values]
    largest = max((value for row in table for value in row if known(value)), default=0)

    def shaded(row: list[Any]) -> list[tuple[str, str]]:
        full = (sum(filter(known, row)) if by_row else largest) or 1
        shades = [min(math.ceil(SHADES * value / full), SHADES) if known(value) else 0 for value in row]
        return [(f"shade-{max(shade, 0)}", figure(value, percent)) for shade, value in zip(shades, row, strict=True)]

    words = {"title": title, "note": note, "row_label": row_label, "column_label": column_label}
    return Chart("heat", words | {"columns": columns, "rows": list(zip(rows, map(shaded, table), strict=True))})
