"""Regions that are alike within and tidy in shape, optionally within size bounds.

The problem is NP-hard, so this is a search, which `multilevel` explains. It starts from the cut of the constrained
Ward tree. That cut also sets the scale of the cost on borders. Without size bounds, the result is checked
against it too.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import ArrayLike, Ints, by_size
from ..checks import as_table, check_cluster_count, random_numbers
from ..choices import DEFAULT_COMPACTNESS
from ..components import components
from ..errors import ClusteringError
from ..hierarchy.agglomerative import agglomerate
from ..hierarchy.tree import Tree
from ..neighbours.graph import as_graph, check_enough_clusters
from ..progress import Progress, stage
from ..sample_weights import as_weights, relative
from ..selection import choose_cut
from . import tuning
from .annealing import near_borders
from .bounds import Bounds, amount, as_bounds, as_sizes, find_limits
from .budget import Budget
from .features import FeatureMap, Regions, border_factor, weighted_values, with_location
from .moves import shift_borders
from .multilevel import search
from .partition import Partition
from .regroup import with_count

FOREIGN_TREE = "The tree was built from other features or neighbours. Leave it out, or build it anew."


def regionalize(
    values: ArrayLike,
    neighbours: object,
    n_clusters: int,
    sizes: ArrayLike | None = None,
    min_size: float = 0,
    max_size: float = 0,
    seed: int = 0,
    *,
    compactness: float = DEFAULT_COMPACTNESS,
    border_lengths: object = None,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
    tree: Tree | None = None,
) -> Regions:
    """Divide the features into connected regions that are alike within and have short borders.

    Parameters
    ----------
    values : (n, p) array, used as given
    neighbours : (n, n) sparse adjacency matrix
    n_clusters : the number of regions. With 0: as many as possible if `min_size` is set; otherwise as few as possible
        if `max_size` is set; otherwise the number that separates the cuts of the Ward tree best.
    sizes : (n,) array. A region's size is the sum of its sizes, or else its number of features.
    min_size, max_size : the bounds on a region's size; 0 for none. They are met, or the call raises.
    compactness : from 0, fit alone, to 1, nearly shape alone. Without size bounds: at 0.5 or below, the fit is at least
        the Ward cut's; at 0.5 or above, the border is at most as long. That may fail if the cut is connected only
        through a link without length.
    border_lengths : (n, n) sparse matrix of the length that two neighbours share; 0 for a corner contact or an added
        link. With a `compactness` above 0, no region then hangs together by a corner alone, unless the map does.
    sample_weight : (n,) array of how many features each row counts as in the fit. Sizes are not affected.
    tree : the constrained Ward tree of the same input, if it is at hand

    Returns
    -------
    Regions : `labels` run from 0, the region with the most features first.

    References
    ----------
    Openshaw and Rao (1995), Algorithms for reengineering 1991 Census geography, Environment and Planning A 27.

    Examples
    --------
    >>> regionalize([1, 2, 1, 8, 9], np.eye(5, k=1), 2).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    table = as_table(values)
    graph, weights = as_graph(neighbours, len(table)), as_weights(sample_weight, len(table))
    amounts, size_bounds = as_sizes(sizes, len(table)), as_bounds(min_size, max_size)
    random, border_weight = random_numbers(seed), border_factor(compactness, tuning.MOST_FACTOR)
    building, report = stage(progress, 0, 0.15), stage(progress, 0.15, 1)
    building(0)
    features = FeatureMap(graph, border_lengths)
    building(0)
    if n_clusters != 0:
        check_cluster_count(n_clusters, len(table))
        check_enough_clusters(n_clusters, features.part_count)
    limits = find_limits(amounts, features.part_of, size_bounds, n_clusters)
    if tree is None:
        tree = agglomerate(table, "ward", neighbours=graph, sample_weight=relative(weights), progress=building)
    elif (tree.n_leaves, tree.n_parts) != (len(table), features.part_count):
        raise ClusteringError(FOREIGN_TREE)
    has_bounds = bool(size_bounds)
    if n_clusters or has_bounds:
        count = n_clusters or int(limits.most.sum() if size_bounds.low else limits.fewest.sum())
    else:
        count = choose_cut(table, tree)
    report(0)
    cut = _connected_cut(tree, count, features)
    report(0)

    if size_bounds.low and size_bounds.high == np.inf:
        amounts = np.minimum(amounts, limits.bounds[0].max())  # the surplus of a large feature is no room to spare
    weighs_shape = border_weight > 0
    searched, shares = weighted_values(table, weights, graph, lambda: report(0))
    nodes = features.nodes(searched, amounts, tuning.LENGTH_SHARE, not weighs_shape, shares)
    work = Budget.usual_limit(nodes, is_quick=weighs_shape and not has_bounds)
    budget = Budget(random, report, work if weighs_shape else tuning.FIT_ALONE_WORK * work)
    budget.report()

    # Without its corner contacts the cut may be in more pieces than regions, so the start merges some again.
    ward = Partition.of(nodes, cut[features.rows], limits)
    start = Partition.of(nodes, nodes.pieces(ward.labels), limits, border_weight * _usual_border_cost(ward))
    start = with_count(start.with_plain_rates(), count, budget)

    # The search also sees where each node lies, a little, which keeps regions from becoming strips.
    location_cost = border_weight * (tuning.BOUNDED_LOCATION_COST if has_bounds else tuning.LOCATION_COST)
    located = with_location(nodes, location_cost * count / len(nodes), budget) if weighs_shape else nodes
    found = replace(search(replace(start, nodes=located), budget, not n_clusters), nodes=nodes)
    if not found.is_feasible:
        raise ClusteringError(_near_miss(found, size_bounds, n_clusters))
    if not has_bounds:
        found = _no_worse_than(ward, found, start, features, compactness, budget)
    report(1)
    return Regions.of(table, by_size(found.labels[features.node_of], weights=weights)[0], weights)


