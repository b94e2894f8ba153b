"""The template workbook, and what is left of it in a workbook that was made from it."""

import tomllib
from functools import cache
from importlib.resources import files

from engine.messages import message as _
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Sheet

# The rows of the about sheet that speak of the example. The rest, and the scale, hold the defaults.
_OWN_SETTINGS = ("name", "subject", "utility unit")
_EXAMPLES = ("findings", "values", "diagnoses", "groups", "utilities", "about")


@cache
def template_sheets() -> dict[str, list[list[str]]]:
    return tomllib.loads(files(__package__).joinpath("template.toml").read_text("utf-8"))


def drop_template_rows(sheets: dict[str, Sheet]) -> list[str]:
    """Takes out the example's untouched rows that no longer have anything to do with the grid. Returns a notice."""
    template = {name: [_plain(rows[0], row) for row in rows] for name, rows in template_sheets().items()}
    headers = {name: _plain(sheet.header, sheet.header) for name, sheet in sheets.items()}
    made_from = [name for name in _EXAMPLES if headers.get(name) == template[name][0]]
    if "grid" not in sheets or not made_from:
        return []
    grid, rows = sheets["grid"], list(sheets["grid"].rows)
    grid.rows = iter(rows)
    own = {fold(row[0]) for row in template["grid"][1:]}
    kept = own & {fold(row.cells[0]) for row in rows}
    # Once its diagnoses are gone, a column called "texture" is no longer the example's.
    present = {*kept, *map(fold, grid.header)} if kept else set()
    dropped = []
    for name in made_from:
        examples = [row for row in template[name][1:] if _is_stale(name, row, present, kept, whole=kept == own)]
        before = list(sheets[name].rows)
        after = [row for row in before if _plain(sheets[name].header, row.cells) not in examples]
        dropped += [name] * (len(after) < len(before))
        sheets[name].rows = iter(after)
        if not after:
            del sheets[name]
    notice = _("The template's example rows were passed over in these sheets: {}.", ", ".join(dropped))
    return [notice] if dropped else []


def _plain(header: list[str], cells: list[str]) -> list[str]:
    """Without translations, and without the column that copies of the first release's template lack."""
    return [cell for name, cell in zip(header, cells, strict=True) if "@" not in name and name != "is a"]


def _is_stale(sheet: str, row: list[str], present: set[str], kept: set[str], *, whole: bool) -> bool:
    if sheet == "about":
        return not kept and row[0] in _OWN_SETTINGS
    if sheet == "groups":
        return not kept
    return not whole if sheet == "utilities" else fold(row[0]) not in present
