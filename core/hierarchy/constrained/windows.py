"""Ward linkage, thousands of merges at a time.

A merge can make a link cheaper, so merging all mutually nearest neighbours at once would give another tree. Instead,
a window makes exactly the merges that greedy merging makes below a limit:

1. The links under the limit join the clusters into small groups.
2. Each group merges greedily as if it were alone. All groups take their next step together.
3. A merge's level is the greatest cost so far in its group. Greedy merging would interleave the groups by level,
   unless a link between two groups is at some moment cheaper than the level at which one of its ends next merges.
   Each link is followed through the clusters that stood at its ends at the same time, to see whether it is.
4. Groups with such a link between them become one and start again, until no such link is left.

A window takes time and memory linear in the links and merges a steady share of the clusters, so all of them together
are linear too, but for sorting. Where one cluster swallows its neighbours one by one there is nothing to do in step,
and the windows stop.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Bools, Floats, Ints, group_starts, tops
from .centres import Centres
from .forest import Forest

# Cheap links per cluster. With more, the groups start to run into each other.
WIDEST_SHARE = 0.25
# What a step of all groups, and a pass over one link, cost when counted in merges made one at a time.
STEP_COST = 3.0
LINK_COST = 0.001
FEWEST_SEEDS = 60
# A group that takes more steps than this keeps all the others waiting.
MOST_STEPS = 200


def merge_in_windows(forest: Forest, centres: Centres) -> Centres:
    """Merge for as long as windows pay, and return the centres of the clusters that are left."""
    costs = forest.over_links(centres.costs)
    share = WIDEST_SHARE
    while (count := min(int(share * len(forest)), len(costs))) >= FEWEST_SEEDS + LINK_COST * len(costs):
        limit, seeds = _cheapest(costs, count)
        window = _Window(forest, centres, costs, limit, count / STEP_COST)
        if window.settle(seeds):
            centres, costs = window.commit()
            share = min(WIDEST_SHARE, share * (0.75 if window.load > 0.5 else 1.2))
        else:
            share = count / len(forest) / 2
    return centres


def _cheapest(costs: Floats, count: int) -> tuple[float, Ints]:
    """The cost of the `count` cheapest links, and those links. Ties are taken from all over the map."""
    limit = np.partition(costs, count - 1)[count - 1]
    under, tied = np.flatnonzero(costs < limit), np.flatnonzero(costs == limit)
    return limit, np.append(under, np.random.default_rng(0).choice(tied, count - len(under), replace=False))


class _Window:
    """Of k clusters, version i is cluster i as it began, and version k + i is the union that it went into."""

    def __init__(self, forest: Forest, centres: Centres, costs: Floats, limit: float, most_steps: float) -> None:
        self.forest, self.costs, self.limit, self.most_steps = forest, costs, limit, most_steps
        self.count = count = len(forest)
        self.steps = 0
        # How near the window has come to taking too many steps, from 0 to 1.
        self.load = 0.0
        self.versions = Centres(centres.linkage, np.concatenate([centres.points] * 2), np.tile(centres.sizes, 2))
        # By version: the cluster that it is, the version that follows it, and the level at which that happens.
        self.clusters = np.arange(2 * count)
        self.heirs = np.arange(2 * count)
        self.ends = np.full(2 * count, np.inf)
        # By cluster: the first cluster of its group, and the step, cost and level at which it went into another.
        self.groups = np.arange(count)
        self.made_at = np.full(count, -1)
        self.made_cost, self.made_level = np.empty((2, count))
        # By link: its cost when the window is over.
        self.final_costs = costs.copy()

    def settle(self, seeds: Ints) -> bool:
        """Find the merges, starting from the links under the limit. False if that takes too many steps."""
        these, those = self.forest.these, self.forest.those
        while len(seeds):
            self.forest.report()
            again = self._unite(these[seeds], those[seeds])
            if np.bincount(self.groups[again]).max() > 2 * MOST_STEPS:
                return False
            links = np.flatnonzero(again[these] | again[those])
            inner = self.groups[these[links]] == self.groups[those[links]]
            if not self._merge_alone(links[inner]):
                return False
            seeds = self._too_cheap(links[~inner])
        return True

    def commit(self) -> tuple[Centres, Floats]:
        """Make the merges in the forest. Returns the new clusters' centres and the new links' costs."""
        gone = np.flatnonzero(self.made_at >= 0)
        gone = gone[np.lexsort((self.made_at[gone], self.groups[gone], self.made_level[gone]))]
        kept = self.clusters[self.count + gone]
        last = tops(self.heirs)[: self.count][self.made_at < 0]
        costs = self.forest.merge(kept, gone, np.sqrt(self.made_cost[gone])).greatest(self.final_costs)
        return Centres(self.versions.linkage, self.versions.points.take(last, axis=0), self.forest.sizes), costs

    def _unite(self, these: Ints, those: Ints) -> Bools:
        """Unite the groups of these pairs of clusters and forget their merges. Returns the clusters affected."""
        united, places = np.zeros(self.count, bool), np.empty(self.count, np.intp)
        these, those = self.groups[these], self.groups[those]
        united[these] = united[those] = True
        groups = np.flatnonzero(united)
        places[groups] = np.arange(len(groups))
        these, those = places[these], places[those]
        firsts: Ints = np.arange(len(groups))
        while len(these):
            firsts[np.maximum(these, those)] = np.minimum(these, those)
            firsts = tops(firsts)
            these, those = firsts[these], firsts[those]
            these, those = these[these != those], those[these != those]
        affected = united[self.groups]
        clusters = np.flatnonzero(affected)
        self.groups[clusters] = groups[firsts[places[self.groups[clusters]]]]
        self.made_at[clusters] = -1
        versions = np.concatenate([clusters, self.count + clusters])
        self.heirs[versions], self.ends[versions] = versions, np.inf
        return affected

    def _merge_alone(self, links: Ints) -> bool:
        """Merge each group up to the limit, along these links inside it. False if that takes too many steps."""
        links = links[np.argsort(self.groups[self.forest.these[links]].astype(np.int64) << 32 | links)]
        these, those, costs = self.forest.these[links], self.forest.those[links], self.costs[links]
        groups, levels = self.groups[these], np.zeros(self.count)
        first_step = self.steps
        while len(links):
            self.steps += 1
            self.load = max(self.load, self.steps / self.most_steps, (self.steps - first_step) / MOST_STEPS)
            if self.load > 1:
                return False
            self.forest.report()
            starts = group_starts(groups)
            least = np.minimum.reduceat(costs, starts)
            least = np.repeat(least, np.append(starts[1:], len(groups)) - starts)
            going = least <= self.limit
            self.final_costs[links] = costs
            best = np.flatnonzero(going & (costs == least))
            best = best[group_starts(groups[best])]
            merging = groups[best]
            levels[merging] = np.maximum(levels[merging], costs[best])
            self._join(these[best], those[best], costs[best], levels[merging])

            these, those = self.heirs[these], self.heirs[those]
            left = np.flatnonzero(going & (these != those))
            links, groups, these, those = links[left], groups[left], these[left], those[left]
            costs = self.versions.costs(these, those)
        return True

    def _join(self, these: Ints, those: Ints, costs: Floats, levels: Floats) -> None:
        one, other = self.clusters[these], self.clusters[those]
        gone = np.maximum(one, other)
        unions = self.count + gone
        self.versions.join(these, those, unions)
        self.clusters[unions] = np.minimum(one, other)
        self.heirs[these] = self.heirs[those] = unions
        self.ends[these] = self.ends[those] = levels
        self.made_at[gone], self.made_cost[gone], self.made_level[gone] = self.steps, costs, levels

    def _too_cheap(self, links: Ints) -> Ints:
        """Those of these links between groups that greedy merging might have taken."""
        these, those = self.forest.these[links], self.forest.those[links]
        # At equal levels the lower group goes first, here as in `commit`.
        lower = np.where(self.groups[these] < self.groups[those], these, those)
        these, those = lower, these + those - lower
        these_end, those_end = self.ends[these], self.ends[those]
        found = [links[:0]]
        while len(links):
            self.forest.report()
            first = these_end <= those_end
            these, those = np.where(first, self.heirs[these], these), np.where(first, those, self.heirs[those])
            self.final_costs[links] = costs = self.versions.costs(these, those)
            these_end, those_end = self.ends[these], self.ends[those]
            end = np.minimum(these_end, those_end)
            cheap = costs < np.minimum(end, self.limit)
            found.append(links[cheap])
            left = np.flatnonzero(~cheap & (end < np.inf))
            links, these, those = links[left], these[left], those[left]
            these_end, those_end = these_end[left], those_end[left]
        return np.concatenate(found)
