"""Recognising the parts of a knowledge base: its diagnosis, its stage, and the cell that applies to a row."""

from collections.abc import Iterable, Sequence

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import STAGE, Category, Cell, Excerpt, Skeleton, State, Table, Variable, row_key
from knowledge.core.names import fold


def stage_of(document: Skeleton) -> Variable | None:
    """The stage, or the learned subtype. A finding that is merely named “stage” is neither."""
    if not (diagnosis := document.sole_diagnosis):
        return None
    for each in document.variables:
        subtype = document.settings.subtypes and each.role == "hidden"
        stage = each.key == STAGE and (each.role == "hidden" or children_of(document, STAGE))
        if (subtype or stage) and each.parents in ([], [diagnosis.key]):
            return each
    return None


def variable_in(document: Excerpt, key: str) -> Variable:
    for variable in document.variables:
        if variable.key == key:
            return variable
    raise InputError(_("“{}” is no longer in the draft. Reload the page.", key))


def state_in(variable: Variable, key: str) -> State:
    for state in variable.states:
        if state.key == key:
            return state
    raise InputError(_("“{}” no longer has “{}”. Reload the page.", variable.name, key))


def children_of(document: Excerpt, key: str) -> list[Variable]:
    return [variable for variable in document.variables if key in variable.parents]


def cell_for(table: Table, given: Sequence[str]) -> Cell | None:
    """The cell of these parent states, or else the one that stands for every state of the last parent."""
    own = table.cells.get(row_key(*given))
    if given and (own is None or cells.is_blank(own)):
        return table.cells.get(row_key(*given[:-1], ""), own)
    return own


def free_name(name: str, others: Iterable[Variable | State | Diagnosis | Category]) -> str:
    """A tidied name, refused if it is empty or if people could not tell it from another."""
    name = " ".join("".join(c if c.isprintable() else " " for c in name).split())
    if not name or len(name) > 200:
        raise InputError(_("Give it a name of up to 200 characters."))
    if any(fold(name) == fold(other.name) for other in others):
        raise InputError(_("There is already one named “{}”. Choose another name.", name))
    return name
