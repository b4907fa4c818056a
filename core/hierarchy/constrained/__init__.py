"""Exact agglomerative clustering in which only neighbouring clusters may merge."""

from __future__ import annotations

import heapq

import numpy as np

from ...arrays import Floats
from ...choices import CENTRE_LINKAGES
from ...distances import Space
from ...neighbours.graph import Graph, links
from ...progress import Progress


def constrained_merges(space: Space, linkage: str, graph: Graph, progress: Progress) -> Floats:
    """A SciPy linkage matrix in the order of greedy merging, with one row fewer for each further detached part."""
    count = len(space)
    centres = np.concatenate([space.points, space.points])
    sizes = np.ones(2 * count)
    members = {leaf: [leaf] for leaf in range(count)}
    around = {leaf: set(row.tolist()) for leaf, row in enumerate(np.split(graph.indices, graph.indptr[1:-1]))}

    def heights(node: int, others: list[int]) -> list[float]:
        if linkage not in CENTRE_LINKAGES:
            reduce = {"single": np.min, "complete": np.max, "average": np.mean}[linkage]
            return [reduce(space.cross(centres[members[node]], centres[members[other]])) for other in others]
        norms = space.norms(centres[others] - centres[node])
        if linkage == "ward":
            norms *= np.sqrt(2 / (1 / sizes[others] + 1 / sizes[node]))
        return space.from_norm(norms).tolist()

    these, those = links(graph)
    heap = list(zip(space.paired(centres[these], centres[those]).tolist(), those.tolist(), these.tolist()))
    heapq.heapify(heap)
    merges: list[tuple[int, int, float, float]] = []
    while heap:
        height, high, low = heapq.heappop(heap)
        if low in around and high in around:
            node = count + len(merges)
            sizes[node] = sizes[low] + sizes[high]
            share = 0.5 if linkage == "median" else sizes[high] / sizes[node]
            centres[node] = centres[low] + share * (centres[high] - centres[low])
            members[node] = members.pop(low) + members.pop(high)
            around[node] = (around.pop(low) | around.pop(high)) - {low, high}
            others = list(around[node])
            for other, cost in zip(others, heights(node, others)):
                around[other] -= {low, high}
                around[other].add(node)
                heapq.heappush(heap, (cost, node, other))
            merges.append((low, high, height, sizes[node]))
            progress(len(merges) / count)
    return np.array(merges, float).reshape(-1, 4)
