"""The connected components of a list of pairs."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from .arrays import Ints


def components(count: int, tails: Ints, heads: Ints) -> Ints:
    """Labels for the groups that these pairs make of `count` things, in the order of the groups' first members."""
    pairs = coo_matrix((np.ones(len(tails)), (tails, heads)), shape=(count, count)).tocsr()
    return connected_components(pairs, directed=False)[1].astype(np.intp)
