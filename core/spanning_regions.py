"""SKATER and REDCAP: regions made by cutting a spanning tree of the neighbours.

SKATER's tree is the minimum spanning tree of the links, by the distance between their two features' values. REDCAP's
tree comes from a constrained hierarchy: each merge adds the shortest link between the two clusters that it joins.

Removing a link from a tree leaves two connected regions. The methods remove one link after another, each time the one
that lowers the within-region sum of squares most. We try every link, where the SKATER paper offers a search that may
miss the best. That is cheap, because in depth-first order every branch is a run of rows, whose sum is the difference
of two running sums. A cut takes time in proportion to the region that it divides.
"""

from __future__ import annotations

import heapq

import numpy as np

from .arrays import ArrayLike, Floats, Ints, by_size, members, range_minima, stable_order
from .checks import as_table, check_choice, check_cluster_count
from .choices import SKATER_METHODS
from .distances import Space, as_space
from .errors import ClusteringError
from .hierarchy.agglomerative import agglomerate
from .hierarchy.tree import Tree
from .hierarchy.weightless import with_values_of_hosts
from .neighbours.graph import Graph, as_graph, check_enough_clusters, links, parts
from .neighbours.spanning import depth_first, spanning_links
from .pairwise import paired_norms
from .progress import Progress, Tick, stage
from .regions.bounds import as_bounds, as_sizes, find_limits
from .regions.features import Regions
from .sample_weights import or_ones


