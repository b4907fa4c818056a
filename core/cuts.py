"""The cuts of a tree into few clusters, as one sequence of splits: their members, their fit and lasting colours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .arrays import Bools, Floats, Ints, group_means, tops
from .colours import further_colours
from .hierarchy.tree import Tree
from .neighbours.graph import Graph, between_groups, from_links, links
from .quality import sums_of_squares


class Cuts:
    """Every cut into at most `most` clusters. A node is one of `crown`, whose leaves, the tips, are the finest cut.

    The features under a node lie at the positions from `starts[node]` on, and there are `sizes[node]` of them.
    """

    def __init__(self, tree: Tree, positions: Ints, most: int) -> None:
        self.fewest, self.most = tree.n_parts, most
        self.tips, crown = replace(tree, ranks=positions).crown(most)
        self._tip_masses = np.bincount(self.tips, tree.weights).astype(float)
        self.crown = replace(crown, weights=self._tip_masses)
        in_order = np.bincount(self.tips)[np.argsort(crown.starts[:most])]
        edges = np.append(0, np.cumsum(in_order))
        self.starts = edges[crown.starts]
        self.sizes = edges[crown.starts + crown.sizes] - self.starts
        self._weights = tree.weights

    def split(self, count: int) -> int:
        """The node that is whole in `count` clusters, and split in one more."""
        return 2 * self.most - count - 1

    def holds(self, node: int, positions: Ints) -> Bools:
        return (positions >= self.starts[node]) & (positions < self.starts[node] + self.sizes[node])

    def nodes_of_tips(self, count: int) -> Ints:
        """The node that holds each tip in the cut into `count` clusters."""
        parents = self.crown.parents
        return tops(np.where(parents <= self.split(count), parents, np.arange(len(parents))))[: self.most]

    @cached_property
    def masses(self) -> Floats:
        """The weight of each node, or else its features."""
        return replace(self.crown, weights=None).node_means(self._tip_masses[:, None])[:, 0] * self.crown.sizes

    @cached_property
    def heirs(self) -> Ints:
        """For each node, the tip that is reached by always taking the larger part."""
        pairs, below = self.crown.children, np.arange(self.crown.n_nodes)
        # Rounding keeps a tie from being decided by the order of a sum.
        shares = (self.masses / self.masses.max()).round(10)
        below[self.most :] = pairs[np.arange(len(pairs)), shares[pairs].argmax(axis=1)]
        return tops(below)

    def explained(self, values: Floats) -> Floats:
        """The share of the variance that each cut explains, from the fewest clusters to the most."""
        between, within = sums_of_squares(values, self.tips, self._weights)
        means = self.crown.node_means(group_means(values - values[0], self.tips, self.most, self._weights))
        left, right = self.crown.children.T
        gaps = np.nan_to_num((means[left] - means[right]) ** 2).sum(axis=1)
        losses = gaps * self.masses[left] * self.masses[right] / np.maximum(self.masses[self.most :], 1e-300)
        return np.maximum(between - np.append(0.0, np.cumsum(losses)), 0.0)[::-1] / (between + within or 1.0)

    def colours(self, nodes: Ints, given: Sequence[str], neighbours: Graph | None) -> list[str]:
        """A colour for each node, such that the larger part of a split keeps it. The `nodes` of one cut have theirs.

        The smaller part gets one that differs from those of the larger part and of its `neighbours` at that moment.
        """
        tails, heads = links(between_groups(neighbours, self.tips, self.most)) if neighbours is not None else ([], [])
        ends = np.array([tails, heads], np.intp)
        births, starts = np.zeros(self.most, np.intp), self.starts[: self.most]
        births[self.heirs[nodes]] = np.arange(len(nodes))
        current = births[self.heirs[self.nodes_of_tips(len(nodes))]]
        pairs = [np.empty((2, 0), np.intp)]
        for count in range(len(nodes), self.most):
            node = self.split(count)
            (part,) = (each for each in self.crown.children[node - self.most] if self.heirs[each] != self.heirs[node])
            births[self.heirs[part]] = count
            current[self.holds(part, starts)] = count
            sides = current[ends]
            pairs += [sides[:, (sides == count).any(axis=0)], np.array([[count], [births[self.heirs[node]]]])]
        colours = further_colours(given, from_links(self.most, *np.hstack(pairs)))
        return [colours[birth] for birth in births[self.heirs].tolist()]