def _connected_cut(tree: Tree, count: int, features: FeatureMap) -> Ints:
    cut = tree.cut(count)
    is_inner = cut[features.tails] == cut[features.heads]
    if components(len(cut), features.tails[is_inner], features.heads[is_inner]).max() >= count:
        raise ClusteringError(FOREIGN_TREE)
    return cut


def _usual_border_cost(ward: Partition) -> float:
    """The price of one unit of border at a compactness of 0.5. `FeatureMap.nodes` has scaled the variance to 1."""
    count = len(ward.nodes)
    noise, width = max(ward.within_squares / count, 1e-3), max(math.sqrt(count / len(ward)), tuning.LEAST_WIDTH)
    signal = max(ward.nodes.total_squares - ward.within_squares, 0) / max(ward.border, 1)
    cost = tuning.NOISE_COST * noise * width + tuning.SIGNAL_COST * signal
    return tuning.BOUNDED_COST * cost if ward.limits else cost


def _no_worse_than(
    ward: Partition, found: Partition, start: Partition, features: FeatureMap, compactness: float, budget: Budget
) -> Partition:
    """A partition that meets the Ward cut's fit and border, as far as this compactness promises either.

    A candidate that does not is annealed a little further, with the cost of borders raised while they are too long
    and lowered while the fit is too poor. The last candidate is the start: the cut, with its corner contacts mended.
    """
    most_squares = ward.within_squares + 1e-12 * len(ward.nodes) if compactness <= DEFAULT_COMPACTNESS else np.inf
    border = features.border(ward.labels[features.node_of]) if compactness >= DEFAULT_COMPACTNESS else np.inf

    def candidates() -> Iterator[tuple[Partition, float]]:
        yield found, tuning.BORDER_AIM * border
        yield found, border
        again = Budget(budget.random, lambda _: budget.report(), budget.limit)
        yield search(replace(start, border_cost=tuning.RETRY_SHARE * start.border_cost), again), border
        yield start, border

    one_round = partial(shift_borders, temperature=tuning.REPAIR_TEMPERATURE / 2, budget=budget)
    for partition, longest in candidates():
        for _ in range(tuning.CORRECTIONS):
            is_loose = partition.within_squares > most_squares
            is_long = features.border(partition.labels[features.node_of]) > longest
            if not is_loose and not is_long:
                return partition
            cost = partition.border_cost * (0.7 if is_loose else 1.5)
            partition = near_borders(replace(partition, border_cost=cost), one_round, budget)
    return found


def _near_miss(partition: Partition, size_bounds: Bounds, n_clusters: int) -> str:
    wanted = f"{n_clusters:,} connected regions" if n_clusters else "connected regions"
    smallest, largest = float(partition.sizes.min()), float(partition.sizes.max())
    reached = []
    if smallest < partition.bounds[0].max():
        reached.append(f"the smallest at {amount(smallest)}")
    if largest > partition.bounds[1].min():
        reached.append(f"the largest at {amount(largest)}")
    return (
        f"The search found no way to make {wanted} with a size of {size_bounds}, though the totals do not rule it out. "
        f"Its closest attempt had {np.count_nonzero(partition.violations):,} of {len(partition):,} regions outside the "
        f"bounds, with {' and '.join(reached)}. Widen the bounds, or try another number of regions or another seed."
    )
