"""Changes to the set of regions: splitting some, merging others, and both at once, which moves a region elsewhere."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain, repeat

import numpy as np

from ..arrays import Floats, Ints, least_in_runs, ranges
from ..components import components
from ..neighbours.spanning import spanning_links
from . import tuning
from .budget import Budget
from .forest import SpanningForest
from .partition import Partition
from .sums import merge_costs


@dataclass(frozen=True, eq=False)
class Splits:
    """The best branch to cut from each region, and its cost: below 0 for a gain, infinite for a region of one node."""

    partition: Partition
    forest: SpanningForest
    branches: Ints
    costs: Floats

    def cheapest(self, count: int) -> Ints:
        """Up to `count` regions that can be split."""
        return np.argsort(self.costs, kind="stable")[: min(count, np.isfinite(self.costs).sum())]

    def apply(self, regions: Ints) -> Partition:
        old, starts = self.partition, self.branches[regions]
        labels, lengths = old.labels.copy(), self.forest.ends[starts] - starts
        labels[self.forest.order[ranges(starts, lengths)]] = np.repeat(len(old) + np.arange(len(regions)), lengths)
        return replace(old, labels=labels, rates=np.append(old.rates, old.rates[regions]))


def find_splits(partition: Partition, budget: Budget) -> Splits:
    """Each region's best cut in a random spanning tree that mostly joins similar nodes."""
    nodes = partition.nodes
    budget.spend(nodes, tuning.SPLITTING_ROUNDS)
    inner = np.flatnonzero(partition.labels[nodes.tails] == partition.labels[nodes.heads])
    ends = np.array([nodes.tails[inner], nodes.heads[inner]])
    lengths = (nodes.squared_distances[inner] + 1e-9) * budget.noise(len(inner))
    tails, heads = ends[:, spanning_links(len(nodes), ends, lengths, budget.report)]
    forest = SpanningForest(partition, (tails, heads), budget)
    branches, regions = np.arange(len(nodes)), forest.regions
    moments = forest.totals(nodes.moments, branches)
    costs = -merge_costs(moments, partition.moments.take(regions, axis=1) - moments)
    budget.report()
    costs += tuning.SPLIT_BORDER * partition.border_cost * forest.necks(inner, branches)
    if partition.limits:
        sizes, whole = forest.totals(nodes.sizes, branches), partition.sizes.take(regions, axis=1)
        costs += partition.penalties(regions, sizes) + partition.penalties(regions, whole - sizes)
        costs -= partition.penalties(regions, whole)
    costs[forest.parents < 0] = np.inf
    if nodes.is_pinned.any():  # the root is one pinned node, and the branch needs another
        costs[forest.totals(nodes.is_pinned.astype(float), branches) == 0] = np.inf
    best = least_in_runs(regions, costs)
    return Splits(partition, forest, best, costs[best])


def _pairs(partition: Partition) -> tuple[Ints, Ints, Floats]:
    """The pairs of neighbouring regions and the cost of merging each, penalties included, cheapest first."""
    regions = partition.regions
    left, right = regions.tails, regions.heads
    costs = merge_costs(regions.moments.take(left, axis=1), regions.moments.take(right, axis=1))
    costs -= partition.border_cost * regions.borders
    if partition.limits:
        own = partition.own_penalties
        dearer = np.where(partition.rates[left] > partition.rates[right], left, right)
        sizes = regions.sizes.take(left, axis=1) + regions.sizes.take(right, axis=1)
        costs += partition.penalties(dearer, sizes) - own[left] - own[right]
    order = np.argsort(costs, kind="stable")
    return left[order], right[order], costs[order]


def merge_down(partition: Partition, count: int, budget: Budget) -> Partition:
    """Merge the cheapest pairs until `count` regions are left and no part has more than its limit."""
    while len(partition) > count:
        budget.spend(partition.nodes, tuning.GROUPING_ROUNDS)
        part_of, limits = partition.regions.parts, partition.limits
        held = np.bincount(part_of)
        due, spare = np.maximum(held - limits.most, 0).tolist(), (held - limits.fewest).tolist()
        free = len(partition) - count - sum(due)
        left, right, _ = _pairs(partition)
        # Half at a time, since a merged region may well be part of the next cheapest pair.
        batch = (len(partition) - count + 1) // 2
        taken, busy = [], bytearray(len(partition))
        columns = range(len(left)), left.data, right.data, part_of[left].data
        # Round a region with many enclaves the separate pairs run out, and one side may then merge again.
        for busy_allowed, pair, one, other, part in chain(zip(repeat(0), *columns), zip(repeat(1), *columns)):
            if busy[one] + busy[other] > busy_allowed or spare[part] <= 0 or not (due[part] or free > 0):
                continue
            busy[one] = busy[other] = 1
            spare[part] -= 1
            free -= not due[part]
            due[part] = max(due[part] - 1, 0)
            taken.append(pair)
            if len(taken) == batch:
                break
        partition = merged(partition, components(len(partition), left[taken], right[taken]))
    return partition


def split_up(partition: Partition, count: int, budget: Budget) -> Partition:
    """Split the best regions until every part has its fewest regions and there are `count` or more in all."""
    fewest, most = partition.limits.fewest, partition.limits.most
    while True:
        part_of = partition.regions.parts
        held = np.bincount(part_of)
        wanted = int(max(np.maximum(fewest - held, 0).sum(), count - np.minimum(held, most).sum()))
        if not wanted:
            return partition
        splits = find_splits(partition, budget)
        is_open = (held < fewest if (held < fewest).any() else held < most)[part_of]
        regions = replace(splits, costs=np.where(is_open, splits.costs, np.inf)).cheapest(wanted)
        if not len(regions):  # a coarse graph can run out of nodes
            return partition
        partition = splits.apply(regions)


def with_count(partition: Partition, count: int, budget: Budget) -> Partition:
    """Exactly `count` regions, and in each part as many as its limits allow."""
    return merge_down(split_up(partition, count, budget), count, budget)


def relocate(partition: Partition, budget: Budget) -> Partition:
    """Trade splits for merges for as long as the next split gains more than the next merge costs."""
    splits = find_splits(partition, budget)
    left, right, costs = _pairs(partition)
    # A region can merge once only, so count each at its cheapest pair.
    firsts = np.unique(np.column_stack([left, right]), return_index=True)[1] // 2
    costs = costs[np.unique(firsts)]
    count = int((np.sort(splits.costs)[: len(costs)] + costs < 0).sum())
    return merge_down(splits.apply(splits.cheapest(count)), len(partition), budget)


def merged(partition: Partition, groups: Ints) -> Partition:
    """The partition with each group of regions as one."""
    roots = np.sqrt(partition.rates)  # for two regions this gives the geometric mean, without logarithms
    rates = np.bincount(groups, roots) / np.bincount(groups, 1 / roots)
    return replace(partition, labels=groups[partition.labels], rates=rates)
