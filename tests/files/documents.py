"""Random documents of every shape, with awkward names."""

from itertools import product

from hypothesis import strategies as st

from knowledge.core.document import Document, Settings, State, Table, Variable, cause_states, row_key, yes_no_states

NAMES = st.text("aAb1 ,;()=\"'<é%_-|", min_size=1, max_size=5).map(lambda text: " ".join(text.split())).filter(bool)
WORDS = ["often", "Very often", "n", "60%", "0.25", "0", "0,5"]


def names(count):
    return st.lists(NAMES, min_size=count, max_size=count, unique=True)


def cell(states, blank=True):
    weights = st.lists(st.sampled_from([1.0, 2.0, 1e-9]), min_size=len(states), max_size=len(states))
    words = WORDS if states[-1].normal else []
    return weights | st.sampled_from(words + [""] * blank) if words or blank else weights


@st.composite
def tables(draw, states, parents, kind):
    if kind == "explained":
        return Table(kind=kind, explained=draw(cell(states)), background=draw(cell(states)))
    if kind == "noisy":
        keys = [row_key(parent.key, parent.states[0].key) for parent in parents]
    else:
        keys = [row_key(*given) for given in product(*([state.key for state in p.states] for p in parents))]
        if len(parents) == 2 and draw(st.booleans()):
            keys.append(row_key(parents[0].states[0].key, ""))
    cells = {key: draw(cell(states)) for key in keys if kind != "sparse" or draw(st.booleans())}
    return Table(kind=kind, cells=cells, background="" if kind == "full" else draw(cell(states)))


@st.composite
def variables(draw, key, parents, kind="full", states=None, role="finding"):
    states = states or draw(st.just(None) | names(3).map(lambda keys: [State(key=k) for k in keys])) or yes_no_states()
    table = draw(tables(states, parents, kind))
    label = draw(st.just("") | NAMES.filter(lambda label: label != key))
    return Variable(key=key, role=role, label=label, states=states, parents=[p.key for p in parents], table=table)


@st.composite
def documents(draw):
    keys, shape = draw(names(5)), draw(st.sampled_from(["plain", "staged", "several", "general"]))
    if shape == "several":
        top = [draw(variables(key, [], states=cause_states(), role="diagnosis")) for key in keys[:2]]
    else:
        states = [State(key=key) for key in draw(names(3))]
        top = [draw(variables(keys[0] if shape == "general" else "diagnosis", [], states=states, role="diagnosis"))]
    if shape == "staged":
        top.append(draw(variables("stage", top, states=[State(key=key) for key in draw(names(2))], role="hidden")))
    made = list(top)
    for key in keys[2:]:
        parents = draw(st.sampled_from([top, top, made[-2:], made[-1:]]))
        made.append(draw(variables(key, parents, draw(st.sampled_from(["full", "sparse", "noisy", "explained"])))))
    settings = Settings(name=draw(NAMES), slip=draw(st.sampled_from([0, 0.08, 0.2])))
    return Document(settings=settings, variables=draw(st.just(made) | st.permutations(made)))
