"""Random knowledge bases that between them use all that bears on an interview."""

import itertools

import numpy as np

from knowledge.core.document import (
    STAGE,
    AskIf,
    Category,
    Document,
    Group,
    Observer,
    Settings,
    State,
    Table,
    Utilities,
    UtilityClass,
    Variable,
    Volunteered,
    cause_states,
    row_key,
    yes_no_states,
)
from knowledge.core.measurements import make_measured

GROUPS = [
    Group(name="outside"),
    Group(name="signs", together=True, question="Which do you see?"),
    Group(name="inside", late=True, instruction="Cut it open."),
]


def generated(seed):
    rng = np.random.default_rng(seed)
    several, coarse = seed % 3 == 2, seed % 4 == 1  # Coarse tables have ties and zeros, as a key has.

    def row(size):
        if not coarse:
            return (rng.dirichlet(np.full(size, 0.5)) + 0.001).round(3).tolist()
        return [float(place == rng.integers(size)) for place in range(size - 1)] + [float(rng.random() < 0.5) or 1e-3]

    def variable(key, states, parents=(), **fields):
        keys = itertools.product(*(parent.state_keys for parent in parents))
        table = Table(cells={row_key(*key): row(len(states)) for key in keys})
        return Variable(key=key, states=states, parents=[parent.key for parent in parents], table=table, **fields)

    def some(items, most):
        return [items[i] for i in sorted(rng.choice(len(items), rng.integers(1, min(most, len(items)) + 1), False))]

    context = [variable("season", _named("spring", "autumn"), role="context")] if rng.random() < 0.4 else []
    if several:
        diagnoses = [variable(f"cause {i}", cause_states(), context, role="diagnosis") for i in range(4)]
        for cause in diagnoses:
            cause.table.cells = {key: [(p := rng.uniform(0.02, 0.3)), 1 - p] for key in cause.table.cells}
            cause.states[0].urgent = bool(rng.random() < 0.3)
    else:
        states = [
            State(key=f"rot {i}", label=f"*Putrida {i}* <rot>" * (i % 2), urgent=i == 1, advice=f"Do {i}.")
            for i in range(rng.choice([3, 6, 30]))
        ]
        diagnoses = [variable("diagnosis", states, context, role="diagnosis")]
        diagnoses[0].table.cells = {
            key: (1.0 + rng.integers(3, size=len(states))).tolist() for key in diagnoses[0].table.cells
        }
    staged = not several and rng.random() < 0.4
    hidden = [variable(STAGE, _named("early", "late"), diagnoses, role="hidden")] if staged else []

    findings = []
    for number in range(rng.integers(8, 15)):
        states = [yes_no_states, yes_no_states, lambda: _named("red", "green", "black"), _ranges][rng.integers(4)]()
        parents = some(diagnoses, 2) + (hidden if rng.random() < 0.5 else [])
        if number == 3 and rng.random() < 0.3:
            parents.append(findings[0])
        opener = findings[rng.integers(number)] if number and rng.random() < 0.3 else None
        findings.append(
            variable(
                f"sign {number}",
                states,
                parents,
                group=GROUPS[rng.integers(3)].name,
                cost=rng.choice([1, 1, 2]),
                answer_rate=rng.choice([1, 1, 0.6]),
                ask_if=opener and AskIf(finding=opener.key, values=some(opener.state_keys[:-1], 2)),
            )
        )

    for number, finding in enumerate(findings if seed % 5 < 2 else []):
        if (
            finding.present
            and (broad := [each.key for each in findings[:number] if each.present])
            and rng.random() < 0.7
        ):
            finding.is_a = some(broad, 2)
    kinds = [cause.states[0] for cause in diagnoses] if several else diagnoses[0].states
    for state in kinds[1:] if seed % 2 else []:
        state.is_a = some(["fungal", "soft", "dry"], 1)
    if not several and rng.random() < 0.4:
        cells = {key: f"{(low := rng.integers(2, 30))}-{low + rng.integers(9)}.5" for key in diagnoses[0].state_keys}
        findings.append(Variable(key="length", unit="mm", states=[], parents=["diagnosis"], table=Table(cells=cells)))
        make_measured(findings[-1])

    settings = Settings(
        name=f"Generated {seed}",
        slip=0 if seed % 8 == 1 else 0.08,
        temperature=rng.choice([1, 1.4]),
        overlap=rng.choice([0, 0.05]),
        opening=bool(rng.random() < 0.5),
        identification=seed % 8 == 5,
        groups=GROUPS,
        categories=[Category(key="fungal"), Category(key="soft", is_a=["fungal"]), Category(key="dry", advice="Wait.")],
    )
    if rng.random() < 0.3:
        size = len(findings[1].states)
        confusion = 0.7 * np.eye(size) + 0.3 * rng.dirichlet(np.ones(size), size)
        settings.observers = [Observer(group="novice", finding=findings[1].key, confusion=confusion.tolist())]
    if settings.opening and not several and rng.random() < 0.6:
        settings.volunteered = [
            Volunteered(finding=f.key, value=key, rate=rng.uniform(0.05, 0.5), by_diagnosis={"rot 0": 0.6})
            for f in findings[4:8]
            for key in f.state_keys
        ]
    if rng.random() < 0.25:
        keys = [cause.key for cause in diagnoses] if several else diagnoses[0].state_keys
        classes = [UtilityClass(name="treat", members=keys[:2]), UtilityClass(name="wait", members=keys[2:])]
        settings.utilities = Utilities(unit="euros", classes=classes, losses=[[1, 20], [4, 0]])
    return Document(settings=settings, variables=[*context, *diagnoses, *hidden, *findings])


def _named(*keys):
    return [State(key=key) for key in keys]


def _ranges():
    return [State(key="small", low=0, high=5), State(key="middling", low=5, high=9), State(key="large", low=9, high=20)]
