"""Estimates a missing value from the feature's other fields.

The estimate is the mean of a multivariate normal distribution given the known values, which is a linear regression on
just those fields. The distribution is fitted by expectation-maximisation (Dempster, Laird and Rubin 1977), so features
with gaps help to fit it. Correlations are shrunk toward 0 where few features support them, and an estimate stays within
the range of its field. A field of categories takes part as one column of 0 and 1 for each of its commonest.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, blocks, members, sample_rows
from .duplicates import count_distinct
from .progress import Tick
from .sample_weights import or_ones

# More rows, rounds or categories than these no longer improve the estimates.
FITTED_ROWS, ROUNDS, MOST_CATEGORIES = 20_000, 15, 10
# Keeps fields that depend on each other exactly, such as shares, from making the matrix singular.
LEAST_SHRINKAGE = 1e-3


@dataclass(frozen=True)
class Imputer:
    categories: list[list[float]]  # the codes that each field has columns for; empty for a field of numbers
    means: Floats
    spreads: Floats
    precision: Floats  # the inverse of the covariances of the columns, in units of their `spreads`
    lowest: Floats
    highest: Floats

    @classmethod
    def fit(cls, table: Floats, is_category: Bools, weights: Floats | None, tick: Tick) -> Imputer:
        """NaN marks a gap. The weights are above 0."""
        weights = or_ones(weights, len(table))
        categories = [_commonest(column, weights) if flag else [] for column, flag in zip(table.T, is_category)]
        columns = _as_columns(table, categories)
        known = ~np.isnan(columns) * weights[:, None]
        means = np.nansum(columns * known, axis=0) / known.sum(axis=0)
        spreads = np.sqrt(np.nansum((columns - means) ** 2 * known, axis=0) / known.sum(axis=0))
        spreads = np.where(spreads > 0, spreads, 1.0)

        rows = sample_rows(len(table), FITTED_ROWS)
        standard, shares = (columns[rows] - means) / spreads, weights[rows] / weights[rows].sum()
        identity = np.eye(len(means))
        shrinkage = LEAST_SHRINKAGE + len(means) / count_distinct(np.nan_to_num(standard), tick)
        centre, precision = np.zeros(len(means)), identity
        for _ in range(ROUNDS):
            offsets, uncertainty = _expected(standard - centre, precision, shares, tick)
            shift = shares @ offsets
            covariances = (offsets.T * shares) @ offsets - np.outer(shift, shift) + uncertainty
            centre = centre + shift
            precision = np.linalg.inv((covariances + shrinkage * identity) / (1 + shrinkage))
        # Rounding takes away the last bits, which depend on the BLAS library.
        means, precision = means + centre.round(9) * spreads, precision.round(9)
        return cls(categories, means, spreads, precision, np.nanmin(columns, axis=0), np.nanmax(columns, axis=0))

    def estimates(self, table: Floats, tick: Tick) -> Floats:
        """A table in which each gap holds its estimate. Its other cells are not to be used."""
        columns = np.clip(_as_columns(table, self.categories), self.lowest, self.highest)
        offsets = _expected((columns - self.means) / self.spreads, self.precision, np.zeros(len(table)), tick)[0]
        columns = np.clip(self.means + offsets.round(9) * self.spreads, self.lowest, self.highest)
        by_field = np.hsplit(columns, np.cumsum([len(codes) or 1 for codes in self.categories])[:-1])
        return np.column_stack(
            [np.take(codes, own.argmax(axis=1)) if codes else own for own, codes in zip(by_field, self.categories)]
        )


def _commonest(codes: Floats, weights: Floats) -> list[float]:
    is_known = ~np.isnan(codes)
    distinct, places = np.unique(codes[is_known], return_inverse=True)
    return distinct[np.argsort(-np.bincount(places, weights[is_known]), kind="stable")[:MOST_CATEGORIES]].tolist()


def _as_columns(table: Floats, categories: list[list[float]]) -> Floats:
    return np.column_stack(
        [
            np.where(np.isnan(column[:, None]), np.nan, column[:, None] == codes) if codes else column
            for column, codes in zip(table.T, categories)
        ]
    )


def _expected(offsets: Floats, precision: Floats, shares: Floats, tick: Tick) -> tuple[Floats, Floats]:
    """The offsets from the mean with their gaps filled, and the sum, by `shares`, of the gaps' covariances.

    For the precision P, the gaps m and the known columns k, those are -inv(P_mm) P_mk x_k and inv(P_mm). Rows with
    equally many gaps are solved together.
    """
    is_gap, filled, width = np.isnan(offsets), np.nan_to_num(offsets), len(precision)
    uncertainty = np.zeros(width * width)
    for gaps, group in list(enumerate(members(is_gap.sum(axis=1), width + 1)))[1:]:
        for block in blocks(len(group), gaps * gaps + width):
            tick()
            rows = group[block]
            columns = np.nonzero(is_gap[rows])[1].reshape(-1, gaps)
            cells = columns[:, :, None] * width + columns[:, None, :]
            covariances = np.linalg.inv(precision.ravel()[cells])
            pulls = np.take_along_axis(filled[rows] @ precision, columns, axis=1)
            filled[rows[:, None], columns] = -np.einsum("rij,rj->ri", covariances, pulls)
            uncertainty += np.bincount(cells.ravel(), (covariances * shares[rows, None, None]).ravel(), width * width)
    return filled, uncertainty.reshape(width, width)
