"""Small knowledge bases for the tests of the workbench, and their exact answers by enumeration."""

import string

import numpy as np

from knowledge.core.document import (
    AskIf,
    Document,
    Settings,
    State,
    Table,
    Variable,
    cause_states,
    row_key,
    yes_no_states,
)
from knowledge.core.tables import network_of


def values(*keys):
    return [State(key=key) for key in keys]


def moulds():
    """P(blue | soft) is .7273."""
    return Document(
        settings=Settings(name="Moulds", subject="apple", slip=0),
        variables=[
            Variable(key="diagnosis", role="diagnosis", states=values("blue", "grey")),
            Variable(
                key="soft",
                states=yes_no_states(),
                parents=["diagnosis"],
                table=Table(cells={"blue": "very often", "grey": "sometimes"}),
            ),
            Variable(
                key="size",
                states=values("small", "medium", "large"),
                parents=["diagnosis"],
                table=Table(cells={"blue": "small, (medium)", "grey": "large, (medium), ((small))"}),
            ),
        ],
    )


def staged():
    both = ["diagnosis", "stage"]
    spores = {row_key("blue", "early"): "sometimes", row_key("blue", "late"): "always", row_key("grey", ""): "often"}
    colour = {row_key("blue", ""): "green, (white)", row_key("grey", ""): "white"}
    return Document(
        settings=Settings(name="Staged moulds", subject="apple", slip=0),
        variables=[
            Variable(key="diagnosis", role="diagnosis", states=values("blue", "grey"), table=Table(cells={"": [4, 3]})),
            Variable(key="stage", role="hidden", states=values("early", "late"), parents=["diagnosis"]),
            Variable(key="spores", states=yes_no_states(), parents=both, table=Table(cells=spores)),
            Variable(
                key="colour",
                states=values("green", "white"),
                parents=both,
                table=Table(cells=colour),
                ask_if=AskIf(finding="spores", values=["yes"]),
            ),
        ],
    )


def clinic():
    def cause(key, prior):
        return Variable(key=key, role="diagnosis", states=cause_states(), table=Table(cells={"": prior}))

    fever = {row_key("flu", "present"): "very often", row_key("cold", "present"): "20%"}
    return Document(
        settings=Settings(name="Clinic", subject="patient", slip=0),
        variables=[
            cause("flu", "10%"),
            cause("cold", "30%"),
            Variable(
                key="fever",
                states=yes_no_states(),
                parents=["flu", "cold"],
                table=Table(kind="noisy", cells=fever, background="2%"),
            ),
            Variable(
                key="sneeze",
                states=yes_no_states(),
                parents=["cold"],
                table=Table(kind="explained", explained="often", background="5%"),
            ),
        ],
    )


def wide(diagnoses, findings, kind="full"):
    """Every diagnosis has a pattern of its own: the binary digits of its number."""
    names = [f"d{number}" for number in range(diagnoses)]

    def table(column):
        cells = {name: "often" if number >> (column % 14) & 1 else "rarely" for number, name in enumerate(names)}
        return Table(kind=kind, cells={row: cell for row, cell in cells.items() if kind == "full" or cell == "often"})

    columns = [
        Variable(key=f"f{number}", states=yes_no_states(), parents=["diagnosis"], table=table(number))
        for number in range(findings)
    ]
    diagnosis = Variable(key="diagnosis", role="diagnosis", states=values(*names))
    return Document(settings=Settings(name="Wide"), variables=[diagnosis, *columns])


def joint(document, *keys, **given):
    """P(keys | given), from the product of every table."""
    network = network_of(document)
    letters = dict(zip((variable.name for variable in network), string.ascii_letters, strict=False))
    factors = [network.dense(variable.name) for variable in network]
    scopes = ["".join(letters[name] for name in (*variable.parents, variable.name)) for variable in network]
    for name, state in given.items():
        factors.append(np.array([each == state for each in network[name].states], dtype=float))
        scopes.append(letters[name])
    result = np.einsum(f"{','.join(scopes)}->{''.join(letters[key] for key in keys)}", *factors)
    return result / result.sum()
