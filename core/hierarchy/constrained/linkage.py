"""What merging one pair at a time needs to know of a linkage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from math import inf
from typing import Protocol

from ...arrays import Floats, blocks
from ...progress import Tick

# The least height from a cluster, and the neighbour at that height.
Nearest = tuple[float, int]
NOBODY: Nearest = (inf, -1)


class Frontier(Protocol):
    """What a hub remembers about its neighbours from one merge to the next."""

    def nearest(self, fresh: Collection[int]) -> Nearest:
        """Take in the `fresh` neighbours and search. One that has merged since it was last fresh may be passed over."""


class Linkage(ABC):
    """Clusters made of the first clusters, which are their members. A union has the name of the one that is kept."""

    # The number of neighbours from which a frontier pays.
    hub_degree: int

    def __init__(self, sizes: Floats, tick: Tick) -> None:
        self.tick = tick
        # The number of features; 0 once the cluster is gone.
        self.sizes: list[float] = sizes.tolist()
        # The cluster that each member is now in.
        self.names = list(range(len(sizes)))
        # Members are only ever added at the end.
        self.members: list[list[int]] = []
        for rows in blocks(len(sizes), 4):
            tick()
            self.members += [[cluster] for cluster in self.names[rows]]

    def merge(self, kept: int, gone: int) -> None:
        names, moved = self.names, self.members[gone]
        for member in moved:
            names[member] = kept
        self.members[kept] += moved
        moved.clear()
        self.sizes[kept] += self.sizes[gone]
        self.sizes[gone] = 0

    @abstractmethod
    def heights(self, cluster: int, others: Collection[int]) -> list[Nearest]:
        """Each of the others with its height, in any order."""

    @abstractmethod
    def frontier(self, cluster: int) -> Frontier: ...
