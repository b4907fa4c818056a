"""A spanning tree of each region, laid out so that every branch is one run of positions.

Cutting a branch from a spanning tree leaves both sides connected. So moves made of branches never need a check of
connectivity, and the totals of all branches are differences of one running sum. Time O(links log links).
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

from ..arrays import Floats, Ints
from .effort import Effort
from .plan import Plan


def lightest_links(count: int, these: Ints, those: Ints, weights: Floats) -> tuple[Ints, Ints]:
    """The links of the minimum spanning trees. The weights are above 0."""
    trees = minimum_spanning_tree(sparse.csr_matrix((weights, (these, those)), shape=(count, count)), overwrite=True)
    return np.repeat(np.arange(count), np.diff(trees.indptr)), trees.indices


def earliest_links(queue: Ints, these: Ints, those: Ints) -> tuple[Ints, Ints]:
    """The links of the spanning trees that grow as the atoms arrive in this order, so that late ones are leaves."""
    turns = np.empty(len(queue), np.int32)
    turns[queue] = np.arange(len(queue))
    these, those = turns[these], turns[those]
    # Numbered by turn, the links are already in order of weight, which halves SciPy's time.
    later = np.maximum(these, those)
    these, those = lightest_links(len(queue), later, np.minimum(these, those), later.astype(float))
    return queue[these], queue[those]


class Forest:
    """The trees with the given links, one for each region of the plan.

    `order` holds the atom at each position, region by region. The branch at position i ends before `ends[i]`.
    Each region is itself the branch at its first position, which holds an atom drawn at random.
    """

    def __init__(self, plan: Plan, links: tuple[Ints, Ints], effort: Effort) -> None:
        effort.report()
        count = len(plan.atoms)
        roots = np.empty(len(plan), np.intp)
        shuffled = effort.random.permutation(count)
        roots[plan.labels[shuffled]] = shuffled
        walk, parents = depth_first_order(_chained(count, *links, roots), count, directed=True)
        effort.report()
        self.order = walk[walk < count].astype(np.intp)
        self.positions = np.empty(count, np.intp)
        self.positions[self.order] = np.arange(count)
        parents[roots] = roots
        self.ends = _last_descendants(self.positions[parents[self.order]]) + 1
        self.regions = plan.labels[self.order]
        self._running = np.zeros((count + 1, plan.totals.shape[1]))
        np.cumsum(plan.atoms.totals.take(self.order, axis=0), axis=0, out=self._running[1:])
        effort.report()

    def totals(self, branches: Ints) -> Floats:
        return self._running.take(self.ends[branches], axis=0) - self._running.take(branches, axis=0)


def _chained(count: int, these: Ints, those: Ints, roots: Ints) -> sparse.csr_matrix:
    """The trees, linked both ways, and a chain of extra nodes that leads to one root after another.

    One extra node for all roots would do, but SciPy's walk takes time in the square of a node's links.
    """
    chain = np.arange(count, count + len(roots))
    rows = np.concatenate([these, those, chain, chain[:-1]], dtype=np.int32)
    columns = np.concatenate([those, these, roots, chain[1:]], dtype=np.int32)
    return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), shape=(count + len(roots),) * 2)


def _last_descendants(parents: Ints) -> Ints:
    """Follow the last child down to a leaf, by doubling the reach of every pointer."""
    last = np.arange(len(parents))
    last[parents] = np.arange(len(parents))
    while ((further := last[last]) != last).any():
        last = further
    return last
