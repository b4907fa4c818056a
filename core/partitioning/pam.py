"""Partitioning around medoids: the k features with the least sum of distances from each feature to the nearest.

Up to `CLASSIC_POINTS` distinct rows this is Kaufman and Rousseeuw's BUILD and SWAP, and gives the textbook answer.

The search on larger inputs is our own. It starts from the middles of the k-means clusters, screens the points as
replacements, and keeps the distances to a shortlist of the most promising. Swaps with those are so cheap that the
search can be perturbed out of a local optimum several times. On a still larger input it runs on a sample. In the end
each medoid gives way to the best central member of its cluster, judged on all rows.

Time is O(n k p) beside the search, whose size does not grow with n. Memory is O(n p) plus the shortlist's distances.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import ArrayLike, Floats, Ints, blocks, members
from ..checks import random_numbers
from ..distances import Space, as_space, middle_values
from ..pairwise import paired_norms
from ..progress import Progress
from ..reproducible import weighted_sum
from ..sample_weights import or_ones
from .distinct import merge_equal_rows
from .kmeans import best_partition
from .nearest import final_labels, nearest_prototypes
from .points import WeightedPoints
from .sampling import importance_sample
from .swaps import Measure, Medoids, build_and_swap
from .work import WorkProgress

# Up to here, BUILD and SWAP on the whole matrix take well under a second.
CLASSIC_POINTS = 1_000


class Tuning:
    """How hard the search of larger inputs tries. The aim is FasterPAM's loss in half its time."""

    # The sample has so many points, or so many per cluster if that is more.
    sample_points, sample_points_per_cluster = 10_000, 20
    # The most distances that the screening measures, and that the shortlist holds (100 MB).
    screened_pairs, shortlist_pairs = 400_000_000, 25_000_000
    # In annealing, a swap may at first lose about this share of one cluster's loss.
    temperature = 0.012
    # So many members nearest to each of a cluster's mean, middle values and medoid are tried as its medoid.
    central_members = 8
    # Recentring ends when the medoids rest, or after so many rounds or, if that is later, so many points in all.
    recentrings, recentred_points = 4, 500_000


@dataclass(frozen=True)
class Pam:
    """The result of `pam`, for n rows and k clusters."""

    labels: Ints  # (n,), from 0, with the largest cluster first
    medoids: Ints  # (k,), the row of each cluster's medoid
    loss: float  # the sum of the distances to the medoids


