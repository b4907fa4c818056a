"""Lexical distances. Each is a transformation of the values followed by a Minkowski norm or its square."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy.spatial.distance import cdist

from .arrays import ArrayLike, Bools, Floats, Ints
from .checks import as_table, check_choice
from .choices import DISTANCES, MAX_POWER, norm_order
from .errors import ClusteringError
from .reproducible import check_spread, column_deviations, column_means, cross_squares, ordered_cdist, squared_lengths
from .sample_weights import as_weights, or_ones, weighted_rows

# A direction of standardised columns with less variance than this is rounding error, not data.
NEGLIGIBLE_VARIANCE = 1e-10
_BY_DIRECTION = ("chord", "pearson", "spearman")


@dataclass(frozen=True)
class Space:
    """Features as points. Their distance is the norm of order `order`, squared if `squared`.

    The norm always obeys the triangle inequality, so searches prune by it and call `from_norm` last.
    """

    points: Floats
    order: float = 2.0
    squared: bool = False
    weights: Floats | None = None  # how many features each point counts as

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Ints) -> Space:
        weights = None if self.weights is None else self.weights[rows]
        return Space(self.points.take(rows, axis=0), self.order, self.squared, weights)

    @property
    def is_euclidean(self) -> bool:
        return self.order == 2

    def norms(self, differences: Floats) -> Floats:
        """The norm along the last axis."""
        fields = differences.shape[-1]
        return self.cross_norms(np.zeros((1, fields)), differences.reshape(-1, fields)).reshape(differences.shape[:-1])

    def cross_norms(self, points: Floats, others: Floats) -> Floats:
        """The norm between each of `points` and each of `others`."""
        if self.order in (1, 2):
            return ordered_cdist(points, others, "cityblock" if self.order == 1 else "euclidean")
        return cdist(points, others, "minkowski", p=self.order)

    def from_norm(self, norms: Floats) -> Floats:
        return norms * norms if self.squared else norms

    def paired(self, points: Floats, others: Floats) -> Floats:
        """The distance between each of `points` and the one of `others` in the same row."""
        return self.from_norm(self.norms(points - others))

    def cross(self, points: Floats, others: Floats) -> Floats:
        """The distance between each of `points` and each of `others`."""
        return cross_squares(points, others) if self.squared else self.cross_norms(points, others)


@dataclass(frozen=True)
class Embedding:
    """Turns rows of values into points on which a distance is a plain norm.

    A row is moved by `-origin` and multiplied by `factors`. Mahalanobis distance then multiplies it by `whitening`,
    chord and the correlations stretch it to one length, and Gower gives each category a column of its own.
    """

    distance: str
    power: float
    origin: Floats
    factors: Floats
    whitening: Floats  # columns x uncorrelated axes; empty for the other distances
    loadings: Floats  # the way back: each column in terms of those axes
    categories: list[list[float]]  # the codes in each column; empty for a column of numbers

    @classmethod
    def fit(
        cls,
        table: Floats,
        distance: str,
        power: float,
        categorical: Bools | None = None,
        field_weights: Floats | None = None,
        weights: Floats | None = None,
    ) -> Embedding:
        """`categorical` and `field_weights` are for Gower distance, the weighted mean of the columns' differences."""
        check_choice("distance", distance, DISTANCES)
        width = table.shape[1]
        origin = middle_values(table)
        whitening: Floats = np.empty((width, 0))
        loadings: Floats = np.empty((width, 0))
        factors: Floats = np.ones(width)
        categories: list[list[float]] = [[] for _ in range(width)]
        if distance == "gower":
            shares = factors / width if field_weights is None else field_weights / field_weights.sum()
            origin, spans = table.min(axis=0), np.ptp(table, axis=0)
            factors = shares / np.where(spans > 0, spans, 1.0)
            for column in np.flatnonzero(False if categorical is None else categorical):
                # Two features of different categories differ in two columns.
                categories[column], factors[column] = np.unique(table[:, column]).tolist(), shares[column] / 2
        elif distance == "mahalanobis":
            origin, factors, correlations = _standardising(table, weights)
            whitening, loadings = _cholesky_factors(correlations)
        elif distance == "minkowski":
            _check_power(table, power)
        return cls(distance, power, origin, factors, whitening, loadings, categories)

    def space(self, table: Floats) -> Space:
        if self.distance in _BY_DIRECTION:
            is_chord = self.distance == "chord"
            return Space(_unit_rows(table, self.distance) * (1.0 if is_chord else np.sqrt(0.5)), squared=not is_chord)
        points = (table - self.origin) * self.factors
        if self.whitening.size:
            # Unlike a BLAS product, this gives equal rows exactly equal results.
            points = reduce(np.add, map(np.outer, points.T, self.whitening))
        if any(self.categories):
            columns = zip(points.T, table.T, self.categories, self.factors)
            points = np.column_stack(
                [(raw[:, None] == codes) * factor if codes else own for own, raw, codes, factor in columns]
            )
        return Space(points, norm_order(self.distance, self.power), squared=self.distance == "sqeuclidean")

    def inverse(self, points: Floats) -> Floats:
        """The rows of values that lie at these points. A point between categories gets the nearest."""
        if self.distance in _BY_DIRECTION:
            raise ClusteringError(
                f"The {self.distance} distance drops a row's level, so its values cannot be restored."
            )
        if self.whitening.size:
            points = points @ self.loadings.T
        blocks = np.hsplit(points, np.cumsum([len(codes) or 1 for codes in self.categories])[:-1])
        columns = zip(blocks, self.categories, self.origin, self.factors)
        return np.column_stack(
            [
                np.take(codes, block.argmax(axis=1)) if codes else block[:, 0] / factor + origin
                for block, codes, origin, factor in columns
            ]
        )


