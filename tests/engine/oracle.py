"""Inference by writing out the whole joint distribution, and small random networks to try it on."""

import itertools

import numpy as np

from engine import Explained, FullTable, Network, NoisyMax, SparseTable, Variable

KINDS = ("full", "sparse", "noisy", "explained")


def distributions(rng, shape, zeros=0.0):
    weights = rng.random(shape) + 0.02
    weights[(rng.random(shape) < zeros) & (weights < weights.max(axis=-1, keepdims=True))] = 0
    return weights / weights.sum(axis=-1, keepdims=True)


def random_table(rng, kind, parent_sizes, size, zeros=0.0):
    if kind == "full":
        return FullTable(distributions(rng, (*parent_sizes, size), zeros))
    background = distributions(rng, (size,), zeros)
    if kind == "sparse":
        listed = np.flatnonzero(rng.random(int(np.prod(parent_sizes))) < 0.4)
        return SparseTable(background, listed, distributions(rng, (len(listed), size), zeros))
    if kind == "explained":
        causes = tuple(np.arange(states) > 0 for states in parent_sizes)
        return Explained(causes, distributions(rng, (size,), zeros), background)
    order = tuple(rng.permutation(size).tolist())
    strengths = [distributions(rng, (states, size), zeros) for states in parent_sizes]
    for strength in strengths:
        strength[0] = np.eye(size)[order[0]]
    return NoisyMax(tuple(strengths), background, order)


def random_variable(rng, name, size, parents, kind="full", zeros=0.0):
    """`parents` are Variables. States are named s0, s1, …"""
    table = random_table(rng, kind, [len(parent.states) for parent in parents], size, zeros)
    return Variable(name, tuple(f"s{state}" for state in range(size)), tuple(p.name for p in parents), table)


def some_of(rng, items, most, least=0):
    return [items[i] for i in rng.permutation(len(items))[: rng.integers(least, most + 1)]]


def random_network(rng, count=7, *, max_parents=3, sizes=(2, 2, 3), kinds=KINDS, zeros=0.0):
    """Variables v0, v1, … in causal order. `zeros` is the share of table entries that are impossible."""
    variables = []
    for number in range(count):
        parents = some_of(rng, variables, max_parents)
        variables.append(random_variable(rng, f"v{number}", rng.choice(sizes), parents, rng.choice(kinds), zeros))
    return Network(variables)


def table_row(table, given, sizes):
    """One row from the definition of its kind of table, sharing no code with the engine."""
    if isinstance(table, FullTable):
        return table.probabilities[given]
    if isinstance(table, SparseTable):
        number = list(np.ndindex(*sizes)).index(given)
        return dict(zip(table.listed.tolist(), table.probabilities, strict=True)).get(number, table.background)
    if isinstance(table, Explained):
        explained = any(cause[state] for cause, state in zip(table.causes, given, strict=True))
        return table.explained if explained else table.unexplained
    row = table.leak
    for strength, state in zip(table.strengths, given, strict=True):
        before, row = row, np.zeros(len(row))
        for one, other in itertools.product(range(len(row)), repeat=2):
            row[max(one, other, key=table.order.index)] += before[one] * strength[state, other]
    return row


class Oracle:
    """Answers are {finding: value or values}."""

    def __init__(self, network, *, slip=0.0, context=(), confusion=None, gates=None, temperature=1.0):
        self.gates, self.temperature = gates or {}, temperature
        self.network, self.slip, self.context, self.confusion = network, slip, context, confusion or {}
        self.axis = {variable.name: axis for axis, variable in enumerate(network)}
        self.everything = np.ones([len(variable.states) for variable in network])
        for variable in network:
            sizes = network.parent_sizes(variable.name)
            rows = [table_row(variable.table, given, sizes) for given in np.ndindex(*sizes)]
            table = np.reshape(rows, (*sizes, -1))
            self.everything = self._times(self.everything, table, [*variable.parents, variable.name])

    def reporting(self, finding):
        if finding in self.confusion:
            return np.asarray(self.confusion[finding])
        slip = 0 if finding in self.context else self.slip
        roots = np.sqrt(self.weights({}, finding))
        return (1 - slip) * np.eye(len(roots)) + slip * roots / roots.sum()

    def conditions(self, finding):
        """The gates above a finding, all the way up."""
        gate = self.gates.get(finding)
        return [gate, *self.conditions(gate.finding)] if gate else []

    def in_force(self, answers):
        """The values that each finding may have been reported as. None are left where answers contradict."""
        allowed = {name: {given} if isinstance(given, str) else set(given) for name, given in answers.items()}
        for gate in [gate for name in answers for gate in self.conditions(name)]:
            allowed[gate.finding] = allowed.get(gate.finding, set(gate.values)) & set(gate.values)
        return allowed

    def is_closed(self, answers, finding):
        allowed = self.in_force(answers)
        return any(
            allowed.get(gate.finding, {*gate.values}).isdisjoint(gate.values) for gate in self.conditions(finding)
        )

    def tempered(self, answers, variable):
        """prior x likelihood ** (1 / temperature), where the prior is that given the context."""
        context = {name: values for name, values in self.in_force(answers).items() if name in self.context}
        prior = self.posterior(context, variable)
        likelihood = self.weights(answers, variable) / np.where(prior > 0, prior, 1)
        weights = prior * likelihood ** (1 / self.temperature)
        return weights / weights.sum()

    def following(self, answers, diagnoses, variable, name):
        """P(state, true value of `name`). With one diagnosis variable it follows the tempered posterior."""
        joint = self.posterior(answers, variable, name)
        if len(diagnoses) > 1:
            return joint
        totals = joint.sum(axis=1, keepdims=True)
        return joint / np.where(totals > 0, totals, 1) * self.tempered(answers, variable)[:, None]

    def weights(self, answers, *names):
        """P(true states of the named variables, answers)."""
        joint = self.everything
        for finding, given in self.in_force(answers).items():
            ticked = [self.network[finding].index[value] for value in given]
            joint = self._times(joint, self.reporting(finding)[:, ticked].sum(axis=1), [finding])
        return np.einsum(joint, range(joint.ndim), [self.axis[name] for name in names])

    def evidence(self, answers):
        return float(self.weights(answers))

    def posterior(self, answers, *names):
        weights = self.weights(answers, *names)
        return weights / weights.sum()

    def joint(self, answers, finding, variable, diagnoses=()):
        """P(state, reported value | answers)."""
        return self.following(answers, diagnoses, variable, finding) @ self.reporting(finding)

    def gain(self, answers, finding, diagnoses):
        if self.is_closed(answers, finding):
            return 0.0
        return sum(mutual_information(self.joint(answers, finding, variable, diagnoses)) for variable in diagnoses)

    def _times(self, joint, factor, names):
        axes = list(range(joint.ndim))
        return np.einsum(joint, axes, factor, [self.axis[name] for name in names], axes)


def mutual_information(joint):
    apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return float((joint[joint > 0] * np.log2(joint[joint > 0] / apart[joint > 0])).sum())
