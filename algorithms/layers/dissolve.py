"""Joins the geometries of each group of features into one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsWkbTypes
from scipy.spatial import cKDTree

from ...core.arrays import Ints, members
from ...core.progress import Tick
from .features import LINES, POINTS, POLYGONS, Features, straightened

# Polygons are joined in compact batches of this many, because one union cannot be cancelled.
BATCH = 256


def dissolved_type(features: Features) -> Any:
    types = QgsWkbTypes.Type
    multipart = {POINTS: types.MultiPoint, LINES: types.MultiLineString, POLYGONS: types.MultiPolygon}
    return multipart.get(features.kind, types.NoGeometry)


def dissolved(features: Features, rows: Ints, labels: Ints, count: int) -> Iterator[QgsGeometry | None]:
    wanted = QgsWkbTypes.geometryType(dissolved_type(features))
    for group in members(labels, count):
        geometries = [flat(geometry) for _, geometry in features.geometries(rows[group]) if geometry.type() == wanted]
        if not geometries:
            yield None
            continue
        whole = (
            union(geometries, features.tick) if features.kind == POLYGONS else QgsGeometry.collectGeometry(geometries)
        )
        whole.convertToMultiType()
        yield whole


def flat(geometry: QgsGeometry) -> QgsGeometry:
    """Without curves, Z or M."""
    if int(geometry.wkbType()) in range(1, 7):
        return geometry
    geometry = straightened(geometry)
    geometry.get().dropZValue()
    geometry.get().dropMValue()
    return geometry


def union(polygons: list[QgsGeometry], tick: Tick) -> QgsGeometry:
    size = BATCH
    if len(polygons) > size:
        corners = [(box.xMinimum(), box.yMinimum()) for box in map(QgsGeometry.boundingBox, polygons)]
        polygons = [polygons[index] for index in cKDTree(np.nan_to_num(corners)).indices.tolist()]
    while len(polygons) > 1:
        batches = [polygons[start : start + size] for start in range(0, len(polygons), size)]
        polygons = []
        for batch in batches:
            polygons.append(_union_of_batch(batch))
            tick()
        size = 4
    return QgsGeometry(polygons[0])


def _union_of_batch(polygons: list[QgsGeometry]) -> QgsGeometry:
    whole = QgsGeometry.unaryUnion(polygons)
    if whole.isNull() or not whole.isGeosValid():
        whole = QgsGeometry.unaryUnion([polygon.makeValid() for polygon in polygons])
    whole.convertGeometryCollectionToSubclass(QgsWkbTypes.GeometryType.PolygonGeometry)
    return whole
