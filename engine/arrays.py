"""The kinds of array that the engine passes around, and arithmetic on them that is safe at zero."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

UNANSWERED = -1  # the code of a finding that has no answer
TINY = 1e-300
TINY_OPERAND = np.array(TINY)  # Adding a float to a small array takes twice as long, since NumPy converts it first.
ROUNDING = 1e-13  # A difference this small, beside its terms, is an exact zero and some noise.
# Terms that underflow are below 1e-307 each, so they cannot matter to a sum of at least this.
SAFE_TOTAL = 1e-250
# Numbers that are equal in theory differ in their last digits, in a way that depends on the machine. So that such ties
# go by the base's own order everywhere, what is ranked is first cut to this many decimals, or about as many digits.
RANKED_DECIMALS = 9
SPLITTER = 2.0**23 + 1
SORT_ALL = 256  # up to this many scores, a full sort is quicker than selecting first


def frozen(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A read-only copy, so that threads can share it."""
    array = np.array(values, dtype=dtype)
    array.flags.writeable = False
    return array


def normalised(weights: Floats, axis: int = -1) -> Floats:
    """Weights scaled to sum to 1 along an axis. All-zero slices stay zero."""
    totals = weights.sum(axis=axis, keepdims=True)
    return weights / np.where(totals > 0, totals, 1.0)


def log_of(probabilities: Floats) -> Floats:
    """Natural logarithms, with -inf for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def plogp(probabilities: Floats) -> Floats:
    """The sum of p log2 p along the last axis, which is minus the entropy in bits."""
    logs = probabilities + TINY_OPERAND
    return np.vecdot(probabilities, np.log2(logs, out=logs))


def softmax(log_weights: Floats) -> tuple[Floats, float]:
    """Normalised weights and the logarithm of their total. If all are impossible: zeros and -inf."""
    peak = float(log_weights[log_weights.argmax()])
    if peak == -math.inf:
        return np.zeros_like(log_weights), peak
    weights = np.exp(log_weights - peak)
    total = float(np.add.reduce(weights))
    return weights / total, peak + math.log(total)


def softmax_rows(log_weights: Floats) -> tuple[Floats, Floats]:
    """`softmax` for each row."""
    peaks = log_weights.max(axis=1)
    weights = log_weights - np.where(peaks > -np.inf, peaks, 0)[:, None]
    totals = np.maximum(np.exp(weights, out=weights) @ np.ones(weights.shape[1]), 1)
    weights /= totals[:, None]
    return weights, peaks + np.log(totals)


def top(scores: Floats, limit: int | None = None) -> Ints:
    """Positions of the highest scores, best first. Ties keep their order, so the result never depends on `limit`."""
    if limit is None or not 0 < limit < len(scores) or len(scores) <= SORT_ALL:
        return (-scores).argsort(kind="stable")[:limit]
    candidates = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    return candidates[(-scores[candidates]).argsort(kind="stable")[:limit]]


def to_digits(values: Floats) -> Floats:
    """Finite values cut to 30 significant bits (Veltkamp's splitting), for ranking probabilities of any size."""
    scaled = values * SPLITTER
    return scaled - (scaled - values)


def to_decimals(values: Floats) -> Floats:
    """For ranking differences, such as gains, whose error does not shrink with them."""
    return np.rint(values * 10.0**RANKED_DECIMALS) / 10.0**RANKED_DECIMALS


def chunks(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def sparse_matrix(blocks: Sequence[tuple[ArrayLike, ArrayLike, ArrayLike]], shape: tuple[int, int]) -> Any:
    """A CSR matrix from blocks of (rows, columns, values), each broadcast together."""
    spread = [[part.ravel() for part in np.broadcast_arrays(*block)] for block in blocks]
    rows, columns, values = (np.concatenate(parts) for parts in zip(*spread, strict=True))
    return scipy.sparse.csr_array(
        (values.astype(np.float64), (rows.astype(np.int32), columns.astype(np.int32))), shape=shape
    )


def rows_matrix(rows: Ints, columns: Ints, shape: tuple[int, int], values: Floats | None = None) -> Any:
    """A CSR matrix from entries that are in the order of their rows, and are 1 by default. It takes no sorting."""
    ends = np.append(0, np.bincount(rows, minlength=shape[0]).cumsum())
    return scipy.sparse.csr_array((np.ones(len(rows)) if values is None else values, columns, ends), shape=shape)


def runs(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Some runs of consecutive numbers, end to end: the run of each number, and the number."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (starts + counts - counts.cumsum())[owners]


def summing_matrix(groups: Ints, count: int) -> Any:
    """The sparse (count, len(groups)) matrix that adds up the rows of each group. Making it takes no sorting."""
    starts = np.arange(len(groups) + 1, dtype=np.int32)
    return scipy.sparse.csc_array((np.ones(len(groups)), groups.astype(np.int32), starts), shape=(count, len(groups)))


def retain_freed_memory() -> None:
    """Spare temporary arrays the page faults of fresh memory, which can cost three times their arithmetic.

    glibc hands large blocks back to the system as soon as they are freed, until it has seen a larger one freed
    (mallopt(3), M_MMAP_THRESHOLD). This block is never touched, so it costs nothing, here or elsewhere.
    """
    np.empty(30 * 2**20, dtype=np.uint8)


def bytes_held(root: object) -> int:
    """The size of all the arrays that can be reached from an object through containers and attributes."""
    seen, waiting, total = set(), [root], 0
    while waiting:
        item = waiting.pop()
        if isinstance(item, (str, int, float, type)) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            if isinstance(item.base, np.ndarray):
                waiting.append(item.base)
            else:
                total += item.nbytes
        elif isinstance(item, (list, tuple)):
            waiting += item
        else:
            waiting += (item if isinstance(item, dict) else getattr(item, "__dict__", {})).values()
    return total


def whole_percent(share: float) -> int:
    """As people see it. Rounding errors must not decide which way a half goes."""
    return round(round(100 * share, RANKED_DECIMALS))
