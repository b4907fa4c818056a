"""Repair: brings the regions' sizes within the bounds, by moves and swaps near the regions that violate them.

Three things move a violation. Penalty rates fall toward the nearest region that can absorb it, so it is passed on in
that direction. A region's rate rises while it holds the violation, so another way is found round a border where
nothing can move. And when the violations stop shrinking, as in a peninsula with the wrong number of regions, the
regions there are perturbed: merged and split afresh.

A free number of regions starts at what arithmetic allows, which is seldom possible. The longer violations last, the
more regions that are too small merge, or too large split. With one bound this always ends in feasible regions.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import Bools, Floats, Ints
from ..reproducible import mean, total
from . import tuning
from .annealing import near_borders
from .budget import Budget
from .coarse import renumbered
from .moves import shift_borders
from .partition import Partition, better
from .regroup import find_splits, merge_down, merged, split_up, with_count


def repair(partition: Partition, work: float, budget: Budget) -> Partition:
    """The first feasible partition, or else the closest that about this much work finds."""
    end, closest = budget.spent + work, partition
    for step in _steps(partition, budget):
        closest = better(closest, step)
        if budget.spent >= end:
            break
    return closest


def fit_count(partition: Partition, budget: Budget) -> Partition:
    """Repair, and change the number of regions as little as that takes."""
    limits, start, owed = partition.limits, budget.spent, 0.0
    patience = tuning.PATIENCE * budget.limit
    # With two bounds no count may be feasible, so the wait has an end.
    is_sure = not limits.bounds[0].any() or np.isinf(limits.bounds[1]).all()
    steps = _steps(partition, budget)
    while not partition.is_feasible and (is_sure or budget.spent < start + 10 * patience):
        before = budget.spent
        partition = next(steps)
        signs = np.where(_is_short(partition), -1, np.sign(partition.violations))
        waited = (budget.spent - before) * (budget.spent + before - 2 * start) / (patience * patience)
        shares = partition.violations
        owed += total(signs * (tuning.HASTE * shares + waited * np.maximum(shares, tuning.LEAST_VIOLATION)))
        change = int(np.clip(owed, -(signs < 0).sum(), (signs > 0).sum()))
        owed -= change
        count = int(np.clip(len(partition) + change, limits.fewest.sum(), limits.most.sum()))
        if count != len(partition):
            partition = _force_count(partition, count, budget)
            steps = _steps(partition, budget)
    return partition


def _steps(partition: Partition, budget: Budget) -> Iterator[Partition]:
    """One partition after another, until one is feasible."""
    lowest, stalled, temperature = np.inf, 0, tuning.REPAIR_TEMPERATURE
    while not partition.is_feasible:
        violation = total(partition.violations)
        lowest, stalled = (violation, 0) if violation < lowest else (lowest, stalled + 1)
        if stalled == tuning.STALL:
            violating = np.flatnonzero(partition.violations)
            worst = violating[np.argsort(-partition.rates[violating], kind="stable")]
            stuck = worst[: 1 + int(tuning.PERTURBED_SHARE * len(worst))]
            is_local = partition.nodes.is_pinned.any() or budget.random.random() > tuning.RELOCATION_CHANCE
            perturb = _recombine if is_local else _relocate
            partition, lowest = perturb(partition, stuck, budget), np.inf
            temperature = min(temperature * tuning.WARMING, 1)
        else:
            partition = _pass_violations_on(partition, temperature, budget)
        yield partition


def _is_short(partition: Partition) -> Bools:
    return (partition.sizes < partition.bounds[0]).any(axis=0)


def _pass_violations_on(partition: Partition, temperature: float, budget: Budget) -> Partition:
    """A few rounds on the regions that violate the bounds and on their neighbours if those have few nodes."""
    budget.spend(partition.nodes, 0.2)
    regions, rates, slope = partition.regions, partition.rates.copy(), _slope(partition, budget)
    surcharge = tuning.SURCHARGE * mean(rates)

    def one_round(current: Partition) -> Partition:
        if not current.is_feasible:
            current = shift_borders(current.with_rates(rates * slope), temperature, budget, swapping=True)
            rates[current.violations > 0] += surcharge
        return current

    is_near, counts = partition.violations > 0, np.bincount(partition.labels)
    for _ in range(2):
        wider = regions.with_neighbours(is_near)
        is_near = wider if counts[wider].sum() <= tuning.FEW_NODES else is_near
    return near_borders(partition, one_round, budget, is_near).with_rates(rates)


def _slope(partition: Partition, budget: Budget) -> Floats:
    """Factors for the rates that fall toward size to spare, or toward room: whichever a random violation needs."""
    slacks = np.concatenate([partition.sizes - partition.bounds[0], partition.bounds[1] - partition.sizes])
    rows = np.nonzero(slacks < 0)[0]
    slack = slacks[rows[budget.random.integers(len(rows))]]
    helpers = np.flatnonzero(slack >= min(np.median(-slack[slack < 0]), slack.max()))
    graph = partition.regions.matrix(partition.regions.borders)
    steps = dijkstra(graph, directed=False, indices=helpers, unweighted=True, min_only=True)
    # Beyond 100 steps the rates would overflow.
    powers = np.cumprod(np.append(1.0, np.full(100, tuning.SLOPE)))
    return powers[np.minimum(np.where(np.isfinite(steps), steps, 0), 100).astype(np.intp)]


def _recombine(partition: Partition, stuck: Ints, budget: Budget) -> Partition:
    """Merge each of these regions with a random neighbour, and split either that pair afresh or a region next to it."""
    regions = partition.regions
    is_divisible = (np.bincount(partition.labels) > 1) & ~regions.is_pinned
    into, divided, is_busy = np.arange(len(partition)), [], np.zeros(len(partition), bool)

    def draw_neighbour(region: int) -> int:
        neighbours = np.append(regions.tails[regions.heads == region], regions.heads[regions.tails == region])
        return int(budget.random.choice(neighbours)) if len(neighbours) else region

    for region in stuck.tolist():
        other = draw_neighbour(region)
        third = draw_neighbour(other)
        if other != region and not is_busy[[region, other, third]].any():
            is_busy[[region, other, third]] = True
            into[region] = other
            divided.append(third if is_divisible[third] and budget.random.random() < 0.5 else other)
    groups = renumbered(into)
    return find_splits(merged(partition, groups), budget).apply(groups[divided])


def _relocate(partition: Partition, stuck: Ints, budget: Budget) -> Partition:
    """Dissolve regions that are too small and split others anywhere, or the other way round."""
    count, limits = len(partition), partition.limits
    wanted = count - len(stuck) if _is_short(partition)[stuck[0]] else count + len(stuck)
    partition = _force_count(partition, int(np.clip(wanted, limits.fewest.sum(), limits.most.sum())), budget)
    return with_count(partition.with_rates(mean(partition.rates) * budget.noise(len(partition))), count, budget)


def _force_count(partition: Partition, count: int, budget: Budget) -> Partition:
    """Reach this count by merging the regions that are too small, or splitting those too large, whatever it costs."""
    urgency = 1e6  # so that the penalties alone decide
    is_fewer, bounds = count < len(partition), partition.limits.bounds.copy()
    bounds[int(is_fewer)] = np.inf if is_fewer else 0
    urgent = replace(partition, limits=replace(partition.limits, bounds=bounds), rates=partition.rates * urgency)
    urgent = (merge_down if is_fewer else split_up)(urgent, count, budget)
    return replace(urgent, limits=partition.limits, rates=urgent.rates / urgency)
