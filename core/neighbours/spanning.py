"""The shortest set of links that joins what a longer list joins."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..arrays import Floats, Ints


def spanning_links(count: int, these: Ints, those: Ints, lengths: Floats) -> Ints:
    """The positions of the links of a minimum spanning forest of `count` nodes. Links may repeat or have no length."""
    order = np.argsort(lengths, kind="stable")
    lows, highs = np.minimum(these, those)[order], np.maximum(these, those)[order]
    _, ranks = np.unique(lows.astype(np.int64) * count + highs, return_index=True)
    # Ranks as weights are never zero, and tell which links were chosen.
    forest = minimum_spanning_tree(sparse.csr_matrix((ranks + 1.0, (lows[ranks], highs[ranks])), (count, count)))
    return order[np.sort(forest.data).astype(np.intp) - 1]
