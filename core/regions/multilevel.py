"""The search: multilevel simulated annealing with penalties.

It lowers the within-region sum of squares plus a cost on borders (`partition`), in four steps.

1. Coarsen: join similar neighbours within each region, again and again, until the graph is small.
2. On the coarsest graph, try several layouts of the regions (`regroup`), and keep the best. This is skipped
   with depots, and with size bounds on many regions.
3. Undo the coarsening level by level, and anneal the borders on each (`annealing`, `moves`). Coarse levels move
   whole districts cheaply, and fine ones settle the details.
4. With size bounds, bring the last regions within them (`repair`), and anneal once more. If the number of
   regions is free, it gives way here.

The multilevel scheme is that of graph partitioning (Karypis and Kumar 1998), annealing the borders of regions is that
of AZP (Openshaw and Rao 1995), and the cost on borders is that of the Potts model (Besag 1986). Their combination,
the moves of branches, the adaptive penalty rates and the repair are our own. Memory is O(features x values + links).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Ints
from ..components import components
from ..reproducible import total
from . import tuning
from .annealing import anneal, polish
from .budget import Budget
from .coarse import CoarseGraph
from .partition import Partition, better
from .regroup import find_splits, merge_down, relocate
from .repair import fit_count, repair
from .sums import sums_by_label


def search(
    start: Partition,
    budget: Budget,
    is_count_free: bool = False,
    restart: Callable[[Partition], Partition] | None = None,
) -> Partition:
    """The best partition found, or if none is feasible, the closest. `restart` draws a fresh layout for a trial."""
    if len(start) in (len(start.limits.most), len(start.nodes)):
        return start  # with one region per detached part, or per node, only one partition exists
    partition, levels = _coarsest(start, tuning.COARSEST_FOR_RESTARTS if restart else tuning.COARSEST, budget)
    # With no cost on borders, the layout on a coarse graph says less about the final map.
    trial_work = tuning.TRIAL_SHARE * budget.limit / (2 if levels and not start.border_cost else 1)
    partition = _best_trial(_balance(partition, budget), restart, trial_work, budget)
    fallback = start if levels else better(start, partition)
    # Finer levels get more of the budget, but fewer rounds.
    weights = np.sqrt([budget.cost(nodes) for nodes in [partition.nodes, *(nodes for nodes, _ in levels)]])
    work = max(budget.limit - budget.spent, (1 - tuning.TRIAL_SHARE) * budget.limit) * weights / total(weights)
    if is_count_free and partition.limits:
        work /= 2  # the count is still to be found, which moves the borders again
    for factor in tuning.COARSEST_RUNS:
        annealed = anneal(partition, factor * _temperature(partition), work[0] / 2, budget)
        partition = annealed if partition.limits else better(partition, annealed)
    for (nodes, groups), share in zip(levels, work[1:]):
        partition = _with_bounds_for(replace(partition, nodes=nodes, labels=partition.labels[groups]), start)
        partition = anneal(partition, _temperature(partition), share, budget)
    if is_count_free and not fallback.is_feasible:
        partition = fit_count(partition, budget)
    else:
        partition = repair(partition, budget.limit * (1 if fallback.is_feasible else tuning.OVERDRAFT), budget)
    partition = better(fallback, partition)
    if not partition.is_feasible or not partition.limits:
        return partition
    return polish(partition, budget)


def _temperature(partition: Partition) -> float:
    return tuning.TEMPERATURE if partition.border_cost else tuning.FIT_ALONE_TEMPERATURE


def _coarsest(start: Partition, enough: int, budget: Budget) -> tuple[Partition, list[tuple[CoarseGraph, Ints]]]:
    """The partition on its coarsest graph; and from coarse to fine, each finer graph and what its nodes became."""
    partition, levels = start, []
    while len(partition.nodes) > max(enough, tuning.COARSEST_PER_REGION * len(partition)):
        groups = _closest_neighbours(partition, budget)
        if groups.max() > tuning.MOST_KEPT_SHARE * len(groups):
            break
        levels.append((partition.nodes, groups))
        partition = partition.grouped(groups)
    return _with_bounds_for(partition, start), levels[::-1]


def _closest_neighbours(partition: Partition, budget: Budget) -> Ints:
    """The groups that form when each node joins the neighbour in its region that is most alike and fits it best."""
    nodes = partition.nodes
    budget.spend(nodes, tuning.COARSENING_ROUNDS)
    is_open = partition.labels[nodes.tails] == partition.labels[nodes.heads]
    for sizes in nodes.sizes if partition.limits else ():
        is_open &= sizes[nodes.tails] + sizes[nodes.heads] <= tuning.LARGEST_SHARE * total(sizes) / len(partition)
    tails, heads = nodes.tails[is_open], nodes.heads[is_open]
    costs = (nodes.squared_distances[is_open] + 1e-9) / (1 / nodes.moments[0, tails] + 1 / nodes.moments[0, heads])
    around = nodes.perimeters[tails] + nodes.perimeters[heads]
    # This term is least where the link is a large share of both perimeters, which keeps the groups round.
    costs += partition.border_cost * around * around / (tuning.ROUNDNESS_DIVISOR * nodes.borders[is_open])
    costs *= 2 + budget.random.random(len(costs))  # noise, or a regular grid would tie everywhere
    cheapest = np.full(len(nodes), np.inf)
    for ends in (tails, heads):
        budget.report()
        np.minimum.at(cheapest, ends, costs)
    budget.report()
    chosen = (costs == cheapest[tails]) | (costs == cheapest[heads])
    return components(len(nodes), tails[chosen], heads[chosen])


def _with_bounds_for(partition: Partition, start: Partition) -> Partition:
    """A coarse graph gets bounds that it can meet, with room for one node on either side of the mean size."""
    limits = start.limits
    if partition.nodes is not start.nodes:
        nodes, (low, high) = partition.nodes, limits.bounds
        totals = sums_by_label(nodes.sizes, nodes.parts, len(limits.most))
        usual, room = totals / np.bincount(partition.regions.parts), totals / np.bincount(nodes.parts)
        limits = replace(limits, bounds=np.array([np.clip(usual - room, low / 2, low), np.maximum(high, usual + room)]))
    return replace(partition, limits=limits)


def _balance(partition: Partition, budget: Budget) -> Partition:
    """Move regions from where they are too small to where they are too large, until that stops paying."""
    partition, failures = partition.with_plain_rates(tuning.BALANCING_RATE), 0
    while failures < tuning.BALANCING_FAILURES and not partition.is_feasible and not partition.nodes.is_pinned.any():
        moved = relocate(partition, budget)
        gain = partition.penalty + partition.cost - moved.penalty - moved.cost
        failures += gain <= tuning.BALANCING_GAIN * partition.penalty
        if gain > 0:
            partition = moved
    return partition


def _best_trial(
    best: Partition, restart: Callable[[Partition], Partition] | None, end: float, budget: Budget
) -> Partition:
    """Change the layout, anneal briefly, and go on from the better of the old and the new, until `end` is spent.

    The first trial keeps the layout. Later ones draw a fresh one, or split a few regions and merge as many again.
    """
    if (best.limits and len(best) > tuning.MOST_REGIONS_TRIED) or best.nodes.is_pinned.any():
        return best
    work = min(tuning.TRIAL_ROUNDS, len(best.nodes)) * budget.cost(best.nodes)
    trial = 0
    while budget.spent < end:
        partition = best.with_plain_rates()
        if trial and restart and budget.spent < end / 2:
            partition = restart(partition)
        elif trial:
            splits = find_splits(partition, budget)
            splits = replace(splits, costs=splits.costs * np.sqrt(budget.noise(len(best))))
            partition = splits.apply(splits.cheapest(int(budget.random.integers(math.isqrt(len(best)))) + 1))
            if not partition.limits:
                partition = anneal(partition, _temperature(best) / 2, work / 2, budget)
            partition = merge_down(partition, len(best), budget)
        partition = anneal(partition, _temperature(best) * tuning.TRIAL_RUNS[trial % 2], work, budget)
        best = better(best, repair(partition, 2 * work, budget))
        trial += 1
    return best
