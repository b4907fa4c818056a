"""Ward, complete and average linkage, in rounds of many merges.

In these linkages a union is never closer to a third cluster than both of its parts were. So two clusters that are each
other's cheapest partner can merge at once, and sorting by height afterwards gives the greedy order. Each cluster keeps
a short list of partners and a bound on all others; both survive merging, and a search renews only the lists that
have run out. Memory is linear.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints, blocks
from ...progress import Progress, stage
from .clusters import Clusters, OverMembers
from .lists import Lists
from .matching import certain_pairs
from .search import Search, nearest_points

WIDTH = 8
# Searches are cheaper in bulk, so they wait until this share of the lists has run out or merging slows to this share.
STALE_SHARE = 0.3
SLOW_SHARE = 0.05


class Rounds:
    """Merges `clusters`, and records the merges in an order in which each comes after those below it."""

    def __init__(self, clusters: Clusters) -> None:
        self.clusters = clusters
        self.lists = Lists.empty(len(clusters), WIDTH)
        self.leaves = len(clusters)
        self.nodes = np.arange(self.leaves)
        self.pairs = np.empty((self.leaves - 1, 2), np.intp)
        self.node_heights = np.zeros(2 * self.leaves - 1)

    def merge_down_to(self, count: int, progress: Progress) -> None:
        done, is_slow = 0.3, False
        if len(self.clusters) > count:
            self._start(stage(progress, 0, done))
        while len(self.clusters) > count:
            stale = np.flatnonzero(self.lists.stale)
            if len(stale) > (0 if is_slow else STALE_SHARE * len(self.clusters)):
                start, done = done, done + (1 - done) * 0.3 * len(stale) / len(self.clusters)
                self._renew(stale, stage(progress, start, done))
            one, other, heights = certain_pairs(self.lists, self.clusters)
            is_slow = len(one) < SLOW_SHARE * len(self.clusters)
            self._merge(one, other, heights)

    def _start(self, progress: Progress) -> None:
        """No linkage costs less than the distance of two rows, and only a row that stands for several costs more."""
        self.lists = lists = nearest_points(self.clusters.space, WIDTH, progress)
        is_heavy = self.clusters.sizes > 1
        changed = np.flatnonzero(is_heavy | is_heavy[lists.near].any(axis=1))
        for rows in blocks(len(changed), WIDTH):
            near = lists.near[changed[rows]]
            lists[changed[rows]] = self._tidy(changed[rows], near, np.full(near.shape, np.nan), lists.bounds[changed[rows]])

    def _renew(self, stale: Ints, progress: Progress) -> None:
        search = Search(self.clusters.targets())
        self.clusters.tick()
        if not isinstance(self.clusters, OverMembers):
            self.lists[stale] = search.nearest(stale, np.full(len(stale), np.inf), WIDTH, progress)
            return
        # A loose bound cannot say how far to look, but the cost of a known partner can.
        alone = stale[self.lists.near[stale, 0] < 0]
        split = len(alone) / len(stale)
        self.lists[alone] = search.nearest(alone, np.full(len(alone), np.inf), WIDTH, stage(progress, 0, split))
        stale = np.flatnonzero(self.lists.stale)
        known = self.lists.costs[stale]
        limits = np.where(known[:, 1] < np.inf, known[:, 1], known[:, 0])
        found = search.nearest(stale, limits, WIDTH, stage(progress, split, 1), narrow=False)
        near, costs = np.hstack([found.near, self.lists.near[stale]]), np.hstack([found.costs, known])
        self.lists[stale] = self._tidy(stale, near, costs, found.bounds)

    def _merge(self, one: Ints, other: Ints, heights: Floats) -> None:
        old, count = self.lists, len(self.clusters)
        # The extra place at the end stands for the -1 of an empty entry.
        is_merged = np.zeros(count + 1, bool)
        is_merged[one] = is_merged[other] = True
        unmerged = np.flatnonzero(~is_merged[:-1])
        unions = np.arange(len(unmerged), len(unmerged) + len(one))
        renamed = np.full(count + 1, -1)
        renamed[unmerged] = np.arange(len(unmerged))
        renamed[one] = renamed[other] = unions
        self._record(one, other, heights, unmerged)

        # The cost to a third cluster moves one way with its size, so the least is at one of the extremes.
        parts = old.bounds[one], old.bounds[other], heights, self.clusters.sizes[one], self.clusters.sizes[other]
        extremes = self.clusters.sizes.min(), self.clusters.sizes.sum()
        bounds = np.minimum(*(self.clusters.joined(*parts, size) for size in extremes))
        self.clusters.merge(one, other, unmerged, renamed)
        self.lists = Lists.empty(len(self.clusters), WIDTH)
        for rows in blocks(len(unmerged), WIDTH):
            near = old.near.take(unmerged[rows], axis=0)
            costs = np.where(is_merged[near], np.nan, old.costs.take(unmerged[rows], axis=0))
            self.lists[rows] = self._tidy(renamed[unmerged[rows]], renamed[near], costs, old.bounds[unmerged[rows]])
        for rows in blocks(len(unions), 2 * WIDTH):
            near = renamed[np.hstack([old.near.take(one[rows], axis=0), old.near.take(other[rows], axis=0)])]
            self.lists[unions[rows]] = self._tidy(unions[rows], near, np.full(near.shape, np.nan), bounds[rows])

    def _tidy(self, owners: Ints, near: Ints, costs: Floats, bounds: Floats) -> Lists:
        """Lists from rows that may hold repeats, their owner, and NaN for costs yet to be found."""
        self.clusters.tick()
        cells = np.argsort(near, axis=1) + np.arange(0, near.size, near.shape[1])[:, None]
        near, costs = near.ravel()[cells], costs.ravel()[cells]
        is_spare = (near == owners[:, None]) | (near < 0)
        is_spare[:, 1:] |= near[:, 1:] == near[:, :-1]
        near, costs = np.where(is_spare, -1, near), np.where(is_spare, np.inf, costs)
        unknown = np.flatnonzero(np.isnan(costs))
        costs.ravel()[unknown] = self.clusters.costs(owners[unknown // near.shape[1]], near.ravel()[unknown])
        return Lists.cheapest(near, costs, bounds, WIDTH)

    def _record(self, one: Ints, other: Ints, heights: Floats, unmerged: Ints) -> None:
        steps = np.arange(len(one)) + self.leaves - len(self.nodes)
        self.pairs[steps] = pairs = np.column_stack([self.nodes[one], self.nodes[other]])
        # Rounding must not sort a merge before one below it.
        self.node_heights[self.leaves + steps] = np.maximum(heights, self.node_heights[pairs].max(axis=1))
        self.nodes = np.concatenate([self.nodes[unmerged], self.leaves + steps])
