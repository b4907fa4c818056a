"""Weights of features: one of weight 3 counts as three equal features, and one of weight 0 pulls nothing.

Everywhere in the core, None stands for equal weights.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from .arrays import ArrayLike, Floats, Ints
from .errors import ClusteringError

# Beyond these, the single-precision shortlists of the engines overflow.
LIGHTEST, HEAVIEST = 1e-15, 1e15
# Relative weights keep so many bits, which takes away the rounding that a change of their unit leaves.
KEPT_BITS = 36
# Weights that need a finer common unit than this share of the lightest are not whole numbers of anything.
FINEST_UNIT = 10_000


def as_weights(sample_weight: ArrayLike | None, count: int) -> Floats | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, float)
    except (TypeError, ValueError) as error:
        raise ClusteringError(f"The weights must be numbers, one for each feature ({error}).") from error
    if weights.shape != (count,):
        raise ClusteringError(f"Give one weight for each of the {count:,} features, not an array of {weights.shape}.")
    for row in np.flatnonzero(~((weights == 0) | ((weights >= LIGHTEST) & (weights <= HEAVIEST))))[:1]:
        raise ClusteringError(
            f"The weight in row {row} is {weights[row]:g}. Make each weight 0, or from {LIGHTEST:g} to {HEAVIEST:g}."
        )
    if np.count_nonzero(weights) < min(2, count):
        raise ClusteringError("Fewer than 2 features have a weight above 0. Give more of them a weight.")
    return weights


def relative(weights: Floats | None) -> Floats | None:
    """The weights in a unit of their own, in which those above 0 have a mean of 1."""
    if weights is None or not np.ptp(weights):
        return None
    shares = weights / (np.sort(weights).cumsum()[-1] / np.count_nonzero(weights))
    fractions, exponents = np.frexp(np.where(shares < LIGHTEST, 0.0, shares))
    return np.ldexp(np.round(fractions * 2.0**KEPT_BITS), exponents - KEPT_BITS)


def or_ones(weights: Floats | None, count: int) -> Floats:
    return np.ones(count) if weights is None else weights


def weighted_rows(weights: Floats | None, count: int) -> Ints:
    """The rows whose weight is above 0."""
    return np.arange(count) if weights is None else np.flatnonzero(weights)


def quantile(values: Floats, weights: Floats | None, share: float) -> float:
    """The value below which this share of the weight lies; where that is a whole interval, its middle."""
    order = np.argsort(values, kind="stable")
    totals = or_ones(weights, len(values))[order].cumsum()
    ends = np.searchsorted(totals, totals[-1] * share * np.array([1 - 1e-10, 1 + 1e-10]))
    return float(values[order[np.minimum(ends, len(values) - 1)]].mean())


def common_unit(weights: Floats) -> float:
    """The greatest weight of which all these are whole multiples, or 0 if there is none."""
    ratios, parts = np.unique(weights) / weights.min(), 1
    while parts <= FINEST_UNIT:
        multiples = ratios * parts
        broken = multiples[np.abs(multiples - multiples.round()) > 1e-9 * multiples]
        if not len(broken):
            return float(weights.min() / parts)
        parts *= max(Fraction(float(broken[0])).limit_denominator(FINEST_UNIT).denominator, 2)
    return 0.0
