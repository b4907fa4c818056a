"""The merges of an engine that finds them out of order, though each after those below it."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ..merges import in_height_order


class Record:
    def __init__(self, leaves: int) -> None:
        self.leaves = self.made = leaves
        self.pairs = np.empty((2 * leaves - 1, 2), np.intp)
        self.heights = np.zeros(2 * leaves - 1)

    def add(self, one: Ints, other: Ints, heights: Floats) -> Ints:
        """Note the merges of these nodes, and return the new nodes."""
        nodes = np.arange(self.made, self.made + len(one))
        self.made += len(one)
        self.pairs[nodes, 0], self.pairs[nodes, 1] = one, other
        # Rounding must not sort a merge before one below it.
        self.heights[nodes] = np.maximum(heights, np.maximum(self.heights[one], self.heights[other]))
        return nodes

    def in_order(self) -> tuple[Ints, Floats]:
        return in_height_order(self.pairs[self.leaves :], self.heights[self.leaves :], self.leaves)
