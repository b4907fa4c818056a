"""The shortest gap from each detached part to another, from outline to outline.

This is one round of the dual-tree Boruvka method (March, Ram and Gray 2010). One search of a box tree serves all parts:
it drops two boxes that hold one and the same part, or that lie further apart than the best gap yet of every part in
them. It takes about n log n in the vertices, and memory is linear.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints, blocks, least_of_each
from ..geometry.boxes import BoxTree
from ..geometry.segments import SegmentChains, closest_approach, dot
from ..progress import Progress, rising


class PartLimits:
    """Which nodes of a tree may hold different parts that are nearer than the limit of one of them.

    A part with a negative limit looks for nothing, but can be found.
    """

    def __init__(self, tree: BoxTree, leaf_parts: Ints, limits: Floats) -> None:
        self.tree, self.leaf_parts, self.limits = tree, leaf_parts, limits.copy()
        # -1 for a node that holds several parts.
        self.node_parts = tree.gather(leaf_parts, lambda left, right: np.where(left == right, left, -1))
        self.node_limits = tree.gather(limits[leaf_parts], np.maximum)

    def of_pairs(self, left: Ints, right: Ints) -> Floats:
        nodes = np.array([left, right])
        owners = self.node_parts[nodes]
        return np.where(owners < 0, self.node_limits[nodes], self.limits[owners]).max(axis=0)

    def are_near(self, left: Ints, right: Ints) -> Bools:
        owners = self.node_parts[left]
        result = (owners != self.node_parts[right]) | (owners < 0)
        left, right = left[result], right[result]
        result[result] = self.tree.separation(left, right) < self.of_pairs(left, right)
        return result


class GapSearch(PartLimits):
    """The tree's leaves are the chains. Each part's limit falls as shorter gaps are found."""

    def __init__(self, chains: SegmentChains, tree: BoxTree, labels: Ints, limits: Floats) -> None:
        super().__init__(tree, labels[chains.features], limits)
        self.chains = chains
        self.ends = np.full((2, len(limits)), -1, np.intp)
        self.first_chains = tree.gather(np.arange(tree.leaf_count), lambda left, right: left)

    def run(self, lefts: Ints, rights: Ints, progress: Progress) -> tuple[Floats, Ints]:
        """Each part's shortest gap under these pairs of nodes, and the features at its ends (2 x parts), or -1."""
        # Chains that follow each other along the tree's curve give every part a first, mostly short, gap.
        last_chains = self.tree.gather(np.arange(self.tree.leaf_count), lambda left, right: right)
        self._try_first_vertices(last_chains[lefts], self.first_chains[rights])
        self.node_limits = self.tree.gather(self.limits[self.leaf_parts], np.maximum)
        advance = rising(progress)
        for left, right in self.tree.search(lefts, rights, self._is_promising, advance):
            for block in blocks(len(left), 64):
                advance(0)
                self._try_segments(left[block], right[block])
        return self.limits, self.ends

    def _is_promising(self, left: Ints, right: Ints) -> Bools:
        is_near = self.are_near(left, right)
        self._try_first_vertices(self.first_chains[left[is_near]], self.first_chains[right[is_near]])
        return is_near

    def _try_first_vertices(self, left: Ints, right: Ints) -> None:
        steps = self.chains.at(self.chains.firsts[left]) - self.chains.at(self.chains.firsts[right])
        self._offer(left, right, np.sqrt(dot(steps, steps)))

    def _try_segments(self, left: Ints, right: Ints) -> None:
        margins = np.tile(self.of_pairs(left, right), (self.chains.vertices.shape[1], 1))
        rows, ones, others = self.chains.close_segments(left, right, margins)
        gaps, _, _ = closest_approach(self.chains.segments(ones), self.chains.segments(others))
        self._offer(left[rows], right[rows], gaps)

    def _offer(self, left: Ints, right: Ints, gaps: Floats) -> None:
        ones, others = self.leaf_parts[left], self.leaf_parts[right]
        for owners in (ones, others):
            better = np.flatnonzero((gaps < self.limits[owners]) & (ones != others))
            best = better[least_of_each(owners[better], gaps[better])]
            self.limits[owners[best]] = gaps[best]
            self.ends[:, owners[best]] = self.chains.features[np.array([left[best], right[best]])]
