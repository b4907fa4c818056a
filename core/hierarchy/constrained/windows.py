"""Ward linkage, thousands of merges at a time. The method is our own.

Under Ward linkage a merge can give a cluster a new, cheap link, so we cannot simply merge all neighbours that are each
other's nearest. But cheap merges in different parts of the map rarely affect each other. So we guess that they do not,
and check the guess afterwards. The *cost* of a merge is its squared height. A *window* is a range of costs, not a part
of the map: it holds the merges that greedy merging makes before it first passes a *limit* on the cost.

1. The links that cost no more than the limit join the clusters into small *groups*.
2. Each group merges greedily, as if it were alone, until its cheapest link is over the limit. All groups take their
   next step together, which is what lets numpy do the work.
3. A merge's *level* is the greatest cost so far in its group: the costs 3, 1, 5 have the levels 3, 3, 5. If the groups
   do not affect each other, greedy merging on the whole map makes the same merges in the order of their levels,
   because a merge that is cheaper than the one before it in its group follows that one at once.
4. The check. A link between two groups changes its cost whenever one of its ends merges. The link fails if at any time

       its cost < min(the limit, the level of the next merge at either of its ends),

   for then greedy merging might have taken it instead. Its two groups become one, which goes back to step 2. When no
   link fails, the merges are exact.

A window takes time and memory linear in the links, and merges a steady share of the clusters. So all windows together
are linear too, but for sorting. Where one cluster takes in its neighbours one by one, windows are given up.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Bools, Floats, Ints, group_starts, least_in_runs, tops
from ...components import components
from .centres import Centres
from .clusters import ClusterGraph

# The links under the limit, per cluster. With more, the groups start to run into each other.
WIDEST_SHARE = 0.25
# A window takes as long as so many merges made one at a time, plus so many for each link. It must promise more merges.
WINDOW_COST, LINK_COST = 60, 0.001
# All groups wait for the steps of the largest. A window is given up if that has more clusters than this, or than a
# quarter of the cheap links, since a step takes as long as several merges made one at a time.
LARGEST_GROUP = 400
# A step takes as long as so many merges. Windows stop once the latest have lost so many, as they do on skewed values.
STEP_COST, MOST_LOST = 5, 5_000


def merge_in_windows(clusters: ClusterGraph, centres: Centres) -> Centres:
    """Merge for as long as windows pay, and return the centres of the clusters that are left."""
    costs, share, lost = clusters.over_links(centres.costs), WIDEST_SHARE, 0
    while (count := min(int(share * len(clusters)), len(costs))) >= WINDOW_COST + LINK_COST * len(costs):
        limit = np.partition(costs, count - 1)[count - 1]
        under, tied = np.flatnonzero(costs < limit), np.flatnonzero(costs == limit)
        # Tied links are drawn from all over the map, so that they do not all fall into one group.
        cheapest = np.append(under, np.random.default_rng(0).choice(tied, count - len(under), replace=False))
        window = _Window(clusters, centres, costs, limit)
        allowed, before = min(LARGEST_GROUP, count / 4), len(clusters)
        if window.find_merges(cheapest, allowed):
            centres, costs = window.commit()
            share = min(WIDEST_SHARE, share * (0.75 if window.largest_group > allowed / 2 else 1.2))
        else:
            share = count / len(clusters) / 2
        lost = max(lost + STEP_COST * window.step - (before - len(clusters)), 0)
        if lost > MOST_LOST:
            break
    return centres


class _Window:
    """The merges under one limit, which stay provisional until `commit`.

    The check needs every cluster as it was at every moment, so merges make new *nodes* and leave the old ones alone. Of
    k clusters, node i is cluster i as it began, and node k + i is the union that was made when cluster i was gone.
    """

    def __init__(self, clusters: ClusterGraph, centres: Centres, costs: Floats, limit: float) -> None:
        self.clusters, self.costs, self.limit = clusters, costs, limit
        self.count = count = len(clusters)
        self.step = self.largest_group = 0
        self.nodes = Centres(centres.linkage, np.concatenate([centres.points] * 2), np.tile(centres.weights, 2))
        # By node: the cluster whose number it keeps, the union that it goes into, and the level at which it does.
        self.names, self.parents = np.arange(2 * count), np.arange(2 * count)
        self.merge_levels = np.full(2 * count, np.inf)
        # By cluster: its group, and the step, cost and level at which it was gone into another. -1 is no step.
        self.groups: Ints = np.arange(count)
        self.gone_step = np.full(count, -1)
        self.gone_cost, self.gone_level = np.empty((2, count))
        # By link: its cost when the window is over.
        self.final_costs = costs.copy()

    def find_merges(self, cheap_links: Ints, allowed: float) -> bool:
        """Steps 1 to 4. False if a group gets more clusters than `allowed`."""
        tails, heads = self.clusters.tails, self.clusters.heads
        while len(cheap_links):
            self.clusters.report()
            is_reset = self._unite_groups(tails[cheap_links], heads[cheap_links])
            self.largest_group = max(self.largest_group, int(np.bincount(self.groups[is_reset]).max()))
            if self.largest_group > allowed:
                return False
            links = np.flatnonzero(is_reset[tails] | is_reset[heads])
            is_inside = self.groups[tails[links]] == self.groups[heads[links]]
            self._merge_within_groups(links[is_inside])
            cheap_links = self._too_cheap(links[~is_inside])
        return True

    def commit(self) -> tuple[Centres, Floats]:
        """Make the merges in the cluster graph. Returns the new clusters' centres and the new links' costs."""
        gone = np.flatnonzero(self.gone_step >= 0)
        gone = gone[np.lexsort((self.gone_step[gone], self.groups[gone], self.gone_level[gone]))]
        last_nodes = tops(self.parents)[: self.count][self.gone_step < 0]
        new = self.clusters.merge(self.names[self.count + gone], gone, np.sqrt(self.gone_cost[gone]))
        centres = Centres(self.nodes.linkage, self.nodes.points.take(last_nodes, axis=0), self.clusters.weights)
        return centres, new.greatest(self.final_costs)  # links that become one have the same final cost

    def _unite_groups(self, tails: Ints, heads: Ints) -> Bools:
        """Unite the groups at the ends of these links, and forget their merges. Returns which clusters are in them."""
        is_united = np.zeros(self.count, bool)
        is_united[self.groups[tails]] = is_united[self.groups[heads]] = True
        united, places, is_reset = np.flatnonzero(is_united), np.cumsum(is_united) - 1, is_united[self.groups]
        labels = components(len(united), places[self.groups[tails]], places[self.groups[heads]])
        reset = np.flatnonzero(is_reset)
        # Any of the old numbers would do for a new group, as long as the other groups keep theirs.
        self.groups[reset] = united[labels[places[self.groups[reset]]]]
        self.gone_step[reset] = -1
        nodes = np.concatenate([reset, self.count + reset])
        self.parents[nodes], self.merge_levels[nodes] = nodes, np.inf
        return is_reset

    def _merge_within_groups(self, links: Ints) -> None:
        """Step 2, along these links inside the groups."""
        links = links[np.argsort(self.groups[self.clusters.tails[links]].astype(np.int64) << 32 | links)]
        tails, heads, costs = self.clusters.tails[links], self.clusters.heads[links], self.costs[links]
        groups, levels = self.groups[tails], np.zeros(self.count)
        while len(links):
            self.clusters.report()
            self.step += 1
            self.final_costs[links] = costs
            cheapest = least_in_runs(groups, costs)
            is_going = np.repeat(costs[cheapest] <= self.limit, np.diff(group_starts(groups), append=len(groups)))
            best = cheapest[costs[cheapest] <= self.limit]
            levels[groups[best]] = np.maximum(levels[groups[best]], costs[best])
            self._join(tails[best], heads[best], costs[best], levels[groups[best]])

            tails, heads = self.parents[tails], self.parents[heads]
            remaining = np.flatnonzero(is_going & (tails != heads))
            links, groups, tails, heads = links[remaining], groups[remaining], tails[remaining], heads[remaining]
            costs = self.nodes.costs(tails, heads)

    def _join(self, left: Ints, right: Ints, costs: Floats, levels: Floats) -> None:
        gone = np.maximum(self.names[left], self.names[right])
        unions = self.count + gone
        self.nodes.join(left, right, unions)
        self.names[unions] = np.minimum(self.names[left], self.names[right])
        self.parents[left] = self.parents[right] = unions
        self.merge_levels[left] = self.merge_levels[right] = levels
        self.gone_step[gone], self.gone_cost[gone], self.gone_level[gone] = self.step, costs, levels

    def _too_cheap(self, links: Ints) -> Ints:
        """Step 4: follow these links between groups through the merges of their ends, and return those that fail."""
        tails, heads = self.clusters.tails[links], self.clusters.heads[links]
        # At equal levels the lower group goes first, here as in `commit`.
        is_lower = self.groups[tails] < self.groups[heads]
        tails, heads = np.where(is_lower, tails, heads), np.where(is_lower, heads, tails)
        failed, is_tail_next = [links[:0]], self.merge_levels[tails] <= self.merge_levels[heads]
        while len(links):
            self.clusters.report()
            tails = np.where(is_tail_next, self.parents[tails], tails)
            heads = np.where(is_tail_next, heads, self.parents[heads])
            self.final_costs[links] = costs = self.nodes.costs(tails, heads)
            tail_levels, head_levels = self.merge_levels[tails], self.merge_levels[heads]
            next_levels = np.minimum(tail_levels, head_levels)
            is_cheap = costs < np.minimum(next_levels, self.limit)
            failed.append(links[is_cheap])
            remaining = np.flatnonzero(~is_cheap & (next_levels < np.inf))
            links, tails, heads = links[remaining], tails[remaining], heads[remaining]
            is_tail_next = (tail_levels <= head_levels)[remaining]
        return np.concatenate(failed)
