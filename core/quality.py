"""How well labels fit the values."""

from __future__ import annotations

import numpy as np

from .arrays import Floats, Ints, blocks, group_means, ranges, sample_rows
from .distances import Space
from .neighbours.graph import Graph
from .sample_weights import or_ones, weighted_rows

EXACT_SILHOUETTE = 2000
SILHOUETTE_PAIRS = 1e7


def sums_of_squares(values: Floats, labels: Ints, weights: Floats | None = None) -> tuple[float, float]:
    """The sums of squares between and within the clusters."""
    centred = values - values[0 if weights is None else weights.argmax()]
    centred -= np.average(centred, axis=0, weights=weights)
    means = group_means(centred, labels, int(labels.max()) + 1, weights)
    centred -= means.take(labels, axis=0)
    within = np.einsum("ij,ij->j", centred, centred if weights is None else centred * weights[:, None])
    return float((np.bincount(labels, weights) @ means**2).sum()), float(within.sum())


def explained(values: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The between-cluster share of the total sum of squares."""
    between, within = sums_of_squares(values, labels, weights)
    return between / (between + within) if between > 0 else 0.0


def pseudo_f(values: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The Calinski-Harabasz index: variance between the clusters over variance within. Infinite for a perfect fit."""
    count, rows = np.count_nonzero(np.bincount(labels, weights)), len(weighted_rows(weights, len(values)))
    if not 1 < count < rows:
        return float("nan")
    between, within = sums_of_squares(values, labels, weights)
    if within <= 1e-20 * between:
        return float("inf")
    return float(between / (count - 1) / (within / (rows - count)))


def silhouette(space: Space, labels: Ints, rivals: Graph | None = None) -> float:
    """The mean silhouette width; exact up to 2,000 features and estimated from samples above.

    With `rivals`, a graph of clusters, a feature is compared only with the clusters linked to its own, and clusters
    without links do not count.
    """
    if space.weights is not None and not space.weights.all():
        rows = np.flatnonzero(space.weights)
        kept, labels = np.unique(labels[rows], return_inverse=True)
        space, rivals = space.take(rows), None if rivals is None else rivals[kept][:, kept]
    count, weights = int(labels.max()) + 1, or_ones(space.weights, len(space))
    if not 1 < count < len(space):
        return float("nan")
    sizes, sample = _stratified_sample(labels, count)
    sample_points, sample_weights, starts = space.points[sample], weights[sample], np.cumsum(sizes) - sizes
    totals, in_sample = np.add.reduceat(sample_weights, starts), np.bincount(sample, sample_weights, len(space))
    rivals = rivals if rivals is not None and rivals.nnz else None
    judged = np.arange(len(space)) if rivals is None else np.flatnonzero(np.diff(rivals.indptr)[labels])
    judged = judged[sample_rows(len(judged), int(np.clip(SILHOUETTE_PAIRS / len(sample), 100, EXACT_SILHOUETTE)))]
    widths = []
    for block in blocks(len(judged), len(sample)):
        rows = judged[block]
        own = (np.arange(len(rows)), labels[rows])
        distances = space.cross(space.points[rows], sample_points)
        sums = np.add.reduceat(distances if space.weights is None else distances * sample_weights, starts, axis=1)
        others = totals[own[1]] - in_sample[rows]
        inside = sums[own] / np.where(others > 0, others, 1.0)
        means = sums / totals
        means[own] = np.inf
        if rivals is not None:
            means[~rivals[own[1]].toarray()] = np.inf
        widths.append(np.where(sizes[own[1]] > 1, relative_gap(inside, means.min(axis=1)), 0.0))
    return float(np.average(np.concatenate(widths), weights=weights[judged]))


def _stratified_sample(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """How many rows stand for each cluster, and those rows. Sampling cluster by cluster keeps the small ones in."""
    most = len(labels) if len(labels) <= EXACT_SILHOUETTE else max(8, EXACT_SILHOUETTE // count)
    sizes = np.bincount(labels)
    taken = np.minimum(sizes, most)
    # One row at random from each of `taken` equal stretches of a cluster.
    stretch, of, total = ranges(np.zeros_like(taken), taken), np.repeat(taken, taken), np.repeat(sizes, taken)
    offsets = np.random.default_rng(0).integers(stretch * total // of, (stretch + 1) * total // of)
    order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
    return taken, order[np.repeat(np.cumsum(sizes) - sizes, taken) + offsets]


def relative_gap(own: Floats, other: Floats) -> Floats:
    """(other - own) / the larger of the two, and 0 where both are 0."""
    larger = np.maximum(own, other)
    return (other - own) / np.where(larger == 0, 1.0, larger)


def principal_spreads(space: Space) -> Floats:
    """The standard deviations along the principal axes, largest first."""
    sample = space.take(sample_of(space, EXACT_SILHOUETTE))
    weights = or_ones(sample.weights, len(sample))
    centred = sample.points - np.average(sample.points, axis=0, weights=weights)
    return np.linalg.svd(centred * np.sqrt(weights / weights.sum())[:, None], compute_uv=False)


def sample_of(space: Space, most: int) -> Ints:
    """Up to `most` of the rows that have a weight."""
    rows = weighted_rows(space.weights, len(space))
    return rows[sample_rows(len(rows), most)]
