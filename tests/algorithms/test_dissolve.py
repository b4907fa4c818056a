"""Dissolved clusters against the union that GEOS gives."""

import threading

import numpy as np
import pytest
from qgis.core import QgsGeometry
from scipy.spatial import Delaunay

from datasets import dataset
from layers import column, make_layer, planted, square, squares
from running import CancelAt, Log, refusal, reopen, run
from spatial_clustering.algorithms.layers import dissolve


def check_union(layer, field, clusters):
    result = run("kmeans", layer, [field], CLUSTERS=clusters, OUTPUT_CLUSTERS="memory:")
    members = list(result["OUTPUT"].getFeatures())
    for cluster in result["OUTPUT_CLUSTERS"].getFeatures():
        own = [member.geometry().makeValid() for member in members if member["CLUSTER_ID"] == cluster["CLUSTER_ID"]]
        ours, theirs = cluster.geometry(), QgsGeometry.unaryUnion(own)
        assert ours.isGeosValid()
        assert ours.symDifference(theirs).area() <= 1e-9 * theirs.area()
        assert cluster["PIECES"] == sum(part.area() > 0 for part in theirs.asGeometryCollection())


def triangles(random):
    """A triangulation whose rings run either way."""
    corners = random.random((150, 2)) * 1000
    rings = [corners[random.permutation(triangle)[[0, 1, 2, 0]]] for triangle in Delaunay(corners).simplices]
    return [f"Polygon(({','.join(f'{x} {y}' for x, y in ring)}))" for ring in rings]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("tiles", [lambda _: squares(16, 16), triangles], ids=["squares", "triangles"])
def test_a_coverage_with_holes_and_pinches_needs_no_union(tiles, seed, monkeypatch):
    monkeypatch.setattr(dissolve, "union", None)
    monkeypatch.setattr(dissolve, "BLOCK_CELLS", 10**seed)
    random = np.random.default_rng(seed)
    shapes = tiles(random)
    check_union(make_layer(shapes, v=random.choice(3, len(shapes), p=[0.7, 0.2, 0.1])), "v", 3)


@pytest.mark.parametrize("seed", range(6))
def test_overlaps_copies_and_unmatched_corners(seed, monkeypatch):
    monkeypatch.setattr(dissolve, "BATCH", 16)
    random = np.random.default_rng(seed)
    count = (6, 20, 90)[seed % 3]
    shapes = [square(*(50 * random.integers(12, size=2)), *(50 * random.integers(1, 4, 2))) for _ in range(count)]
    check_union(make_layer([*shapes, shapes[0]], v=np.arange(count + 1) % 2), "v", 2)


@pytest.mark.parametrize(
    "shapes",
    [
        ["Polygon((0 0,9 0,9 9,0 9,0 0),(3 3,6 3,6 6,3 6,3 3))", "Polygon((3 3,6 3,6 6,3 6,3 3))"],
        ["Polygon((0 0,9 0,9 9,0 9,0 0),(1 1,8 1,8 8,1 8,1 1))", "Polygon((3 3,6 3,6 6,3 6,3 3))"],
        ["Polygon((0 0,9 0,9 9,0 9,0 0))", "Polygon((3 3,6 3,6 6,3 6,3 3))"],
        ["Polygon((0 0,9 0,9 9,0 9,0 0))", "Polygon((0 0,0 9,9 9,9 0,0 0))"],
        ["Polygon((0 0,4 4,4 0,0 4,0 0))", "Polygon((4 0,8 0,8 4,4 4,4 0))"],
        ["Polygon((0 0,4 0,4 0,4 4,0 4,0 0))", "Polygon((4 0,8 0,12 0,8 0,8 4,4 4,4 0))"],
    ],
    ids=["filled hole", "island in a lake", "one inside another", "twice the same", "bow tie", "repeat and spike"],
)
def test_odd_pairs(shapes):
    check_union(make_layer([*shapes, square(0, 0)], v=[1, 1, 9]), "v", 2)


@pytest.mark.parametrize(("name", "field"), [("nc_sids", "SID74"), ("columbus", "CRIME"), ("ny8", "POP8")])
def test_real_layers(name, field):
    check_union(reopen(dataset(f"{name}.gpkg")), field, 4)


def test_clusters_and_areas_of_polygons_are_dissolved_once():
    log = CancelAt(None)
    result = run("skater", planted(4)[0], ["a"], log, CLUSTERS=2, OUTPUT_CLUSTERS="memory:", OUTPUT_AREAS="memory:")
    assert log.stages.count("Dissolving") == 1
    assert column(result["OUTPUT_AREAS"], "AREA_KM2") == column(result["OUTPUT_CLUSTERS"], "AREA_KM2")


def test_cancel_does_not_wait_for_geos(monkeypatch):
    log, released, ends = Log(), threading.Event(), []

    def endless(polygons):
        log.cancel()
        ends.append(released.wait(60))

    monkeypatch.setattr(dissolve, "_union_of_batch", endless)
    layer = make_layer([square(0, 0), square(50, 50), square(900, 0)], v=[1, 1, 9])
    assert "Cancelled" in refusal("kmeans", layer, ["v"], feedback=log, CLUSTERS=2, OUTPUT_CLUSTERS="memory:")
    assert ends == []
    released.set()