def as_space(
    values: ArrayLike | Space, distance: str = "euclidean", power: float = 2.0, sample_weight: ArrayLike | None = None
) -> Space:
    """The points on which `distance` is a plain norm. A ready `Space` passes through, and only takes the weights."""
    if isinstance(values, Space):
        return values if sample_weight is None else replace(values, weights=as_weights(sample_weight, len(values)))
    table = as_table(values)
    check_spread(table)
    whole = Space(table, weights=as_weights(sample_weight, len(table)))
    fitted = whole if whole.weights is None else whole.take(weighted_rows(whole.weights, len(table)))
    embedding = Embedding.fit(fitted.points, distance, power, weights=fitted.weights)
    return replace(embedding.space(table), weights=whole.weights)


def _check_power(table: Floats, power: float) -> None:
    if not 1 <= power <= MAX_POWER:
        raise ClusteringError(f"The Minkowski power must lie between 1 and {MAX_POWER}, not {power:g}.")
    if power > 2 and abs(np.log10(np.ptp(table, axis=0).max() or 1.0)) * power > 200:
        raise ClusteringError(
            f"Differences of this size cannot be raised to the power {power:g}. Scale the values, or lower it."
        )


def middle_values(table: Floats) -> Floats:
    """A value from the middle of each column.

    Subtracting it keeps the digits of values near 1e9 and, unlike the mean, keeps whole numbers and their ties exact.
    """
    sample = table[:: len(table) // 1000 + 1]
    return np.sort(sample, axis=0)[len(sample) // 2]


def directionless_rows(table: Floats, distance: str) -> Bools:
    """The rows for which `distance` is undefined: all zero for chord, all equal for the correlations."""
    if distance == "chord":
        return np.count_nonzero(table, axis=1) == 0
    if distance in ("pearson", "spearman"):
        return np.ptp(table, axis=1) <= 1e-12 * np.abs(table).max(axis=1)
    return np.zeros(len(table), bool)


def dependent_columns(table: Floats) -> Bools:
    """The columns that take part in an exact linear relation, such as shares that sum to 100."""
    variances, directions = np.linalg.eigh(_standardising(table)[2])
    return np.abs(directions[:, variances <= NEGLIGIBLE_VARIANCE]).max(axis=1, initial=0.0) > 1e-4


def _standardising(table: Floats, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """The columns' means, the factors that give them a variance of 1, and their correlations."""
    middle = middle_values(table)
    means, spreads = middle + column_means(table - middle, weights), column_deviations(table - middle, weights)
    factors = 1 / np.where(spreads > 0, spreads, 1.0)
    shares = or_ones(weights, len(table))
    standard = (table - means) * factors * np.sqrt(shares / shares.mean())[:, None]
    # Rounding takes away the last bits, which depend on the BLAS library.
    return means, factors, np.round(standard.T @ standard / (len(table) - 1) * 2.0**40) / 2.0**40


def _cholesky_factors(correlations: Floats) -> tuple[Floats, Floats]:
    """The inverse Cholesky factor and the factor itself, without the columns that depend on those before them."""
    rest, basis, axes, loadings = correlations.copy(), np.eye(len(correlations)), [], []
    for column in range(len(rest)):
        if (variance := rest[column, column]) > NEGLIGIBLE_VARIANCE:
            axes.append(basis[:, column] / np.sqrt(variance))
            loadings.append(rest[column] / np.sqrt(variance))
            basis -= np.outer(axes[-1], loadings[-1])
            rest -= np.outer(loadings[-1], loadings[-1])
    return np.reshape(axes, (-1, len(rest))).T, np.reshape(loadings, (-1, len(rest))).T


def _unit_rows(table: Floats, distance: str) -> Floats:
    undefined = np.flatnonzero(directionless_rows(table, distance))
    if len(undefined):
        raise ClusteringError(
            f"The {distance} distance is undefined for row {undefined[0]}, whose values are all "
            f"{table[undefined[0], 0]:g}. Leave such rows out, add fields or choose another distance."
        )
    if distance == "spearman":
        from scipy.stats import rankdata  # takes half a second to import

        table = np.ascontiguousarray(rankdata(table, axis=1))
    if distance != "chord":
        table = table - table.cumsum(axis=1)[:, -1:] / table.shape[1]
    return table / np.sqrt(squared_lengths(table))[:, None]
