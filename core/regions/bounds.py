"""Size bounds, and the arithmetic that says how many regions they allow.

Every refusal here is a proof: no partition can meet the request. Time and memory O(features).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from ..arrays import Floats, Ints
from ..checks import LARGEST_VALUE
from ..errors import ClusteringError, FeatureError
from ..wording import counted

# A sum of fractions that equals a bound but for rounding is within it.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Bounds:
    """The least and the greatest size of a region, inclusive."""

    low: float = 0.0
    high: float = math.inf

    def __bool__(self) -> bool:
        return bool(self.low > 0 or self.high < math.inf)

    def for_sums_of(self, sizes: Floats) -> Bounds:
        """The bounds to compare computed sums with. Whole sizes add up exactly, and to whole numbers."""
        low, high = self.low * (1 - ROUNDING), self.high * (1 + ROUNDING)
        if (sizes == np.floor(sizes)).all() and sizes.sum() < 2**53 and self.high >= 1:
            return Bounds(
                float(np.ceil(max(low, self.low - ROUNDING))), float(np.floor(min(high, self.high + ROUNDING)))
            )
        return Bounds(low, high)

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"at least {amount(self.low)}"
        if self.low == self.high:
            return f"exactly {amount(self.low)}"
        return f"{amount(self.low)} to {amount(self.high)}" if self.low else f"at most {amount(self.high)}"


@dataclass(frozen=True, eq=False)
class Limits:
    """For each detached part: the bounds on its regions, and the fewest and the most regions that it can hold.

    `bounds` is 2 x totals x parts: the lower bounds, then the upper. Limits are false if there are no bounds.
    """

    bounds: Floats
    fewest: Ints
    most: Ints

    def __bool__(self) -> bool:
        return self._is_bounded

    @cached_property
    def _is_bounded(self) -> bool:
        return bool(self.bounds[0].any() or np.isfinite(self.bounds[1]).any())


def violations(sizes: Floats, bounds: Floats) -> Floats:
    """How far each size lies outside its bounds, as a share of the bound."""
    units = bounds + (bounds == 0)
    return np.maximum(bounds[0] - sizes, 0) / units[0] + np.maximum(sizes - bounds[1], 0) / units[1]


def unit_penalties(sizes: Floats, bounds: Floats) -> Floats:
    """The penalties at a rate of 1. Large violations count for more, so sharing one is progress."""
    shares = violations(sizes, bounds)
    return shares * (1 + shares)


def penalty(size: float, low: float, high: float) -> float:
    """The same for one size, at a twentieth of the cost of a call into numpy."""
    if low <= size <= high:
        return 0.0
    share = (low - size) / (low or 1) if size < low else (size - high) / (high or 1)
    return share * (1 + share)


def amount(size: float) -> str:
    return f"{size:,.12g}"


def as_bounds(min_size: float, max_size: float) -> Bounds:
    for name, size in (("minimum", min_size), ("maximum", max_size)):
        if not isinstance(size, Real) or not 0 <= size <= LARGEST_VALUE:
            raise ClusteringError(f"The {name} size must be a number above 0, or 0 for none, not {size}.")
    if 0 < max_size < min_size:
        raise ClusteringError(
            f"The minimum size, {amount(min_size)}, is above the maximum size, {amount(max_size)}. "
            "Lower the minimum or raise the maximum."
        )
    return Bounds(float(min_size), float(max_size) or math.inf)


def as_sizes(sizes: object, count: int) -> Floats:
    """One size per feature; 1 each if there are none."""
    if sizes is None:
        return np.ones(count)
    try:
        column = np.asarray(sizes, dtype=float)
    except (TypeError, ValueError) as error:
        raise ClusteringError(f"The sizes must be numbers, one per feature ({error}).") from error
    if column.shape != (count,):
        raise ClusteringError(f"The sizes have the shape {column.shape}. Give one for each of the {count:,} features.")
    unusable = np.flatnonzero(~((column >= 0) & (column <= LARGEST_VALUE)))
    if len(unusable):
        row = int(unusable[0])
        size = "missing" if np.isnan(column[row]) else amount(column[row])
        others = f" ({len(unusable):,} features have no usable size)" if len(unusable) > 1 else ""
        raise FeatureError(
            f"The size of {{feature}} is {size}{others}. Give every feature a finite size of 0 or more.", row
        )
    return column


def count_limits(sizes: Floats, part_of: Ints, bounds: Bounds) -> Limits:
    """The limits that the parts' totals set. The fewest are above the most where a part cannot meet the bounds."""
    features, totals = np.bincount(part_of), np.bincount(part_of, sizes).astype(float)
    # What a feature has beyond the minimum helps no other region, and two above half the maximum cannot share one.
    most = np.bincount(part_of, np.minimum(sizes, bounds.low) / bounds.low) if bounds.low else features
    most = np.where(totals < bounds.low, 0, np.floor(most + ROUNDING))
    fewest = np.maximum(np.ceil(totals / bounds.high - ROUNDING), np.bincount(part_of, sizes > bounds.high / 2))
    table = np.tile(np.reshape([bounds.low, bounds.high], (2, 1, 1)), len(features))
    return Limits(table, np.maximum(fewest, 1).astype(np.intp), most.astype(np.intp))


