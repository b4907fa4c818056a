"""As many regions as fit above a minimum size, or as few as fit below a maximum.

The search starts from the number that arithmetic allows, which is seldom possible, and presses the regions toward the
bounds. The longer misses last, the more regions that are too small merge, or too large split, so the count gives way
only where the map is tight. With one bound this always ends in regions that fit, though a better count may exist.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .annealing import press
from .bounds import Bounds, Quotas
from .effort import Effort
from .plan import Plan
from .regroup import find_splits, merge_down

# A lasting miss costs its region after this share of the allowance.
PATIENCE = 1.0
# The share of the missing size, counted in regions, that is given up at each step.
HASTE = 0.15
# Makes the fines alone decide where the count gives way.
URGENCY = 1e6


def fit_count(plan: Plan, quotas: Quotas, limit: float, effort: Effort) -> Plan:
    """Change the number of regions as little as it takes to fit the bounds."""
    bounds, start, owed = plan.bounds, effort.spent, 0.0
    is_sure = bounds.low == 0 or bounds.high == np.inf
    while not plan.fits and (is_sure or effort.spent < limit):
        before = effort.spent
        plan = press(plan, effort)
        signs = np.sign(plan.sizes - np.clip(plan.sizes, bounds.low, bounds.high))
        waited = ((effort.spent - start) ** 2 - (before - start) ** 2) / (PATIENCE * effort.allowance) ** 2
        owed += signs @ (HASTE * plan.misses / bounds.scale + waited)
        change = int(np.clip(owed, -(signs < 0).sum(), (signs > 0).sum()))
        owed -= change
        count = int(np.clip(len(plan) + change, quotas.fewest.sum(), quotas.most.sum()))
        if count != len(plan):
            plan = _give_way(plan, count, quotas, effort)
    return plan


def _give_way(plan: Plan, count: int, quotas: Quotas, effort: Effort) -> Plan:
    bounds = plan.bounds
    # Looking at the broken bound only; the other is settled afterwards.
    broken = Bounds(low=bounds.low) if count < len(plan) else Bounds(high=bounds.high)
    urgent = replace(plan, bounds=broken, rates=plan.rates * URGENCY)
    if count < len(plan):
        urgent = merge_down(urgent, count, quotas, effort)
    else:
        splits = find_splits(urgent, effort)
        urgent = splits.apply(splits.cheapest(count - len(plan)))
    return replace(urgent, bounds=bounds, rates=urgent.rates / URGENCY)
