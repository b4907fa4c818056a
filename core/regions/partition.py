"""The state of the search, and its cost: connected regions, which may still violate the size bounds at a price.

cost = within-region sum of squares + `border_cost` x the border between regions
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..reproducible import total
from . import tuning
from .bounds import Limits, unit_penalties, violations
from .coarse import CoarseGraph, per_group
from .sums import between_squares, sums_by_label


@dataclass(eq=False)
class Partition:
    """Each node's region. A region outside the bounds pays a penalty, at a rate of its own.

    With `class_means`, a column for each region, the squares are taken about these and not about the regions' means.
    """

    nodes: CoarseGraph
    labels: Ints
    limits: Limits
    border_cost: float
    rates: Floats
    class_means: Floats | None = None

    @classmethod
    def of(cls, nodes: CoarseGraph, labels: Ints, limits: Limits, border_cost: float = 0.0) -> Partition:
        return cls(nodes, labels, limits, border_cost, np.ones(labels.max() + 1))

    def __len__(self) -> int:
        return len(self.rates)

    @cached_property
    def moments(self) -> Floats:
        return sums_by_label(self.nodes.moments, self.labels, len(self))

    @cached_property
    def sizes(self) -> Floats:
        return sums_by_label(self.nodes.sizes, self.labels, len(self))

    @cached_property
    def regions(self) -> CoarseGraph:
        return self.nodes.grouped(self.labels)

    @cached_property
    def bounds(self) -> Floats:
        """The lower and the upper bounds on `sizes`."""
        return self.limits.bounds.take(per_group(self.nodes.parts, self.labels), axis=2)

    @cached_property
    def violations(self) -> Floats:
        return violations(self.sizes, self.bounds).sum(axis=0)

    @property
    def is_feasible(self) -> bool:
        return not self.violations.any()

    @cached_property
    def between_squares(self) -> Floats:
        return between_squares(self.moments)

    @cached_property
    def within_squares(self) -> float:
        return self.nodes.total_squares - total(self.between_squares)

    @cached_property
    def border(self) -> float:
        return float(self.nodes.borders[self.labels[self.nodes.tails] != self.labels[self.nodes.heads]].sum())

    @property
    def cost(self) -> float:
        return self.within_squares + self.border_cost * self.border

    @property
    def penalty(self) -> float:
        return total(self.own_penalties)

    @cached_property
    def _unit_penalties(self) -> Floats:
        return unit_penalties(self.sizes, self.bounds).sum(axis=0)

    @property
    def own_penalties(self) -> Floats:
        return self.rates * self._unit_penalties

    def penalties(self, regions: Ints, sizes: Floats) -> Floats:
        """What these regions would pay at these sizes."""
        return self.rates[regions] * unit_penalties(sizes, self.bounds.take(regions, axis=2)).sum(axis=0)

    def transfer_squares(self, moments: Floats, sources: Ints, targets: Ints) -> Floats:
        """The rise in the sum of squares if sets with these moments change regions, each on its own."""
        if self.class_means is not None:
            old, new = self.class_means.take(sources, axis=1), self.class_means.take(targets, axis=1)
            return ((new - old) * (moments[0] * (new + old) - 2 * moments[1:])).sum(axis=0)
        before = self.between_squares
        at_source = before[sources] - between_squares(self.moments.take(sources, axis=1) - moments)
        return at_source + before[targets] - between_squares(self.moments.take(targets, axis=1) + moments)

    def transfer_penalties(self, sizes: Floats, sources: Ints, targets: Ints) -> Floats:
        """The rise in the penalties if sets with these sizes change regions, each on its own."""
        if not self.limits:
            return np.zeros(len(sources))
        before = self.own_penalties
        at_source = self.penalties(sources, self.sizes.take(sources, axis=1) - sizes) - before[sources]
        return at_source + (self.penalties(targets, self.sizes.take(targets, axis=1) + sizes) - before[targets])

    def grouped(self, groups: Ints) -> Partition:
        """The same regions on a coarser graph. No group may span two regions."""
        return replace(self, nodes=self.nodes.grouped(groups), labels=per_group(self.labels, groups))

    def with_rates(self, rates: Floats) -> Partition:
        partition = copy(self)  # keeps what is cached, none of which depends on the rates
        partition.rates = np.minimum(np.maximum(rates, tuning.LOWEST_RATE), tuning.HIGHEST_RATE)
        return partition

    def with_plain_rates(self, factor: float = 1.0) -> Partition:
        """Equal rates, at which violating a bound by its own size costs about as much as a region does."""
        return self.with_rates(np.full(len(self), factor * self.cost / len(self)))


def better(one: Partition, other: Partition) -> Partition:
    """The bounds come first, then the cost."""
    return min(one, other, key=lambda partition: (total(partition.violations), partition.cost))
