"""SKATER and REDCAP."""

from functools import partial

import numpy as np

from spatial_clustering.core.arrays import by_size
from spatial_clustering.core.quality import explained
from spatial_clustering.core.spanning_regions import skater

from ..harness import Row
from .constrained import CLUSTERS, geoda_weights, make


def ours(method):
    return lambda job: lambda: skater(*job, CLUSTERS, method).labels


def geoda(method):
    def prepare(job):
        import pygeoda

        values, graph = job
        given = CLUSTERS, geoda_weights(graph), values.T.tolist()
        if method == "skater":
            return lambda: np.array(pygeoda.skater(*given, scale_method="raw")["Clusters"])
        return lambda: np.array(pygeoda.redcap(*given, f"fullorder-{method}linkage", scale_method="raw")["Clusters"])

    return prepare


def same_regions(job, labels, answer):
    is_same = np.array_equal(labels, by_size(answer)[0])
    figures = f"{explained(job[0], labels):.4f} against {explained(job[0], answer):.4f}"
    return is_same, "the same regions" if is_same else f"other regions: {figures}"


ROWS = [
    Row("SKATER, 10,000 areas", partial(make, 10_000), ours("skater"), "pygeoda", geoda("skater"), same_regions, 10),
    *(
        Row(
            f"REDCAP, {method}, 3,000 areas",
            partial(make, 3000),
            ours(method),
            "pygeoda",
            geoda(method),
            same_regions,
            10,
        )
        for method in ("ward", "complete", "single")
    ),
]
