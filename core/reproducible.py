"""Distances and sums that come out the same, to the last bit, on every version of Python, numpy and SciPy.

Tied data have many distances that are equal on paper. Rounding then decides which is the least, and so which clusters
merge. `np.einsum`, `math.dist`, a long `np.sum` and the `cdist` of SciPy 1.5 each add their terms in an order that
depends on the version. So whatever decides a result is computed here, adding the fields from first to last.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from .arrays import Floats
from .errors import ClusteringError

# The squares of smaller differences lose their digits, or become 0.
SMALLEST_DIFFERENCE = 1e-130


def _field_by_field(points: Floats, others: Floats, metric: str) -> Floats:
    """What `cdist` gives if it adds the fields in order."""
    totals = np.zeros((len(points), len(others)))
    for column, other_column in zip(points.T, others.T):
        gaps = column[:, None] - other_column
        totals += np.abs(gaps, out=gaps) if metric == "cityblock" else np.square(gaps, out=gaps)
    return np.sqrt(totals) if metric == "euclidean" else totals


# Added in order, each small term is lost on its own. Added in any other way, they make a difference.
_PROBE = np.array([[1.0, *[2.0**-27] * 32]])
ordered_cdist = cdist if cdist(_PROBE, 0 * _PROBE, "sqeuclidean").item() == 1 else _field_by_field


def cross_squares(points: Floats, others: Floats) -> Floats:
    """The squared Euclidean distance between each of the `points` and each of the `others`."""
    return ordered_cdist(points, others, "sqeuclidean")


def squared_lengths(vectors: Floats) -> Floats:
    """The squared length along the last axis."""
    fields = vectors.shape[-1]
    return cross_squares(np.zeros((1, fields)), vectors.reshape(-1, fields)).reshape(vectors.shape[:-1])


def weighted_sum(table: Floats, weights: Floats) -> Floats:
    """Along the last axis."""
    return np.add.reduceat(table * weights, [0], axis=-1)[..., 0]


def total(values: Floats) -> float:
    return float(values.cumsum()[-1]) if values.size else 0.0


def mean(values: Floats) -> float:
    return total(values) / values.size


def running_sums(values: Floats) -> Floats:
    """Along the last axis, the sum of all that comes before each position, and then the sum of all."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(axis=-1, out=sums[..., 1:])
    return sums


def column_means(table: Floats, weights: Floats | None = None) -> Floats:
    if weights is None:
        return np.array([mean(column) for column in table.T])
    return np.array([total(column * weights) for column in table.T]) / total(weights)


def column_deviations(table: Floats, weights: Floats | None = None) -> Floats:
    """The standard deviations, with n - 1 for n rows, whatever they weigh."""
    squares = column_means((table - column_means(table, weights)) ** 2, weights)
    return np.sqrt(squares * (len(table) / (len(table) - 1)))


def check_spread(points: Floats) -> None:
    """Refuses points that are not all equal, but would be taken as equal."""
    may_be_small = np.abs(points[-1] - points[0]).max() < SMALLEST_DIFFERENCE
    if may_be_small and 0 < (spread := np.ptp(points, axis=0).max()) < SMALLEST_DIFFERENCE:
        raise ClusteringError(
            f"The values differ by at most {spread:.3g}, which is too little to compute distances with. "
            "Scale them, for example to z-scores, or multiply them by a large number."
        )
