"""What the previews of uploaded cases show, for runs, comparisons and learning."""

from itertools import islice

from django import forms
from django.http import HttpRequest, HttpResponse

from diagnose.matcher import matcher_for
from engine.messages import message as _
from evaluation.learning.casetable import case_table
from knowledge.core.cases import SURVEYED_CELLS, SURVEYED_ROWS, likely_truth, read_labelled_cases
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.case_rows import prepare_cases
from knowledge.core.tabular.sheet import Sheet
from knowledge.core.understanding import SHOWN_ROWS, Understood, cases_understood, sheet_notices, shown_row
from knowledge.previews import preview


def preview_cases(request: HttpRequest, form: forms.Form, base: Compiled, missing: str) -> HttpResponse | None:
    """For a form with the field `truth`."""

    def understand(sheet: Sheet) -> Understood:
        return cases_understood(read_labelled_cases(base, sheet, form.cleaned_data["truth"], matcher_for, missing))

    return preview(request, form, understand)


def new_cases_understood(sheet: Sheet) -> Understood:
    """For a new base, whose columns are decided on the next page."""
    prepare_cases(sheet)
    sheet.rows = islice(sheet.rows, max(SHOWN_ROWS, min(SURVEYED_ROWS, SURVEYED_CELLS // len(sheet.header))))
    table, truth = case_table(sheet), likely_truth(sheet.header)
    rows = []
    for at, number in enumerate(table.rows[:SHOWN_ROWS].tolist()):
        cells = {name: text for name, column in table.columns.items() if (text := column.texts[column.codes[at]])}
        rows.append(shown_row(number, [cells.pop(truth, "")], list(cells.items())))
    notices = [_("“{}” is read as a list.", name) for name in sheet.header if name not in table.columns]
    notices.append(_("“{}” is taken for the diagnosis. Next you can choose another column, or leave some out.", truth))
    return Understood(rows=rows, notices=[*sheet_notices(sheet), *notices])
