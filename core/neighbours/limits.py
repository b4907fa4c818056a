"""The limit on the number of links, and a collector that keeps to it."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..arrays import Ints
from ..errors import ClusteringError
from .graph import Graph, from_links

# A million features with 60 neighbours each. Building the graph then takes about 1 GB.
MAX_LINKS = 30_000_000


def check_link_count(links: float, remedy: str) -> None:
    if links > MAX_LINKS:
        raise ClusteringError(f"These neighbours would need more than {MAX_LINKS:,} links, the limit. {remedy}")


class Links:
    """Gathers the links between `count` features, batch by batch."""

    def __init__(self, count: int, remedy: str) -> None:
        self.count = count
        self.remedy = remedy
        self._batches = [np.empty((2, 0), np.int32)]
        self._gathered = 0

    def add(self, these: Ints, those: Ints) -> None:
        self._batches.append(np.array([np.minimum(these, those), np.maximum(these, those)], np.int32))
        self._gathered += len(these)
        if self._gathered > 1.25 * MAX_LINKS:
            self._batches = [np.array(sparse.triu(self.graph()).nonzero(), np.int32)]
            self._gathered = self._batches[0].shape[1]

    def graph(self) -> Graph:
        self._batches = [np.hstack(self._batches)]
        graph = from_links(self.count, *self._batches[0])
        check_link_count(graph.nnz / 2, self.remedy)
        return graph
