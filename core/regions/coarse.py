"""The graph that the search works on. A node is a feature, or a connected set of features that moves as one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints
from ..components import components
from .sums import sum_by_label, sums_by_label


@dataclass(frozen=True, eq=False)
class CoarseGraph:
    """The nodes' totals, a column each, and their links.

    `moments` is explained at `between_squares`. `sizes` has a row for each total that has bounds. `parts` holds the
    detached part of the map that a node lies in. A pinned node holds a depot, and never leaves its region. Each link
    is listed once, and `borders` holds how much border it adds when its ends lie in different regions.
    `total_squares` is the features' total sum of squares.
    """

    moments: Floats
    sizes: Floats
    parts: Ints
    is_pinned: Bools
    tails: Ints
    heads: Ints
    borders: Floats
    total_squares: float

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def means(self) -> Floats:
        return self.moments[1:] / self.moments[0]

    @cached_property
    def squared_distances(self) -> Floats:
        """The squared distance between the means at the two ends of each link."""
        squares = np.zeros(len(self.tails))
        for row in self.means:
            squares += np.square(row[self.tails] - row[self.heads])
        return squares

    @cached_property
    def perimeters(self) -> Floats:
        """The border that each node shares with all others."""
        return sum_by_label(np.tile(self.borders, 2), np.append(self.tails, self.heads), len(self))

    def matrix(self, weights: Floats) -> sparse.csr_matrix:
        """The links one way, with these weights."""
        return sparse.coo_matrix((weights, (self.tails, self.heads)), shape=(len(self),) * 2).tocsr()

    def grouped(self, labels: Ints) -> CoarseGraph:
        """Each group as one node, for labels 0, 1, ..."""
        count, tails, heads = int(labels.max()) + 1, labels[self.tails], labels[self.heads]
        cut = np.flatnonzero(tails != heads)
        ends = np.maximum(tails[cut], heads[cut]), np.minimum(tails[cut], heads[cut])
        summed = sparse.coo_matrix((self.borders[cut], ends), shape=(count, count)).tocsr()
        return CoarseGraph(
            sums_by_label(self.moments, labels, count),
            sums_by_label(self.sizes, labels, count),
            per_group(self.parts, labels),
            np.bincount(labels[self.is_pinned], minlength=count) > 0,
            np.repeat(np.arange(count), np.diff(summed.indptr)),
            summed.indices.astype(np.intp),
            summed.data,
            self.total_squares,
        )

    def pieces(self, labels: Ints) -> Ints:
        """New labels, one for each connected piece of each group."""
        is_inner = labels[self.tails] == labels[self.heads]
        return components(len(self), self.tails[is_inner], self.heads[is_inner])

    def with_neighbours(self, is_chosen: Bools) -> Bools:
        """The chosen nodes and their neighbours."""
        grown = is_chosen.copy()
        grown[self.tails[is_chosen[self.heads]]] = True
        grown[self.heads[is_chosen[self.tails]]] = True
        return grown


def per_group(shared: Ints, labels: Ints) -> Ints:
    """For each group, the value that its members share."""
    values = np.empty(labels.max() + 1, np.intp)
    values[labels] = shared
    return values


def renumbered(labels: Ints) -> Ints:
    """The labels as 0, 1, ... without gaps, in the same order."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.intp) - 1)[labels]
