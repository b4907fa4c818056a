"""What stays together when a map is clustered in many ways. Memory is linear in the features and links."""

from __future__ import annotations

import numpy as np

from .arrays import Floats, Ints, by_size
from .comparison import Comparison, compare
from .neighbours.graph import Graph, from_links, links, parts


class Tally:
    """Counts, variant by variant, which features keep their region and which links are borders."""

    def __init__(self, labels: Ints, graph: Graph) -> None:
        self.labels = labels
        self.these, self.those = links(graph)
        self.variants = 0
        self._kept = np.zeros(len(labels))
        self._cut = (labels[self.these] != labels[self.those]).astype(float)

    def add(self, variant: Ints) -> Comparison:
        comparison = compare(self.labels, variant)
        self.variants += 1
        self._kept += comparison.partners[variant] == self.labels
        self._cut += variant[self.these] != variant[self.those]
        return comparison

    @property
    def stability(self) -> Floats:
        """For each feature, the share of the variants that put it in the region matching its own."""
        return self._kept / self.variants

    @property
    def border_shares(self) -> Floats:
        """For each link, the share of the runs, the main one included, in which it crosses a border."""
        return self._cut / (self.variants + 1)

    def cores(self, least_stability: float) -> Ints:
        """Labels for the connected groups of two or more stable features of one region; -1 outside them."""
        stable = self.stability >= least_stability - 1e-9
        inside = stable[self.these] & stable[self.those] & (self.labels[self.these] == self.labels[self.those])
        groups = by_size(parts(from_links(len(self.labels), self.these[inside], self.those[inside]))[1])[0]
        return np.where(np.bincount(groups)[groups] > 1, groups, -1)
