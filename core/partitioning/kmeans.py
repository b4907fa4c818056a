"""k-means: the partition with the least sum of squared distances to the means of its clusters.

Greedy k-means++ starts are improved by Lloyd's iteration. The best then have centres moved from where they are least
useful to where they are most needed, which Lloyd's iteration cannot do. On a large input all that happens on a
sample, and the runs race on ever larger samples until one is left to converge on all rows.

An iteration takes O(n k p) at worst; memory is O(n p).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints, blocks, by_size
from ..checks import as_table
from ..distances import middle_values
from ..progress import Progress
from .cloud import Cloud, merge_equal_rows
from .lloyd import Runs, lloyd, transfer
from .meter import Meter
from .sampling import add_centres, first_centres, growing_samples
from .settings import check_count, random_numbers

MAX_STARTS = 100_000
MAX_ITERATIONS = 300
SAMPLE_POINTS = 4_000
SAMPLE_POINTS_PER_CLUSTER = 30
ROUGH = 3e-4
FINE = 2e-5
FINALISTS = 8
ROUNDS = 4


@dataclass(frozen=True)
class KMeans:
    labels: Ints
    centres: Floats
    inertia: float
    converged: bool


def kmeans(
    values: object,
    n_clusters: int,
    *,
    starts: int = 10,
    max_iterations: int = 300,
    seed: int = 0,
    progress: Progress | None = None,
) -> KMeans:
    """Cluster the rows of `values`. `converged` says that each row ended nearest to the mean of its own cluster."""
    table = as_table(values)
    check_count("starts", starts, 1, MAX_STARTS)
    check_count("iterations", max_iterations, 1)
    random = random_numbers(seed)
    middle = middle_values(table)
    cloud, _, point_of_row = merge_equal_rows(table - middle, n_clusters, Meter(progress))
    best = best_partition(cloud, n_clusters, random, 1.0, starts, max_iterations)
    labels, order = by_size(best.labels[0][point_of_row])
    cloud.meter.finish()
    return KMeans(labels, best.centres[0][order] + middle, float(best.inertia[0]), best.converged)


def best_partition(
    cloud: Cloud, count: int, random: np.random.Generator, until: float, starts: int = 10, max_iterations: int = 300
) -> Runs:
    """The one best run. Its work takes the meter up to the share `until`."""
    if count == 1:
        return lloyd(cloud, cloud.points[None, :1], 2)
    cloud.meter.begin(0.05 * until, len(cloud) * count)
    smallest = max(SAMPLE_POINTS, SAMPLE_POINTS_PER_CLUSTER * count)
    sample, *larger = (sample for sample, _ in growing_samples(cloud, count, smallest, random))
    cloud.meter.begin(0.3 * until, 10 * starts * len(sample) * count)
    finalists = int(np.clip(400 // count, 1, FINALISTS))
    runs = None
    for batch in blocks(starts, len(sample) * max(1, count // 8)):
        centres = first_centres(sample, batch.stop - batch.start, count, random)
        new = lloyd(sample, centres, max_iterations, ROUGH * 10 if count > 50 else ROUGH)
        runs = _best(finalists, new) if runs is None else _best(finalists, runs, new)
    cloud.meter.begin(0.5 * until, 50 * finalists * len(sample) * count)
    for round_ in range(ROUNDS):
        moves = min(max(1, count // (6 * (round_+1))), len(sample) - count)
        if moves:
            runs = _best(finalists, runs, _relocate(sample, runs.centres, moves, random, max_iterations))
    cloud.meter.begin(until, 20 * len(cloud) * count)
    for sample in larger:
        kept = 2 if sample is cloud else max(2, finalists * smallest * 3 // len(sample))
        runs = _best(finalists, *(lloyd(sample, c[None], max_iterations, FINE) for c in runs.centres[:min(kept+ (0 if sample is not larger[0] else 2), finalists)]))
    if len(cloud) < 200 * count:
        runs = _best(1, transfer(cloud, runs, 30))
    return lloyd(cloud, runs.centres[:1], max_iterations)


def _best(kept: int, *batches: Runs) -> Runs:
    """The runs of least inertia, best first, each result once."""
    centres, labels, inertia = (np.concatenate([batch[part] for batch in batches]) for part in range(3))
    order = np.argsort(inertia, kind="stable")
    order = order[np.append(True, np.diff(inertia[order]) > 1e-9 * inertia[order[1:]])][:kept]
    return Runs(centres[order], labels[order], inertia[order], converged=False)


def _relocate(cloud: Cloud, centres: Floats, moves: int, random: np.random.Generator, max_iterations: int) -> Runs:
    """Add `moves` centres, let all settle, drop as many of the least useful and settle again."""
    count = centres.shape[1]
    grown = add_centres(cloud, centres, cloud.nearest(centres).near, moves, random)
    grown = lloyd(cloud, grown, max_iterations, 10 * ROUGH).centres
    kept = []
    for run, first, _, near, far in zip(grown, *cloud.nearest(grown)):
        use = np.bincount(first, (far - near) * cloud.weights, len(run))
        # Two centres side by side each look useless, but only one of them may go.
        twin = cdist(run, run).argsort(axis=1)[:, 1]
        kept.append(run[np.lexsort((use, use > use[twin]))[-count:]])
    return lloyd(cloud, np.array(kept), max_iterations, ROUGH)
