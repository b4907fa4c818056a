"""Exact nearest clusters, a block of nearby queries at a time.

The centres are split into leaves as in a k-d tree. A block visits the leaves from near to far, narrows its limits as
it goes, and skips every leaf whose box lies beyond them. So time is near linear on few fields and quadratic on many.
Matrix products only shortlist: the pairs that remain are measured directly, so neither the products' rounding nor the
shape of the leaves can change a result.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.spatial import cKDTree

from ...arrays import Floats, Ints, blocks
from ...distances import Space
from ...pairwise import UNDERFLOW, lift_others, lift_points, margins, paired_norms, rough_squares, rounding
from ...progress import Progress, Tick, stage
from ...reproducible import squared_lengths
from .lists import WIDTH, Lists

# Up to this many fields, SciPy's tree finds the nearest points sooner than the blocks do.
TREE_FIELDS = 7
# Leaves are over half full, so each has more places than a list.
LEAF_SIZE = 32
# A step measures so many queries against so many leaves: enough to hide the cost of a call, within the cache.
BLOCK_SIZE, STEP_LEAVES = 256, 32


@dataclass(frozen=True)
class LowerBounds:
    """The squared cost of two clusters is at least (distance of centres² + both `spreads`) / (both `divisors`)."""

    centres: Space
    spreads: Floats | None = None
    divisors: Floats | None = None

    def between(self, left: Ints, right: Ints) -> Floats:
        norms = paired_norms(self.centres, left, right)
        if self.spreads is not None:
            norms = np.sqrt(norms * norms + (self.spreads[left] + self.spreads[right]))
        return norms if self.divisors is None else norms / np.sqrt(self.divisors[left] + self.divisors[right])


def nearest_points(space: Space, progress: Progress) -> Lists:
    """The nearest other points of every point."""
    count, fields = space.points.shape
    lists, unsure, done = Lists.empty(count), np.arange(count), 0.0
    if fields <= TREE_FIELDS and count > WIDTH + 1:
        tree, done = cKDTree(space.points, LEAF_SIZE, balanced_tree=False), 0.8
        for block in blocks(count, fields**3):  # a query's time grows about as the cube of the fields
            progress(done * block.start / count)
            queries = tree.indices[block]
            near = tree.query(space.points.take(queries, axis=0), WIDTH + 2, p=space.order)[1]
            # A point comes first in its own list, unless its distance from another is too small to tell from 0.
            near = np.sort(np.where(near[:, 1:] == queries[:, None], near[:, :1], near[:, 1:]), axis=1)
            norms = paired_norms(space, np.repeat(queries, WIDTH + 1), near.ravel()).reshape(near.shape)
            lists[queries] = Lists.cheapest(near, norms, np.full(len(near), np.inf))
        # Where a list ends among equally near points, SciPy's version would choose between them.
        unsure = np.flatnonzero(lists.bounds <= lists.costs[:, -1] * (1 + 1e-12))
    if len(unsure):
        lists[unsure] = Search(LowerBounds(space), lambda: progress(done)).nearest(unsure, stage(progress, done, 1))
    return lists


class Search:
    """The leaves of the centres, each with its box."""

    def __init__(self, bounds: LowerBounds, tick: Tick) -> None:
        self.bounds, self.tick, points = bounds, tick, bounds.centres.points
        slots = _leaves(points, LEAF_SIZE, tick)
        self.members, self.is_filler = slots % len(points), slots >= len(points)
        across = points.take(self.members.T, axis=0)
        self.low, self.high = across.min(axis=0), across.max(axis=0)
        self.unit = max(float((self.high.max(axis=0) - self.low.min(axis=0)).max()), 1e-150)
        if bounds.divisors is not None:
            self.greatest_divisors = bounds.divisors[self.members].max(axis=1)
        self.groups: Ints | None = None

    def keep_apart(self, groups: Ints) -> None:
        """From now on, find only clusters of other groups."""
        self.groups, in_leaves = groups, groups[self.members]
        self.sole_group = np.where(np.ptp(in_leaves, axis=1) == 0, in_leaves[:, 0], -1)

    def nearest(self, queries: Ints, progress: Progress, limits: Floats | None = None) -> Lists:
        """For each query, the clusters with the least lower bounds within its limit."""
        found, limits = Lists.empty(len(queries)), np.full(len(queries), np.inf) if limits is None else limits
        for block, rows, others, values in self.pairs_within(queries, limits, progress, narrow=True):
            found[block] = Lists.from_pairs(rows, others, values, limits[block])
        return Lists(found.near, found.costs, np.minimum(limits, found.costs[:, -1]))

    def pairs_within(
        self, queries: Ints, limits: Floats, progress: Progress, narrow: bool = False
    ) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """Block by block: its places among the queries, and for each pair its row in the block, cluster and bound.

        With `narrow`, pairs may be left out if the query has a whole list of nearer ones.
        """
        query_blocks = _leaves(self.bounds.centres.points[queries], BLOCK_SIZE, self.tick) if len(queries) else ()
        for done, slots in enumerate(query_blocks):
            progress(done / len(query_blocks))
            if len(block := slots[slots < len(queries)]):
                rows, others = self._shortlist(queries[block], limits[block], narrow)
                values = self.bounds.between(queries[block][rows], others)
                kept = (values <= limits[block][rows]) & (others != queries[block][rows])
                yield block, rows[kept], others[kept], values[kept]

    def _shortlist(self, queries: Ints, limits: Floats, narrow: bool) -> tuple[Ints, Ints]:
        block = _Block(self, queries)
        floors, remoteness = block.leaf_floors()
        squared_limits = (limits / block.unit) ** 2
        least = np.full((self.members.shape[1], len(queries)), np.inf, block.errors.dtype)
        hits = [(queries[:0], queries[:0], least[:0, 0])]
        waiting = block.in_reach(np.flatnonzero(floors < np.inf), floors, block.generous(squared_limits))
        while len(waiting):
            if narrow and len(waiting) > STEP_LEAVES:
                waiting = waiting[np.argpartition(remoteness[waiting], STEP_LEAVES)]
            leaves, waiting = waiting[:STEP_LEAVES], waiting[STEP_LEAVES:]
            table = block.rough_bounds(leaves)
            if narrow and len(least) > WIDTH:
                # Each place in a leaf holds different clusters, so the minima by place belong to distinct ones.
                np.minimum(least, table.min(axis=0), out=least)
                squared_limits = np.minimum(squared_limits, block.generous(np.partition(least, WIDTH, axis=0)[WIDTH]))
            reach = block.generous(squared_limits)
            cells = np.flatnonzero(table.reshape(len(leaves), -1) <= np.tile(reach, len(least)))
            places, rows = np.divmod(cells, len(queries))
            hits.append((rows, self.members[leaves].ravel()[places], table.ravel()[cells]))
            waiting = block.in_reach(waiting, floors, reach)
        rows, others, values = (np.concatenate(column) for column in zip(*hits))
        kept = values <= block.generous(squared_limits)[rows]
        return rows[kept], others[kept]


class _Block:
    """Rough squared lower bounds, in squared `unit`s, between nearby queries and whole leaves."""

    def __init__(self, search: Search, queries: Ints) -> None:
        self.search, self.bounds, self.queries = search, search.bounds, queries
        self.points = self.bounds.centres.points.take(queries, axis=0)
        self.origin = self.points[len(queries) // 2]
        self.lifted = lift_points((self.points - self.origin) / search.unit)
        # Beside a remote outlier, single precision cannot tell the other points apart.
        self.by_product = self.bounds.centres.is_euclidean and self.lifted[:, -1].max() > sqrt(UNDERFLOW)
        self.unit = search.unit if self.by_product else 1.0
        self.errors = margins(self.lifted) if self.by_product else np.full(len(queries), 1e-300)
        if self.bounds.divisors is not None:
            self.divisors = self.bounds.divisors[queries].astype(self.errors.dtype)
            self.errors = self.errors / self.divisors
        if self.bounds.spreads is not None:
            self.lifted[:, -1] += self.bounds.spreads[queries] / search.unit**2

    def generous(self, squared: Floats) -> Floats:
        """The most that a rough bound can be if the true one is `squared`, or the other way round."""
        most = squared * (1 + 2 * rounding(self.points.shape[1])) + 2 * self.errors
        return np.minimum(most, np.finfo(self.errors.dtype).max / 2).astype(self.errors.dtype)

    def leaf_floors(self) -> tuple[Floats, Floats]:
        """For each leaf, the least squared distance from any query, and a rank that puts near leaves first."""
        search, bounds = self.search, self.bounds
        above, below = search.low - self.points.max(axis=0), self.points.min(axis=0) - search.high
        floors = (bounds.centres.norms(np.maximum(np.maximum(above, below), 0)) / self.unit) ** 2
        if search.groups is not None and np.ptp(search.groups[self.queries]) == 0:
            floors[search.sole_group == search.groups[self.queries[0]]] = np.inf
        return floors, squared_lengths(above - below)

    def in_reach(self, leaves: Ints, floors: Floats, reach: Floats) -> Ints:
        """Those of the leaves that may hold a cluster whose squared bound from some query is within its `reach`."""
        if self.bounds.divisors is None:
            return leaves[floors[leaves] <= reach.max()]
        with np.errstate(over="ignore"):  # the reach of a query without a limit
            own = (reach * self.bounds.divisors[self.queries]).max()
            return leaves[floors[leaves] <= own + float(reach.max()) * self.search.greatest_divisors[leaves]]

    def rough_bounds(self, leaves: Ints) -> Floats:
        """A table of leaves x places in a leaf x queries."""
        bounds, groups, members = self.bounds, self.search.groups, self.search.members[leaves].ravel()
        others = bounds.centres.points.take(members, axis=0)
        if self.by_product:
            lifted = lift_others((others - self.origin) / self.unit)
            if bounds.spreads is not None:
                lifted[:, -2] += bounds.spreads[members] / self.unit**2
            table = rough_squares(lifted, self.lifted)
        else:
            table = bounds.centres.cross_norms(others, self.points)
            table *= table
            if bounds.spreads is not None:
                table += np.add.outer(bounds.spreads[members], bounds.spreads[self.queries])
        if bounds.divisors is not None:
            table /= np.add.outer(bounds.divisors[members].astype(table.dtype), self.divisors)
        if groups is not None:
            np.putmask(table, np.equal.outer(groups[members], groups[self.queries]), np.inf)
        table[self.search.is_filler[leaves].ravel()] = np.inf
        return table.reshape(len(leaves), -1, len(self.queries))


def _leaves(points: Floats, most: int, tick: Tick) -> Ints:
    """Equal rows of at most `most` points that lie together. Numbers from n up are fillers: copies of points 0, 1..."""
    count = len(points)
    depth = ((count - 1) // most).bit_length()
    slots = np.arange(-(-count // 2**depth) * 2**depth, dtype=np.intp)[None]
    padded = points[slots[0] % count]
    for _ in range(depth):
        tick()
        half = slots.shape[1] // 2
        sample = padded[slots[:, :: max(1, half // 8)].T]
        widest = (sample - sample[0]).var(axis=0).argmax(axis=1)
        order = np.argpartition(padded.ravel()[slots * points.shape[1] + widest[:, None]], half, axis=1)
        slots = np.take_along_axis(slots, order, axis=1).reshape(-1, half)
    return slots
