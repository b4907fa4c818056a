"""The order of the search: coarsen, try several layouts on the coarsest atoms, refine the best level by level."""

from __future__ import annotations

import math
from dataclasses import replace

from ..arrays import Ints
from .annealing import LOW_HEAT, cool, press, refine
from .atoms import Atoms
from .bounds import Bounds, Quotas
from .counting import fit_count
from .effort import Effort
from .levels import coarsen
from .plan import Plan, better
from .regroup import find_splits, merge_down, relocate

# Coarsening stops at this many atoms, in all or per region, or when it hardly shrinks the graph.
COARSEST, COARSEST_PER_REGION, LEAST_SHRINKING = 1500, 30, 0.8
HEAT = 1.0
TRIAL_ROUNDS, MOST_TRIALS, TRIAL_SHARE = 30, 8, 0.6
# Finer levels get more of the allowance, but fewer rounds.
LEVEL_POWER = 0.7
# Bounds that are hard to meet may take this many times the allowance.
OVERDRAFT = 6


def search(plan: Plan, quotas: Quotas, is_count_free: bool, effort: Effort) -> Plan:
    """The best plan found. If none fits the bounds, the closest."""
    start, bounds = plan, plan.bounds
    plan, levels = _coarsest(plan, effort)
    if levels:
        plan = replace(plan, bounds=_widened(bounds, plan.atoms, len(plan)))
    if bounds:
        plan = _balance(plan, quotas, effort)
    trials = min(MOST_TRIALS, effort.rounds(plan.atoms, TRIAL_SHARE) // TRIAL_ROUNDS)
    plan = _best_trial(plan, trials, quotas, effort)
    stages = [*levels[::-1]]
    weights = [effort.cost(atoms, 1) ** LEVEL_POWER for atoms in [plan.atoms, *(atoms for atoms, _ in stages)]]
    left = max(1 - effort.spent / effort.allowance, 1 - TRIAL_SHARE) / sum(weights)
    plan = better(plan, refine(plan, HEAT, effort.rounds(plan.atoms, left * weights[0]), effort))
    for (atoms, groups), weight in zip(stages, weights[1:]):
        level_bounds = bounds if atoms is start.atoms else _widened(bounds, atoms, len(plan))
        plan = Plan(atoms, plan.labels[groups], level_bounds, plan.rates)
        plan = better(plan, refine(plan, HEAT, effort.rounds(atoms, left * weight), effort))
    if not plan.fits:
        plan = _insist(plan, quotas, is_count_free, effort)
    return better(start, plan)


def _coarsest(plan: Plan, effort: Effort) -> tuple[Plan, list[tuple[Atoms, Ints]]]:
    """The plan on its coarsest atoms; and from fine to coarse, each finer level's atoms and what they became."""
    levels = []
    while len(plan.atoms) > max(COARSEST, COARSEST_PER_REGION * len(plan)):
        coarse, groups = coarsen(plan, effort)
        if len(coarse.atoms) > LEAST_SHRINKING * len(plan.atoms):
            break
        levels.append((plan.atoms, groups))
        plan = coarse
    return plan, levels


def _widened(bounds: Bounds, atoms: Atoms, count: int) -> Bounds:
    """Bounds that coarse atoms can meet: they leave room for one atom on either side of the mean size."""
    mean, room = atoms.sizes.sum() / count, atoms.sizes.mean()
    return Bounds(max(min(bounds.low, mean - room), bounds.low / 2), max(bounds.high, mean + room))


def _balance(plan: Plan, quotas: Quotas, effort: Effort) -> Plan:
    """Move regions from where they are too small to where they are too large, until that stops paying."""
    plan = plan.with_plain_rates(4)
    failures = 0
    while failures < 3 and not plan.fits:
        moved = relocate(plan, quotas, effort)
        gain = plan.fine - moved.fine + moved.explained - plan.explained
        failures += gain <= 0.02 * plan.fine
        if gain > 0:
            plan = moved
    return plan


def _best_trial(plan: Plan, trials: int, quotas: Quotas, effort: Effort) -> Plan:
    """Add a few regions, let the borders adapt, merge as many again and anneal; go on from the better plan."""
    best, random = plan, effort.random
    for trial in range(trials):
        plan = best.with_plain_rates()
        if trial:
            splits = find_splits(plan, effort)
            splits = replace(splits, costs=splits.costs * random.lognormal(0, 0.5, len(plan)))
            plan = splits.apply(splits.cheapest(int(random.integers(math.isqrt(len(plan)))) + 1))
            if not plan.bounds:
                plan = cool(plan, HEAT / 2, TRIAL_ROUNDS // 3, effort)
            plan = merge_down(plan, len(best), quotas, effort)
        best = better(best, refine(plan, HEAT, TRIAL_ROUNDS * 2 // 3, effort))
    return best


def _insist(plan: Plan, quotas: Quotas, is_count_free: bool, effort: Effort) -> Plan:
    """Overdraw the allowance to meet the bounds."""
    limit = OVERDRAFT * effort.allowance
    closest = plan
    if is_count_free:
        closest = fit_count(plan, quotas, limit, effort)
    while not closest.fits and effort.spent < limit:
        plan = press(plan, effort)
        closest = better(closest, plan)
    return cool(closest, LOW_HEAT, effort.rounds(plan.atoms, 0.2), effort) if closest.fits else closest
