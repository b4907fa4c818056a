"""The line that separates two neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from qgis.core import QgsGeometry, QgsWkbTypes

from ...core.arrays import Floats, Ints
from .dissolve import flat
from .features import POLYGONS
from .places import Places, segments
from .records import as_geometry

# Half the length of a stroke across a link, as a share of the link: the side of a hexagonal cell.
STROKE = 0.29


def strokes(places: Places, tails: Ints, heads: Ints) -> tuple[Floats, Floats]:
    """The ends of a short line across the middle of each link."""
    starts, ends = places.link_ends(tails, heads)
    middles, across = (starts + ends) / 2, (ends - starts)[:, ::-1] * [-STROKE, STROKE]
    return middles - across, middles + across


def border_lines(places: Places, tails: Ints, heads: Ints) -> Iterator[QgsGeometry | None]:
    """The boundary that two polygons share. Other neighbours get a stroke across their link."""

    @lru_cache(maxsize=50_000)
    def outline(row: int) -> QgsGeometry:
        # Unlike the polygon itself, its outline can be intersected even if it crosses itself.
        geometry = places.features.geometry(row)
        return QgsGeometry() if geometry.isEmpty() else QgsGeometry(flat(geometry).constGet().boundary())

    are_polygons = places.features.kind == POLYGONS
    for tail, head, stroke in zip(tails.tolist(), heads.tolist(), segments(*strokes(places, tails, heads))):
        line = (_shared(outline(tail), outline(head)) if are_polygons else None) or as_geometry(stroke)
        if line:
            line.convertToMultiType()
        yield line


def _shared(one: QgsGeometry, other: QgsGeometry) -> QgsGeometry | None:
    shared = one.intersection(other)
    if shared.isEmpty():
        return None
    corner = shared.vertexAt(0)
    shared.convertGeometryCollectionToSubclass(QgsWkbTypes.GeometryType.LineGeometry)
    if shared.type() == QgsWkbTypes.GeometryType.LineGeometry and not shared.isEmpty():
        return shared.mergeLines() if shared.isMultipart() else shared
    # Polygons that meet at a corner have a border without length; a stroke would lie across their neighbours.
    return QgsGeometry.fromPolyline([corner, corner])
