"""What every kind of table can do, against its rows as the oracle defines them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.engine.oracle import KINDS, distributions, random_table, table_row


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 2**32), sizes=st.lists(st.integers(2, 3), max_size=3).map(tuple))
def test_every_kind_agrees_with_its_rows(kind, seed, sizes):
    rng = np.random.default_rng(seed)
    table = random_table(rng, kind, sizes, 3)
    rows = {given: table_row(table, given, sizes) for given in np.ndindex(*sizes)}
    assert_allclose(table.with_parameters(table.parameters).dense(sizes).reshape(-1, 3), list(rows.values()))
    parents = [distributions(rng, (1, size)) for size in sizes]
    mixed = sum(
        row * np.prod([p[0, state] for p, state in zip(parents, given, strict=True)]) for given, row in rows.items()
    )
    assert_allclose(table.marginal(parents)[0], mixed)
    assert table.upper_bound([0, 2]) >= max(row[[0, 2]].sum() for row in rows.values()) - 1e-12
