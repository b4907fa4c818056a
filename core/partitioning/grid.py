"""The lattice of neurons of a self-organising map."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Callable

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints

TOPOLOGIES = ("hexagonal", "rectangular")
# Centres and corners lie on whole multiples of these steps, so that cells share their corners exactly.
STEPS = {"hexagonal": (0.5, 0.5 / 3**0.5), "rectangular": (0.5, 0.5)}
CORNERS = {
    "hexagonal": ((0, 2), (-1, 1), (-1, -1), (0, -2), (1, -1), (1, 1)),
    "rectangular": ((1, 1), (-1, 1), (-1, -1), (1, -1)),
}
# Neurons that share an edge are 1 apart, and all others at least 1.41.
TOUCHING = 1.1
FAINTEST_PULL = 1e-3


@dataclass(frozen=True)
class Grid:
    """Neurons numbered row by row, with row 0 on top. Odd rows of hexagons stand half a cell to the right."""

    rows: int
    columns: int
    topology: str

    def __len__(self) -> int:
        return self.rows * self.columns

    @cached_property
    def _lattice(self) -> Ints:
        row, column = np.divmod(np.arange(len(self)), self.columns)
        if self.topology == "hexagonal":
            return np.column_stack([2 * column + row % 2, 3 * (self.rows - 1 - row)])
        return np.column_stack([2 * column, 2 * (self.rows - 1 - row)])

    @cached_property
    def positions(self) -> Floats:
        """The x and y of each neuron."""
        return self._lattice * np.array(STEPS[self.topology])

    def outlines(self) -> Floats:
        """The corners of each neuron's cell, anticlockwise: neurons x corners x 2."""
        return (self._lattice[:, None] + np.array(CORNERS[self.topology])) * np.array(STEPS[self.topology])

    def links(self) -> tuple[Ints, Ints]:
        """Each pair of neurons that share an edge, once, the lower number first."""
        pairs = cKDTree(self.positions).query_pairs(TOUCHING, output_type="ndarray")
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        return pairs[:, 0], pairs[:, 1]

    def touch(self, these: Ints, those: Ints) -> Bools:
        """Whether each of `these` neurons is, or shares an edge with, its partner in `those`."""
        return np.hypot(*(self.positions[these] - self.positions[those]).T) < TOUCHING

    def spreader(self, radius: float) -> Callable[[Floats], Floats]:
        """A function that gives each neuron the sum of all neurons' rows of a table, under a Gaussian of that radius.

        The Gaussian is a product of one across and one down, so no neurons x neurons matrix is needed.
        """
        if radius == 0:
            return lambda table: table
        (xs, column), (ys, row) = (np.unique(axis, return_inverse=True) for axis in self.positions.T)
        across, down = (_gaussian(axis, radius) for axis in (xs, ys))

        def spread(table: Floats) -> Floats:
            sheet = np.zeros((len(ys), len(xs), table.shape[1]))
            sheet[row, column] = table
            return (across @ (down @ sheet.reshape(len(ys), -1)).reshape(sheet.shape))[row, column]

        return spread


def _gaussian(places: Floats, radius: float) -> Floats:
    pulls = np.exp(-0.5 * np.minimum(((places[:, None] - places) / radius) ** 2, 100))
    return np.where(pulls < FAINTEST_PULL, 0, pulls)
