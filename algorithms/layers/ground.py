"""What the core needs to know of a layer's CRS to measure metres on the ground."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from functools import partial

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsEllipsoidUtils,
    QgsGeometry,
    QgsUnitTypes,
)

from ...core.arrays import Floats
from ...core.geometry.ground import WGS84_RADII, Ground, sample_vertices
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import HEADER, LINE_CODE, POINT


def is_known(crs: QgsCoordinateReferenceSystem) -> bool:
    """GeoPackage's stand-ins for a missing CRS are valid to QGIS."""
    return crs.isValid() and not crs.description().lower().startswith("undefined")


def ground_of(
    crs: QgsCoordinateReferenceSystem, transform_context: QgsCoordinateTransformContext, shapes: Shapes
) -> Ground:
    if not is_known(crs):
        return Ground()
    ellipsoid = QgsEllipsoidUtils.ellipsoidParameters(crs.ellipsoidAcronym())
    radii = (ellipsoid.semiMajor, ellipsoid.semiMinor) if ellipsoid.valid else WGS84_RADII
    on_ellipsoid = partial(
        Ground, sample=sample_vertices(shapes.xy), crs_name=crs.authid() or "a custom one", radii=radii
    )
    if crs.isGeographic():
        # QGIS reports grads as degrees.
        degrees = 0.9 if re.search(r'UNIT\["grad"', crs.toWkt(), re.IGNORECASE) else 1.0
        unit = math.radians(degrees) * radii[0]
        return on_ellipsoid(unit, lambda xy: xy * degrees, is_geographic=True, period=360 / degrees)

    unit = QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), QgsUnitTypes.DistanceUnit.DistanceMeters)
    # With no datum named, PROJ only undoes the projection: no shift grids to load, and no jumps at their edges.
    geographic = QgsCoordinateReferenceSystem.fromProj(f"+proj=longlat +a={radii[0]} +b={radii[1]} +no_defs")
    inverse = QgsCoordinateTransform(crs, geographic, transform_context)
    if not ellipsoid.valid or not inverse.isValid():  # a site grid
        return Ground(unit)
    inverse.setBallparkTransformsAreAppropriate(True)
    return on_ellipsoid(unit, partial(_transform, inverse), period=_period(inverse))


def metres_in(
    xy: Floats, transform: QgsCoordinateTransform, context: QgsCoordinateTransformContext, dimensions: int
) -> Floats:
    """The places of these points as another layer had them: on the plane of its CRS, or from the Earth's centre."""
    moved = _transform(transform, xy)
    ground = ground_of(transform.destinationCrs(), context, Shapes.simple(moved, POINT))
    return moved * ground.unit if dimensions == 2 else replace(ground, is_geographic=True).places(moved)


def _transform(transform: QgsCoordinateTransform, xy: Floats) -> Floats:
    """All points in one call, as the vertices of a line. NaN for the points that fail."""
    line = QgsGeometry()
    line.fromWkb(HEADER.pack(1, LINE_CODE, len(xy)) + xy.astype("<f8").tobytes())
    try:
        line.transform(transform)
    except QgsCsException:
        if len(xy) == 1:
            return np.full((1, 2), np.nan)
        return np.vstack([_transform(transform, half) for half in np.array_split(xy, 2)])
    return np.frombuffer(bytes(line.asWkb()), "<f8", offset=HEADER.size).reshape(-1, 2)


def _period(inverse: QgsCoordinateTransform) -> float:
    """The width of the world in a cylindrical projection, where longitude depends on x alone, and evenly; else 0."""
    step = 1e6
    longitudes = _transform(inverse, step * np.array([[0.0, 0], [1, 0], [2, 0], [1, 3]]))[:, 0]
    if not np.isfinite(longitudes).all():
        return 0.0
    once, twice, further_north = (longitudes[1:] - longitudes[0]) % 360
    is_cylindrical = once > 0 and np.allclose([twice / 2, further_north], once, rtol=1e-9, atol=0)
    return float(360 * step / once) if is_cylindrical else 0.0
