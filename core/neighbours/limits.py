"""The limit on the number of links, and a collector that keeps to it."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints
from ..errors import ClusteringError
from .graph import Graph, from_links

# A million features with 60 neighbours each. Building the graph then takes about 1 GB.
MAX_LINKS = 30_000_000
# Few enough to leave the user free to cancel.
MERGED_AT_ONCE = 2**21


def check_link_count(links: float, remedy: str) -> None:
    if links > MAX_LINKS:
        raise ClusteringError(f"These neighbours would need more than {MAX_LINKS:,} links, the limit. {remedy}")


class Links:
    """Gathers the links between `count` features, batch by batch."""

    def __init__(self, count: int, remedy: str) -> None:
        self.count = count
        self.remedy = remedy
        self._graph = Graph((count, count), dtype=bool)
        self._waiting: list[Ints] = []
        self._waiting_count = 0

    def add(self, these: Ints, those: Ints) -> None:
        self._waiting.append(np.array([these, those], np.int32))
        self._waiting_count += len(these)
        if self._waiting_count > MERGED_AT_ONCE:
            self.graph()

    def graph(self) -> Graph:
        if self._waiting:
            self._graph += from_links(self.count, *np.hstack(self._waiting))
            self._waiting, self._waiting_count = [], 0
            check_link_count(self._graph.nnz / 2, self.remedy)
        return self._graph
