"""Where the top of a tree is drawn, in a square from 0 to 1."""

from __future__ import annotations

import numpy as np

from ...core.cuts import Cuts

# Detached parts that do not split within the view are drawn only up to this many, largest first.
MOST_WHOLE_PARTS = 20


class TreeLayout:
    """The tree down to its cut into `span` clusters.

    Merges rise in their order, even if a later one is lower, so that a level line always makes a cut and each cut has
    room to be dragged to. Half of the scale goes by height, and half is shared equally; likewise for the tips' widths.
    """

    def __init__(self, cuts: Cuts, span: int) -> None:
        self.cuts, self.span = cuts, span
        crown, nodes = cuts.crown, np.unique(cuts.nodes_of_tips(span))
        whole = nodes[crown.parents[nodes] == nodes]
        tips = np.setdiff1d(nodes, whole[np.argsort(-cuts.sizes[whole], kind="stable")][MOST_WHOLE_PARTS:])
        self.tips = tips[np.argsort(cuts.starts[tips])]
        self.forks = np.arange(cuts.split(span) + 1, crown.n_nodes)
        self.hidden_parts = len(nodes) - len(tips)

        edges = np.append(0.0, np.cumsum(cuts.sizes[self.tips] / cuts.sizes[tips].sum() + 1 / len(tips)) / 2)
        self.lefts, self.rights, self.xs, self.ys = np.full((4, crown.n_nodes), np.nan)
        self.lefts[self.tips], self.rights[self.tips] = edges[:-1], edges[1:]
        self.xs[self.tips], self.ys[self.tips] = (edges[:-1] + edges[1:]) / 2, 0.0
        for fork, (left, right) in zip(self.forks.tolist(), crown.children[self.forks - cuts.most].tolist()):
            self.lefts[fork], self.rights[fork] = self.lefts[left], self.rights[right]
            self.xs[fork] = (self.xs[left] + self.xs[right]) / 2

        heights = np.maximum.accumulate(crown.heights[self.forks - cuts.most])
        rises = heights - heights[:1] if len(heights) and heights[-1] > heights[0] else np.arange(len(heights))
        order = np.arange(1, len(heights) + 1) / max(len(heights), 1)
        self.ys[self.forks] = 0.47 * (order + rises / (rises.max(initial=0) or 1))
        self._levels = np.concatenate([[0.0], self.ys[self.forks], [1.0]])

    @property
    def nodes(self) -> list[int]:
        return [*self.tips.tolist(), *self.forks.tolist()]

    def top_of(self, node: int) -> float:
        """Where the stem above a node ends."""
        parent = self.cuts.crown.parents[node]
        return 1.0 if parent == node else float(self.ys[parent])

    def level_of(self, count: int) -> float:
        return float(self._levels[self.span - count : self.span - count + 2].mean())

    def count_at(self, y: float) -> int:
        return self.span - int(np.searchsorted(self.ys[self.forks], y))
