"""A reopened hierarchy that can be cut again and again, for the explorer. It writes nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from qgis.core import QgsExpression

from ...core.arrays import Bools, Ints
from ...core.cuts import Cuts
from ...core.sample_weights import weighted_rows
from ..reporter import Reporter
from ..results.clustering import Clustering
from ..settings import CutSettings
from ..sources import Source
from ..styles.clusters import cluster_style
from ..styles.style import Style
from .given_names import with_names
from .hierarchies import cut_tree
from .reopening import reopen_own_tree

MOST_SPLITS = 999

# The names that the user has typed, by the first position and the size of the branch.
TypedNames = dict[tuple[int, int], str]


class Cut(NamedTuple):
    result: Clustering
    nodes: Ints  # of each cluster
    typed_names: list[str]  # "" for a cluster that has a generated name


class Exploration:
    def __init__(self, source: Source, reporter: Reporter) -> None:
        (self.study, tree, linkage, self._leaf_field, self._positions), saved = reopen_own_tree(source, reporter)
        progress = reporter.stage("Cutting the tree", 1.0)
        most = min(len(weighted_rows(self.study.weights, len(self.study))), tree.n_parts + MOST_SPLITS)
        self.cuts = Cuts(tree, self._positions, max(most, tree.n_parts))
        self.saved, self.first_count = saved, min(saved.clusters, self.cuts.most)
        progress(0.3)
        self.explained = self.cuts.explained(self.study.prepared.scaled)
        self._ids = self.study.features.ids[self.study.table.rows]
        self._by_id = np.argsort(self._ids)
        progress(0.5)

        first = cut_tree(self.study, tree, linkage, CutSettings("count", self.first_count, 0.0))
        self.method, self.typed_names = first.method, TypedNames()
        nodes, colours = self._nodes(first), first.legend.colours
        if self.first_count == saved.clusters:
            places = self.cuts.starts[nodes].argsort().argsort().tolist()
            colours = [saved.colours[place] for place in places] if saved.colours else colours
            for node, place, generated in zip(nodes.tolist(), places, first.names):
                if saved.names and saved.names[place] != generated:
                    self.rename(node, saved.names[place])
        progress(0.8)
        self.colours = self.cuts.colours(nodes, colours, self.study.graph)

    def cut(self, count: int) -> Cut:
        """The clusters, numbers and names that `cuttree` gives."""
        own_nodes, labels = np.unique(self.cuts.nodes_of_tips(count), return_inverse=True)
        colours = [self.colours[node] for node in own_nodes.tolist()]
        result = Clustering(self.study, self.method, labels[self.cuts.tips], given_colours=colours)
        nodes = self._nodes(result)
        typed_names = list(map(self._typed_name, nodes.tolist())) if self.typed_names else [""] * count
        return Cut(with_names(result, typed_names, ()), nodes, typed_names)

    def rename(self, node: int, name: str) -> None:
        """The name passes to the larger part when the cluster splits. An empty one brings the generated name back."""
        self.typed_names[self._key(node)] = " ".join(name.split())

    def style(self, cut: Cut) -> Style:
        """The style that `cuttree` gives, drawn from the leaf field alone."""
        order, leaf = np.argsort(self.cuts.starts[cut.nodes]), QgsExpression.quotedColumnRef(self._leaf_field)
        search = _search(leaf, self.cuts.starts[cut.nodes[order]].tolist(), (order + 1).tolist())
        return cluster_style(cut.result.legend, f"CASE WHEN {leaf} > 0 THEN {search} END")

    def ids_under(self, nodes: Iterable[int]) -> list[int]:
        """The ids of the features in these branches."""
        is_under: Bools = np.zeros(self.cuts.most, bool)
        for node in nodes:
            is_under |= self.cuts.holds(node, self.cuts.starts[: self.cuts.most])
        return self._ids[is_under[self.cuts.tips]].tolist()

    def count_under(self, ids: Sequence[int]) -> Ints:
        """How many of these features lie under each node."""
        wanted = np.array(ids, np.int64)
        rows = self._by_id[np.searchsorted(self._ids, wanted, sorter=self._by_id) % len(self._ids)]
        positions, starts = np.sort(self._positions[rows[self._ids[rows] == wanted]]), self.cuts.starts
        return np.searchsorted(positions, starts + self.cuts.sizes) - np.searchsorted(positions, starts)

    def _nodes(self, result: Clustering) -> Ints:
        nodes = np.zeros(result.count, np.intp)
        nodes[result.labels] = self.cuts.nodes_of_tips(result.count)[self.cuts.tips]
        return nodes

    def _key(self, node: int) -> tuple[int, int]:
        return int(self.cuts.starts[node]), int(self.cuts.sizes[node])

    def _typed_name(self, node: int) -> str:
        parents, heirs = self.cuts.crown.parents, self.cuts.heirs
        while self._key(node) not in self.typed_names and parents[node] != node and heirs[parents[node]] == heirs[node]:
            node = parents[node]
        return self.typed_names.get(self._key(node), "")


def _search(leaf: str, starts: list[int], numbers: list[int]) -> str:
    """An expression that finds a feature's cluster by bisection. Each cluster is one run of leaves."""
    if len(numbers) == 1:
        return str(numbers[0])
    half = len(numbers) // 2
    before, after = _search(leaf, starts[:half], numbers[:half]), _search(leaf, starts[half:], numbers[half:])
    return f"CASE WHEN {leaf} <= {starts[half]} THEN {before} ELSE {after} END"
