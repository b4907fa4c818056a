"""Greedy merging one pair at a time, for any linkage.

A link between two clusters that have not merged yet waits in one sorted list. Any other link is in the care of the end
that merged last, and a heap holds each such cluster's cheapest link. So a merge costs one search among the neighbours
of the new cluster. A cluster with many neighbours becomes a hub: it is told only which neighbours are new or have
changed, and keeps what it knows about the rest in a `Frontier` that suits the linkage.

Every merge makes a cluster larger, so its size tells whether an entry about it is out of date.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from math import inf

import numpy as np

from ...arrays import Floats, blocks
from ...neighbours.graph import from_links
from .forest import Forest
from .linkage import NOBODY, Frontier, Linkage, Nearest

# The height, the two clusters' total size (so that ties make balanced trees), and each cluster with its size.
Entry = tuple[float, float, int, float, int, float]
END: Entry = (inf, 0, 0, 0, 0, 0)
MERGES_PER_REPORT = 16


def merge_one_by_one(forest: Forest, linkage: Linkage, heights: Floats) -> None:
    """Finish the forest, given the height of each of its links."""
    sizes, neighbourhood = linkage.sizes, _Neighbourhood(forest, linkage)
    untouched = _untouched_links(forest, sizes, heights)
    head, heap = next(untouched, END), [END]
    kept, gone, merge_heights = [], [], []
    while head is not END or heap[0] is not END:
        if listed := head < heap[0]:
            entry, head = head, next(untouched, END)
        else:
            entry = heappop(heap)
        height, _, cluster, size, other, other_size = entry
        if sizes[cluster] != size:
            continue
        if sizes[other] == other_size:
            if other_size > size:
                cluster, other = other, cluster
            kept.append(cluster)
            gone.append(other)
            merge_heights.append(height)
            if not len(kept) % MERGES_PER_REPORT:
                forest.report(len(kept))
            height, other = neighbourhood.merge(cluster, other)
        elif listed:
            continue
        else:
            height, other = neighbourhood.nearest(cluster)
        if height < inf:
            size, other_size = sizes[cluster], sizes[other]
            heappush(heap, (height, size + other_size, cluster, size, other, other_size))
    forest.record(np.array(kept, np.intp), np.array(gone, np.intp), np.array(merge_heights))


def _untouched_links(forest: Forest, sizes: list[float], heights: Floats) -> Iterator[Entry]:
    """The links in rising order, without those of clusters that have merged by the time their turn comes."""
    first_sizes = forest.sizes.tolist()
    order = np.argsort(heights, kind="stable")
    for rows in blocks(len(order), 1, 2**12):
        forest.report()
        links = order[rows]
        for height, one, other in zip(*(column[links].tolist() for column in (heights, forest.these, forest.those))):
            if sizes[one] == first_sizes[one] and sizes[other] == first_sizes[other]:
                yield height, sizes[one] + sizes[other], one, sizes[one], other, sizes[other]


class _Neighbourhood:
    """Who neighbours whom. A merge leaves the neighbours' own sets alone: old names are translated when read."""

    def __init__(self, forest: Forest, linkage: Linkage) -> None:
        graph = from_links(len(forest), forest.these, forest.those)
        self.linkage, self.name_of = linkage, linkage.names.__getitem__
        self.starts, self.first_neighbours = graph.indptr.data, graph.indices.data
        self.neighbours: dict[int, set[int]] = {}
        # Each hub's frontier, and the neighbours that have taken over their link with it since it last merged.
        self.hubs: dict[int, tuple[Frontier, set[int]]] = {}
        # For the other unions, the heights to their neighbours when they were made.
        self.options: dict[int, list[Nearest]] = {}
        self.turn, self.merged_at = 0, [0] * len(forest)

    def merge(self, kept: int, gone: int) -> Nearest:
        """Merge two clusters and search from their union."""
        linkage, hubs = self.linkage, self.hubs
        linkage.merge(kept, gone)
        hubs.pop(gone, None)
        self.options.pop(gone, None)
        self.turn = self.merged_at[kept] = self.merged_at[gone] = self.turn + 1
        fresh = self._take_neighbours(gone)
        if kept in hubs:
            known, changed = self.neighbours[kept], hubs[kept][1]
            fresh = fresh - known
            if changed:
                fresh.update(map(self.name_of, changed))
                changed.clear()
            fresh.discard(kept)
            known |= fresh
        else:
            fresh |= self._take_neighbours(kept)
            fresh.discard(kept)
            self.neighbours[kept] = fresh
            if len(fresh) >= linkage.hub_degree:
                hubs[kept] = linkage.frontier(kept), set()
        for other in fresh:
            if other in hubs:
                hubs[other][1].add(kept)
        if kept in hubs:
            return hubs[kept][0].nearest(fresh)
        self.options[kept] = options = linkage.heights(kept, fresh)
        return min(options, default=NOBODY)

    def nearest(self, cluster: int) -> Nearest:
        """Search again from a cluster whose nearest neighbour has merged with another."""
        if cluster in self.hubs:
            return self.hubs[cluster][0].nearest(())
        # The links to those that have merged since are in their care, and the others have not changed.
        merged_at, own_turn = self.merged_at, self.merged_at[cluster]
        self.options[cluster] = options = [
            option for option in self.options[cluster] if merged_at[option[1]] < own_turn
        ]
        return min(options, default=NOBODY)

    def _take_neighbours(self, cluster: int) -> set[int]:
        if cluster in self.neighbours:
            return set(map(self.name_of, self.neighbours.pop(cluster)))
        return set(map(self.name_of, self.first_neighbours[self.starts[cluster] : self.starts[cluster + 1]]))
