"""Territories: compact, connected zones of equal size, from location alone.

This is the search of `multilevel` with the coordinates as the values. The sum of squares then keeps a territory near
its centre, as in k-means, and the cost on borders keeps its outline short, as in graph partitioning. The search starts
from recursive coordinate bisection, or with depots, from the features nearest to each along the links.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import ArrayLike, Bools, Floats, Ints, by_size
from ..checks import as_table, random_numbers
from ..errors import ClusteringError, FeatureError
from ..neighbours.graph import as_graph
from ..neighbours.spanning import spanning_links
from ..progress import Progress, Tick, stage
from ..reproducible import mean, running_sums
from . import tuning
from .annealing import polish
from .balance import EVEN, as_totals, balanced_limits, even_limits, territory_count, widened
from .bounds import Limits
from .budget import Budget
from .coarse import CoarseGraph, renumbered
from .features import FeatureMap, Regions
from .multilevel import search
from .partition import Partition
from .regroup import with_count
from .repair import repair
from .sums import between_squares, combined, sum_by_label, sums_by_label


def territories(
    places: ArrayLike,
    neighbours: object,
    n_clusters: int = 0,
    *,
    target_size: float = 0,
    sizes: ArrayLike | None = None,
    imbalance: float = 5,
    centres: ArrayLike | None = None,
    border_lengths: object = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Regions:
    """Divide the features into compact, connected territories of equal size.

    Parameters
    ----------
    places : (n, 2) or (n, 3) array of coordinates in metres
    neighbours : (n, n) sparse adjacency matrix. The territories are shared out among its detached parts.
    n_clusters, target_size, centres : give one of these. `target_size` asks for the number of territories whose mean
        size, in the first column of `sizes`, is nearest to it. `centres` holds the rows of the depots' features.
    sizes : (n,) or (n, m) array. Each column's total is balanced, or else the number of features.
    imbalance : the per cent by which a total may lie either side of its mean. It is met, or the call raises.
        0 asks for totals as even as the search can make them.
    border_lengths : (n, n) sparse matrix of the length that two neighbours share, as for `regionalize`

    Returns
    -------
    Regions : `labels` run from 0, the territory with the most features first. With `centres`, territory i is the one
        round `centres[i]`. `inertia` is the sum of squared distances to the territories' mean places.

    References
    ----------
    Karypis and Kumar (1998), A fast and high quality multilevel scheme for partitioning irregular graphs, SIAM
    Journal on Scientific Computing 20.

    Examples
    --------
    >>> road = [[0, 0], [1, 0], [2, 0], [3, 0], [9, 0], [10, 0]]
    >>> territories(road, np.eye(6, k=1), centres=[5, 0]).labels.tolist()
    [1, 1, 1, 0, 0, 0]
    """
    table = as_table(places)
    if table.shape[1] not in (2, 3):
        raise ClusteringError(f"The places have {table.shape[1]} columns. Give x and y, or x, y and z, in metres.")
    graph, report = as_graph(neighbours, len(table)), stage(progress)
    report(0)
    features = FeatureMap(graph, border_lengths)
    totals, depots, random = as_totals(sizes, len(table)), _as_depots(centres, len(table)), random_numbers(seed)
    count = territory_count(totals, n_clusters, target_size, len(depots))
    limits = balanced_limits(totals, features.part_of, count, imbalance, depots)
    if not imbalance:
        totals, exact = even_limits(totals, features.part_of, limits)
        limits = widened(exact, tuning.FIRST_TOLERANCE)
    report(0)
    if not features.has_lengths:
        # Like a corner contact, such a link holds nothing together.
        features.lengths[_spans_a_gap(table, features, count, lambda: report(0))] = 0
    report(0)
    weights = np.ones(len(table))
    weights[depots] = tuning.DEPOT_WEIGHT * len(table) // count
    nodes = features.nodes(table, totals, tuning.TERRITORY_LENGTH_SHARE, weights=weights)
    nodes.is_pinned[features.node_of[depots]] = True
    budget = Budget(random, report, Budget.usual_limit(nodes))
    labels = (
        _nearest_depots(nodes, budget) if len(depots) else _bisect(Partition.of(nodes, nodes.parts, limits), budget)
    )
    start = Partition.of(nodes, labels, limits)
    share = tuning.POLYGON_BORDER if features.has_lengths else tuning.POINT_BORDER
    start = replace(start, border_cost=share * max(start.within_squares, 1e-9) / max(start.border, 1))
    restart = partial(_fresh_layout, count=count, budget=budget)
    found = search(start if len(depots) else restart(start), budget, restart=restart)
    if not imbalance:
        found = _even_out(found, exact, budget)
    elif not found.is_feasible:
        raise ClusteringError(_near_miss(found, imbalance))
    labels = found.labels[features.node_of]
    report(1)
    return Regions.of(table, np.argsort(labels[depots])[labels] if len(depots) else by_size(labels)[0])


def _as_depots(centres: ArrayLike | None, count: int) -> Ints:
    rows = np.asarray([] if centres is None else centres)
    if rows.ndim != 1 or (len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count)):
        raise ClusteringError(f"The centres must be a list of rows of features, from 0 to {count - 1:,}.")
    repeated = np.flatnonzero(np.bincount(rows.astype(np.intp)) > 1)
    if len(repeated):
        raise FeatureError(
            "Two centres fall on {feature}, which can lie in one territory only. Move or remove one of them.",
            int(repeated[0]),
        )
    return rows.astype(np.intp)


def _spans_a_gap(table: Floats, features: FeatureMap, count: int, tick: Tick) -> Bools:
    """Which links are long for their surroundings and for a territory, as are those of a triangulation across a bay."""
    ends = np.array([features.tails, features.heads])
    lengths = np.sqrt(sum(np.square(column[ends[0]] - column[ends[1]]) for column in table.T))
    needed, reaches = spanning_links(len(table), ends, lengths, tick), np.zeros(len(table))
    reaches[ends[:, needed].T.ravel()] = lengths[needed].repeat(2)  # the longest comes last, and stays
    radius = np.sqrt(sum(mean(np.square(column - mean(column))) for column in table.T) / count)
    return lengths > np.maximum(tuning.GAP_REACHES * reaches[ends].max(axis=0), tuning.GAP_RADII * radius)


def _nearest_depots(nodes: CoarseGraph, budget: Budget) -> Ints:
    """Labels by the nearest pinned node along the links."""
    # A little noise, so that SciPy has no ties to break.
    lengths = (np.sqrt(nodes.squared_distances) + 1e-6) * (100 + budget.random.random(len(nodes.squared_distances)))
    depots = np.flatnonzero(nodes.is_pinned)
    nearest = dijkstra(nodes.matrix(lengths), directed=False, indices=depots, return_predecessors=True, min_only=True)
    return renumbered(nearest[2])


def _fresh_layout(partition: Partition, count: int, budget: Budget) -> Partition:
    """Connected territories from a new bisection."""
    nodes = partition.nodes
    pieces = Partition.of(nodes, nodes.pieces(_bisect(partition, budget)), partition.limits, partition.border_cost)
    fresh = with_count(pieces.with_plain_rates(), count, budget)
    return fresh if len(fresh) == count else partition


def _bisect(partition: Partition, budget: Budget) -> Ints:
    """Halve each part by size again and again, by the best of a few straight cuts. A group may be in pieces."""
    nodes = partition.nodes
    sizes = combined(nodes.sizes) + 1e-6 / len(nodes)
    labels, shares = nodes.parts, partition.limits.most
    while shares.max() > 1:
        count, inner = len(shares), np.flatnonzero(labels[nodes.tails] == labels[nodes.heads])
        tails, heads = nodes.tails[inner], nodes.heads[inner]
        first_shares = np.maximum((shares + budget.random.integers(2, size=count)) // 2, 1)
        totals = sum_by_label(sizes, labels, count)
        stops = running_sums(totals)[:-1] + totals * first_shares / shares
        lowest, halves = np.full(count, np.inf), 2 * labels
        for _ in range(tuning.DIRECTIONS):
            budget.spend(nodes, 0.15)
            along = (nodes.means * (budget.random.random((len(nodes.means), 1)) - 0.5)).sum(axis=0)
            order = np.argsort(labels + 0.4 * along / (np.abs(along).max() or 1), kind="stable")
            tried = 2 * labels
            tried[order] += sizes[order].cumsum() - sizes[order] / 2 > stops[labels[order]]
            border = np.bincount(labels[tails], nodes.borders[inner] * (tried[tails] != tried[heads]), count)
            between = between_squares(sums_by_label(nodes.moments, tried, 2 * count))
            costs = partition.border_cost * border - between[::2] - between[1::2]
            halves, lowest = np.where((costs < lowest)[labels], tried, halves), np.minimum(costs, lowest)
        shares = np.column_stack([first_shares, shares - first_shares]).ravel()[np.unique(halves)]
        labels, shares = renumbered(halves), np.maximum(shares, 1)
    return labels


def _even_out(partition: Partition, exact: Limits, budget: Budget) -> Partition:
    """Narrow the bounds step by step toward the exact ones for as long as they can be met, and tidy the result.

    Asking for the exact bounds at once would raise the penalties until shape no longer counted.
    """
    tolerance, features = tuning.FIRST_TOLERANCE, len(partition.nodes) / len(partition)
    while tolerance * features > tuning.FINEST_BALANCE:
        tolerance /= 3
        narrower = replace(partition, limits=widened(exact, tolerance)).with_plain_rates()
        partition = repair(narrower, tuning.OVERDRAFT / 2 * budget.limit, budget)
        if not partition.is_feasible:
            break
    bounds, part_of = partition.limits.bounds.copy(), partition.regions.parts
    np.minimum.at(bounds[0].T, part_of, partition.sizes.T)
    np.maximum.at(bounds[1].T, part_of, partition.sizes.T)
    return polish(replace(partition, limits=replace(exact, bounds=bounds)), budget)


def _near_miss(closest: Partition, imbalance: float) -> str:
    means = np.array([[mean(row)] for row in closest.sizes])
    reached = np.ceil(1000 * np.abs(closest.sizes / means - 1).max()) / 10
    return (
        f"The search found no way to make {len(closest):,} connected territories within {imbalance:g}% of the mean "
        f"size, though the totals do not rule it out. Its closest attempt was within {reached:g}%. Try another number "
        f"of territories or another seed, or allow more imbalance, {EVEN}."
    )
