"""Sums over sets of nodes, and rankings, that are the same to the last bit on every version of numpy.

The search is chaotic: one last bit can change the whole map. So it adds up only as here and in `reproducible`, and
uses no `exp`, `log` or `pow`, whose results differ between versions.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..reproducible import total


def combined(sizes: Floats) -> Floats:
    """One size for each column: the sum of its shares of the rows' totals."""
    return np.sum([row / (total(row) or 1) for row in sizes], axis=0)


def ranking(values: Floats) -> Ints:
    """The positions from the least value to the greatest, several times faster than by a stable sort.

    Each position replaces the last bits of its value, so there are no ties, and the values alone need sorting.
    """
    bits, mask = values.view(np.int64), (1 << len(values).bit_length()) - 1
    keys = np.where(bits < 0, ~bits ^ np.int64(-(2**63)), bits)  # as whole numbers, in the order of the values
    return np.sort(keys & ~mask | np.arange(len(values))) & mask


def sum_by_label(values: Floats, labels: Ints, count: int) -> Floats:
    return np.bincount(labels, values, count).astype(float, copy=False)


def sums_by_label(table: Floats, labels: Ints, count: int) -> Floats:
    """The table with one column for each of `count` groups of columns."""
    return np.array([sum_by_label(row, labels, count) for row in table])


def between_squares(moments: Floats) -> Floats:
    """Each set's share of the between-region sum of squares; 0 for an empty set.

    `moments` has a column for each set: its weight, and then the weighted sum of each value. Moments add up, and the
    within-region sum of squares is a constant less the sum of these shares.
    """
    return (moments[1:] * moments[1:]).sum(axis=0) / np.maximum(moments[0], 1e-9)


def merge_costs(left: Floats, right: Floats) -> Floats:
    """The rise in the within-region sum of squares if the sets with these moments are joined: Ward's measure."""
    return between_squares(left) + between_squares(right) - between_squares(left + right)
