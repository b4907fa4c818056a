"""The explorer, beside a fresh run.

A cut is timed with its names, profiles, style and the panel's drawing, until QGIS starts to draw the map.
"""

from __future__ import annotations

import time
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import numpy as np

from ..harness import Row
from ..inputs import REAL_LAYERS

ENGLAND = REAL_LAYERS / "england_lsoa_imd2019.gpkg"
FIELDS = [f"{topic}_decile" for topic in ("Income", "Employment", "Education", "Health", "Crime")]
CLUSTERS = 12
RUNNING = ExitStack()


def fresh_run(source, clusters=CLUSTERS):
    from spatial_clustering.provider.standalone import qgis_running

    RUNNING.enter_context(qgis_running())
    given = {"INPUT": source, "FIELDS": FIELDS, "CLUSTERS": clusters, "OUTPUT": "memory:"}
    return lambda: import_module("processing").run("spatialclustering:spatialhierarchical", given)["OUTPUT"]


def rerun(source):
    run = fresh_run(source)
    return partial(timed, run, lambda layer: [feature["CLUSTER_ID"] for feature in layer.getFeatures()])


def timed(work, labels_of):
    start = time.perf_counter()
    result = work()
    return SimpleNamespace(seconds=time.perf_counter() - start, labels=labels_of(result))


def opening(source):
    from qgis.core import QgsProcessingContext, QgsProcessingFeatureSource

    from spatial_clustering.algorithms.pipeline.exploring import Exploration
    from spatial_clustering.algorithms.reporter import Reporter
    from spatial_clustering.algorithms.sources import describe_source

    layer, context = fresh_run(source, clusters=5)(), QgsProcessingContext()
    described = describe_source(QgsProcessingFeatureSource(layer, context), layer, layer, context)
    return layer, partial(Exploration, described, Reporter(None, {}))


def first_cut(source):
    explore = opening(source)[1]
    return partial(timed, lambda: explore().cut(CLUSTERS), lambda cut: cut.result.legend.labels + 1)


def new_cut(source):
    from spatial_clustering.provider.explorer.view import TreeView

    layer, explore = opening(source)
    view = TreeView(layer, explore(), 5)

    def cut(count):
        view.count.setValue(count)
        view.settle()
        view.grab()

    return lambda: cut(5) or timed(partial(cut, CLUSTERS), lambda _: view.cut.result.legend.labels + 1)


def same_clusters(source, ours, theirs):
    return np.array_equal(ours.labels, theirs.labels), "the same clusters"


row = partial(Row, make_input=partial(str, ENGLAND), peer_name="a fresh run", peer=rerun, judge=same_clusters)
ROWS = (
    [
        row("a new cut of England, 32,844 areas", ours=new_cut, target=10),
        row("opening England", ours=first_cut),
    ]
    if ENGLAND.exists()
    else []
)
