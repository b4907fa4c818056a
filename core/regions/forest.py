"""A spanning tree of each region, laid out so that every branch is one run of positions.

Cutting a branch from a spanning tree leaves both sides connected. So moves made of branches never need a check of
connectivity, and the totals of all branches are differences of one running sum. Time O(links log links).
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from ..arrays import Floats, Ints, stable_order
from ..neighbours.spanning import spanning_forest
from .budget import Budget
from .partition import Partition
from .sums import running_sums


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
        # One extra node holds all the roots, so that one walk covers the forest.
        tails, heads = np.concatenate([np.full(len(roots), len(nodes)), links[0]]), np.concatenate([roots, links[1]])
        self.order, parents, self.ends = _walk(tails, heads, budget)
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
        ancestors = self.order[_range_minima(self.parents, np.minimum(one, other) + 1, np.maximum(one, other) + 1)]
        added = np.bincount(tails, borders, count) + np.bincount(heads, borders, count)
        return self.totals(added - 2 * np.bincount(ancestors, borders, count), branches)


def _range_minima(values: Ints, starts: Ints, stops: Ints) -> Ints:
    """The least value in each range, from a sparse table: row r holds the minima of all ranges of length 2^r."""
    rows = np.frexp(stops - starts)[1].astype(np.intp) - 1
    table = np.empty((rows.max(initial=0) + 1, len(values)), np.int32)
    table[0] = values
    for row in range(1, len(table)):
        half = 1 << row - 1
        np.minimum(table[row - 1, :-half], table[row - 1, half:], out=table[row, :-half])
    offsets = rows * len(values)
    return np.minimum(table.take(offsets + starts), table.take(offsets + stops - (1 << rows)))


def _walk(tails: Ints, heads: Ints, budget: Budget) -> tuple[Ints, Ints, Ints]:
    """Walk round a tree from `tails[0]`: the other nodes as first met, their parents, and how many were met on leaving.

    Each link is two arcs. A walk that always leaves a node by the arc after the one it came in on passes every arc
    once (an Euler tour). SciPy's depth-first walk would take time in the square of a node's links.
    """
    count, steps = len(tails), np.arange(2 * len(tails) + 1, dtype=np.int32)
    arcs, tails = steps[:-1], np.concatenate([tails, heads])
    by_tail = stable_order(tails)
    degrees = np.bincount(tails)
    stops = degrees.cumsum()
    after = np.empty_like(arcs)
    after[by_tail[:-1]] = by_tail[1:]
    after[by_tail[stops - 1]] = by_tail[stops - degrees]
    budget.report()
    reverse = np.concatenate([arcs[count:], arcs[:count]])
    onward = sparse.csr_matrix((np.ones(len(arcs)), after[reverse], steps), shape=(len(arcs),) * 2)
    tour = breadth_first_order(onward, 0, return_predecessors=False)
    budget.report()
    times = np.empty_like(arcs)
    times[tour] = arcs
    returns = times[reverse[tour]]
    is_down = returns > arcs
    down = tour[is_down]
    return tails[reverse[down]], tails[down], is_down.cumsum()[returns[is_down]]
