"""The neighbour graph: a symmetric boolean CSR matrix with sorted indices and an empty diagonal."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..arrays import Ints
from ..errors import ClusteringError

if TYPE_CHECKING:
    from typing import TypeAlias

Graph: TypeAlias = sparse.csr_matrix


def from_links(count: int, tails: Ints, heads: Ints) -> Graph:
    """The graph of `count` features with the given links, which may repeat, loop or run one way."""
    distinct = tails != heads
    cells = np.ones(int(distinct.sum()), bool), (tails[distinct], heads[distinct])
    # Only by way of COO does SciPy 1.13.0 merge repeated cells and sort the others.
    one_way = sparse.coo_matrix(cells, shape=(count, count)).tocsr()
    return one_way + one_way.T


def as_graph(neighbours: object, count: int) -> Graph:
    """Any adjacency matrix as a graph. A non-zero entry in either direction is a link."""
    try:
        matrix = sparse.coo_matrix(neighbours)
    except (TypeError, ValueError) as error:
        raise ClusteringError(f"The neighbours must be a SciPy sparse adjacency matrix ({error}).") from error
    if matrix.shape != (count, count):
        raise ClusteringError(
            f"The neighbour matrix is {matrix.shape[0]:,} x {matrix.shape[1]:,}, but there are {count:,} features. "
            "Give it one row and one column per feature."
        )
    return from_links(count, *matrix.nonzero())


def links(graph: Graph) -> tuple[Ints, Ints]:
    """Each link once, as its lower and its higher feature."""
    rows = np.repeat(np.arange(graph.shape[0], dtype=np.intp), np.diff(graph.indptr))
    upper = rows < graph.indices
    return rows[upper], graph.indices[upper].astype(np.intp)


def parts(graph: Graph) -> tuple[int, Ints]:
    """The number of detached parts, and each feature's part."""
    count, labels = connected_components(graph, directed=False)
    return int(count), labels.astype(np.intp)


def between_groups(graph: Graph, labels: Ints, count: int) -> Graph:
    """The graph in which each of `count` groups of features is one node."""
    tails, heads = links(graph)
    return from_links(count, labels[tails], labels[heads])


def check_enough_clusters(n_clusters: int, part_count: int) -> None:
    if n_clusters < part_count:
        raise ClusteringError(
            f"The neighbours form {part_count:,} detached parts, so {n_clusters:,} connected clusters cannot cover "
            f"them. Ask for {part_count:,} clusters or more, or link the parts."
        )
