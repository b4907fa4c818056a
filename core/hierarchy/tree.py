"""The tree that every hierarchy returns, with its cuts and codes.

Nothing here recurses or assumes that heights rise: a tree can be one long chain, and a later merge can be lower.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, blocks, by_size, tops
from ..checks import check_cluster_count
from ..choices import CODE_STEPS, check_code_depth
from ..neighbours.graph import check_enough_clusters
from ..progress import Tick
from ..sample_weights import or_ones
from .merges import linkage_matrix

# A height or difference that equals the threshold but for rounding is not above it.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Tree:
    """`merges` is a SciPy linkage matrix in merge order: node `n_leaves + i` is made by row i.

    With detached parts it is a forest, and has one row fewer for each further part.
    """

    merges: Floats
    n_leaves: int
    weights: Floats | None = None  # of the leaves
    # Which leaves count as the earliest, if not those with the lowest numbers.
    ranks: Ints | None = None

    @property
    def n_parts(self) -> int:
        return self.n_leaves - len(self.merges)

    @property
    def n_nodes(self) -> int:
        return self.n_leaves + len(self.merges)

    @property
    def heights(self) -> Floats:
        return self.merges[:, 2]

    @cached_property
    def sizes(self) -> Ints:
        """The number of leaves under each node."""
        return np.concatenate([np.ones(self.n_leaves, np.intp), self.merges[:, 3].astype(np.intp)])

    @cached_property
    def parents(self) -> Ints:
        """Each node's parent; a root is its own."""
        parents = np.arange(self.n_nodes)
        parents[self.merges[:, :2].astype(np.intp)] = np.arange(self.n_leaves, self.n_nodes)[:, None]
        return parents

    @cached_property
    def children(self) -> Ints:
        """The left and right node of each merge. The left one holds the earliest feature."""
        pairs = self.merges[:, :2].astype(np.intp)
        swapped = self._earliest[pairs[:, 0]] > self._earliest[pairs[:, 1]]
        return np.where(swapped[:, None], pairs[:, ::-1], pairs)

    @cached_property
    def roots(self) -> Ints:
        """The top node of each part, by earliest feature."""
        roots = np.flatnonzero(self.parents == np.arange(self.n_nodes))
        return roots[np.argsort(self._earliest[roots])]

    @cached_property
    def starts(self) -> Ints:
        """The position, from 0, of each node's first leaf in the dendrogram."""
        left, right = self.children.T
        steps = np.zeros(self.n_nodes, np.intp)
        steps[right] = self.sizes[left]
        steps[self.roots] = np.cumsum(self.sizes[self.roots]) - self.sizes[self.roots]
        return self._path_sums(steps)

    def join_heights(self) -> Floats:
        """The height at which each feature first joined another; NaN if it never did. Weight 0 counts as no feature."""
        nodes: Ints = np.arange(self.n_leaves)
        if self.weights is not None and not self.weights.all():
            is_empty = self._node_sums(self.weights[:, None])[:, 0] == 0
            is_passed = np.append(np.zeros(self.n_leaves, bool), is_empty[self.children].any(axis=1))[self.parents]
            nodes = tops(np.where(is_passed, self.parents, np.arange(self.n_nodes)))[: self.n_leaves]
        heights = np.append(np.full(self.n_leaves, np.nan), self.heights)[self.parents[nodes]]
        heights[(self.parents[nodes] == nodes) | (or_ones(self.weights, self.n_leaves) == 0)] = np.nan
        return heights

    def node_means(self, values: Floats) -> Floats:
        """The column means of the features under each node; NaN under a node without any weight."""
        if self.weights is None:
            return self._node_sums(values) / self.sizes[:, None]
        sums = self._node_sums(np.column_stack([values * self.weights[:, None], self.weights]))
        return sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)

    def mean_gaps(self, values: Floats) -> Floats:
        """For each merge, the largest difference between the means of its two sides in any column."""
        means = self.node_means(values - values[0])
        return np.abs(np.nan_to_num(means[self.children[:, 0]] - means[self.children[:, 1]])).max(axis=1, initial=0.0)

    def codes_of(self, nodes: Ints, tick: Tick = tuple) -> list[str]:
        """Each node's path from its root: `1.` and then 1 for left or 2 for right, for up to 60 steps."""
        # A path is held as a number: bit i is set if step i goes right.
        right = self.children[:, 1][self._depths[self.children[:, 1]] <= CODE_STEPS]
        bits, parts = np.zeros((2, self.n_nodes), np.intp)
        bits[right], parts[self.roots] = 1 << (self._depths[right] - 1), np.arange(self.n_parts)
        tick()
        turns, roots = self._path_sums(bits), tops(self.parents)
        prefixes, codes = [f"{part + 1}." for part in range(self.n_parts)], []
        steps = np.arange(np.clip(self._depths.max(), 1, CODE_STEPS))
        for block in blocks(len(nodes), len(steps)):
            tick()
            some = nodes[block, None]
            letters = (ord("1") + (turns[some] >> steps & 1)) * (steps < self._depths[some])
            paths = letters.astype(np.uint32).view(f"U{len(steps)}").ravel().tolist()
            codes += [prefixes[part] + path for part, path in zip(parts[roots[nodes[block]]].tolist(), paths)]
        return codes

    def cut(self, n_clusters: int) -> Ints:
        """Labels for exactly `n_clusters` clusters: the last merges are undone. Largest cluster first."""
        check_cluster_count(n_clusters, self.n_leaves)
        check_enough_clusters(n_clusters, self.n_parts)
        return self._labels(np.arange(len(self.merges)) < self.n_leaves - n_clusters)

    def crown(self, n_clusters: int) -> tuple[Ints, Tree]:
        """The cut into `n_clusters`, and the small tree above the cut, whose leaves are those clusters."""
        labels = self.cut(n_clusters)
        merges = self.merges[self.n_leaves - n_clusters :]
        nodes = merges[:, :2].astype(np.intp)
        first_above = 2 * self.n_leaves - n_clusters
        by_rank = labels if self.ranks is None else labels[np.argsort(self.ranks)]
        pairs = np.where(nodes < first_above, by_rank[self._earliest[nodes]], nodes - first_above + n_clusters)
        ranks = np.unique(by_rank, return_index=True)[1]
        weights = None if self.weights is None else np.bincount(labels, self.weights).astype(float)
        return labels, Tree(linkage_matrix(pairs, merges[:, 2], n_clusters), n_clusters, weights, ranks)

    def cuts(self, counts: Sequence[int]) -> Iterator[Ints]:
        """Labels for several numbers of clusters, for little more than the price of one cut."""
        labels, crown = self.crown(max(counts))
        return (crown.cut(count)[labels] for count in counts)

    def cut_at_height(self, height: float) -> Ints:
        """Labels from just before the first merge that is higher than `height`."""
        return self._labels(np.maximum.accumulate(self.heights) <= height * (1 + ROUNDING))

    def cut_at_gap(self, values: Floats, gap: float) -> Ints:
        """Labels for the largest subtrees in which no merge joined sides whose means differ by more than `gap`."""
        noise = 8 * np.finfo(float).eps * np.abs(values).max(initial=0.0)
        kept = [True] * self.n_leaves
        narrow = self.mean_gaps(values) <= gap * (1 + ROUNDING) + noise
        for is_narrow, left, right in zip(narrow.tolist(), *self.children.T.tolist()):
            kept.append(is_narrow and kept[left] and kept[right])
        return self._labels(np.array(kept[self.n_leaves :], bool))

    def cut_at_depth(self, digits: int) -> Ints:
        """Labels for the features whose codes share their part and the first `digits` digits."""
        check_code_depth(digits)
        return self._labels(self._depths[self.n_leaves :] >= digits)

    @cached_property
    def _earliest(self) -> Ints:
        ranks = np.arange(self.n_leaves) if self.ranks is None else self.ranks.argsort().argsort()
        # Memory views are as quick as lists here, and a fifth of their size.
        earliest, (ones, others) = np.resize(ranks, self.n_nodes).data, self.merges[:, :2].astype(np.intp).T
        for node, one, other in zip(range(self.n_leaves, self.n_nodes), ones.data, others.data):
            left, right = earliest[one], earliest[other]
            earliest[node] = left if left < right else right
        return np.asarray(earliest)

    @cached_property
    def _depths(self) -> Ints:
        return self._path_sums((self.parents != np.arange(self.n_nodes)).astype(np.intp))

    def _node_sums(self, values: Floats) -> Floats:
        sums = np.concatenate([values, np.empty((len(self.merges), values.shape[1]))])
        for node, (left, right) in enumerate(zip(*self.merges[:, :2].astype(np.intp).T.tolist()), self.n_leaves):
            np.add(sums[left], sums[right], out=sums[node])
        return sums

    def _path_sums(self, steps: Ints) -> Ints:
        """The sum of `steps` from each node up to its root, by doubling the reach of every pointer."""
        top = self.n_nodes
        above = np.append(np.where(self.parents == np.arange(top), top, self.parents), top)
        sums = np.append(steps, 0)
        while above.min() < top:
            sums += sums[above]
            above = above[above]
        return sums[:top]

    def _labels(self, kept: Bools) -> Ints:
        """The clusters made by the kept merges, which must include all merges below them."""
        is_kept = np.concatenate([np.zeros(self.n_leaves, bool), kept])
        above = np.where(is_kept[self.parents], self.parents, np.arange(self.n_nodes))
        return by_size(tops(above)[: self.n_leaves], weights=self.weights)[0]
