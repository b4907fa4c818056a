"""Joins the geometries of each group of features into one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

import numpy as np
from qgis.core import QgsGeometry, QgsWkbTypes
from scipy.spatial import cKDTree

from ...core.arrays import BLOCK_CELLS, Floats, Ints, batches, members
from ...core.geometry.boxes import overlapping_groups
from ...core.geometry.coverage import dissolve_coverage
from ...core.geometry.shapes import Shapes
from ...core.progress import Progress, Tick
from .features import LINES, POINTS, POLYGONS, Features, straightened
from .places import Places
from .records import as_geometry

# GEOS joins compact batches of so many polygons, which bounds its memory and the work that outlasts a cancel.
BATCH = 4096
_Result = TypeVar("_Result")


def dissolved_type(features: Features) -> Any:
    types = QgsWkbTypes.Type
    multipart = {POINTS: types.MultiPoint, LINES: types.MultiLineString, POLYGONS: types.MultiPolygon}
    return multipart.get(features.kind, types.NoGeometry)


def dissolved(places: Places, rows: Ints, labels: Ints, count: int, progress: Progress) -> Iterator[QgsGeometry | None]:
    """For each of `count` groups of these features, one multipart geometry in two dimensions."""
    features, is_located = places.features, places.located[rows]
    rows, labels = rows[is_located], labels[is_located]
    groups, vertices = members(labels, count), np.zeros(len(features))
    vertices[places.located] = np.diff(places.shapes.vertex_starts)
    for batch in batches(np.bincount(labels, vertices[rows], count).astype(np.intp), BLOCK_CELLS):
        progress(batch.start / count)
        chosen = np.concatenate(groups[batch])
        are_polygons = features.kind == POLYGONS and len(chosen)
        outlines = coverage_outlines(places.of(rows[chosen]), labels[chosen], features.tick) if are_polygons else {}
        for label in range(batch.start, batch.stop):
            yield outlines[label] if label in outlines else _joined(features, rows[groups[label]])


def coverage_outlines(shapes: Shapes, labels: Ints, tick: Tick) -> dict[int, QgsGeometry]:
    """The union for each label whose polygons meet along identical edges. The others need `union`."""
    outlines = {label: as_geometry(wkb) for label, wkb in dissolve_coverage(shapes, labels, tick).items()}
    return cancellable(lambda: {label: each for label, each in outlines.items() if each.isGeosValid()}, tick)


def _joined(features: Features, rows: Ints) -> QgsGeometry | None:
    wanted = QgsWkbTypes.geometryType(dissolved_type(features))
    geometries = [flat(geometry) for _, geometry in features.geometries(rows) if geometry.type() == wanted]
    if not geometries:
        return None
    whole = union(geometries, features.tick) if features.kind == POLYGONS else QgsGeometry.collectGeometry(geometries)
    whole.convertToMultiType()
    return whole


def flat(geometry: QgsGeometry) -> QgsGeometry:
    """Without curves, Z or M."""
    if int(geometry.wkbType()) in range(1, 7):
        return geometry
    geometry = straightened(geometry)
    geometry.get().dropZValue()
    geometry.get().dropMValue()
    return geometry


def union(polygons: list[QgsGeometry], tick: Tick) -> QgsGeometry:
    if len(polygons) > BATCH:
        polygons = [polygons[index] for index in cKDTree(_boxes(polygons)[:, :2]).indices.tolist()]
    while len(polygons) > 1:
        polygons = [
            cancellable(partial(_union_of_batch, polygons[start : start + BATCH]), tick)
            for start in range(0, len(polygons), BATCH)
        ]
    return QgsGeometry(polygons[0])


def _boxes(polygons: list[QgsGeometry]) -> Floats:
    boxes = map(QgsGeometry.boundingBox, polygons)
    return np.nan_to_num([(box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()) for box in boxes])


def _union_of_batch(polygons: list[QgsGeometry]) -> QgsGeometry:
    # GEOS takes as long over polygons that lie apart as over those that it has to join.
    groups = [[polygons[index] for index in group.tolist()] for group in overlapping_groups(_boxes(polygons))]
    parts = [group[0] if len(group) == 1 else QgsGeometry.unaryUnion(group) for group in groups]
    whole = QgsGeometry() if any(map(QgsGeometry.isNull, parts)) else QgsGeometry.collectGeometry(parts)
    if whole.isNull() or not whole.isGeosValid():
        whole = QgsGeometry.unaryUnion([polygon.makeValid() for polygon in polygons])
    whole.convertGeometryCollectionToSubclass(QgsWkbTypes.GeometryType.PolygonGeometry)
    return whole


def cancellable(call: Callable[[], _Result], tick: Tick) -> _Result:
    """GEOS and Qhull cannot be interrupted, so they work on a thread that a cancelled run does not wait for."""
    tick()
    pool = ThreadPoolExecutor(1)
    future = pool.submit(call)
    pool.shutdown(wait=False)
    while not wait([future], timeout=0.1).done:
        tick()
    return future.result()
