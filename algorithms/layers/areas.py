"""Polygons round clusters of points or lines: their joined Thiessen cells, trimmed to the ground that they cover."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from qgis.core import QgsGeometry, QgsLineString, QgsPoint, QgsPolygon, QgsRectangle, QgsWkbTypes
from qgis.PyQt.QtGui import QTransform
from scipy.spatial import Delaunay, Voronoi, cKDTree

from ...core.arrays import Floats, Ints, least_of_each, members
from ...core.geometry.ground import Ground
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import POINT, POLYGON
from ...core.neighbours.graph import links
from ...core.neighbours.rules import find_neighbours
from ...core.progress import Progress, Tick
from .dissolve import cancellable, coverage_outlines, union
from .places import Places

# A gap is bare ground if it is this many times as wide as the sparser features lie apart, and this share of the map.
GAP_SPACINGS, GAP_SHARE = 4, 0.04
# A gap of this many spacings is bare however large the map is, so that one stray point does not inflate the areas.
BARE_SPACINGS = 30
# Points that stand for the lines, in all.
LINE_SITES = 200_000
# Four points far outside the map, which close the outer cells.
_FRAME = 10 * np.array([[-1.0, -1.1], [1.2, -1.0], [1.0, 1.3], [-1.1, 1.0]])


def cluster_areas(places: Places, rows: Ints, labels: Ints, count: int) -> Iterator[QgsGeometry | None]:
    """For each of `count` clusters a multipolygon. They do not overlap, and each holds its members."""
    is_located, tick = places.located[rows], places.features.tick
    sites, owners = _sites(places.of(rows[is_located]))
    period = places.ground.period
    sites, seam = _unwrapped(sites, period)
    earth = None
    if places.ground.is_geographic and places.has_metres:
        west, east = (
            -period / 2 if sites[:, 0].min() >= -period / 2 else -period,
            period / 2 if sites[:, 0].max() <= period / 2 else 2 * period,
        )
        earth = QgsGeometry.fromRect(QgsRectangle(west, -period / 4, east, period / 4))
    # The work is done on a plane on which the map has its true proportions, and a size of 1.
    origin = np.median(sites, axis=0)
    stretch = np.array([max(np.cos(np.radians(origin[1])), 0.1) if places.ground.is_geographic else 1.0, 1.0])
    stretch /= np.hypot(*np.ptp(sites, axis=0) * stretch) or 1000 / places.ground.unit
    tick()
    distinct, spots = np.unique(_as_complex((sites - origin) * stretch), return_inverse=True)
    tick()
    sites, labels = (
        np.column_stack([distinct.real, distinct.imag]),
        _commonest(spots, labels[is_located][owners], count),
    )
    ground = _covered_ground(sites, tick)
    to_layer = QTransform(1 / stretch[0], 0, 0, 1 / stretch[1], *origin.tolist())
    sites, labels = _border_sites(sites, labels, places.tick)
    for area in _joined_cells(sites, labels, count, tick):
        area = cancellable(partial(area.intersection, ground), tick)
        area.transform(to_layer)
        area = area if area.isGeosValid() else area.makeValid()  # rounding can fold a sliver
        area = area if earth is None else area.intersection(earth)
        area = area if seam is None else _wrapped(area, seam, period)
        area.convertGeometryCollectionToSubclass(QgsWkbTypes.GeometryType.PolygonGeometry)
        area.convertToMultiType()
        yield None if area.isEmpty() else area


def _joined_cells(sites: Floats, labels: Ints, count: int, tick: Tick) -> Iterator[QgsGeometry]:
    """For each label the union of the Thiessen cells of its sites."""
    diagram = cancellable(partial(Voronoi, np.vstack([sites, _FRAME])), tick)
    # Sites that nearly coincide share a cell.
    regions, labels = np.unique(np.column_stack([diagram.point_region[: len(sites)], labels]), axis=0).T
    rings = [diagram.regions[region] for region in regions.tolist()]
    corners = diagram.vertices[[corner for ring in rings for corner in (*ring, ring[0])]]
    cells = Shapes.simple(corners, POLYGON, np.array([len(ring) + 1 for ring in rings]))
    outlines = coverage_outlines(cells, labels, tick)
    for label, group in enumerate(members(labels, count)):
        if label in outlines:
            yield outlines[label]
        else:
            polygons = [_polygon(diagram.vertices[rings[cell]]) for cell in group.tolist()]
            yield union(polygons, tick) if polygons else QgsGeometry()


def _sites(shapes: Shapes) -> tuple[Floats, Ints]:
    """Points that stand for the features, and the feature of each."""
    if shapes.dimension == POINT:
        return shapes.xy, np.repeat(shapes.ring_features, np.diff(shapes.ring_starts))
    lengths = np.hypot(*shapes.steps().T)
    spacing = max(lengths.sum() / LINE_SITES, lengths.sum() / len(shapes) / 8) or 1.0
    shapes = shapes.densified(spacing)
    steps, owners = shapes.steps(), np.repeat(shapes.ring_features, np.diff(shapes.ring_starts))
    lengths = np.hypot(*steps.T)[:, None]
    is_edge = lengths[:, 0] > 0
    # A junction belongs to several lines. Points equally far from it make their borders meet there.
    inward = (steps * np.minimum(spacing / 8, lengths / 3))[is_edge] / lengths[is_edge]
    starts = shapes.xy[is_edge]
    dots = np.flatnonzero(np.bincount(owners[is_edge], minlength=len(shapes)) == 0)
    sites = np.vstack([starts + inward, starts + steps[is_edge] - inward, shapes.find_anchors()[dots]])
    return sites, np.concatenate([owners[is_edge], owners[is_edge], dots])


def _as_complex(points: Floats) -> Floats:
    """These sort as the rows would, but several times as fast."""
    return points[:, 0] + 1j * points[:, 1]


def _commonest(spots: Ints, labels: Ints, count: int) -> Ints:
    """For each spot, the label that most of its features have."""
    pairs, times = np.unique(spots.astype(np.int64) * count + labels, return_counts=True)
    return pairs[least_of_each(pairs // count, -1.0 * times)] % count


def _unwrapped(sites: Floats, period: float) -> tuple[Floats, float | None]:
    """Sites on both sides of the map's seam, such as the antimeridian, moved together; and the x of that seam."""
    x = np.sort(sites[:, 0])
    gaps = np.diff(x, append=x[-1])
    if not period or gaps.max() < period / 2:
        return sites, None
    is_western = sites[:, :1] <= x[gaps.argmax()]
    return sites + is_western * np.array([period, 0.0]), period / 2 if x[0] < 0 else period


