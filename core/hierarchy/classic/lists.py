"""Short lists of each cluster's cheapest partners, with a bound on all the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Lists:
    """Row i of `near` lists clusters by rising `costs`; any cluster that is not in it costs at least `bounds[i]`.

    An empty place holds -1 and an infinite cost.
    """

    near: Ints
    costs: Floats
    bounds: Floats

    @classmethod
    def empty(cls, count: int, width: int) -> Lists:
        return cls(np.full((count, width), -1), np.full((count, width), np.inf), np.zeros(count))

    @classmethod
    def cheapest(cls, near: Ints, costs: Floats, bounds: Floats, width: int) -> Lists:
        """The `width` cheapest entries of each unsorted row."""
        cells = np.argsort(costs, axis=1)[:, : width + 1] + np.arange(0, costs.size, costs.shape[1])[:, None]
        costs = costs.ravel()[cells]
        if costs.shape[1] > width:
            bounds = np.minimum(bounds, costs[:, width])
        return cls(near.ravel()[cells[:, :width]], costs[:, :width], bounds)

    @classmethod
    def from_pairs(cls, rows: Ints, others: Ints, costs: Floats, bounds: Floats, width: int) -> Lists:
        order = np.argsort(rows.astype(np.min_scalar_type(len(bounds))), kind="stable")
        lengths = np.bincount(rows, minlength=len(bounds))
        table = cls.empty(len(bounds), max(width, lengths.max()))
        filled = np.arange(table.near.shape[1]) < lengths[:, None]
        table.near[filled], table.costs[filled] = others[order], costs[order]
        return cls.cheapest(table.near, table.costs, bounds, width)

    def __setitem__(self, rows: Ints | slice, lists: Lists) -> None:
        self.near[rows], self.costs[rows], self.bounds[rows] = lists.near, lists.costs, lists.bounds

    @property
    def stale(self) -> Bools:
        """The clusters whose cheapest partner may be missing from their list."""
        return (self.costs[:, 0] > self.bounds) | (self.near[:, 0] < 0)
