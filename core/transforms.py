"""Logarithms and ranks, which keep the few largest values of a skewed field from deciding everything."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from .arrays import Floats
from .sample_weights import or_ones, quantile

# The skewness from which a field gets the logarithm, unless the fields are named.
STRONG_SKEW = 1.5
# A few features dominate a field if this share of them holds more than half of its variance.
FEW = 0.05
KINDS = ("none", "log", "signed log", "ranks")


@dataclass(frozen=True)
class Transform:
    """A rising function of one field.

    "log" is ln x. Below `unit`, where none of the fitted values lies, it goes on as a straight line, so that later
    data may hold zeros. "signed log" is ln(1 + |x| / `unit`), with the sign of x. "ranks" runs straight between the
    `quantiles`, each of which has as its rank the share of the weight below it plus half of its own.
    """

    kind: str = "none"
    unit: float = 1.0
    quantiles: Floats = field(default_factory=lambda: np.empty(0))
    ranks: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(cls, transform: str, values: Floats, weights: Floats | None) -> Transform:
        """`transform` is one of `choices.TRANSFORMS`. The values have no gaps, and the weights are above 0."""
        if transform == "ranks":
            quantiles, places = np.unique(values, return_inverse=True)
            shares = np.bincount(places, weights)
            return cls("ranks", 1.0, quantiles, (shares.cumsum() - shares / 2) / shares.cumsum()[-1])
        if transform == "none" or not values.any():
            return cls()
        if values.min() > 0:
            return cls("log", float(10 ** np.floor(np.log10(values.min()))))
        # With the very least value as the unit, one that is nearly 0 would put the zeros far from all the rest.
        is_set = values != 0
        return cls("signed log", quantile(np.abs(values[is_set]), None if weights is None else weights[is_set], 0.1))

    def forward(self, values: Floats) -> Floats:
        if self.kind == "log":
            return np.log(np.maximum(values, self.unit)) + np.minimum(values - self.unit, 0) / self.unit
        if self.kind == "signed log":
            return np.sign(values) * np.log1p(np.abs(values) / self.unit)
        return np.interp(values, self.quantiles, self.ranks) if self.kind == "ranks" else values

    def inverse(self, values: Floats) -> Floats:
        if self.kind == "log":
            bend = np.log(self.unit)
            return np.exp(np.maximum(values, bend)) + np.minimum(values - bend, 0) * self.unit
        if self.kind == "signed log":
            return np.sign(values) * np.expm1(np.abs(values)) * self.unit
        return np.interp(values, self.ranks, self.quantiles) if self.kind == "ranks" else values

    def thinned(self, count: int, kept: Floats) -> Transform:
        """The same but for ranks, of which only `count` even steps remain, and those of the values in `kept`."""
        if self.kind != "ranks":
            return self
        steps = np.searchsorted(self.ranks, np.linspace(0, 1, count + 1))
        places = np.unique(np.minimum(np.append(steps, np.searchsorted(self.quantiles, kept)), len(self.ranks) - 1))
        return replace(self, quantiles=self.quantiles[places], ranks=self.ranks[places])


def skewness(values: Floats, weights: Floats | None) -> float:
    offsets = (values - np.average(values, weights=weights)) / (np.ptp(values) or 1.0)
    squares = offsets * offsets
    return float(np.average(squares * offsets, weights=weights) / (np.average(squares, weights=weights) ** 1.5 or 1.0))


def needs_logarithm(values: Floats, weights: Floats | None) -> bool:
    """Whether a field is strongly skewed to the right, and the logarithm mends that. It cannot mend a rare flag."""
    before = skewness(values, weights)
    if before <= STRONG_SKEW:
        return False
    return abs(skewness(Transform.fit("log", values, weights).forward(values), weights)) < 0.99 * before


def dominance(values: Floats, weights: Floats | None) -> float:
    """The share of a field's variance that its `FEW` most extreme features hold."""
    squares = ((values - np.average(values, weights=weights)) / (np.ptp(values) or 1.0)) ** 2
    order = np.argsort(-squares, kind="stable")
    ordered = or_ones(weights, len(values))[order]
    counted = np.clip(FEW * ordered.sum() - (ordered.cumsum() - ordered), 0, ordered)
    return float(counted @ squares[order] / (ordered @ squares[order] or 1.0))
