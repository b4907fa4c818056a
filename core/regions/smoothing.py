"""Smoothing: removes the speckle from a classification, at the least loss of fit.

It lowers the squared distances to the classes' means plus a cost on borders, which is the Potts model (Besag 1986).
Each connected patch of a class is a region of the search, so the annealing of `moves` shifts the borders. A patch may
also join a neighbour's class as a whole: if that pays, and in the end if it is too small. The classes' means stay as
they were, so that each class keeps its meaning.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import ArrayLike, Floats, Ints, least_of_each
from ..checks import as_table, random_numbers
from ..choices import DEFAULT_COMPACTNESS
from ..errors import ClusteringError
from ..neighbours.graph import as_graph
from ..progress import Progress, stage
from ..reproducible import mean
from ..sample_weights import as_weights
from . import tuning
from .annealing import near_borders
from .bounds import Bounds, as_bounds, as_sizes, count_limits, find_limits
from .budget import Budget
from .coarse import per_group
from .features import FeatureMap, Regions, border_factor, weighted_values
from .moves import shift_borders
from .partition import Partition


def smooth(
    values: ArrayLike,
    neighbours: object,
    labels: ArrayLike,
    *,
    compactness: float = DEFAULT_COMPACTNESS,
    min_size: float = 0,
    sizes: ArrayLike | None = None,
    border_lengths: object = None,
    sample_weight: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Regions:
    """Move features to their neighbours' classes where the shorter border is worth the loss of fit.

    Parameters
    ----------
    values : (n, p) array, used as given
    neighbours : (n, n) sparse adjacency matrix
    labels : (n,) whole numbers, each feature's class. A class may lie in any number of patches.
    compactness : from 0, fit alone, to 1, nearly shape alone
    min_size : the least size of a patch. It is met, or the call raises.
    sizes : (n,) array. A patch's size is the sum of its sizes, or else its number of features.
    border_lengths : (n, n) sparse matrix of the length that two neighbours share, as for `regionalize`
    sample_weight : (n,) array of how many features each row counts as in the fit. Sizes are not affected.

    Returns
    -------
    Regions : `labels` are the given class numbers. A class that was nothing but speckle may be gone.

    References
    ----------
    Besag (1986), On the statistical analysis of dirty pictures, Journal of the Royal Statistical Society B 48.

    Examples
    --------
    >>> smooth([1, 1, 6, 1, 9, 9], np.eye(6, k=1), [3, 3, 7, 3, 7, 7], min_size=2).labels.tolist()
    [3, 3, 3, 3, 7, 7]
    """
    table, given = as_table(values), np.asarray(labels)
    if given.shape != (len(table),) or given.dtype.kind not in "iu":
        raise ClusteringError(f"The classes must be whole numbers, one for each of the {len(table):,} features.")
    graph, weights = as_graph(neighbours, len(table)), as_weights(sample_weight, len(table))
    report = stage(progress)
    report(0)
    features = FeatureMap(graph, border_lengths)
    amounts, random = as_sizes(sizes, len(table)), random_numbers(seed)
    factor = border_factor(compactness, tuning.SMOOTHING_MOST_FACTOR)
    bounded = find_limits(amounts, features.part_of, as_bounds(min_size, 0), 0)
    report(0)
    classes: Ints
    numbers, classes = np.unique(given[features.rows], return_inverse=True)
    searched, shares = weighted_values(table, weights, graph, lambda: report(0))
    nodes = features.nodes(searched, amounts, tuning.LENGTH_SHARE, not factor, shares)
    budget = Budget(random, report, tuning.SMOOTHING_STEPS * tuning.BAND_ROUNDS * Budget.cost(nodes))
    budget.report()
    whole = Partition.of(nodes, classes, count_limits(amounts, features.part_of, Bounds()))
    means = whole.moments[1:] / whole.moments[0]
    # Classes that were fitted to the noise hide it, but it still shows in the differences between neighbours.
    tails, heads = nodes.moments[0, nodes.tails], nodes.moments[0, nodes.heads]
    nugget = mean(nodes.squared_distances * (tails * heads / (tails + heads))) if len(tails) else 0.0
    noise = max(whole.within_squares / len(table), nugget, tuning.LEAST_NOISE)
    whole = replace(whole, border_cost=factor * tuning.SMOOTHING_COST * noise / (mean(nodes.perimeters) or 1))
    # The last steps are greedy, and only they hold the least size: until then a small patch may still grow.
    for step in np.linspace(1, -0.3, tuning.SMOOTHING_STEPS):
        whole = whole if step > 0 else replace(whole, limits=bounded)
        classes = _absorb(whole, classes, means, budget)
        patches, class_of = _patches(whole, classes, means)
        temperature = tuning.TEMPERATURE / 2 * min(factor, 1) * max(step, 0)
        one_round = partial(shift_borders, temperature=temperature, budget=budget)
        classes = class_of[near_borders(patches, one_round, budget).labels]
    classes = _absorb(whole, classes, means, budget)[features.node_of]
    report(1)
    return replace(Regions.of(table, classes, weights), labels=numbers[classes])


def _patches(whole: Partition, classes: Ints, means: Floats) -> tuple[Partition, Ints]:
    """The connected patches as regions with hard bounds, and the class of each."""
    labels = whole.nodes.pieces(classes)
    class_of = per_group(classes, labels)
    rates = np.full(len(class_of), tuning.HIGHEST_RATE)
    return replace(whole, labels=labels, rates=rates, class_means=means.take(class_of, axis=1)), class_of


def _absorb(whole: Partition, classes: Ints, means: Floats, budget: Budget) -> Ints:
    """The classes once no patch is too small, and none gains by joining a neighbour's class."""
    patch_of: Ints = np.arange(len(classes))
    while True:
        budget.spend(whole.nodes, tuning.GROUPING_ROUNDS)
        patches, classes = _patches(whole, classes, means)
        patch_of, graph = patches.labels[patch_of], patches.regions
        sources, targets = np.append(graph.tails, graph.heads), np.append(graph.heads, graph.tails)
        # A patch that changes class joins all its neighbours of that class.
        offers = np.unique(sources.astype(np.int64) * means.shape[1] + classes[targets], return_inverse=True)[1]
        budget.report()
        costs = patches.transfer_squares(graph.moments.take(sources, axis=1), sources, targets)
        costs -= patches.border_cost * np.bincount(offers, np.tile(graph.borders, 2))[offers]
        wanted = np.flatnonzero((costs < -1e-9) | (patches.violations[sources] > 0))
        if not len(wanted):
            return classes[patch_of]
        wanted = wanted[least_of_each(sources[wanted], costs[wanted])]
        wanted = wanted[np.argsort(costs[wanted], kind="stable")]
        budget.report()
        into, is_held = list(range(len(graph))), bytearray(len(graph))
        for source, target in zip(sources[wanted].tolist(), targets[wanted].tolist()):
            if not is_held[source] and into[target] == target:
                into[source], is_held[target] = target, True
        whole, classes = replace(whole, nodes=graph), classes[into]
