"""Weighted points, and the search for their nearest centres on which all three methods spend their time.

Equal rows become one point with a weight, so ties cost nothing and any k points are k different places.

Squared distances come from one single-precision matrix product, |x|^2 - 2 x.c + |c|^2. Its rounding error has a
known bound, and a point whose two nearest centres lie within that bound of each other is measured again directly.
The nearest centre is therefore exact. Time is O(n k p), memory O(n p).
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_matrix
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints, blocks
from ..checks import check_cluster_count
from ..errors import ClusteringError
from .meter import Meter

# Up to 2**LABEL_BITS centres, a centre's number rides in the last bits of its distance.
LABEL_BITS = 6
ROUNDING = 2.0**-23
UNDERFLOW = 1e-35


class Nearest(NamedTuple):
    """The two nearest centres of each point. Every array is runs x points."""

    first: Ints
    second: Ints
    near: Floats  # at least the squared distance to the first
    far: Floats  # at most the squared distance to any other


class Cloud:
    """Distinct points near the origin, with their weights. Centres come as runs x k x p, for many runs at once."""

    def __init__(self, points: Floats, weights: Floats, meter: Meter) -> None:
        self.points = points
        self.weights = weights
        self.meter = meter

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def unit(self) -> float:
        """The length in which single precision neither overflows nor underflows."""
        return max(float(self.points.max()), -float(self.points.min()), 1e-150)

    @cached_property
    def _padded(self) -> Floats:
        padded = np.ones((len(self), self.points.shape[1] + 2), np.float32)
        for block in blocks(*padded.shape):
            scaled = self.points[block] / self.unit
            padded[block, :-2] = scaled
            padded[block, -1] = squares(scaled)
            self.meter.count()
        return padded

    def _factors(self, centres: Floats) -> Floats:
        scaled = centres.reshape(-1, centres.shape[-1]) / self.unit
        factors = np.ones((len(scaled), scaled.shape[1] + 2), np.float32)
        factors[:, :-2] = -2 * scaled
        factors[:, -2] = squares(scaled)
        return factors

    def rough_squares(self, centres: Floats) -> Floats:
        """Squared distances, centres x points, in squared `unit`s and only good enough to rank proposals."""
        product = self._factors(centres) @ self._padded.T
        self.meter.count(product.size)
        return np.abs(product, out=product)

    def nearest(self, centres: Floats, rows: Ints | None = None) -> Nearest:
        """The nearest centres of all points, or of those in `rows`. Of equally near centres the first wins."""
        runs, count, fields = centres.shape
        padded = self._padded if rows is None else self._padded.take(rows, axis=0)
        factors = self._factors(centres)
        shape = (runs, len(padded))
        found = Nearest(np.empty(shape, np.intp), np.empty(shape, np.intp), np.empty(shape), np.empty(shape))
        two_least = _two_least_of_few if count <= 2**LABEL_BITS else _two_least_of_many
        for block in blocks(len(padded), runs * max(count, 16)):
            found.first[:, block], found.second[:, block], near, far = two_least(factors, padded[block], runs)
            # A centre at distance d has |c|^2 <= 2 |x|^2 + 2 d^2, which bounds the terms that were rounded.
            error = np.float32(4 * (fields + 4) * ROUNDING)
            margin = error * padded[block, -1] + np.float32(UNDERFLOW)
            error += np.float32(2**LABEL_BITS * ROUNDING)
            found.near[:, block] = near * (1 + error) + margin
            found.far[:, block] = far * (1 - error) - margin
            self.meter.count(near.size * count)
        doubtful = found.far <= found.near
        found.near[...] *= self.unit**2
        found.far[...] *= self.unit**2
        for run in np.flatnonzero(doubtful.any(axis=1)):
            unsure = np.flatnonzero(doubtful[run])
            for block in blocks(len(unsure), count):
                at = unsure[block]
                exact = cdist(self.points[at if rows is None else rows[at]], centres[run], "sqeuclidean")
                for column, value in zip(found, two_least_in_rows(exact)):
                    column[run, at] = value
                self.meter.count(exact.size)
        return found

    def squares_to(self, centres: Floats, labels: Ints) -> Floats:
        """The exact squared distance from each point to its own centre, in one run."""
        result = np.empty(len(self))
        for block in blocks(*self.points.shape, cells=2**15):
            result[block] = squares(self.points[block] - centres.take(labels[block], axis=0))
        return result

    def totals(self, labels: Ints, count: int) -> tuple[Floats, Floats]:
        """The weighted sum of the points, and the weight, of each of `count` groups in one run."""
        return tally(self.points, labels, self.weights, count), np.bincount(labels, self.weights, count)

    def central_points(self, centres: Floats, labels: Ints) -> Ints:
        """The member of each cluster that is nearest to its centre."""
        return least_in_groups(self.squares_to(centres, labels), labels)


def merge_equal_rows(table: Floats, n_clusters: int, meter: Meter) -> tuple[Cloud, Ints, Ints]:
    """The cloud of the distinct rows in their order, the first row of each point, and the point of each row."""
    check_cluster_count(n_clusters, len(table))
    firsts = point_of_row = np.arange(len(table))
    hashes = _row_hashes(table, meter)
    if not np.diff(np.sort(hashes)).all():
        order = np.argsort(hashes)
        meter.count()
        is_new = np.append(True, np.diff(hashes[order]) != 0)
        repeats = np.flatnonzero(~is_new)
        for block in blocks(len(repeats), table.shape[1]):
            at = repeats[block]
            is_new[at] = (table.take(order[at], axis=0) != table.take(order[at - 1], axis=0)).any(axis=1)
            meter.count()
        first_of_row = np.empty_like(order)
        first_of_row[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
        is_first = first_of_row == firsts
        firsts, point_of_row = np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_of_row]
        table = table.take(firsts, axis=0)
    if len(firsts) < n_clusters:
        raise ClusteringError(
            f"{n_clusters:,} clusters cannot be made, because the {len(hashes):,} features have only {len(firsts):,} "
            f"distinct rows of values. Ask for {len(firsts):,} or fewer, or add fields that tell the features apart."
        )
    return Cloud(table, np.bincount(point_of_row).astype(float), meter), firsts, point_of_row


def squares(vectors: Floats) -> Floats:
    """The squared length along the last axis."""
    return np.einsum("...i,...i->...", vectors, vectors)


def tally(table: Floats, groups: Ints, weights: Floats, count: int) -> Floats:
    """Weighted sums of the rows by group. With 2-D `groups` and `weights`, a row counts in several groups."""
    starts = np.arange(len(table) + 1, dtype=np.int32) * (groups.shape[1] if groups.ndim == 2 else 1)
    return csc_matrix((weights.ravel(), groups.astype(np.int32).ravel(), starts), (count, len(table))) @ table


def least_in_groups(values: Floats, labels: Ints) -> Ints:
    """Where each group, in the order of the labels, has its first least value."""
    least = np.full(labels.max() + 1, np.inf)
    np.minimum.at(least, labels, values)
    holders = np.flatnonzero(values == least[labels])
    return holders[np.unique(labels[holders], return_index=True)[1]]


def two_least_in_rows(table: Floats) -> Nearest:
    """The places and values of the two least entries of each row. Overwrites the table."""
    rows = np.arange(len(table))
    first = table.argmin(axis=1)
    near = table[rows, first]
    table[rows, first] = np.inf
    second = table.argmin(axis=1)
    return Nearest(first, second, near, table[rows, second])


def _two_least_of_many(factors: Floats, padded: Floats, runs: int) -> Nearest:
    product = (padded @ factors.T).reshape(len(padded) * runs, -1)
    return Nearest(*(column.reshape(-1, runs).T for column in two_least_in_rows(product)))


def _two_least_of_few(factors: Floats, padded: Floats, runs: int) -> Nearest:
    """Up to four times as fast as `argmin` along short rows. Positive floats sort as their bits do."""
    keys = (factors @ padded.T).view(np.uint32).reshape(runs, -1, len(padded))
    label_mask = np.uint32(2**LABEL_BITS - 1)
    keys &= np.uint32(2**31 - 2**LABEL_BITS)
    keys |= np.arange(keys.shape[1], dtype=np.uint32)[:, None]
    best = keys.min(axis=1)
    shift = best + np.uint32(1)
    keys -= shift[:, None]  # wraps the least key round to the greatest
    runner_up = keys.min(axis=1) + shift
    return Nearest(best & label_mask, runner_up & label_mask, best.view(np.float32), runner_up.view(np.float32))


def _row_hashes(table: Floats, meter: Meter) -> Ints:
    hashes = np.zeros(len(table), np.uint64)
    for block in blocks(*table.shape):
        mixed = hashes[block]
        for column in (table[block] + 0.0).view(np.uint64).T:  # adding 0 turns -0.0 into 0.0
            mixed ^= column
            mixed ^= mixed >> np.uint64(32)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
        meter.count()
    return hashes
