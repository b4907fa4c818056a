"""The shortest set of links that joins what a longer list joins."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..arrays import Floats, Ints, pair_keys


def spanning_links(count: int, ends: Ints, lengths: Floats) -> Ints:
    """The positions of the links (2 x n) in a minimum spanning forest. Links may repeat or have no length."""
    order = np.argsort(lengths, kind="stable")
    lows, highs = np.sort(ends[:, order], axis=0)
    _, ranks = np.unique(pair_keys(*ends)[order], return_index=True)
    # Ranks as weights are never zero, and tell which links were chosen.
    forest = minimum_spanning_tree(sparse.csr_matrix((ranks + 1.0, (lows[ranks], highs[ranks])), (count, count)))
    return order[np.sort(forest.data).astype(np.intp) - 1]
