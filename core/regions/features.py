"""The callers' arrays as the graph that the search starts on, and the search's answer as the callers' labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, dijkstra

from ..arrays import Floats, Ints, group_means, least_in_runs
from ..checks import LARGEST_VALUE
from ..components import components
from ..distances import middle_values
from ..errors import ClusteringError
from ..hierarchy.weightless import with_values_of_hosts
from ..neighbours.graph import Graph, from_links, links, parts
from ..progress import Tick
from ..reproducible import mean, squared_lengths, total
from ..sample_weights import relative
from . import tuning
from .budget import Budget
from .coarse import CoarseGraph


@dataclass(frozen=True, eq=False)
class Regions:
    """Each feature's region, from 0, and the within-region sum of squares."""

    labels: Ints
    inertia: float

    @classmethod
    def of(cls, table: Floats, labels: Ints, weights: Floats | None = None) -> Regions:
        centred = table - middle_values(table)
        squares = squared_lengths(centred - group_means(centred, labels, labels.max() + 1, weights)[labels])
        return cls(labels, float((squares if weights is None else squares * weights).sum()))


class FeatureMap:
    """The features' links, with the length of border that each stands for: 1 each if the lengths are not known."""

    def __init__(self, graph: Graph, border_lengths: object) -> None:
        self.part_count, self.part_of = parts(graph)
        self.tails, self.heads = links(graph)
        self.lengths = _link_lengths(border_lengths, self.tails, self.heads, len(self.part_of))
        self.has_lengths = bool(self.lengths.any())
        if not self.has_lengths:
            self.lengths = np.ones(len(self.tails))
        # Nodes are numbered breadth first, since neighbours that lie close in memory make every round faster.
        firsts = np.unique(self.part_of, return_index=True)[1]
        chained = (graph + from_links(len(self.part_of), firsts[:-1], firsts[1:])).sorted_indices()
        order = breadth_first_order(chained, 0, return_predecessors=False)
        self.rows = order[np.argsort(self.part_of[order], kind="stable")]
        self.node_of = np.argsort(self.rows)

    def border(self, labels: Ints) -> float:
        """The length of border between features with different labels."""
        return total(self.lengths[labels[self.tails] != labels[self.heads]])

    def nodes(
        self, table: Floats, sizes: Floats, length_share: float, corners: bool = False, weights: Floats | None = None
    ) -> CoarseGraph:
        """The features as nodes, with the values scaled to a total variance of 1.

        A link of median length has a border of 1, of which `length_share` goes by length and the rest is fixed.
        Without `corners`, a link of no length is dropped unless it joins parts that nothing else joins.
        """
        count, has_length = len(table), self.lengths > 0
        weights = np.ones(count) if weights is None else weights
        centred = np.ascontiguousarray((table - middle_values(table)).T)
        centred -= [[total(weights * row) / total(weights)] for row in centred]
        spread = np.sqrt(total(weights * centred * centred) / total(weights)) or 1
        kept = has_length | corners
        if not kept.all():
            solid = components(count, self.tails[has_length], self.heads[has_length])
            kept |= solid[self.tails] != solid[self.heads]
        usual = np.median(self.lengths[has_length]) if has_length.any() else 1
        # Multiples of a power of 2 add up exactly, in any order.
        borders = np.ceil(1024 * (1 - length_share + length_share * self.lengths[kept] / usual)) / 1024
        ends = self.node_of[self.tails[kept]], self.node_of[self.heads[kept]]
        matrix = sparse.coo_matrix((borders, (np.maximum(*ends), np.minimum(*ends))), (count, count)).tocsr().tocoo()
        return CoarseGraph(
            np.vstack([weights, weights * centred / spread]).take(self.rows, axis=1),
            np.atleast_2d(sizes).take(self.rows, axis=1),
            self.part_of[self.rows].astype(np.intp),
            np.zeros(count, bool),
            matrix.row.astype(np.intp),
            matrix.col.astype(np.intp),
            matrix.data,
            total(weights),
        )


def weighted_values(table: Floats, weights: Floats | None, graph: Graph, tick: Tick) -> tuple[Floats, Floats | None]:
    """The values and weights to search with. A node needs some weight, so one without gets the values of its host."""
    shares = relative(weights)
    if shares is None:
        return table, None
    return with_values_of_hosts(table, shares, graph, tick), np.maximum(shares, tuning.LEAST_WEIGHT)


def _link_lengths(border_lengths: object, tails: Ints, heads: Ints, count: int) -> Floats:
    if border_lengths is None or not len(tails):
        return np.zeros(len(tails))
    try:
        matrix = sparse.coo_matrix(border_lengths, dtype=float).tocsr()
    except (TypeError, ValueError) as error:
        raise ClusteringError(f"The border lengths must be a SciPy sparse matrix of numbers ({error}).") from error
    if matrix.shape != (count, count) or not ((matrix.data >= 0) & (matrix.data <= LARGEST_VALUE)).all():
        raise ClusteringError(
            f"The border lengths must be a {count:,} x {count:,} matrix, like the neighbours, of finite lengths from 0."
        )
    return np.asarray(matrix.maximum(matrix.T)[tails, heads]).ravel()


def with_location(nodes: CoarseGraph, weight: float, budget: Budget) -> CoarseGraph:
    """The nodes with further values that stand in for coordinates: link counts to a few distant landmarks."""
    graph, nearest = nodes.matrix(nodes.borders), np.zeros(len(nodes))
    rows: list[Floats] = []
    for _ in range(tuning.LANDMARKS + 1):
        budget.report()
        landmarks = least_in_runs(nodes.parts, -nearest)
        steps = dijkstra(graph, directed=False, indices=landmarks, unweighted=True, min_only=True)
        nearest = np.minimum(nearest, steps) if len(rows) > 1 else steps
        rows.append((steps - mean(steps)) * np.sqrt(weight))
    location = np.array(rows[1:])  # the first walk only finds a landmark to start from
    moments = location * nodes.moments[0]
    total_squares = nodes.total_squares + total(moments * location)
    return replace(nodes, moments=np.vstack([nodes.moments, moments]), total_squares=total_squares)


def border_factor(compactness: float, most: float) -> float:
    """The cost of borders as a multiple of the usual one: 0, 1 and `most` for a compactness of 0, a half and 1."""
    if not isinstance(compactness, Real) or not 0 <= compactness <= 1:
        raise ClusteringError(f"The compactness must be a number from 0 to 1, not {compactness}.")
    share = float(compactness)
    return share / (1 - share + (2 * share - 1) / most)