def find_limits(sizes: Floats, part_of: Ints, wanted: Bounds, n_clusters: int) -> Limits:
    """The limits of the parts. Raises if they rule out `n_clusters` regions, or for 0, any number."""
    bounds = wanted.for_sums_of(sizes)
    _check_largest(sizes, bounds, wanted)
    _check_total(sizes, bounds, wanted, n_clusters)
    limits = count_limits(sizes, part_of, bounds)
    _check_parts(limits, part_of, np.bincount(part_of, sizes).astype(float), wanted)
    if n_clusters:
        _check_count(limits, wanted, n_clusters)
    return limits


def _check_largest(sizes: Floats, bounds: Bounds, wanted: Bounds) -> None:
    row = int(sizes.argmax())
    if sizes[row] > bounds.high:
        raise FeatureError(
            f"The size of {{feature}} alone is {amount(sizes[row])}, above the maximum size of {amount(wanted.high)}. "
            f"Raise the maximum to {amount(sizes[row])} or more, or divide that feature or leave it out.",
            row,
        )


def _check_total(sizes: Floats, bounds: Bounds, wanted: Bounds, n_clusters: int) -> None:
    total = float(sizes.sum())
    whole = " A region's size is a whole number here."
    if total < bounds.low:
        raise ClusteringError(
            f"All features together have a size of {amount(total)}, below the minimum size of {amount(wanted.low)}. "
            "Lower the minimum, or check what size is measured in."
        )
    if bounds.low > bounds.high:
        raise ClusteringError(f"No region can have a size of {wanted}.{whole} Widen the bounds.")
    if n_clusters * bounds.low > total:
        low = max(wanted.low, bounds.low)
        raise ClusteringError(
            f"{n_clusters:,} regions of at least {amount(low)} need a total size of {amount(n_clusters * low)}, but "
            f"the features have {amount(total)}.{whole * (low != wanted.low)} Ask for {int(total // bounds.low):,} or "
            f"fewer, or lower the minimum to {amount(total / n_clusters)} or less."
        )
    if n_clusters and n_clusters * bounds.high < total:
        high = min(wanted.high, bounds.high)
        raise ClusteringError(
            f"{n_clusters:,} regions of at most {amount(high)} hold a total size of {amount(n_clusters * high)}, but "
            f"the features have {amount(total)}.{whole * (high != wanted.high)} Ask for "
            f"{math.ceil(total / bounds.high):,} or more, or raise the maximum to {amount(total / n_clusters)} or more."
        )


def _check_parts(limits: Limits, part_of: Ints, totals: Floats, wanted: Bounds) -> None:
    faulty = np.flatnonzero(limits.fewest > limits.most)
    if not len(faulty):
        return
    part = faulty[totals[faulty].argmin()]
    total = amount(totals[part])
    clash = (
        f"cannot be divided into regions of {wanted}: the maximum calls for {limits.fewest[part]:,} regions or more, "
        f"the minimum for {limits.most[part]:,} or fewer. Widen the bounds"
    )
    if len(totals) == 1:
        raise ClusteringError(f"The features' total size of {total} {clash}.")
    if not limits.most[part]:
        clash = f"is below the minimum size of {amount(wanted.low)}. Lower the minimum"
    words, row = describe_part(part_of, part, totals)
    others = f" In all, {len(faulty):,} of the {len(totals):,} parts do not fit the bounds." if len(faulty) > 1 else ""
    raise FeatureError(f"{words} {clash}, link the parts, or leave that part out.{others}", row)


def describe_part(part_of: Ints, part: int, totals: Floats) -> tuple[str, int]:
    """The subject of a `FeatureError` about a detached part, and the row that names it."""
    rows = np.flatnonzero(part_of == part)
    held = f"{counted(len(rows), 'feature')} and a size of {amount(totals[part])}"
    return f"The detached part (island or district) that holds {{feature}}, with {held},", int(rows[0])


def _check_count(limits: Limits, wanted: Bounds, n_clusters: int) -> None:
    fewest, most, part_count = int(limits.fewest.sum()), int(limits.most.sum()), len(limits.most)
    if fewest <= n_clusters <= most:
        return
    reason, remedy = "features cannot be divided", "or widen the bounds"
    if part_count > 1:
        reason += f" and no region can span two of the {part_count:,} detached parts"
        remedy = "widen the bounds, or link the parts"
    limit = (
        f"at most {most:,} fit. Ask for fewer" if n_clusters > most else f"it takes at least {fewest:,}. Ask for more"
    )
    raise ClusteringError(
        f"{n_clusters:,} regions with a size of {wanted} cannot be made: since {reason}, {limit}, {remedy}."
    )
