"""Array types, and the index arithmetic that the vectorised code shares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike as ArrayLike
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Ints = NDArray[np.integer[Any]]
    Bools = NDArray[np.bool_]
else:  # numpy.typing is missing from the oldest numpy that QGIS 3.22 ships with
    Floats = Ints = Bools = np.ndarray
    ArrayLike = Any

BLOCK_CELLS = 2**18


def blocks(rows: int, columns: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Slices of the rows of a rows x columns table, each small enough to stay in the cache."""
    step = max(1, cells // max(1, columns))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The runs start, start + 1, ... of the given lengths, end to end."""
    offsets = np.cumsum(lengths) - lengths
    return np.repeat(starts - offsets, lengths) + np.arange(int(lengths.sum()))


def group_sums(values: Floats, labels: Ints, count: int) -> Floats:
    """The column sums of each of `count` groups of rows."""
    return np.column_stack([np.bincount(labels, column, count) for column in values.T])


def group_means(values: Floats, labels: Ints, count: int, weights: Floats | None = None) -> Floats:
    """The column means of each of `count` groups of rows; 0 for an empty group."""
    if weights is not None:
        weights = effective_weights(labels, weights)
        values = values * weights[:, None]
    totals = np.bincount(labels, weights, count)
    return group_sums(values, labels, count) / np.where(totals > 0, totals, 1)[:, None]


def effective_weights(labels: Ints, weights: Floats) -> Floats:
    """The weights for a group's means. In a group without any weight, the rows count alike."""
    return np.where(np.bincount(labels, weights)[labels] > 0, weights, 1.0)


def by_size(labels: Ints, ranks: Ints | None = None, weights: Floats | None = None) -> tuple[Ints, Ints]:
    """Renumber the groups 0..k-1, largest first and ties by earliest row, or by least rank if the rows have ranks.

    With `weights`, the heaviest is the largest. Returns the new labels and, for each new label, the old one.
    """
    ranked = labels if ranks is None else labels[np.argsort(ranks)]
    old, earliest, counts = np.unique(ranked, return_index=True, return_counts=True)
    places = np.searchsorted(old, labels)
    # Rounding keeps a tie from being decided by the order of a sum.
    sizes = counts if weights is None else (np.bincount(places, weights) / weights.sum()).round(10)
    order = np.lexsort((earliest, -sizes))
    return np.argsort(order)[places], old[order]


def stable_order(labels: Ints) -> Ints:
    """What a stable `argsort` gives for numbers from 0 to 2^31, several times as fast: values alone need sorting."""
    return (np.sort(labels.astype(np.int64) << 32 | np.arange(len(labels))) & 0xFFFFFFFF).astype(np.intp, copy=False)


def members(labels: Ints, count: int) -> list[Ints]:
    """The rows of each of `count` groups, in order."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels, minlength=count))[:-1])


def sample_rows(count: int, most: int) -> Ints:
    """All rows or, if there are too many, `most` of them: in order, and the same ones every time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def offsets(sizes: Ints) -> Ints:
    """Where each group starts when they lie end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices of the items that cost about `budget` each, and hold at least one item."""
    spent = offsets(costs)
    start = 0
    while start < len(costs):
        stop = max(start + 1, int(np.searchsorted(spent, spent[start] + budget, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def group_starts(groups: Ints) -> Ints:
    """Where each run of equal numbers starts."""
    is_start = np.ones(len(groups), bool)
    np.not_equal(groups[1:], groups[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


def least_in_runs(groups: Ints, values: Floats) -> Ints:
    """For each run of equal `groups`, the position of its first least value."""
    starts = group_starts(groups)
    lowest = np.repeat(np.minimum.reduceat(values, starts), np.diff(starts, append=len(values)))
    ties = np.flatnonzero(values == lowest)
    return ties[np.searchsorted(ties, starts)]


def least_of_each(groups: Ints, values: Floats) -> Ints:
    """For each group that occurs, in ascending order, the position of its first least value."""
    order = np.argsort(groups, kind="stable")
    return order[least_in_runs(groups[order], values[order])]


def range_minima(values: Ints, starts: Ints, stops: Ints) -> Ints:
    """The least value in each range, from a sparse table: row r holds the minima of all ranges of length 2^r."""
    rows = np.frexp(stops - starts)[1].astype(np.intp) - 1
    table = np.empty((rows.max(initial=0) + 1, len(values)), np.int32)
    table[0] = values
    for row in range(1, len(table)):
        half = 1 << row - 1
        np.minimum(table[row - 1, :-half], table[row - 1, half:], out=table[row, :-half])
    offsets = rows * len(values)
    return np.minimum(table.take(offsets + starts), table.take(offsets + stops - (1 << rows)))


def pair_keys(tails: Ints, heads: Ints) -> Ints:
    """One number for each pair, whichever way round it is: the lower in the high 32 bits."""
    return np.minimum(tails, heads).astype(np.int64) << 32 | np.maximum(tails, heads)


def tops(parents: Ints) -> Ints:
    """Where following `parents` from each item ends."""
    while not np.array_equal(higher := parents[parents], parents):
        parents = higher
    return parents
