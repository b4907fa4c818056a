"""Index arithmetic on groups of unequal size."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints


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
    """Where each stretch of equal numbers starts."""
    return np.flatnonzero(np.diff(groups, prepend=groups[:1] - 1))


def least_of_each(groups: Ints, values: Floats) -> Ints:
    """For each group that occurs, in ascending order, the position of its first least value."""
    order = np.lexsort((values, groups))
    return order[group_starts(groups[order])]
