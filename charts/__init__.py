"""Charts for every page. Build one in a view and write `{{ chart }}` in its template.

Positions are percentages and text is never scaled, so a chart reads the same on a phone as on paper. Each chart
carries its numbers as a table, and tells series apart by dash and shape as well as by colour.
"""

from charts.drawing import Band, Chart, Mark, Series, bar_chart, heat_map, line_chart, scatter_chart
from charts.numbers import figure

__all__ = ["Band", "Chart", "Mark", "Series", "bar_chart", "figure", "heat_map", "line_chart", "scatter_chart"]
