"""The clusters so far, their links and the merges that made them. One engine can hand it on to the next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, TypeVar

import numpy as np

from ...arrays import Floats, Ints, blocks, group_starts, pair_keys, tops
from ...distances import Space
from ...neighbours.graph import Graph, links
from ...progress import Progress

Numbers = TypeVar("Numbers", Ints, Floats)


@dataclass(frozen=True)
class Renumbering:
    """Each old cluster's new number, and the old links in the order of the new.

    The `same` links stay single. Each run of the `moved` ones, from one of `starts` to the next, becomes one link.
    """

    clusters: Ints
    same: Ints
    moved: Ints
    starts: Ints

    def greatest(self, values: Numbers) -> Numbers:
        """For each new link, the greatest value of the old links that became it."""
        return np.concatenate([values[self.same], np.maximum.reduceat(values[self.moved], self.starts)])


class Forest:
    """Clusters are numbered from 0 without gaps. Link i joins `these[i]` to the higher `those[i]`; none repeats.

    A merge is written as the cluster that is kept and the one that is gone into it.
    """

    def __init__(self, graph: Graph, progress: Progress) -> None:
        self.n_leaves: int = graph.shape[0]
        self.these, self.those = links(graph)
        self.sizes: Floats = np.ones(self.n_leaves)
        # One feature of each cluster, which names it in the record of merges.
        self.leaves: Ints = np.arange(self.n_leaves)
        self._record: list[tuple[Ints, Ints, Floats]] = [(self.leaves[:0], self.leaves[:0], np.empty(0))]
        self._progress = progress
        self._done = 0

    def __len__(self) -> int:
        return len(self.sizes)

    def report(self, unrecorded: int = 0) -> None:
        """Tell the user how far the work is, counting merges that are made but not yet recorded."""
        self._done = max(self._done, self.n_leaves - len(self) + unrecorded)
        self._progress(self._done / self.n_leaves)

    def over_links(self, measure: Callable[[Ints, Ints], Floats]) -> Floats:
        """What `measure` gives for the two ends of each link."""
        values = np.empty(len(self.these))
        for rows in blocks(len(values), 32):
            self.report()
            values[rows] = measure(self.these[rows], self.those[rows])
        return values

    def link_norms(self, space: Space) -> Floats:
        """The length of each link, while the clusters are still the points of `space`."""
        points = space.points
        return self.over_links(lambda these, those: space.norms(points.take(these, 0) - points.take(those, 0)))

    def record(self, kept: Ints, gone: Ints, heights: Floats) -> None:
        """Note these merges, in order, and leave the clusters as they are."""
        self._record.append((self.leaves[kept], self.leaves[gone], heights))

    def merge(self, kept: Ints, gone: Ints, heights: Floats) -> Renumbering:
        """Record these merges, in order, and renumber the clusters and links."""
        self.record(kept, gone, heights)
        heirs, alive = np.arange(len(self)), np.ones(len(self), bool)
        heirs[gone], alive[gone] = kept, False
        numbers = (np.cumsum(alive) - 1)[tops(heirs)]
        self.leaves, self.sizes = self.leaves[alive], np.bincount(numbers, self.sizes).astype(float)
        self.report()

        grown = np.zeros(len(self), bool)
        grown[numbers[kept]] = True
        these, those = numbers[self.these], numbers[self.those]
        touched = grown[these] | grown[those]
        same, moved = np.flatnonzero(~touched), np.flatnonzero(touched & (these != those))
        keys = pair_keys(these[moved], those[moved])
        order = np.argsort(keys)
        keys = keys[order]
        starts = group_starts(keys)
        keys = keys[starts]
        self.these = np.concatenate([these[same], keys >> 32])
        self.those = np.concatenate([those[same], keys & 0xFFFFFFFF])
        self.report()
        return Renumbering(numbers, same, moved[order], starts)

    def merges(self) -> tuple[Ints, Floats]:
        """The two nodes and the height of each merge. Merge i makes node `n_leaves + i`."""
        kept, gone, heights = (np.concatenate(column) for column in zip(*self._record))
        order = np.argsort(kept.astype(np.int64) << 32 | np.arange(len(kept)))
        names, nodes = kept[order], self.n_leaves + order
        again = names[1:] == names[:-1]
        kept[order[1:][again]] = nodes[:-1][again]
        latest = np.arange(self.n_leaves)
        np.maximum.at(latest, names, nodes)
        return np.column_stack([kept, latest[gone]]), heights
