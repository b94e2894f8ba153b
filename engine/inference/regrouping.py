"""How a factor becomes three axes, one for each group of variables, as a stack of matrices needs."""

from collections.abc import Mapping
from math import prod

import numpy as np

from engine.arrays import Floats, Ints
from engine.inference.factors import Scope

Shape = tuple[int, ...]

LONG_AXIS = 32  # entries, from which an inner loop runs at full speed
_WORTH_A_BLOCK = 4  # neighbouring entries, from which they are quicker gathered together


class Regrouping:
    def __init__(self, scope: Scope, layout: str, groups: dict[str, list[int]], sizes: Mapping[int, int]) -> None:
        self.parts = [[scope.index(variable) for variable in groups[letter]] for letter in layout]
        # BLAS reads a transposed matrix as quickly, so the last axis is left last: that copy is quicker, or needless.
        last = [axis for axis, variable in enumerate(scope) if sizes[variable] > 1][-1:]
        self.transposed = layout[0] == "s" and not set(last).isdisjoint(self.parts[1])
        if self.transposed:
            self.parts[1:] = self.parts[:0:-1]
        self.axes = tuple(axis for part in self.parts for axis in part)
        self._whole = tuple(sizes[variable] for variable in scope)
        self._sources: Ints | None = None  # of each block of the result, in a whole factor
        self._block = 1

    def __call__(self, factor: Floats, shape: Shape) -> Floats:
        if self._sources is None or factor.shape != self._whole:
            regrouped = factor.transpose(self.axes).reshape(shape)
        elif self._block == 1:
            regrouped = factor.take(self._sources)
        else:
            regrouped = factor.reshape(-1, self._block).take(self._sources, axis=0).reshape(shape)
        return regrouped.mT if self.transposed else regrouped

    def shape(self, shape: Shape) -> Shape:
        return tuple([prod([shape[axis] for axis in part]) for part in self.parts])

    def index_moves(self, room: int) -> int:
        """List where each entry comes from, if that pays and `room` numbers suffice. Returns the room that is left.

        NumPy copies a transposed array one run at a time, and a variable of two states makes a run of two.
        """
        run, stride = self._last_run()
        block = run if stride == 1 and run >= _WORTH_A_BLOCK else 1
        if run >= LONG_AXIS or prod(self._whole) > room * block:
            return room
        places = np.arange(prod(self._whole)).reshape(self._whole)
        sources = places.transpose(self.axes).reshape(self.shape(self._whole))
        if np.may_share_memory(places, sources):  # a view does it, with no copy
            return room
        self._sources, self._block = sources if block == 1 else sources.ravel()[::block] // block, block
        return room - self._sources.size

    def _last_run(self) -> tuple[int, int]:
        """How many entries at the end of the result are evenly spaced in the factor, and how far apart."""
        run, stride = 1, 1
        for axis in reversed([axis for axis in self.axes if self._whole[axis] > 1]):
            own = prod(self._whole[axis + 1 :])
            if run == 1:
                stride = own
            if own != run * stride:
                break
            run *= self._whole[axis]
        return run, stride
