"""Series of rounds: cooling lowers the sum of squares, and settling brings the sizes within the bounds.

Hard bounds freeze a border as soon as either side is full. So cooling treats them as fines at first. A region's rate
rises while it breaks the bounds and falls while it keeps them, and so finds the price of room in that region.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .atoms import renumbered
from .borders import shift_borders
from .effort import Effort
from .plan import HIGHEST_RATE, Plan, better
from .regroup import redraw

# The factors by which a rate changes in one round of cooling.
RISE, FALL = 1.3, 1.15
# Of the rounds with bounds, the shares that run under fines and under hard bounds. Settling takes about the rest.
FINED_SHARE, HARD_SHARE = 0.7, 0.1
LOW_HEAT = 0.3
SETTLING_ROUNDS = 6
# In one round of settling, a miss adds this share of the mean rate. Rates that multiply end in wild swings.
SURCHARGE = 0.2
# A region whose rate is this many times any neighbour's cannot be helped by border moves.
STUCK = 3.0


def refine(plan: Plan, heat: float, rounds: int, effort: Effort) -> Plan:
    """Anneal in about this many rounds. With bounds the result may miss them, even if `plan` does not."""
    if not plan.bounds:
        return cool(plan, heat, rounds, effort)
    plan = cool_under_fines(plan.with_plain_rates(), heat, round(FINED_SHARE * rounds), effort)
    plan = settle(plan, effort.spent + effort.cost(plan.atoms, rounds / 2), effort)
    return cool(plan, LOW_HEAT, round(HARD_SHARE * rounds) + 1, effort) if plan.fits else plan


def cool(plan: Plan, heat: float, rounds: int, effort: Effort) -> Plan:
    """Anneal a plan that fits the bounds, within them. Returns the best plan on the way, so never a worse one."""
    best = plan = plan.with_rates(np.full(len(plan), HIGHEST_RATE))
    for step in np.linspace(1, -0.1, rounds):
        plan = shift_borders(plan, heat * max(step, 0), effort, trading=bool(plan.bounds))
        best = better(best, plan)
    return best.with_plain_rates()


def cool_under_fines(plan: Plan, heat: float, rounds: int, effort: Effort) -> Plan:
    for step in np.linspace(1, 0, rounds):
        plan = shift_borders(plan, heat * step, effort)
        # The rates stop falling toward the end, so that few misses are left.
        plan = plan.with_rates(plan.rates * np.where(plan.misses > 0, RISE, FALL ** -min(1, 2 * step)))
    return plan


def settle(plan: Plan, limit: float, effort: Effort) -> Plan:
    """Work on the misses until there are none, or `effort.spent` reaches the limit. Returns the last plan."""
    while not plan.fits and effort.spent < limit:
        plan = press(plan, effort)
    return plan


def press(plan: Plan, effort: Effort) -> Plan:
    """A few rounds at rising rates, on the regions that miss the bounds and those within two steps of them."""
    is_near = plan.misses > 0
    for _ in range(2):
        is_near = is_near | (plan.regions.graph @ is_near)
    inside = is_near[plan.labels]
    effort.report()
    atoms = plan.atoms if is_near.all() else plan.atoms.only(inside)
    near = Plan(atoms, renumbered(plan.labels[inside]), plan.bounds, plan.rates[is_near])
    graph = near.regions.graph
    stuck = (near.misses > 0) & (near.rates > STUCK * graph.multiply(near.rates).max(axis=1).toarray().ravel())
    if stuck.any():
        near = redraw(near, np.flatnonzero(stuck), effort)
    surcharge = SURCHARGE * plan.rates.mean()
    for _ in range(SETTLING_ROUNDS):
        if not near.fits:
            near = shift_borders(near, LOW_HEAT, effort, trading=True)
            near = near.with_rates(near.rates + surcharge * (near.misses > 0))
    labels, rates = plan.labels.copy(), plan.rates.copy()
    labels[inside], rates[is_near] = np.flatnonzero(is_near)[near.labels], near.rates
    return replace(plan, labels=labels).with_rates(rates)
