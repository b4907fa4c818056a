"""The connected components of a list of pairs."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from .arrays import Ints


def components(count: int, ones: Ints, others: Ints) -> tuple[int, Ints]:
    """The number of sets into which the pairs join `count` items, and the set of each item."""
    return connected_components(coo_matrix((np.ones(len(ones), bool), (ones, others)), (count, count)), directed=False)
