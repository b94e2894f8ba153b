"""Multiplying two dense factors and summing variables out, by whichever NumPy routine suits their shapes."""

from collections.abc import Collection, Iterable, Mapping, Set
from functools import lru_cache, partial
from math import prod
from string import ascii_letters

import numpy as np

from engine.arrays import Floats
from engine.inference.factors import Scope
from engine.inference.regrouping import LONG_AXIS, Regrouping, Shape

ROW = -1  # The axis of cases, or of clamped diagnoses. It is planned for like a variable.

_SHAPES_KEPT = 32  # for each product: its shape changes only with which variables are answered
_TINY = 256  # multiplications, below which the number of calls is all that counts
_WORTH_BLAS = 32  # multiplications in one matrix product
_WORTH_MOVING = 4.5  # multiplications for each entry that has to be moved
_WORTH_JOINING = 16  # joint states of the shared variables, from which they are worth copying into one axis
# Rough costs in nanoseconds, which only have to rank plans: a multiplication by einsum and by BLAS, an entry that is
# written or regrouped, and one that is moved across the rows.
_EINSUM, _BLAS, _WRITTEN, _MOVED = 0.45, 0.05, 0.6, 1.8


def nanoseconds(work: float, left: float, right: float, result: float, shared_rows: int) -> float:
    """About how long a product of `work` multiplications takes, from the sizes of its factors and of its result."""
    by_blas = _BLAS * work + (_MOVED if shared_rows >= LONG_AXIS else _WRITTEN) * (left + right + result)
    return min(by_blas, _EINSUM * work + _WRITTEN * result) if shared_rows >= LONG_AXIS else by_blas


class FactorProduct:
    """The variables fall into four groups: shared and kept (s), summed out (k), and each side's own (a and b).

    The sizes only guide the plan. An axis may come shorter, as that of an answered variable does.
    """

    def __init__(
        self,
        left: Scope,
        right: Scope,
        keep: Collection[int],
        sizes: Mapping[int, int],
        summed_next: Set[int] = frozenset(),
    ) -> None:
        def size(variables: Iterable[int]) -> int:
            return prod(map(sizes.__getitem__, variables))

        # A result that outgrows its factors is laid out for the next product, which can then copy it quickly.
        if size({*left, *right}.intersection(keep)) <= 2 * max(size(left), size(right)):
            summed_next = frozenset()
        self.swapped = ROW in left and ROW not in right
        if summed_next and (sizes[ROW] == 1 or (ROW in left) == (ROW in right)):
            self.swapped = size(summed_next - {*right}) > size(summed_next - {*left})
        if self.swapped:
            left, right = right, left
        groups = _groups(left, right, keep, sizes)
        for letter in "sab":
            groups[letter].sort(key=lambda variable: (variable == ROW, variable in summed_next))
        s, k, a, b = (size(groups[letter]) for letter in "skab")
        work = s * k * a * b
        many_rows = ROW in right and sizes[ROW] >= LONG_AXIS
        if many_rows:  # The rows make a long inner loop already, which BLAS beats only if they need not be moved.
            self.blas = a * k * b >= _WORTH_MOVING * (a * k + k * b + a * b) if ROW in left else k > 1
        else:
            self.blas = work > _TINY and (a * k * b >= _WORTH_BLAS or s < LONG_AXIS)
        # BLAS wants its matrices last. Without it the inner loop should be long, so the shared variables go last.
        self.stacked = self.blas or ROW in groups["b"]
        layouts = ("sak", "skb", "sab") if self.stacked else ("kas", "kbs", "abs")
        self.left, self.right = (
            Regrouping(scope, layout, groups, sizes) for scope, layout in zip((left, right), layouts, strict=False)
        )
        shared = size({*groups["s"]} - {ROW})
        self.direct = not self.blas and (self.stacked or k == 1 or shared < _WORTH_JOINING)
        self.scope = tuple(variable for letter in layouts[2] for variable in groups[letter])
        source_axes = [(*left, *right).index(variable) for variable in self.scope]
        self._row_axis = self.scope.index(ROW) if many_rows and self.blas and ROW in left else None
        if self._row_axis is not None:
            self.scope = (*(variable for variable in self.scope if variable != ROW), ROW)
        letters = dict(zip({*left, *right}, ascii_letters, strict=False))
        self._subscripts = "{},{}->{}".format(
            *("".join(map(letters.__getitem__, x)) for x in (left, right, self.scope))
        )
        # Working out shapes costs more than a small product itself, and the same few come again and again.
        self._shapes = lru_cache(_SHAPES_KEPT)(partial(_shapes, self.left, self.right, source_axes))

    def __call__(self, left: Floats, right: Floats) -> Floats:
        if self.swapped:
            left, right = right, left
        left_shape, right_shape, shape = self._shapes(left.shape, right.shape)
        # Given its output, einsum loops innermost over the rows. Asked for C order, it would loop over the sums.
        if self.direct:
            return np.einsum(self._subscripts, left, right, out=np.empty(shape))
        left, right = self.left(left, left_shape), self.right(right, right_shape)
        if not self.blas:
            result = np.empty((left.shape[1], *right.shape[1:]))
            return np.einsum("kas,kbs->abs", left, right, out=result).reshape(shape)
        return self._shaped(left * right if left.shape[2] == 1 else left @ right, shape)

    def in_logs(self, left: Floats, right: Floats) -> Floats:
        """The same for logarithms: many times slower, but nothing underflows."""
        if self.swapped:
            left, right = right, left
        left_shape, right_shape, shape = self._shapes(left.shape, right.shape)
        left, right = self.left(left, left_shape), self.right(right, right_shape)
        if self.stacked:
            left, right = left.transpose(2, 0, 1)[..., None], right.transpose(1, 0, 2)[:, :, None]
        else:
            left, right = left[:, :, None], right[:, None]
        total = left[0] + right[0]
        for one, other in zip(left[1:], right[1:], strict=True):
            np.logaddexp(total, one + other, out=total)
        return self._shaped(total, shape)

    def index_moves(self, room: int) -> int:
        """See `Regrouping.index_moves`."""
        return room if self.direct else self.right.index_moves(self.left.index_moves(room))

    def _shaped(self, result: Floats, shape: Shape) -> Floats:
        result = result.reshape(shape)
        return result if self._row_axis is None else np.ascontiguousarray(np.moveaxis(result, self._row_axis, -1))


def _shapes(left: Regrouping, right: Regrouping, source_axes: list[int], one: Shape, other: Shape) -> tuple[Shape, ...]:
    """Of the two factors when regrouped, and of their product."""
    both = one + other
    return left.shape(one), right.shape(other), tuple([both[axis] for axis in source_axes])


def _groups(left: Scope, right: Scope, keep: Collection[int], sizes: Mapping[int, int]) -> dict[str, list[int]]:
    # Following the larger factor's order spares it a copy, or at least makes the copy's runs longer.
    larger = max(left, right, key=lambda scope: prod(map(sizes.__getitem__, scope)))
    common = [variable for variable in larger if variable in left and variable in right]
    return {
        "s": [variable for variable in common if variable in keep],
        "k": [variable for variable in common if variable not in keep],
        "a": [variable for variable in left if variable not in right],
        "b": [variable for variable in right if variable not in left],
    }
