"""Simulated annealing: rounds of border moves at a falling temperature.

Hard bounds would freeze a border as soon as either side is full, so at first a violation only costs a penalty. Each
region has its own penalty rate, which rises while it violates the bounds and falls while it keeps them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Bools
from ..components import components
from . import tuning
from .budget import Budget
from .moves import shift_borders
from .partition import Partition, better


def anneal(partition: Partition, temperature: float, work: float, budget: Budget) -> Partition:
    """Anneal with about this much work. The result may violate the bounds."""
    end = budget.spent + work

    def one_round(current: Partition) -> Partition:
        left = max(end - budget.spent, 0) / work
        current = shift_borders(current, temperature * max(left - 0.1, 0), budget)
        if not current.limits:
            return current
        # The rates stop falling toward the end, so that few violations are left.
        fall = 1 / (1 + tuning.FALL * min(1, 2 * left))
        return current.with_rates(current.rates * np.where(current.violations > 0, 1 + tuning.RISE, fall))

    partition = partition.with_plain_rates()
    while budget.spent < end:
        partition = near_borders(partition, one_round, budget)
    return partition


def polish(partition: Partition, budget: Budget) -> Partition:
    """Anneal a feasible partition within the bounds. The result is never worse."""
    temperature, work = tuning.TEMPERATURE / 2, tuning.POLISH_SHARE * budget.limit
    end = budget.spent + work

    def one_round(current: Partition) -> Partition:
        left = (end - budget.spent) / work
        shifted = shift_borders(current, temperature * max(left - 0.2, 0), budget, swapping=bool(current.limits))
        return shifted if shifted.is_feasible else current  # rounding can put a size just outside

    best = partition = partition.with_rates(np.full(len(partition), tuning.HIGHEST_RATE))
    while budget.spent < end:
        partition = near_borders(partition, one_round, budget)
        best = better(best, partition)
    return best


def near_borders(
    partition: Partition, one_round: Callable[[Partition], Partition], budget: Budget, regions: Bools | None = None
) -> Partition:
    """A few rounds on a band graph, in which all but the nodes near the borders of these regions are contracted."""
    nodes, labels, band = partition.nodes, partition.labels, partition
    if len(nodes) > tuning.OVERHEAD:
        budget.spend(nodes, tuning.GROUPING_ROUNDS)
        is_cut = labels[nodes.tails] != labels[nodes.heads]
        is_near = np.zeros(len(nodes), bool)
        is_near[nodes.tails[is_cut]] = is_near[nodes.heads[is_cut]] = True
        is_near = nodes.with_neighbours(is_near if regions is None else is_near & regions[labels])
        if is_near.mean() < tuning.MOST_KEPT_SHARE:
            is_far = ~(is_cut | is_near[nodes.tails] | is_near[nodes.heads])
            groups = components(len(nodes), nodes.tails[is_far], nodes.heads[is_far])
            budget.report()
            band = partition.grouped(groups)
    for _ in range(tuning.BAND_ROUNDS):
        band = one_round(band)
    return band if band.nodes is nodes else replace(partition, labels=band.labels[groups], rates=band.rates)
