"""Further layers laid over the input: barriers and centres."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsGeometry, QgsUnitTypes

from ...core.arrays import Ints
from ...core.errors import ClusteringError
from ...core.wording import counted
from ..reporter import Reporter
from ..sources import Source
from .features import POINTS, Features, read_features
from .ground import is_known
from .places import Places
from .records import as_wkb

# Metres. A longer straight edge may be a curve in another CRS.
LONGEST_EDGE = 1000


def read_overlay(source: Source, under: Features, reporter: Reporter) -> Places:
    """The places of another layer, in the CRS of the input."""
    features = read_features(source, reporter, 0.02, title=f"Reading {source.features.sourceName()}")
    if features.crs != under.crs and is_known(features.crs) and is_known(under.crs):
        transform = QgsCoordinateTransform(features.crs, under.crs, source.transform_context)
        wkbs, lost = list(features.wkbs), 0
        step = LONGEST_EDGE * QgsUnitTypes.fromUnitToUnitFactor(
            QgsUnitTypes.DistanceUnit.DistanceMeters, features.crs.mapUnits()
        )
        for row, geometry in features.geometries(np.arange(len(features))):
            moved = QgsGeometry(geometry)
            if features.kind != POINTS and geometry.length() > step:
                moved = geometry.densifyByDistance(max(step, geometry.length() / 200))
            try:
                moved.transform(transform)
            except QgsCsException:
                moved, lost = QgsGeometry(), lost + 1
            wkbs[row] = as_wkb(moved)
        if lost:
            reporter.warn(f"“{features.layer_name}” has {counted(lost, 'feature')} outside the input's CRS, not used.")
        features = replace(features, wkbs=wkbs, crs=under.crs)
    return Places(features, reporter.check_cancelled)


def features_at(centres: Places, places: Places, rows: Ints) -> Ints:
    """For each centre, the position in `rows` of the feature that holds it, or else of the nearest."""
    if not centres.located.all():
        raise ClusteringError(
            f"Among the centres, {centres.features.mention(int(centres.located.argmin()))} has no geometry."
        )
    features, anchors, found = places.features, places.anchors()[rows], []
    boxes = np.hstack([anchors, anchors]) if features.kind == POINTS else features.boxes(rows)
    ground = places.ground.or_plane()
    metres = places.anchors_in_metres(rows)
    for point in centres.anchors():
        places.tick(0.0)
        nearest = int(np.linalg.norm(metres - ground.places(point[None]), axis=1).argmin())
        # Only a feature whose box is nearer than that one's anchor can be nearer still.
        gaps = np.hypot(*np.maximum(np.maximum(boxes[:, :2] - point, point - boxes[:, 2:]), 0).T)
        rivals = (
            [] if features.kind == POINTS else np.flatnonzero(gaps <= np.hypot(*(anchors[nearest] - point))).tolist()
        )
        centre = QgsGeometry.fromWkt(f"Point({point[0]:.17g} {point[1]:.17g})")
        found.append(
            min([nearest, *rivals], key=lambda position: features.geometry(int(rows[position])).distance(centre))
        )
    return np.array(found)
