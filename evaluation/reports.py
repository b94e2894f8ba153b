"""A report is sections of tables. Pages, the stored JSON, the CSV export and the terminal all show the same tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, InstanceOf
from pydantic.dataclasses import dataclass

import charts
from engine import metrics
from engine.messages import message as _


class Share(BaseModel):
    """A proportion, perhaps with its 95% interval."""

    value: float
    low: float | None = None
    high: float | None = None


def share(value: float | None, cases: int | None = None) -> Share | None:
    """With the number of cases that it rests on, a share gets an interval."""
    if value is None or math.isnan(value):
        return None
    low, high = metrics.wilson(value, cases) if cases else (None, None)
    return Share(value=value, low=low, high=high)


def _storable(value: Any) -> Any:
    """JSON has neither NumPy's numbers nor NaN."""
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


Text = InstanceOf[str]  # as a plain `str`, a message would lose its code
Cell = Annotated[Share | int | float | Text | None, BeforeValidator(_storable)]


def number_of(cell: Cell) -> Any:
    return cell.value if isinstance(cell, Share) else cell


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else charts.figure(number_of(cell), isinstance(cell, Share))


def interval_of(cell: Cell) -> str:
    if not isinstance(cell, Share) or cell.low is None or cell.high is None:
        return ""
    return f"({100 * cell.low:.1f}–{100 * cell.high:.1f})"


@dataclass
class Table:
    """The first column names the rows. `drawn` says how a page shows the others:

    lines   a line for each column, over the first
    bars    a bar for each column, in each row
    points  a point for each row and each column from the third on, over the second
    heat    a shaded grid
    """

    title: Text
    header: list[Text]
    rows: list[list[Cell]]
    note: Text = ""
    _: KW_ONLY
    drawn: Literal["", "lines", "bars", "points", "heat"] = ""
    axis: Text = ""  # what the drawn columns measure
    reaching: list[float] = field(default_factory=lambda: [0])  # for lines: values that the axis takes in
    ideal: bool = False  # for points: they should lie on the diagonal

    def column(self, position: int) -> list[Any]:
        return [number_of(row[position]) for row in self.rows]

    def shares(self, position: int) -> bool:
        return any(isinstance(row[position], Share) for row in self.rows)

    @property
    def wide(self) -> bool:
        """Whether it would be cramped beside another."""
        return len(self.header) > 4

    @property
    def head(self) -> list[tuple[str, bool]]:
        """Each column's name, and whether it holds numbers."""
        return [(name, not any(isinstance(row[i], str) for row in self.rows)) for i, name in enumerate(self.header)]

    @property
    def body(self) -> list[list[tuple[str, str, bool]]]:
        numeric = [numbers for _, numbers in self.head]
        return [[(text_of(c), interval_of(c), n) for c, n in zip(row, numeric, strict=True)] for row in self.rows]

    @property
    def chart(self) -> charts.Chart:
        first = 2 if self.drawn == "points" else 1
        columns = [(name, self.column(position)) for position, name in enumerate(self.header)][first:]
        labels = [text_of(row[0]) for row in self.rows]
        percent = any(map(self.shares, range(first, len(self.header))))
        common: dict[str, Any] = {"title": self.title, "note": self.note, "percent": percent}
        if self.drawn == "bars":
            return charts.bar_chart(labels=labels, series=dict(columns), **common)
        if self.drawn == "heat":
            grid = [map(number_of, row[1:]) for row in self.rows]
            common |= {"row_label": self.header[0], "column_label": self.axis}
            return charts.heat_map(rows=labels, columns=self.header[1:], values=grid, by_row=True, **common)
        series = [charts.Series(name, self.column(first - 1), values, labels) for name, values in columns]
        common |= {"x_label": self.header[first - 1], "y_label": self.axis, "x_percent": self.shares(first - 1)}
        if self.drawn == "points":
            return charts.scatter_chart(series=series, diagonal=self.ideal, **common)
        return charts.line_chart(series=series, reaching=self.reaching, **common)


def reliability_chart(curves: Sequence[tuple[str, metrics.Calibration]], title: str, note: str) -> Table:
    """For each named curve, how often the leading diagnosis was right against its stated probability."""
    rows: list[list[Cell]] = []
    for column, (_name, curve) in enumerate(curves):
        for forecast, observed, count in zip(curve.forecast, curve.observed, curve.counts.tolist(), strict=True):
            cells = [share(observed, count) if place == column else None for place in range(len(curves))]
            rows.append([_("Cases: {}", count), share(forecast), *cells])
    header = ["", _("Probability of the leading diagnosis"), *(name for name, _curve in curves)]
    return Table(title, header, rows, note, drawn="points", axis=_("How often it was right"), ideal=True)


class Section(BaseModel):
    title: Text
    text: Text = ""
    warning: Text = ""
    tables: list[Table] = []

    @property
    def distinct_tables(self) -> list[Table]:
        """A page may show the same figures as a table and as a chart. Text needs them once."""
        return [t for i, t in enumerate(self.tables) if not (t.drawn and i and t.rows == self.tables[i - 1].rows)]


def stored(sections: Sequence[Section]) -> list[dict[str, Any]]:
    return [section.model_dump(exclude_defaults=True) for section in sections]


def restored(data: Sequence[dict[str, Any]]) -> list[Section]:
    return [Section.model_validate(section) for section in data]


def tidy_rows(sections: Sequence[Section]) -> Iterator[list[Any]]:
    """Every figure on a row of its own, unrounded."""
    yield ["section", "table", "row", "column", "value", "low", "high"]
    for section in sections:
        for table in section.distinct_tables:
            for label, *cells in table.rows:
                for column, cell in zip(table.header[1:], cells, strict=True):
                    interval = [cell.low, cell.high] if isinstance(cell, Share) else [None, None]
                    if cell is not None:
                        yield [section.title, table.title, number_of(label), column, number_of(cell), *interval]


def markdown(sections: Sequence[Section]) -> str:
    parts = []
    for section in sections:
        parts += [f"## {section.title}", section.warning, section.text]
        for table in section.distinct_tables:
            parts += [f"### {table.title}", table.note, _markdown_table(table)]
    return "\n\n".join(filter(None, parts))


def _markdown_table(table: Table) -> str:
    body = [[f"{text} {interval}".strip() for text, interval, _ in row] for row in table.body]
    lines = [[" ".join(text.split()).replace("|", r"\|") for text in line] for line in [table.header, *body]]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
