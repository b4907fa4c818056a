"""The frontier of a hub whose links, once multiplied by some scale, never get cheaper as it grows."""

from __future__ import annotations

from collections.abc import Collection
from heapq import heappop, heappush, heapreplace
from typing import Callable

from .linkage import NOBODY, Nearest

Heights = Callable[[int, Collection[int]], list[Nearest]]

ROUNDING = 1e-14


class RisingFrontier:
    """An old value is a lower bound, so only the links that come to the top of a heap are brought up to date."""

    def __init__(self, cluster: int, sizes: list[float], heights: Heights, by_size: bool) -> None:
        """With `by_size`, what never falls is the height times the hub's size."""
        self.cluster, self.sizes, self.heights, self.by_size = cluster, sizes, heights, by_size
        # The bound, the neighbour, its size, and the hub's size and the height when they were last compared.
        self.heap: list[tuple[float, int, float, float, float]] = []

    def nearest(self, fresh: Collection[int]) -> Nearest:
        heap, sizes = self.heap, self.sizes
        size = sizes[self.cluster]
        scale = size if self.by_size else 1
        for height, other in self.heights(self.cluster, fresh):
            heappush(heap, (height * scale, other, sizes[other], size, height))
        while heap:
            bound, other, other_size, compared_at, height = heap[0]
            if sizes[other] != other_size:
                heappop(heap)
            elif compared_at == size:
                return height, other
            else:
                ((height, _),) = self.heights(self.cluster, (other,))
                # If rounding alone could lose a link its place, all the links tied with it would be compared again.
                if height * scale > bound * (1 + ROUNDING):
                    bound = height * scale
                heapreplace(heap, (bound, other, other_size, size, height))
        return NOBODY
