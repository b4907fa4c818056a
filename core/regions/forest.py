"""A spanning tree of each region, laid out so that every branch is one run of positions.

Cutting a branch from a spanning tree leaves both sides connected. So moves made of branches never need a check of
connectivity, and the totals of all branches are differences of one running sum. Time O(links log links).
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, range_minima
from ..neighbours.spanning import depth_first, spanning_forest
from ..reproducible import running_sums
from .budget import Budget
from .partition import Partition


def earliest_links(queue: Ints, tails: Ints, heads: Ints) -> tuple[Ints, Ints]:
    """The links of the spanning trees that grow as the nodes arrive in this order, so that late ones are leaves."""
    turns = np.empty(len(queue), np.int32)
    turns[queue] = np.arange(len(queue))
    tails, heads = turns[tails], turns[heads]
    # Numbered by turn, the links are already in order of weight, which halves SciPy's time.
    later, earlier = np.maximum(tails, heads), np.minimum(tails, heads)
    later, earlier, _ = spanning_forest(len(queue), later, earlier, later * float(len(queue)) + earlier)
    return queue[later], queue[earlier]


class SpanningForest:
    """The trees with the given links, one for each region.

    `order` holds the node at each position, region by region. The branch at position i ends before `ends[i]`.
    Each region is itself the branch at its first position, the root: its pinned node, or else one drawn at random.
    """

    def __init__(self, partition: Partition, links: tuple[Ints, Ints], budget: Budget) -> None:
        budget.report()
        self._nodes = nodes = partition.nodes
        roots = np.empty(len(partition), np.intp)
        shuffled = np.concatenate([budget.random.permutation(len(nodes)), nodes.is_pinned.nonzero()[0]])
        roots[partition.labels[shuffled]] = shuffled
        self.order, parents, self.ends = depth_first(roots, *links, budget.report)
        self.positions = np.full(len(nodes) + 1, -1)
        self.positions[self.order] = np.arange(len(nodes))
        self.parents = self.positions[parents]
        self.regions = partition.labels[self.order]
        budget.report()

    def totals(self, table: Floats, branches: Ints) -> Floats:
        """The sums over these branches of a table that has a column for each node."""
        running = running_sums(table.take(self.order, axis=-1))
        return running.take(self.ends[branches], axis=-1) - running.take(branches, axis=-1)

    def necks(self, inner: Ints, branches: Ints) -> Floats:
        """The border between each of these branches and the rest of its region, given the links inside regions.

        A link counts for the branches that hold one of its ends but not both. So it is added at each end, and taken
        off twice at their lowest common ancestor, which is the earliest parent of the positions between them.
        """
        nodes, count = self._nodes, len(self.order)
        tails, heads, borders = nodes.tails[inner], nodes.heads[inner], nodes.borders[inner]
        one, other = self.positions[tails], self.positions[heads]
        ancestors = self.order[range_minima(self.parents, np.minimum(one, other) + 1, np.maximum(one, other) + 1)]
        added = np.bincount(tails, borders, count) + np.bincount(heads, borders, count)
        return self.totals(added - 2 * np.bincount(ancestors, borders, count), branches)