def skater(
    values: ArrayLike,
    neighbours: object,
    n_clusters: int,
    method: str = "skater",
    sizes: ArrayLike | None = None,
    min_size: float = 0,
    *,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Regions:
    """Divide the features into connected regions by SKATER or by full-order REDCAP.

    Parameters
    ----------
    values : array of shape (n, p)
        The features' values, used as given, with Euclidean distance.
    neighbours : sparse matrix of shape (n, n)
        A non-zero entry in either direction is a link.
    n_clusters : int
        The number of regions, at least that of the detached parts.
    method : {"skater", "ward", "complete", "average", "single"}
        SKATER, or the linkage of REDCAP.
    sizes : array of shape (n,), optional
        What each feature adds to the size of its region; 1 by default.
    min_size : float
        No cut leaves a smaller region. If the cuts run out too early, the call raises `ClusteringError`.
    sample_weight : array of shape (n,), optional
        How many features each row counts as in the linkage and the sums of squares.
    progress : callable, optional
        Gets the share done, and cancels the work by raising.

    Returns
    -------
    Regions
        `labels` of shape (n,), from 0 with the largest region first, and `inertia`, the within-region sum of squares.

    References
    ----------
    Assuncao, Neves, Camara and Freitas (2006). Efficient regionalization techniques for socio-economic geographical
    units using minimum spanning trees. International Journal of Geographical Information Science 20(7).

    Guo (2008). Regionalization with dynamically constrained agglomerative clustering and partitioning (REDCAP).
    International Journal of Geographical Information Science 22(7).

    Guo and Wang (2011). Automatic region building for spatial analysis. Transactions in GIS 15(s1).

    Examples
    --------
    >>> from scipy.sparse import eye
    >>> regions = skater([1, 2, 3, 9, 8], eye(5, k=1), 2)
    >>> regions.labels.tolist(), round(regions.inertia, 6)
    ([0, 0, 0, 1, 1], 2.5)
    """
    table = as_table(values)
    graph = as_graph(neighbours, len(table))
    check_cluster_count(n_clusters, len(table))
    check_enough_clusters(n_clusters, parts(graph)[0])
    space = as_space(table, sample_weight=sample_weight)
    labels = spanning_tree(space, graph, method, sizes, min_size, stage(progress, 0, 0.8)).labels(
        n_clusters, stage(progress, 0.8)
    )
    return Regions.of(table, by_size(labels, weights=space.weights)[0], space.weights)


def spanning_tree(
    space: Space, graph: Graph, method: str, sizes: ArrayLike | None, min_size: float, progress: Progress
) -> TreeCuts:
    """The tree of a method, ready to be cut into any number of regions."""
    check_choice("method", method, SKATER_METHODS)
    progress(0.0)
    points = with_values_of_hosts(space.points, space.weights, graph, lambda: progress(0.0))
    count, space = len(points), as_space(points, sample_weight=space.weights)
    part_count, part_labels = parts(graph)
    feature_sizes = as_sizes(sizes, count)
    size_bounds = as_bounds(min_size, 0)
    find_limits(feature_sizes, part_labels, size_bounds, 0)  # refuses a detached part that is too small
    floor = size_bounds.for_sums_of(feature_sizes).low

    progress(0.0)
    ends = np.array(links(graph))
    lengths = paired_norms(space, *ends)
    if method != "skater":
        tree = agglomerate(space, method, neighbours=graph, progress=stage(progress, 0.05, 0.85))
        # In this order, Kruskal's method takes the shortest link of each merge, and passes over its others.
        ends = ends.take(np.argsort(lengths, kind="stable"), axis=1)
        progress(0.85)
        ends = ends.take(stable_order(_joining_merges(tree, ends, lambda: progress(0.85))), axis=1)
        lengths = np.arange(len(lengths), dtype=float)
    progress(0.85)
    tails, heads = ends[:, spanning_links(count, ends, lengths, lambda: progress(0.85))]
    roots = np.unique(part_labels, return_index=True)[1]
    order, _, branch_ends = depth_first(roots, tails, heads, lambda: progress(0.9))
    totals = np.column_stack([points, or_ones(space.weights, count), feature_sizes])[order]
    return TreeCuts(order, branch_ends, totals, floor, members(part_labels[order], part_count))


def _joining_merges(tree: Tree, ends: Ints, tick: Tick) -> Ints:
    """For each link (2 x n), the merge that first puts its two features into one cluster.

    In the dendrogram a merge lies between each two adjacent leaves, and the latest between two leaves joins them.
    """
    latest = np.zeros(tree.n_leaves, np.intp)
    latest[tree.starts[tree.children[:, 1]] - 1] = np.arange(len(tree.merges))
    tick()
    places = tree.starts[ends]
    return -range_minima(-latest, np.minimum(*places), np.maximum(*places))


class TreeCuts:
    """Rows are in depth-first order. A region is an ascending array of rows, of which the first is its root.

    `order` has the feature of each row, `totals` its values, weight and size, and `regions` the detached parts.
    """

    def __init__(self, order: Ints, branch_ends: Ints, totals: Floats, floor: float, regions: list[Ints]) -> None:
        self.order, self.branch_ends, self.totals, self.floor, self.regions = order, branch_ends, totals, floor, regions
        self.parents = list(range(len(regions)))  # the region that each was cut from
        self.best_cuts = sorted((*self._best_cut(rows), number) for number, rows in enumerate(regions))

    def cut_up_to(self, count: int, progress: Progress) -> int:
        """Make the best cuts, the one in the earlier region among equals. Returns how many regions of `count` exist."""
        regions = self.regions
        while len(regions) < count and self.best_cuts[0][0] < np.inf:
            progress(len(regions) / count)
            _, start, end, number = heapq.heappop(self.best_cuts)
            rows = regions[number]
            regions[number] = np.concatenate([rows[:start], rows[end:]])
            regions.append(rows[start:end].copy())
            self.parents.append(number)
            for side in (number, len(regions) - 1):
                heapq.heappush(self.best_cuts, (*self._best_cut(regions[side]), side))
        return min(len(regions), count)

    def labels(self, count: int, progress: Progress) -> Ints:
        """The region of each feature when there are `count`."""
        if (made := self.cut_up_to(count, progress)) < count:
            raise ClusteringError(
                f"After {made:,} of {count:,} regions, no cut of the tree leaves both sides at the minimum size. Lower "
                "that size, ask for fewer regions, or use Regionalize, which is not bound to one tree."
            )
        numbers = list(range(count))
        for parent in self.parents[count:]:
            numbers.append(numbers[parent])
        labels = np.empty(len(self.totals), np.intp)
        labels[self.order[np.concatenate(self.regions)]] = np.repeat(numbers, list(map(len, self.regions)))
        return labels

    def _best_cut(self, rows: Ints) -> tuple[float, int, int]:
        """The change in the sum of squares, or infinity if no cut is allowed, and the branch as a slice of `rows`."""
        count = len(rows)
        if count < 2:
            return np.inf, 0, 0
        totals = self.totals.take(rows, axis=0)
        totals[:, :-2] = (totals[:, :-2] - totals[0, :-2]) * totals[:, -2:-1]  # small sums keep their digits
        running = np.cumsum(totals, axis=0)
        ends = np.searchsorted(rows, self.branch_ends[rows[1:]])
        branches, whole = running[ends - 1] - running[:-1], running[-1, -2] or 1.0
        weights = branches[:, -2]
        excess = branches[:, :-2] - weights[:, None] * (running[-1, :-2] / whole)
        products = weights * (whole - weights)
        # A cut with no weight on one side gains nothing, whatever the rounding has left there.
        changes = -(excess * excess).sum(axis=1) * whole / np.where(products > 1e-13 * whole**2, products, np.inf)
        changes[np.minimum(branches[:, -1], running[-1, -1] - branches[:, -1]) < self.floor] = np.inf
        best = int(changes.argmin())
        return float(changes[best]), best + 1, int(ends[best])
