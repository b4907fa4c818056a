"""Work in batches, and index arithmetic on groups of unequal size."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..progress import Progress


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


def pair_keys(pairs: Ints) -> Ints:
    """One number for each pair of a 2 x n array, whichever way round it is."""
    return np.minimum(*pairs).astype(np.int64) << 32 | np.maximum(*pairs)


def rising(progress: Progress) -> Progress:
    """A callback that never falls, so that work within a batch can report 0 just to let the user cancel."""
    done = 0.0

    def advance(share: float) -> None:
        nonlocal done
        done = max(done, share)
        progress(done)

    return advance
