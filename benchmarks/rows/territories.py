"""Territories of equal size.

METIS is asked for contiguous parts, with links weighted by length. Its answer is the shortest border of 20 seeds among
those that keep the bounds, or among all if none does; its time is that of all 20.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from spatial_clustering.core.arrays import group_means
from spatial_clustering.core.regions.territories import territories

from ..harness import Row
from ..inputs import REAL_LAYERS, triangulation
from .regions import LAYERS, Job, border, is_valid, make, path_of, ward

HOUSES = REAL_LAYERS / "lucas_houses.gpkg"


def balanced(layer, count, imbalance):
    return make(layer, count, 1 - imbalance / 100, 1 + imbalance / 100)


def houses(count, imbalance):
    from osgeo import ogr

    ogr.UseExceptions()
    source = ogr.Open(str(HOUSES))
    places = np.array([row.GetGeometryRef().GetPoint_2D() for row in source[0]])
    graph, mean = triangulation(places - places.mean(axis=0)), len(places) / count
    job = Job("Lucas houses", places, graph, np.ones(len(places)), count, places=places)
    return replace(job, low=mean * (1 - imbalance / 100), high=mean * (1 + imbalance / 100))


def imbalance_of(job):
    return 100 * (job.high - job.low) / (job.high + job.low)


def ours(job):
    options = {"sizes": job.sizes, "imbalance": imbalance_of(job), "border_lengths": job.lengths}
    return lambda: territories(job.places, job.graph, job.count, **options).labels


def metis(job):
    import pymetis

    weights = (job.lengths / 10 + job.graph).tocsr()
    graph = pymetis.CSRAdjacency(weights.indptr, weights.indices)
    given = {"vweights": job.sizes.astype(int), "eweights": weights.data.astype(int), "recursive": False}

    def run(seed):
        options = pymetis.Options(seed=seed, contig=1, ufactor=round(10 * imbalance_of(job)))
        return np.array(pymetis.part_graph(job.count, graph, options=options, **given)[1])

    return lambda: [run(seed) for seed in range(20)]


def constrained_kmeans(job):
    from k_means_constrained import KMeansConstrained

    model = KMeansConstrained(job.count, int(np.ceil(job.low)), int(job.high), n_init=3, random_state=0)
    return lambda: model.fit_predict(job.places - job.places.mean(axis=0))


def has_less_border(job, labels, answers):
    valid = [answer for answer in answers if is_valid(job, answer)]
    own, theirs = border(job, labels), min(border(job, answer) for answer in valid or answers)
    words = f"{own:,.0f} km; METIS {theirs:,.0f} km, within the bounds for {len(valid)} of {len(answers)} seeds"
    return is_valid(job, labels) and (own <= theirs or not valid), words


def radius(job, labels):
    offsets = job.places - group_means(job.places, labels, job.count)[labels]
    return np.sqrt((offsets**2).sum(axis=1).mean())


def is_as_near(job, labels, answer):
    own, theirs = radius(job, labels) / 1000, radius(job, answer) / 1000
    return is_valid(job, labels) and own <= 1.05 * theirs, f"{own:.3f} km to the centre; theirs {theirs:.3f} km"


def is_balanced(job, labels, _):
    return is_valid(job, labels), "connected and within the bounds"


def against_metis(layer, count, imbalance):
    job, inputs = f"{layer}, {count} within {imbalance}%", partial(balanced, layer, count, imbalance)
    return Row(job, inputs, ours, "METIS, 20 seeds", metis, has_less_border)


def against_kmeans(count, imbalance, target):
    job, inputs = f"Lucas houses, {count} within {imbalance}%", partial(houses, count, imbalance)
    return Row(job, inputs, ours, "k-means-constrained, 3 starts", constrained_kmeans, is_as_near, target)


def against_ward(count):
    inputs = partial(balanced, 100_000, count, 5)
    return Row(f"100,000 points, {count} within 5%", inputs, ours, "our Ward tree", ward, is_balanced, 1 / 15)


# The last case is a check on the choice of constants.
CASES = [("US counties", 20, 2), ("Boston", 8, 1), ("England", 300, 5), ("North Carolina 1979", 4, 5)]
ROWS = [against_metis(*case) for case in CASES if all(path_of(layer).exists() for layer in LAYERS)]
ROWS += [against_kmeans(12, 1, target=2)] if HOUSES.exists() else []
ROWS += [against_ward(10), against_ward(300)]
