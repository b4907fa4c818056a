"""k-means: the partition with the least sum of squared distances to the means of its clusters.

Greedy k-means++ starts (sampling.py) are improved by Lloyd's iteration (lloyd.py). In the best solutions, centres are
then moved from where they are least useful to where they are most needed, which Lloyd's iteration cannot do; the idea
is that of Fritzke's breathing k-means. On a large input all that happens on a sample, and the best few solutions are
compared on all rows.

An iteration takes O(n k p) at worst; memory is O(n p).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import ArrayLike, Floats, Ints, blocks
from ..checks import as_table, check_count, random_numbers
from ..distances import Space
from ..progress import Progress
from ..reproducible import squared_lengths, weighted_sum
from ..sample_weights import as_weights
from .distinct import merge_equal_rows
from .lloyd import Solutions, lloyd, transfer
from .nearest import final_labels, nearest_prototypes
from .points import WeightedPoints
from .sampling import add_centres, first_centres, importance_sample
from .work import WorkProgress

MAX_STARTS = 100_000
MAX_ITERATIONS = 300


class Tuning:
    """How hard k-means searches."""

    # The sample has at least so many points, or so many per cluster, or this share of all. Smaller ones mislead.
    sample_points, sample_points_per_cluster, sample_share = 4_000, 8, 0.1
    # A step that gains under this share of the inertia ends a run: in the search, and when the best are compared.
    rough, fine = 1e-3, 1e-4
    # The solutions kept times their clusters. With many clusters all are about equally good, and each is dear.
    kept_centres = 200
    # Beyond so many clusters, the starts are fewer in proportion: they differ by a fraction of what relocation gains.
    clusters_for_all_starts = 1_000
    # A runner-up is kept if, within three standard errors, it may be better by the first share of the inertia, and
    # its points' costs differ from a better solution's by the second share.
    worthwhile, alike = 5e-4, 0.2
    # Each round moves fewer centres, so further ones would rarely gain.
    relocation_rounds = 3
    # Among more points, one point barely moves a mean, so Hartigan's transfers find nothing.
    transfer_points, transfer_rounds = 2_000, 30


@dataclass(frozen=True)
class KMeans:
    """The result of `kmeans`, for n rows, p fields and k clusters."""

    labels: Ints  # (n,), from 0, with the largest cluster first
    centres: Floats  # (k, p), the means of the clusters
    inertia: float  # the sum of squared distances to the centres
    converged: bool  # false if `max_iterations` cut off a run that was still improving


def kmeans(
    values: ArrayLike,
    n_clusters: int,
    *,
    starts: int = 10,
    max_iterations: int = MAX_ITERATIONS,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> KMeans:
    """Find the clusters with the least sum of squared distances to their means.

    Parameters
    ----------
    values : array of shape (n, p)
        One row per feature, used as given: scale the fields first.
    n_clusters : int
        At most the number of distinct rows.
    starts, max_iterations, seed : int
        The number of random starts, the most steps of one run, and the seed of the random choices. Beyond 1,000
        clusters, the starts are fewer in proportion.
    sample_weight : array of shape (n,), optional
        How many features each row counts as. A row of weight 0 only takes the nearest centre.
    progress : callable, optional
        Gets the share done, from 0 to 1, and cancels by raising.

    References
    ----------
    Arthur and Vassilvitskii (2007). k-means++: the advantages of careful seeding. Proceedings of SODA.

    Examples
    --------
    >>> result = kmeans([0, 1, 2, 10, 12], 2)
    >>> result.labels.tolist(), result.centres.tolist(), result.inertia
    ([0, 0, 0, 1, 1], [[1.0], [11.0]], 4.0)
    """
    table = as_table(values)
    space = Space(table, weights=as_weights(sample_weight, len(table)))
    check_count("starts", starts, 1, MAX_STARTS)
    check_count("iterations", max_iterations, 1)
    generator = random_numbers(seed)
    points, origin, first_rows = merge_equal_rows(space, n_clusters, WorkProgress(progress))
    best = best_partition(points, n_clusters, generator, 1.0, starts, max_iterations)
    centres = best.centres[0] + origin
    typical = first_rows[points.central_points(best.centres[0], best.labels[0])]
    labels, order = final_labels(space, nearest_prototypes(space, centres, points.work), typical)
    points.work.finish()
    return KMeans(labels, centres[order], float(best.costs.sum()), best.converged)


def best_partition(
    points: WeightedPoints,
    count: int,
    generator: np.random.Generator,
    until: float,
    starts: int = 10,
    max_iterations: int = MAX_ITERATIONS,
) -> Solutions:
    """The one best solution. Its work takes the progress up to the share `until`."""
    if count in (1, len(points)):
        return lloyd(points, points.values[None, :count], 2)
    starts = min(starts, math.ceil(starts * Tuning.clusters_for_all_starts / count))
    kept = int(np.clip(Tuning.kept_centres // count, 1, min(8, count + 1)))
    size = max(Tuning.sample_points, Tuning.sample_points_per_cluster * count, int(Tuning.sample_share * len(points)))
    points.work.begin(0.1 * until, len(points) * count)
    sample = importance_sample(points, count, size, generator)[0]

    points.work.begin((0.9 if sample is points else 0.4) * until, 10 * (starts + kept) * len(sample) * count)
    leaders: list[Solutions] = []
    for batch in blocks(starts, len(sample) * max(1, count // 8)):
        centres = first_centres(sample, batch.stop - batch.start, count, generator)
        leaders = [_contenders(kept, *leaders, lloyd(sample, centres, max_iterations, Tuning.rough))]
    (best,) = leaders
    for turn in range(1, 1 + min(Tuning.relocation_rounds, count - 1)):
        centres = best.centres[np.arange(max(1, kept // 2)) % len(best.centres)]
        centres = _relocate(sample, centres, count // (6 * turn), generator)
        best = _contenders(kept, best, lloyd(sample, centres, max_iterations, Tuning.rough))
    if len(points) <= Tuning.transfer_points:
        best = _contenders(1, transfer(points, best, Tuning.transfer_rounds))

    points.work.begin(until, 15 * len(points) * count)
    is_sample_small = len(points) > 4 * len(sample)
    if is_sample_small or (sample is not points and len(best.centres) > 1):
        best = _contenders(1, *(lloyd(points, start[None], max_iterations, Tuning.fine) for start in best.centres[:3]))
    if is_sample_small and count > 2:  # then the sample can misjudge which cluster needs another centre
        centres = _relocate(points, best.centres, count // 24, generator)
        best = _contenders(1, best, lloyd(points, centres, max_iterations, Tuning.fine))
    return lloyd(points, best.centres[:1], max_iterations)


def _contenders(most: int, *batches: Solutions) -> Solutions:
    """The solutions that may yet prove the best on more points, best first, and only one of any that are alike."""
    centres, labels, costs, _ = zip(*batches)
    runs = Solutions(np.concatenate(centres), np.concatenate(labels), np.concatenate(costs), converged=False)
    shares = runs.costs / (runs.costs.max() or 1.0)  # the square of a cost could overflow
    inertia = weighted_sum(runs.costs, np.ones(1) / (runs.costs.max() or 1.0))
    left = np.argsort(inertia, kind="stable")
    kept: list[int] = []
    while len(left) and len(kept) < most:
        best, left = left[0], left[1:]
        kept.append(best)
        standard_errors = np.sqrt(squared_lengths(shares[left] - shares[best]))
        may_win = inertia[left] - 3 * standard_errors < inertia[best] * (1 - Tuning.worthwhile)
        left = left[may_win & (standard_errors > Tuning.alike * np.sqrt(squared_lengths(shares[best])))]
    return Solutions(runs.centres[kept], runs.labels[kept], runs.costs[kept], converged=False)


def _relocate(points: WeightedPoints, centres: Floats, moves: int, generator: np.random.Generator) -> Floats:
    """In each run, add centres where they are most needed and drop as many old ones, mostly the least useful."""
    count = centres.shape[1]
    moves = int(np.clip(moves, 1, len(points) - count))
    grown = add_centres(points, centres, points.nearest(centres).near, moves, generator)
    kept = []
    for run, first, _, near, far in zip(grown, *points.nearest(grown)):
        use = np.bincount(first, (far - near) * points.weights, len(run)) * generator.lognormal(size=len(run))
        use[count:] = np.inf
        # Two centres side by side each look useless, but only one of them may go.
        twins = points.of(run).nearest(run[None]).second[0]
        kept.append(run[np.lexsort((use, use > use[twins]))[moves:]])
    return np.array(kept)
