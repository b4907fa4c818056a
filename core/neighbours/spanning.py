"""Minimum spanning forests: the shortest set of links that joins what a longer list joins.

SciPy's choice among links of equal weight differs between its versions, so it is only ever given distinct weights.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from ..arrays import Floats, Ints, blocks, pair_keys, stable_order
from ..components import components
from ..progress import Tick

# So many links take SciPy a few tenths of a second.
KRUSKAL_BLOCK = 2**19


def spanning_links(count: int, ends: Ints, lengths: Floats, tick: Tick) -> Ints:
    """The positions of the links (2 x n) in a minimum spanning forest, shortest first.

    Links may repeat or have no length. Of two equally long links the earlier is preferred. This is Kruskal's method, a
    block of links at a time, so that the user can cancel and most long links never reach SciPy.
    """
    order = np.argsort(lengths, kind="stable")
    groups: Ints = np.arange(count)
    chosen = [order[:0]]
    for block in blocks(len(order), 1, KRUSKAL_BLOCK):
        tick()
        if block.start:
            groups = components(count, *groups[ends[:, chosen[-1]]])[groups]
        tails, heads = groups[ends.take(order[block], axis=1)]
        is_open = tails != heads
        keys, ranks = np.unique(pair_keys(tails, heads)[is_open], return_index=True)
        # Ranks as weights are never zero, and tell which links were chosen.
        kept = spanning_forest(count, keys >> 32, keys & 0xFFFFFFFF, ranks + 1.0)[2]
        chosen.append(order[block][is_open][np.sort(kept).astype(np.intp) - 1])
    return np.concatenate(chosen)


def spanning_forest(count: int, tails: Ints, heads: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
    """The links of the minimum spanning forest. No link may repeat, and the weights are distinct and above 0."""
    matrix = sparse.coo_matrix((weights, (tails, heads)), shape=(count, count)).tocsr()
    forest = minimum_spanning_tree(matrix, overwrite=True)
    return np.repeat(np.arange(count), np.diff(forest.indptr)), forest.indices, forest.data


def depth_first(roots: Ints, tails: Ints, heads: Ints, tick: Tick) -> tuple[Ints, Ints, Ints]:
    """The nodes of a forest in depth-first order; by position, each one's parent and where its branch ends.

    One extra node, numbered last, is the parent of the roots. Each link is two arcs. A walk that always leaves a node
    by the arc after the one it came in on passes every arc once (an Euler tour). SciPy's depth-first walk would take
    time in the square of a node's links.
    """
    count = len(roots) + len(tails)
    tails = np.concatenate([np.full(len(roots), count), tails, roots, heads])
    steps = np.arange(2 * count + 1, dtype=np.int32)
    arcs, by_tail = steps[:-1], stable_order(tails)
    degrees = np.bincount(tails)
    stops = degrees.cumsum()
    after = np.empty_like(arcs)
    after[by_tail[:-1]] = by_tail[1:]
    after[by_tail[stops - 1]] = by_tail[stops - degrees]
    tick()
    reverse = np.concatenate([arcs[count:], arcs[:count]])
    onward = sparse.csr_matrix((np.ones(len(arcs)), after[reverse], steps), shape=(len(arcs),) * 2)
    tour = breadth_first_order(onward, 0, return_predecessors=False)
    tick()
    times = np.empty_like(arcs)
    times[tour] = arcs
    returns = times[reverse[tour]]
    is_down = returns > arcs
    down = tour[is_down]
    return tails[reverse[down]], tails[down], is_down.cumsum()[returns[is_down]]