def _wrapped(area: QgsGeometry, seam: float, period: float) -> QgsGeometry:
    """The area, with its part beyond the seam moved back."""
    beyond = QgsGeometry.fromRect(QgsRectangle(seam, -period, seam + period, period))
    far = area.intersection(beyond)
    far.translate(-period, 0)
    return QgsGeometry.unaryUnion([area.difference(beyond), far])


def _border_sites(sites: Floats, labels: Ints, progress: Progress) -> tuple[Floats, Ints]:
    """The sites beside another cluster, or on the rim. The others change no border between clusters."""
    points = Shapes.simple(np.vstack([sites, _FRAME]), POINT)
    ends = np.array(links(find_neighbours(points, Ground(), "thiessen", progress=progress)))
    framed = np.append(labels, np.full(len(_FRAME), -1))
    kept = np.unique(ends[:, framed[ends[0]] != framed[ends[1]]])[: -len(_FRAME)]
    return sites[kept], labels[kept]


def _covered_ground(sites: Floats, tick: Tick) -> QgsGeometry:
    """An alpha shape with a margin: the triangles, links and points of the sites that span no wide gap."""
    sample = sites[:: 1 + len(sites) // 5000]
    spacing = np.quantile(cKDTree(sites).query(sample, [min(4, len(sites))])[0], 0.98) if len(sites) > 1 else 0.25
    gap = max(GAP_SPACINGS * spacing, min(GAP_SHARE, BARE_SPACINGS * spacing))
    margin = min(gap / 6, GAP_SHARE)
    # One site in each small square will do, since the margin covers the others.
    sites = sites[np.unique(_as_complex(np.floor(sites / (0.6 * margin))), return_index=True)[1]]
    every = np.vstack([sites, _FRAME])
    triangles = cancellable(partial(Delaunay, every), tick).simplices
    sides = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1), axis=-1)
    is_short = np.linalg.norm(every[sides[..., 0]] - every[sides[..., 1]], axis=-1) <= gap
    is_bare = ~is_short.all(axis=1)
    bare = union([_polygon(every[corners]) for corners in triangles[is_bare]], tick)
    pieces = [_polygon(_FRAME).difference(bare)]
    loose, times = np.unique(sides[is_bare][is_short[is_bare]], axis=0, return_counts=True)
    pieces += [QgsGeometry(QgsLineString(*every[ends].T.tolist())) for ends in loose[times == 2]]
    lone = np.setdiff1d(np.arange(len(sites)), sides[is_short])
    pieces += [QgsGeometry(QgsPoint(*site)) for site in sites[lone].tolist()]
    # Going out too far and back again rounds the notches.
    grown = union([piece.buffer(3 * margin, 6) for piece in pieces if not piece.isEmpty()], tick)
    return grown.buffer(-2 * margin, 6).removeInteriorRings((2 * gap) ** 2)


def _polygon(corners: Floats) -> QgsGeometry:
    polygon = QgsPolygon()
    polygon.setExteriorRing(QgsLineString(*np.vstack([corners, corners[:1]]).T.tolist()))
    return QgsGeometry(polygon)
