"""Many small matrices at once, laid out as (rows, columns, …).

LAPACK takes longer to start on a tiny matrix than to invert it. With the matrices along the last axes, each step of
the arithmetic is one pass over them all.
"""

import numpy as np

from engine.arrays import Floats

SMALL = 8  # rows; above this LAPACK and BLAS are quicker


def inverse(matrices: Floats) -> Floats:
    """Of positive definite matrices, for which Gauss-Jordan elimination needs no pivoting."""
    if len(matrices) > SMALL:
        return _leading(np.asarray(np.linalg.inv(_trailing(matrices)), dtype=np.float64))
    if len(matrices) == 1:
        return 1 / matrices
    result = matrices.copy()
    for k in range(len(result)):
        pivot, column = 1 / result[k, k], result[:, k].copy()
        result[:, k], result[k, k], column[k] = 0, 1, 0
        result[k] *= pivot
        result -= column[:, None] * result[k]
    return result


def solve(matrices: Floats, vectors: Floats) -> Floats:
    """For positive definite matrices, and vectors as (rows, …)."""
    if len(matrices) > SMALL:
        solved = np.linalg.solve(_trailing(matrices), _trailing(vectors[:, None]))
        return _leading(np.asarray(solved, dtype=np.float64))[:, 0]
    return np.asarray(np.einsum("ik...,k...->i...", inverse(matrices), vectors))


def product(left: Floats, right: Floats) -> Floats:
    if len(left) > SMALL:
        return _leading(np.ascontiguousarray(_trailing(left)) @ np.ascontiguousarray(_trailing(right)))
    return np.asarray(np.einsum("ik...,kj...->ij...", left, right))


def times(matrix: Floats, stack: Floats, axis: int = 0) -> Floats:
    """One matrix applied along an axis."""
    before, after = stack.shape[:axis], stack.shape[axis + 1 :]
    return (matrix @ stack.reshape(*stack.shape[: axis + 1], -1)).reshape(*before, len(matrix), *after)


def _trailing(matrices: Floats) -> Floats:
    return matrices.transpose(*range(2, matrices.ndim), 0, 1)


def _leading(matrices: Floats) -> Floats:
    return np.ascontiguousarray(matrices.transpose(-2, -1, *range(matrices.ndim - 2)))