def pam(
    values: ArrayLike | Space,
    n_clusters: int,
    distance: str = "euclidean",
    *,
    power: float = 2.0,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Pam:
    """Find the rows, called medoids, with the least sum of distances from each row to the nearest of them.

    Parameters
    ----------
    values : array of shape (n, p), or Space
        One row per feature, used as given: scale the fields first.
    distance, power
        One of `choices.DISTANCES`, and the power of Minkowski distance.
    n_clusters, seed, sample_weight, progress
        As for `kmeans`. The seed matters only above 1,000 distinct rows.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 2. Wiley.

    Examples
    --------
    >>> result = pam([0, 1, 2, 3, 4, 10, 12, 17], 2)
    >>> result.labels.tolist(), result.medoids.tolist(), result.loss
    ([0, 0, 0, 0, 0, 1, 1, 1], [2, 6], 13.0)
    """
    space = as_space(values, distance, power, sample_weight)
    generator = random_numbers(seed)
    work = WorkProgress(progress)
    points, _, first_rows = merge_equal_rows(space, n_clusters, work)
    if len(points) <= CLASSIC_POINTS:
        work.begin(0.95, 2 * n_clusters * len(points) ** 2)
        places = build_and_swap(points, space, n_clusters)
    else:
        places = _search(points, space, n_clusters, generator)
    medoids = first_rows[places]
    labels, order = final_labels(space, nearest_prototypes(space, space.points[medoids], work), medoids)
    medoids = medoids[order]
    distances = paired_norms(space, np.arange(len(space)), medoids[labels])
    work.finish()
    return Pam(labels, medoids, float(weighted_sum(space.from_norm(distances), or_ones(space.weights, len(space)))))


def _search(points: WeightedPoints, space: Space, count: int, generator: np.random.Generator) -> Ints:
    size = max(Tuning.sample_points, Tuning.sample_points_per_cluster * count)
    sample, rows = importance_sample(points, count, size, generator)
    sample = points.of(sample.values / sample.unit, sample.weights)  # so that distances fit single precision
    start = best_partition(sample, count, generator, 0.1, starts=1)
    best = Medoids(sample, space, _recentre(sample, space, sample.central_points(start.centres[0], start.labels[0])))
    points.work.begin(0.9 if len(sample) == len(points) else 0.5, 2 * len(sample) ** 2)
    # How many Euclidean distances take as long as one of these.
    price = 1 if space.is_euclidean else sample.values.shape[1] * (0.5 if space.order == 1 else 10)
    pool = generator.permutation(len(sample))[: 1 + int(Tuning.screened_pairs / price / len(sample))]
    size = min(len(sample) // 30 + 4 * count, 1 + Tuning.shortlist_pairs // len(sample))
    for _ in range(2):  # the second screening sees the improved medoids, and takes only the better candidates
        losses, _ = best.best_swaps(len(pool), _rough_measure(sample, space, sample.of(sample.values[pool])))
        pool = pool[np.argsort(losses, kind="stable")]
        # A tenth of the shortlist is drawn at random, for the longer moves.
        shortlist = np.union1d(pool[: size - size // 10], generator.choice(len(sample), size // 10))
        best = _improve(best, shortlist, generator)
        pool = np.union1d(pool[: max(len(pool) // 4, 20 * count)], pool[::8])
    points.work.begin(0.95, Tuning.recentrings * len(points) * (count + 2 * Tuning.central_members))
    return _recentre(points, space, rows[best.places])


def _improve(best: Medoids, candidates: Ints, generator: np.random.Generator) -> Medoids:
    """Swap with the candidates until none helps, then try to escape from that local optimum."""
    points, space, count = best.points, best.space, len(best.places)
    measure = _rough_measure(points, space, points.of(points.values[candidates]))
    distances = np.empty((len(points), len(candidates)), np.float32)
    for block in blocks(*distances.shape):
        distances[block] = measure(np.arange(block.start, block.stop))
    best.descend(candidates, distances)
    # A few medoids are best perturbed by moving two at random; many, by letting all wander a little (annealing).
    for is_jump in [True] * min(count - 1, 6, 60 // count) + [False]:
        trial = Medoids(points, space, best.places)
        if is_jump:
            for medoid in generator.permutation(count)[:2]:
                trial.swap(medoid, int(generator.integers(len(points))), allowance=np.inf)
        else:
            sweeps = np.clip(min(count // 2, 1_500 // count), 3, 15)
            for temperature in np.linspace(Tuning.temperature, Tuning.temperature / 4, sweeps):
                allowances = generator.exponential(temperature * best.loss / count, len(candidates))
                trial.sweep(candidates, distances, allowances)
        trial.descend(candidates, distances)
        best = trial if trial.loss < best.loss else best
    return best


def _rough_measure(points: WeightedPoints, space: Space, candidates: WeightedPoints) -> Measure:
    """Distances in single precision. They only propose swaps, and each swap is then priced exactly."""

    def measure(rows: Ints) -> Floats:
        if not space.is_euclidean:
            distances = space.cross(points.values[rows], candidates.values)
            points.work.count(distances.size)
            return distances.astype(np.float32)
        squares = candidates.rough_squares(points.values[rows])
        squares *= np.float32(candidates.unit**2)
        return squares if space.squared else np.sqrt(squares, out=squares)

    return measure


def _recentre(points: WeightedPoints, space: Space, places: Ints) -> Ints:
    """Replace each medoid by the best of the members round its cluster's middle, and assign the points again."""
    for _ in range(max(Tuning.recentrings, Tuning.recentred_points // len(points))):
        before = places.copy()
        for label, cluster in enumerate(members(_labels(points, space, places), len(places))):
            values, weights = points.values.take(cluster, axis=0), points.weights[cluster]
            mean = weighted_sum(values.T, weights) / weights.sum()
            middles = np.array([mean, middle_values(values), points.values[places[label]]])
            central = np.argsort(space.cross(middles, values), kind="stable")[:, : Tuning.central_members]
            candidates = np.union1d(cluster[central], places[label])
            losses = np.zeros(len(candidates))
            for block in blocks(len(cluster), len(candidates)):
                losses += weighted_sum(space.cross(points.values[candidates], values[block]), weights[block])
                points.work.count(len(candidates) * (block.stop - block.start))
            places[label] = candidates[losses.argmin()]
        if (places == before).all():
            break
    return places


def _labels(points: WeightedPoints, space: Space, places: Ints) -> Ints:
    labels = nearest_prototypes(replace(space, points=points.values), points.values[places], points.work)
    labels[places] = np.arange(len(places))  # even if the distance between two medoids rounds to 0
    return labels
