"""Lexical distances. Each is a transformation of the values followed by a Minkowski norm or its square."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from .arrays import Bools, Floats, squares
from .checks import as_table, check_choice
from .choices import DISTANCES, MAX_POWER
from .errors import ClusteringError

# A direction with less than this share of the largest variance is rounding error, not data.
NEGLIGIBLE_VARIANCE = 1e-10


@dataclass(frozen=True)
class Space:
    """Features as points. Their distance is the norm of order `order`, squared if `squared`.

    The norm always obeys the triangle inequality, so searches prune by it and call `from_norm` last.
    """

    points: Floats
    order: float = 2.0
    squared: bool = False

    def __len__(self) -> int:
        return len(self.points)

    @property
    def is_euclidean(self) -> bool:
        return self.order == 2

    def norms(self, differences: Floats) -> Floats:
        """The norm along the last axis."""
        if self.order == 2:
            return np.sqrt(squares(differences))
        if self.order == 1:
            return np.einsum("...i->...", np.abs(differences))
        return np.einsum("...i->...", np.abs(differences) ** self.order) ** (1 / self.order)

    def cross_norms(self, these: Floats, those: Floats) -> Floats:
        """The norm between each of `these` points and each of `those`."""
        if self.order in (1, 2):
            return cdist(these, those, "cityblock" if self.order == 1 else "euclidean")
        return cdist(these, those, "minkowski", p=self.order)

    def from_norm(self, norms: Floats) -> Floats:
        return norms * norms if self.squared else norms

    def paired(self, these: Floats, those: Floats) -> Floats:
        """The distance between each of `these` points and the one of `those` in the same row."""
        return self.from_norm(self.norms(these - those))

    def cross(self, these: Floats, those: Floats) -> Floats:
        """The distance between each of `these` points and each of `those`."""
        return cdist(these, those, "sqeuclidean") if self.squared else self.cross_norms(these, those)


def as_space(values: object, distance: str = "euclidean", power: float = 2.0) -> Space:
    """The points on which `distance` is a plain norm. A ready `Space` passes through."""
    if isinstance(values, Space):
        return values
    check_choice("distance", distance, DISTANCES)
    table = as_table(values)
    if distance == "gower":
        return gower_space(table, np.zeros(table.shape[1], bool), np.ones(table.shape[1]))
    if distance == "mahalanobis":
        return Space(_whitened(table))
    if distance == "chord":
        return Space(_unit_rows(table, distance))
    if distance in ("pearson", "spearman"):
        return Space(_unit_rows(table, distance) * np.sqrt(0.5), squared=True)
    if distance == "minkowski" and not 1 <= power <= MAX_POWER:
        raise ClusteringError(f"The Minkowski power must lie between 1 and {MAX_POWER}, not {power:g}.")
    order = {"manhattan": 1.0, "minkowski": float(power)}.get(distance, 2.0)
    if order > 2 and abs(np.log10(np.ptp(table, axis=0).max() or 1.0)) * order > 200:
        raise ClusteringError(
            f"Differences of this size cannot be raised to the Minkowski power {order:g}. Scale the values, or lower "
            "it."
        )
    return Space(table - middle_values(table), order, squared=distance == "sqeuclidean")


def gower_space(table: Floats, categorical: Bools, weights: Floats) -> Space:
    """Gower's weighted mean of the fields' differences. A categorical column holds codes 0, 1, ..."""
    columns = []
    for column, is_category, share in zip(table.T, categorical, weights / weights.sum()):
        if is_category:
            # Two features of different categories differ in two of these columns.
            columns.append((column[:, None] == np.unique(column)) * (share / 2))
        else:
            columns.append((column - column.min())[:, None] * (share / (np.ptp(column) or 1.0)))
    return Space(np.hstack(columns), order=1.0)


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
    _, variances, directions = _principal_axes(table)
    return np.abs(directions[:, variances == 0]).max(axis=1, initial=0.0) > 1e-4


def _principal_axes(table: Floats) -> tuple[Floats, Floats, Floats]:
    # Standardising first keeps a field in millions from hiding one in thousandths.
    centred = table - middle_values(table)
    centred -= centred.mean(axis=0)
    spread = centred.std(axis=0, ddof=1)
    standard = centred / np.where(spread > 0, spread, 1.0)
    variances, directions = np.linalg.eigh(standard.T @ standard / (len(table) - 1))
    return standard, np.where(variances > NEGLIGIBLE_VARIANCE * variances.max(), variances, 0.0), directions


def _whitened(table: Floats) -> Floats:
    standard, variances, directions = _principal_axes(table)
    real = variances > 0
    if not real.any():
        return standard
    # Unlike a BLAS product, einsum gives equal rows exactly equal results.
    return np.einsum("ij,jk->ik", standard, directions[:, real] / np.sqrt(variances[real]), order="C")


def _unit_rows(table: Floats, distance: str) -> Floats:
    undefined = np.flatnonzero(directionless_rows(table, distance))
    if len(undefined):
        raise ClusteringError(
            f"The {distance} distance is undefined for row {undefined[0]}, whose values are all "
            f"{table[undefined[0], 0]:g}. Leave such rows out, add fields or choose another distance."
        )
    if distance == "spearman":
        table = _row_ranks(table)
    if distance != "chord":
        table = table - table.mean(axis=1, keepdims=True)
    return table / np.linalg.norm(table, axis=1, keepdims=True)


def _row_ranks(table: Floats) -> Floats:
    from scipy.stats import rankdata  # takes half a second to import

    return np.ascontiguousarray(rankdata(table, axis=1))
