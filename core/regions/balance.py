"""What equal territories ask of the totals: their number, their bounds, and each detached part's share of them.

Every refusal here is a proof that the balance cannot be met.
"""

from __future__ import annotations

import heapq
from dataclasses import replace
from numbers import Real

import numpy as np

from ..arrays import ArrayLike, Floats, Ints
from ..checks import LARGEST_VALUE, check_cluster_count
from ..errors import ClusteringError, FeatureError
from ..neighbours.graph import check_enough_clusters
from ..reproducible import total
from .bounds import ROUNDING, Bounds, Limits, amount, as_sizes, count_limits, describe_part
from .sums import combined, sums_by_label

EVEN = "or 0 for territories as even as they can be"


def as_totals(sizes: ArrayLike | None, count: int) -> Floats:
    """The sizes with a row for each total that is to be balanced."""
    columns = np.asarray(sizes, dtype=object)
    totals = np.array([as_sizes(column, count) for column in (columns.T if columns.ndim == 2 else [sizes])])
    if not len(totals) or not totals.any(axis=1).all():
        raise ClusteringError("The sizes add up to 0, so there is nothing to balance. Choose other sizes, or none.")
    return totals


def territory_count(totals: Floats, n_clusters: int, target_size: float, depots: int) -> int:
    if not isinstance(target_size, Real) or not 0 <= target_size <= LARGEST_VALUE:
        raise ClusteringError(f"The target size must be a number above 0, or 0 for none, not {target_size}.")
    if (n_clusters not in (0, depots)) + (target_size > 0) + (depots > 0) != 1:
        raise ClusteringError("Give the number of territories, a target size or centres: exactly one of the three.")
    count, whole = depots or n_clusters, total(totals[0])
    if target_size:
        if whole > totals.shape[1] * float(target_size):
            raise ClusteringError(
                f"A target size of {amount(target_size)} is below the mean size of one feature, "
                f"{amount(whole / totals.shape[1])}. Raise it, or check what size is measured in."
            )
        fewer = max(int(whole // float(target_size)), 1)
        count = min(fewer, fewer + 1, key=lambda number: abs(whole / number - float(target_size)))
    check_cluster_count(count, totals.shape[1])
    return int(count)


def balanced_limits(totals: Floats, part_of: Ints, count: int, imbalance: float, depots: Ints) -> Limits:
    """The limits that give each part a fixed number of territories. Raises if the totals rule the balance out.

    An `imbalance` of 0 rules nothing out, and leaves the bounds to `even_limits`.
    """
    if not isinstance(imbalance, Real) or not 0 <= imbalance <= LARGEST_VALUE:
        raise ClusteringError(f"The imbalance must be a percentage from 0 up, not {imbalance}.")
    features = np.bincount(part_of)
    part_totals, fewest, most = sums_by_label(totals, part_of, len(features)), np.ones_like(features), features
    if len(depots):
        fewest = most = np.bincount(part_of[depots], minlength=len(features))
        if not most.all():
            words, row = describe_part(part_of, int(most.argmin()), part_totals[0])
            raise FeatureError(f"{words} has no centre. Give it one, link the parts, or leave that part out.", row)
    check_enough_clusters(count, len(features))
    table = np.zeros((2, len(totals), len(features)))
    for row, (sizes, sums) in enumerate(zip(totals, part_totals)) if imbalance else ():
        mean, share = total(sizes) / count, float(imbalance) / 100
        bounds = Bounds(mean * max(1 - share, 0), mean * (1 + share)).for_sums_of(sizes)
        wanted = f"within {imbalance:g}% of the mean size of {mean:,.6g}"
        if len(totals) > 1:
            wanted += f" (total {row + 1})"
        if sizes.max() > bounds.high:
            raise FeatureError(
                f"The size of {{feature}} alone is {amount(sizes.max())}, so its territory cannot be {wanted}. "
                f"Ask for fewer territories, or allow more imbalance, {EVEN}.",
                int(sizes.argmax()),
            )
        own = count_limits(sizes, part_of, bounds)
        table[:, row], fewest, most = own.bounds[:, 0], np.maximum(fewest, own.fewest), np.minimum(most, own.most)
        _check_shares(fewest, most, part_of, sums, count, wanted)
    shares = _share_out(part_totals, fewest, most, count)
    return Limits(table, shares, shares)


def even_limits(totals: Floats, part_of: Ints, limits: Limits) -> tuple[Floats, Limits]:
    """The sizes and the bounds for territories that are as even as can be within each part.

    A feature that is larger than a territory counts as just one territory, so that the others share the rest evenly.
    """
    is_whole = (totals == np.floor(totals)).all(axis=1, keepdims=True)
    is_large = np.zeros(totals.shape, bool)
    while True:
        others = limits.most - sums_by_label(is_large.astype(float), part_of, len(limits.most))
        means = sums_by_label(totals * ~is_large, part_of, len(limits.most)) / others
        bounds = np.where(is_whole, [np.floor(means), np.ceil(means)], [means * (1 - ROUNDING), means * (1 + ROUNDING)])
        is_over = totals > bounds[1][:, part_of]
        if not (is_over & ~is_large).any():
            return np.minimum(totals, bounds[1][:, part_of]), replace(limits, bounds=bounds)
        is_large |= is_over


def widened(limits: Limits, tolerance: float) -> Limits:
    """The limits with bounds that leave at least this share of room on either side of their middle."""
    (low, high), middle = limits.bounds, limits.bounds.sum(axis=0) / 2
    bounds = np.array([np.minimum(low, middle * (1 - tolerance)), np.maximum(high, middle * (1 + tolerance))])
    return replace(limits, bounds=bounds)


def _check_shares(fewest: Ints, most: Ints, part_of: Ints, sums: Floats, count: int, wanted: str) -> None:
    faulty = np.flatnonzero(fewest > most)
    if len(faulty) and len(sums) > 1:
        words, row = describe_part(part_of, int(faulty[sums[faulty].argmin()]), sums)
        others = f" In all, {len(faulty):,} of the {len(sums):,} parts do not fit." if len(faulty) > 1 else ""
        raise FeatureError(
            f"{words} cannot be divided into territories {wanted}. Link the parts, leave that part out, or allow more "
            f"imbalance, {EVEN}.{others}",
            row,
        )
    if len(faulty) or not fewest.sum() <= count <= most.sum():
        parts = f" and no territory can span two of the {len(sums):,} detached parts" if len(sums) > 1 else ""
        raise ClusteringError(
            f"{count:,} territories cannot all be {wanted}, since features cannot be divided{parts}. "
            f"Ask for another number of territories, or allow more imbalance, {EVEN}."
        )


def _share_out(part_totals: Floats, fewest: Ints, most: Ints, count: int) -> Ints:
    """The number of territories of each part, by Webster's method of apportionment."""
    votes, shares = combined(part_totals), fewest.tolist()
    queue = [(-vote / (share + 0.5), part) for part, (vote, share) in enumerate(zip(votes, shares))]
    heapq.heapify(queue)
    left = count - sum(shares)
    while left:
        part = heapq.heappop(queue)[1]
        if shares[part] < most[part]:
            shares[part] += 1
            left -= 1
            heapq.heappush(queue, (-votes[part] / (shares[part] + 0.5), part))
    return np.array(shares, np.intp)
