"""Bases with every kind of follow-up, and an independent model of what a session should hold."""

import random

from hypothesis import strategies as st

from knowledge.core.document import AskIf, Document, Group, Settings, Table, Variable, cause_states, row_key
from tests import bases

YES_NO = ("yes", "no")
VALUES = {
    "stored": YES_NO,  # context
    "rot": YES_NO,
    "mould": YES_NO,
    "colour": ("blue", "white", "pink"),
    "texture": ("soft", "spongy", "firm"),
    "juice": YES_NO,
    "crust": YES_NO,
    "core": YES_NO,
    "seeds": YES_NO,
    "smell": YES_NO,
}
OPENED_BY = {
    "mould": ("rot", {"yes"}),
    "colour": ("mould", {"yes"}),
    "texture": ("rot", {"yes"}),
    "juice": ("texture", {"soft"}),
    "crust": ("texture", {"spongy", "firm"}),
    "seeds": ("core", {"yes"}),
    "smell": ("core", {"yes"}),  # outside its opener's group
}
LATE = ("core", "seeds")


def one_diagnosis(slip=0.05, temperature=1.5):
    rng, names = random.Random(1), ["a", "b", "c"]
    root = bases.diagnosis(*names)
    root.parents, root.table = ["stored"], Table(cells={"yes": [0.6, 0.3, 0.1], "no": [0.2, 0.3, 0.5]})
    findings = [_finding(key, {name: _row(key, rng) for name in names}, ["diagnosis"]) for key in list(VALUES)[1:]]
    return _document([root, *findings], slip, temperature)


def several_causes(slip=0.05, temperature=1.5):
    rng, names = random.Random(2), ["a", "b", "c"]
    priors = Table(cells={"yes": "0.3", "no": "0.1"})
    causes = [Variable(key=n, role="diagnosis", states=cause_states(), parents=["stored"], table=priors) for n in names]
    findings = []
    for key in list(VALUES)[1:]:
        if VALUES[key] == YES_NO:
            parents = rng.sample(names, 2)
            finding = _finding(key, {row_key(p, "present"): f"{rng.uniform(0.3, 0.9):.3f}" for p in parents}, parents)
            finding.table = Table(kind="noisy", cells=finding.table.cells, background="0.02")
        else:
            finding = _finding(key, {state.key: _row(key, rng) for state in cause_states()}, [rng.choice(names)])
        findings.append(finding)
    return _document([*causes, *findings], slip, temperature)


def _row(key, rng):
    weights = [rng.random() ** 3 + 0.005 for _ in VALUES[key]]
    return [weight / sum(weights) for weight in weights]


def _finding(key, cells, parents):
    ask_if = AskIf(finding=OPENED_BY[key][0], values=sorted(OPENED_BY[key][1])) if key in OPENED_BY else None
    states = None if VALUES[key] == YES_NO else VALUES[key]
    return bases.finding(key, cells, states, parents, ask_if=ask_if, group="inside" if key in LATE else "")


def _document(variables, slip, temperature):
    groups = [Group(name="inside", late=True, instruction="Cut it open.")]
    context = bases.finding("stored", {"": "0.5"}, parents=(), role="context")
    settings = Settings(name="Rots", slip=slip, temperature=temperature, groups=groups)
    return Document(settings=settings, variables=[context, *variables])


findings = st.sampled_from([*VALUES, "rot", "mould", "texture", "core"])  # openers come up twice as often


def ticks(finding):
    """Mostly one value, and mostly the first, which opens follow-ups."""
    values = VALUES[finding]
    some = st.sets(st.sampled_from(values), min_size=1).map(lambda ticked: tuple(v for v in values if v in ticked))
    return st.just(values[:1]) | st.sampled_from(values).map(lambda value: (value,)) | some


answers = findings.flatmap(lambda finding: st.tuples(st.just(finding), ticks(finding)))
some_findings = st.just([]) | st.lists(findings, max_size=2, unique=True)
requests = st.fixed_dictionaries(  # as the API takes them, in the order that it applies them
    {
        "retracted": some_findings,
        "skipped": some_findings,
        "answers": st.lists(answers, max_size=5).map(dict),
        "paused": some_findings,
        "resumed": some_findings,
    }
)


def way_up(finding):
    """Each opener above a finding, nearest first, with the values that lead down to it."""
    while finding in OPENED_BY:
        finding, values = OPENED_BY[finding]
        yield finding, values


class Model:
    def __init__(self):
        self.values, self.paused, self.volunteered, self.declined = {}, set(), set(), set()

    @property
    def answers(self):
        return {finding: values for finding, values in self.values.items() if values and finding not in self.paused}

    @property
    def entries(self):
        marks = self.volunteered, self.paused, self.declined
        return [[f, list(values), None, *(f in marked for marked in marks)] for f, values in self.values.items()]

    def send(self, offered=VALUES, retracted=(), skipped=(), answers=(), paused=(), resumed=()):
        """One request. Gives the follow-ups that it takes back."""
        answers, taken_back = dict(answers), []
        spared = {*answers, *skipped}

        def below(opener, values=()):
            reached = [f for f in self.values if any(o == opener and not v & {*values} for o, v in way_up(f))]
            return [finding for finding in reached if finding not in spared]

        for finding, values in [*((f, None) for f in retracted), *((f, ()) for f in skipped), *answers.items()]:
            lost = below(finding, values or ())
            taken_back += [f for f in lost if f not in self.declined]
            if values and finding in self.declined:  # she takes the group up after all
                lost += self.declined - spared
            self.declined -= {finding, *lost}
            for gone in [*lost, finding] if values is None else lost:
                self.values.pop(gone, None), self.paused.discard(gone), self.volunteered.discard(gone)
            if values is not None:
                if finding not in self.values and finding not in offered:
                    self.volunteered.add(finding)
                self.values[finding] = values
                self.paused.discard(finding)
        for finding in paused:
            self.paused |= {f for f in [finding, *below(finding)] if self.values.get(f)}
        for finding in resumed:
            self.paused -= {finding, *below(finding)}
        return taken_back

    def decline(self):
        left_out = {f: () for f in LATE if f not in self.values and self.known(f) is None}
        self.values |= left_out
        self.declined |= left_out.keys()

    def known(self, finding):
        """Its answer, narrowed by those of its follow-ups that agree with it. None if nothing is known."""
        possible = set(self.answers[finding]) if finding in self.answers else None
        for follow_up, (opener, values) in reversed(OPENED_BY.items()):
            if opener == finding and self.known(follow_up) is not None:
                possible = values if possible is None else possible & values or possible
        return possible

    def is_open(self, finding):
        return all(values & (self.known(opener) or set()) for opener, values in way_up(finding))

    def shows(self, finding):
        return finding in self.answers or self.is_open(finding)

    @property
    def contradicted(self):
        return not all(self.is_open(finding) for finding in self.answers)


def verdict_from(reply, answered, several):
    """The code and the diagnoses that a reply of `step` should come to."""
    if reply["conflict"]:
        return "conflict", ()
    findings = {finding: values for finding, values in answered.items() if finding != "stored"}
    if all(values == ("no",) and finding not in OPENED_BY for finding, values in findings.items()):
        return ("nothing_abnormal" if findings else "no_findings" if answered else "no_answers"), ()
    if reply["poor_fit"]:
        return "poor_fit", ()
    ranked = [(row["diagnosis"], row["probability"]) for row in reply["differential"]]
    if likely := tuple(key for key, probability in ranked if round(probability, 2) >= (0.5 if several else 0.65)):
        return "most_likely", likely
    return ("no_cause", ()) if several else ("unsure", (ranked[0][0], ranked[1][0]))
