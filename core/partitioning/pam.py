"""Partitioning around medoids: the k features with the least sum of distances from each feature to the nearest.

Up to `CLASSIC_POINTS` distinct rows this is classic BUILD and SWAP, and gives the textbook answer.

A larger input starts from the middles of its k-means clusters. Every point is screened as a replacement, and the
distances to a shortlist of the most promising are kept. Swaps with those are so cheap that the search can be shaken out
of a local optimum many times. On a still larger input that search runs on a sample, and then each medoid gives way to
the best central member of its cluster, judged on all rows.

Time is O(n k p) beside the search, whose size does not grow with n. Memory is O(n p) plus `SHORTLIST_CELLS`.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, blocks, by_size, members
from ..distances import Space, as_space, middle_values
from ..progress import Progress
from .cloud import Cloud, merge_equal_rows
from .kmeans import best_partition
from .meter import Meter
from .sampling import growing_samples
from .settings import random_numbers
from .swaps import Medoids, build_and_swap, nearest_medoids

CLASSIC_POINTS = 1_000
SAMPLE_POINTS = 10_000
SAMPLE_POINTS_PER_CLUSTER = 20
SHORTLIST_CELLS = 25_000_000
SCREENINGS = 3
SHAKES = 6
SHORT = 300
PER = 5
SCREEN = 1500
CENTRAL_MEMBERS = 16
RECENTRINGS = 4


@dataclass(frozen=True)
class Pam:
    labels: Ints
    medoids: Ints
    loss: float


def pam(
    values: object,
    n_clusters: int,
    distance: str = "euclidean",
    *,
    power: float = 2.0,
    seed: int = 0,
    progress: Progress | None = None,
) -> Pam:
    """Cluster the rows of `values`, or the points of a ready `Space`. `medoids` holds row numbers."""
    space = as_space(values, distance, power)
    random = random_numbers(seed)
    meter = Meter(progress)
    cloud, first_rows, point_of_row = merge_equal_rows(space.points - middle_values(space.points), n_clusters, meter)
    if len(cloud) <= CLASSIC_POINTS:
        meter.begin(0.95, 2 * n_clusters * len(cloud) ** 2)
        places = build_and_swap(cloud, space, n_clusters)
    else:
        places = _search(cloud, space, n_clusters, random)
    point_labels = _labels(cloud, space, places)
    loss = space.paired(cloud.points, cloud.points[places][point_labels]) @ cloud.weights
    labels, order = by_size(point_labels[point_of_row])
    meter.finish()
    return Pam(labels, first_rows[places[order]], float(loss))


def _search(cloud: Cloud, space: Space, count: int, random: np.random.Generator) -> Ints:
    sample, rows = growing_samples(cloud, count, max(SAMPLE_POINTS, SAMPLE_POINTS_PER_CLUSTER * count), random)[0]
    start = best_partition(sample, count, random, 0.2, starts=3)
    best = Medoids(sample, space, sample.central_points(start.centres[0], start.labels[0]))
    sample.meter.begin(0.95 if sample is cloud else 0.6, 3 * len(sample) ** 2)
    for _ in range(SCREENINGS):
        candidates = _shortlist(best, random)
        distances = np.empty((len(sample), len(candidates)), np.float32)
        for block in blocks(*distances.shape):
            distances[block] = space.cross(sample.points[block], sample.points[candidates])
            sample.meter.count(distances[block].size)
        best.descend(candidates, distances)
        for _ in range(min(SHAKES, 200 // count)):
            trial = Medoids(sample, space, best.places)
            for medoid in random.permutation(count)[:max(2,count//4)]:
                trial.swap(medoid, int(random.integers(len(sample))), only_if_better=False)
            trial.descend(candidates, distances)
            if trial.loss < best.loss:
                best = trial
    if sample is cloud:
        return best.places
    cloud.meter.begin(0.95, RECENTRINGS * len(cloud) * (count + CENTRAL_MEMBERS))
    return _recentre(cloud, space, rows[best.places])


def _shortlist(medoids: Medoids, random: np.random.Generator) -> Ints:
    cloud, space = medoids.cloud, medoids.space
    count = len(medoids.places)
    rows = np.union1d(random.permutation(len(cloud))[:max(SCREEN, 40*count)], medoids.places)
    judges = Medoids(Cloud(cloud.points[rows], cloud.weights[rows], cloud.meter), space, np.searchsorted(rows, medoids.places))
    losses, replaced = judges.best_swaps(len(cloud), lambda at: space.cross(judges.cloud.points[at], cloud.points))
    size = min(SHORT + PER * count, SHORTLIST_CELLS // len(cloud))
    return np.argsort(losses, kind="stable")[:size]


def _recentre(cloud: Cloud, space: Space, places: Ints) -> Ints:
    """Replace each medoid by the best of the members round its cluster's middle, and assign the points again."""
    for _ in range(RECENTRINGS):
        before = places.copy()
        for label, cluster in enumerate(members(_labels(cloud, space, places), len(places))):
            points, weights = cloud.points.take(cluster, axis=0), cloud.weights[cluster]
            middles = np.array([weights @ points / weights.sum(), middle_values(points), cloud.points[places[label]]])
            most = min(CENTRAL_MEMBERS // 2, len(cluster))
            central = np.argpartition(space.cross(middles, points), most - 1)[:, :most]
            candidates = np.union1d(cluster[central], places[label])
            losses = np.zeros(len(candidates))
            for block in blocks(len(cluster), len(candidates)):
                losses += space.cross(cloud.points[candidates], points[block]) @ weights[block]
                cloud.meter.count(len(candidates) * (block.stop - block.start))
            places[label] = candidates[losses.argmin()]
        if (places == before).all():
            break
    return places


def _labels(cloud: Cloud, space: Space, places: Ints) -> Ints:
    medoids = cloud.points[places]
    if space.is_euclidean:
        labels = cloud.nearest(medoids[None]).first[0]
    else:
        labels = nearest_medoids(cloud, space, cloud.points, medoids).first
    labels[places] = np.arange(len(places))  # even if the distance between two medoids rounds to 0
    return labels
