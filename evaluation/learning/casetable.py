"""A table of cases for a new base, whose findings and values are still to be found in it."""

from dataclasses import replace
from typing import BinaryIO

from evaluation.learning.listing import with_lists_spread
from evaluation.learning.texts import TextTable, text_table, words_for_missing
from knowledge.core.cases import likely_truth
from knowledge.core.tabular.case_rows import prepare_cases
from knowledge.core.tabular.reading import Sheet, read_table


def read_case_table(file: BinaryIO, name: str, diagnosis: str = "") -> TextTable:
    sheet = read_table(file, name)
    prepare_cases(sheet)
    return case_table(sheet, diagnosis)


def case_table(sheet: Sheet, diagnosis: str = "") -> TextTable:
    table = text_table(sheet)
    table = with_lists_spread(table, table.column(diagnosis or likely_truth(sheet.header)).name)
    missing = words_for_missing(table.columns.values())
    return replace(table, columns={name: column.tidied(missing) for name, column in table.columns.items()})
