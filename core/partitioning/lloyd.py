"""Lloyd's iteration for k-means, on many runs at once, and Hartigan's transfers that finish it.

Each point goes to its nearest centre and each centre to the mean of its points. Two things make that fast:

- A point is measured again only when the centres have drifted as far as the gap between its two nearest, as in
  Hamerly (2010).
- While the means keep their direction, the centres go ahead of them (momentum), which crosses plateaus in far fewer
  steps. Once no point moves, the centres are the means themselves.

An iteration takes O(n k p) at worst; memory is O(n) per run.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, least_of_each
from ..reproducible import squared_lengths, weighted_sum
from .points import WeightedPoints, weighted_group_sums

# The share of its last step by which a centre goes ahead. Nearer to 1, the centres overshoot.
MOMENTUM = 0.7
# Among many points without clusters the centres creep on for thousands of steps. A run that reaches the limit of
# iterations still counts as converged if its last step gained less than this share of the inertia.
SETTLED = 1e-6
# A cluster that has shrunk to this share of its weight is added up afresh.
SHRINKAGE = 1e-4


class Solutions(NamedTuple):
    """Partitions of the same points, one for each run, with the means of their clusters."""

    centres: Floats
    labels: Ints
    costs: Floats  # what each point adds to the inertia
    converged: bool


def lloyd(points: WeightedPoints, centres: Floats, max_iterations: int, tolerance: float = 0.0) -> Solutions:
    """Iterate until no point moves, or until a step gains less than the share `tolerance` of the inertia."""
    found = points.nearest(centres)
    clusters = _Clusters(points, found.first, centres)
    expiry = np.sqrt(found.far) - np.sqrt(found.near)
    inertia = weighted_sum(found.near, points.weights)
    drift = np.zeros((len(centres), 1))
    means = centres
    gain = inertia
    for iteration in range(max_iterations):
        previous, means = means, clusters.means()
        pull, step = means - centres, means - previous
        gain = weighted_sum(squared_lengths(pull), clusters.weights)
        if (gain <= tolerance * inertia).all():
            break
        is_steady = (weighted_sum(pull, step) > 0) & (iteration > 0)
        ahead = means + MOMENTUM * is_steady[:, :, None] * step
        drift += np.sqrt(np.sort(squared_lengths(ahead - centres))[:, -2:]).sum(axis=1, keepdims=True)
        centres = ahead
        rows = np.flatnonzero((expiry <= drift).any(axis=0))
        everyone = 4 * len(rows) > 3 * len(points)
        found = points.nearest(centres, None if everyone else rows)
        at = slice(None) if everyone else rows
        expiry[:, at] = np.sqrt(found.far) - np.sqrt(found.near) + drift
        runs, moved = np.divmod(np.flatnonzero(found.first != clusters.labels[:, at]), max(found.first.shape[1], 1))
        clusters.move(runs, moved if everyone else rows[moved], found.first[runs, moved])
        if clusters.fill_empty(centres):
            expiry[:] = 0
    return clusters.result(converged=bool((gain <= SETTLED * inertia).all()))


def transfer(points: WeightedPoints, start: Solutions, max_rounds: int) -> Solutions:
    """Move single points to their runner-up wherever that pays once both means have followed (Hartigan).

    Lloyd's iteration misses such moves, because a point pulls its own mean toward itself. Each cluster takes part in
    one move a round, so the gains add up exactly.
    """
    clusters = _Clusters(points, start.labels.copy(), start.centres)
    count = start.centres.shape[1]
    offsets = np.arange(len(start.labels))[:, None] * count
    for _ in range(max_rounds):
        found = points.nearest(clusters.means())
        own, other = clusters.weights.take(found.first + offsets), clusters.weights.take(found.second + offsets)
        rest = own - points.weights
        saved = found.near * own * (rest > 0) / np.where(rest > 0, rest, 1)
        gains = points.weights * (saved * (1 - 1e-3) - found.far * other / (other + points.weights))
        is_misplaced = found.first != clusters.labels
        runs, rows = np.nonzero((gains > 0) | is_misplaced)
        if not len(rows):
            break
        targets = np.where(is_misplaced, found.first, found.second)[runs, rows]
        ends = np.column_stack([clusters.labels[runs, rows], targets]) + offsets[runs]
        best_at_an_end = least_of_each(ends.ravel(), np.repeat(-gains[runs, rows], 2)) // 2
        chosen = (np.bincount(best_at_an_end, minlength=len(rows)) == 2) | is_misplaced[runs, rows]
        clusters.move(runs[chosen], rows[chosen], targets[chosen])
        clusters.fill_empty(start.centres)
    return clusters.result(converged=False)


class _Clusters:
    """The labels of several runs, with each cluster's sum and weight kept in step. No cluster is left empty."""

    def __init__(self, points: WeightedPoints, labels: Ints, centres: Floats) -> None:
        self.points, self.labels, self.shape = points, labels, centres.shape
        self._add_up()
        self.fill_empty(centres)

    def _add_up(self) -> None:
        runs, count, _ = self.shape
        groups = self.labels.T + np.arange(runs) * count
        weights = np.repeat(self.points.weights, runs)
        self.sums = weighted_group_sums(self.points.values, groups, weights, runs * count).reshape(self.shape)
        self.weights: Floats = np.bincount(groups.ravel(), weights, runs * count).astype(float).reshape(runs, count)
        self.fresh_weights = self.weights.copy()

    def means(self) -> Floats:
        return self.sums / self.weights[:, :, None]

    def move(self, runs: Ints, rows: Ints, targets: Ints) -> None:
        groups = np.column_stack([targets, self.labels[runs, rows]]) + runs[:, None] * self.shape[1]
        weights = self.points.weights[rows, None] * (1, -1)
        self.sums += weighted_group_sums(
            self.points.values.take(rows, axis=0), groups, weights, self.weights.size
        ).reshape(self.shape)
        self.weights += np.bincount(groups.ravel(), weights.ravel(), self.weights.size).reshape(self.weights.shape)
        self.labels[runs, rows] = targets
        # Taking a heavy point out leaves its rounding in the sums, which could outweigh the light ones that stay.
        np.maximum(self.fresh_weights, self.weights, out=self.fresh_weights)
        if (self.weights < SHRINKAGE * self.fresh_weights).any():
            self._add_up()

    def fill_empty(self, centres: Floats) -> bool:
        """Give each empty cluster one of the points that lie farthest from their centres. Says if there was any."""
        is_empty = self.weights == 0
        if not is_empty.any():
            return False
        for run in np.flatnonzero(is_empty.any(axis=1)):
            labels, empty = self.labels[run], np.flatnonzero(is_empty[run])
            distances = self.points.squares_to(centres[run], labels)
            distances[least_of_each(labels, distances)] = -1  # so that each cluster keeps a point
            labels[np.argsort(-distances, kind="stable")[: len(empty)]] = empty
        self._add_up()
        return True

    def result(self, converged: bool) -> Solutions:
        self._add_up()  # afresh, without the rounding that the moves left
        means = self.means()
        distances = np.array([self.points.squares_to(*run) for run in zip(means, self.labels)])
        return Solutions(means, self.labels, distances * self.points.weights, converged)
