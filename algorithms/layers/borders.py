"""The line that separates two neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from qgis.core import QgsGeometry, QgsWkbTypes

from ...core.arrays import Floats, Ints
from .dissolve import flat
from .features import POLYGONS, Features
from .places import Places, segments

# Half the length of a stroke across a link, as a share of the link: the side of a hexagonal cell.
STROKE = 0.29


def strokes(places: Places, these: Ints, those: Ints) -> tuple[Floats, Floats]:
    """The ends of a short line across the middle of each link."""
    starts, ends = places.link_ends(these, those)
    middles, across = (starts + ends) / 2, (ends - starts)[:, ::-1] * [-STROKE, STROKE]
    return middles - across, middles + across


def border_lines(features: Features, places: Places, these: Ints, those: Ints) -> Iterator[QgsGeometry | None]:
    """The boundary that two polygons share. Other neighbours get a stroke across their link."""

    @lru_cache(maxsize=50_000)
    def outline(row: int) -> QgsGeometry:
        # Unlike the polygon itself, its outline can be intersected even if it crosses itself.
        geometry = features.items[row].geometry()
        return QgsGeometry() if geometry.isEmpty() else QgsGeometry(flat(geometry).constGet().boundary())

    are_polygons = features.kind == POLYGONS
    for this, that, stroke in zip(these.tolist(), those.tolist(), segments(*strokes(places, these, those))):
        line = (_shared(outline(this), outline(that)) if are_polygons else None) or stroke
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
