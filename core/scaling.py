"""Puts fields in different units on one scale."""

from __future__ import annotations

from typing import Callable

import numpy as np

from .arrays import ArrayLike, Floats
from .checks import as_table, check_choice
from .distances import middle_values
from .reproducible import column_deviations, column_means
from .sample_weights import quantile


def _robust(table: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    def medians(table: Floats) -> Floats:
        return np.array([quantile(column, weights, 0.5) for column in table.T])

    centre = medians(table)
    deviations = np.abs(table - centre)
    spread = medians(deviations)
    return centre, np.where(spread > 0, spread, column_means(deviations, weights))


# Each column's centre and spread, for each name in `choices.SCALINGS` but "none". The columns arrive shifted to lie
# round 0, which keeps the digits of large values, so a spread must not depend on where 0 is.
_MEASURES: dict[str, Callable[[Floats, Floats | None], tuple[Floats, Floats]]] = {
    "zscore": lambda table, weights: (column_means(table, weights), column_deviations(table, weights)),
    "range": lambda table, weights: (table.min(axis=0), np.ptp(table, axis=0)),
    "robust": _robust,
}


def fit_scaling(table: Floats, scaling: str, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The centre to subtract from each column, and the spread to divide it by. The weights are above 0."""
    check_choice("scaling", scaling, ["none", *_MEASURES])
    if scaling == "none":
        return np.zeros(table.shape[1]), np.ones(table.shape[1])
    middle = middle_values(table)
    centre, spread = _MEASURES[scaling](table - middle, weights)
    return middle + centre, np.where(spread > 0, spread, 1.0)


def scale(values: ArrayLike, scaling: str = "zscore") -> Floats:
    """Scale each column. To scale other data in the same way later, use a `Preprocessor`.

    Parameters
    ----------
    values : array of shape (n, p)
    scaling : {"zscore", "none", "range", "robust"}
        Z-scores use n - 1. Robust scaling takes the median and the median absolute deviation or, where that is 0,
        the mean absolute deviation from the median. A constant column becomes 0.

    Returns
    -------
    array of shape (n, p)

    Examples
    --------
    >>> scale([[1, 10], [2, 30], [3, 50]]).tolist()
    [[-1.0, -1.0], [0.0, 0.0], [1.0, 1.0]]
    """
    table = as_table(values)
    centre, spread = fit_scaling(table, scaling)
    return (table - centre) / spread
