"""Each method with sample weights, beside itself without them.

The weights are lognormal, like the populations of areas. The answer is the weighted share of the variance that the
clusters explain. The tests check weights against repeated rows.
"""

from functools import partial

import numpy as np

from spatial_clustering import core
from spatial_clustering.core.choices import LINKAGES, SPATIAL_LINKAGES
from spatial_clustering.core.quality import explained

from ..harness import Row
from ..inputs import generate

CLUSTERS = 10


def make(count):
    """The values, the neighbours, the weights, and classes to smooth."""
    sample, weights = generate(count), np.random.default_rng(1).lognormal(7, 0.7, count).round()
    return sample.values, sample.neighbours, weights, core.kmeans(sample.values, CLUSTERS).labels


def row(name, count, method):
    """`method` gets the values, the neighbours, the classes and the option `sample_weight`."""

    def side(is_weighted, job):
        values, graph, weights, classes = job
        return partial(method, values, graph, classes, sample_weight=weights if is_weighted else None)

    def judge(job, *results):
        labels = [result.cut(CLUSTERS) if hasattr(result, "cut") else result.labels for result in results]
        ours, plain = (explained(job[0], each, job[2]) for each in labels)
        return len(set(labels[0])) == CLUSTERS, f"{ours:.3f} against {plain:.3f}"

    weighted, unweighted = partial(side, True), partial(side, False)
    return Row(f"{name}, {count:,}", partial(make, count), weighted, "without weights", unweighted, judge, 1 / 1.5)


def spatial(linkage, values, graph, _, **options):
    return core.agglomerate(values, linkage, neighbours=graph, **options)


def classic(linkage, values, *_, **options):
    return core.agglomerate(values, linkage, **options)


ROWS = [
    *(
        row(f"spatial {linkage}", 10_000 if linkage in ("average", "single") else 30_000, partial(spatial, linkage))
        for linkage in SPATIAL_LINKAGES
    ),
    *(row(f"classic {linkage}", 10_000, partial(classic, linkage)) for linkage in LINKAGES),
    row("divisive", 3_000, lambda values, *_, **options: core.divide(values, **options)),
    row("k-means", 100_000, lambda values, *_, **options: core.kmeans(values, CLUSTERS, **options)),
    row("PAM", 10_000, lambda values, *_, **options: core.pam(values, CLUSTERS, **options)),
    row("SOM", 30_000, lambda values, *_, **options: core.som(values, CLUSTERS, **options)),
    row(
        "regionalize", 30_000, lambda values, graph, _, **options: core.regionalize(values, graph, CLUSTERS, **options)
    ),
    row("skater", 30_000, lambda values, graph, _, **options: core.skater(values, graph, CLUSTERS, **options)),
    row("smooth", 30_000, core.smooth),
]
