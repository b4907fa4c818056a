"""Points whose Thiessen cells share a border of some length.

These are the Delaunay edges, less those whose two facing angles add up to a straight angle: their four points lie on a
circle, so the cells meet at a corner only, and which diagonal was drawn is an accident of rounding. The same test
removes the slivers along a straight row of points. On the globe the points are first mapped stereographically, which
keeps circles, and so keeps the triangles and the test. Time is n log n; memory is about 700 bytes a point.
"""

from __future__ import annotations

from concurrent import futures

import numpy as np
from scipy.spatial import Delaunay

from ..arrays import Bools, Floats, Ints, blocks
from ..progress import Progress
from .graph import Graph, from_links
from .ground import Ground, directions
from .points import Spots, tree_of

# Radians by which four points may miss a common circle and still count as on it.
ANGLE_SLACK = 1e-6


def thiessen_spots(spots: Spots, ground: Ground, progress: Progress) -> Graph:
    count = len(spots)
    if count < 3:
        return from_links(count, np.arange(count - 1), np.arange(1, count))
    plane, rows, pole = _flatten(spots.places)
    triangles, adjacent = _triangulate(plane[rows], progress)
    triangles = rows[triangles]
    points = plane[:, 0] + 1j * plane[:, 1]
    found = []
    for block in blocks(len(triangles), 3):
        progress(0.8 + 0.2 * block.start / len(triangles))
        own, corners = np.nonzero(adjacent[block] < np.arange(block.start, block.stop)[:, None])
        own += block.start
        apexes, these, those = (triangles[own, (corners + turn) % 3] for turn in range(3))
        beyond = adjacent[own, corners]
        is_outer = beyond < 0
        opposites = np.where(is_outer, apexes, triangles[beyond].sum(axis=1) - these - those)
        angles, slack = _angles(points, these, those, apexes, spots.rounding)
        far_angles, far_slack = _angles(points, these, those, opposites, spots.rounding)
        is_link = angles + np.where(is_outer, 0, far_angles) < np.pi - np.minimum(slack + far_slack, 0.1)
        if not ground.is_flat:
            for between, angle in ((apexes, angles), (opposites, far_angles)):
                is_link &= (angle < np.pi / 2) | ~_is_straight(spots.xy, ground.period, these, between, those)
        found.append(np.array([these[is_link], those[is_link]]))
    if pole is not None:
        found.append(_pole_links(points, triangles, adjacent, pole))
    return from_links(count, *np.hstack(found))


def _flatten(places: Floats) -> tuple[Floats, Ints, int | None]:
    """The points on a plane, the rows to triangulate, and the row, if any, that went to infinity."""
    rows = np.arange(len(places))
    if places.shape[1] == 2:
        return places - np.median(places, axis=0), rows, None
    units = directions(places)
    centre, pole = units.mean(axis=0), None
    if len(places) == 3 and np.linalg.norm(centre) < 1e-3:
        centre = units[0]
    elif len(places) > 3 and (units @ centre).min() <= 1e-3:
        # The points surround the globe and have no outside, so the map opens at the loneliest of them.
        sample = rows[:: 1 + len(rows) // 2000]
        pole = int(sample[tree_of(units).query(units[sample], 2)[0][:, 1].argmax()])
        centre, rows = -units[pole], np.delete(rows, pole)
    centre = directions(centre)
    axes = np.linalg.svd(centre[None])[2][1:]
    squares = ((units + centre) ** 2).sum(axis=1, keepdims=True)
    radius = np.linalg.norm(places[0])
    return 4 * radius * ((units - centre) @ axes.T) / np.maximum(squares, 1e-30), rows, pole


def _triangulate(plane: Floats, progress: Progress) -> tuple[Ints, Ints]:
    """Each triangle's corners, and the triangles that face them (-1 for none)."""
    if len(plane) == 3:
        return np.array([[0, 1, 2]]), np.full((1, 3), -1)
    # Qhull cannot be interrupted but lets other threads run, so this one stays free to report and to cancel.
    pool = futures.ThreadPoolExecutor(1)
    work = pool.submit(Delaunay, plane / np.abs(plane).max(), qhull_options="QJ Qbb")
    pool.shutdown(wait=False)
    waits = 0
    while futures.wait([work], timeout=0.2).not_done:
        waits += 1
        progress(0.8 * waits / (waits + len(plane) / 50_000))
    return work.result().simplices, work.result().neighbors


def _angles(points: Floats, these: Ints, those: Ints, apexes: Ints, rounding: float) -> tuple[Floats, Floats]:
    """The angle under which each apex sees its edge, and how far it may be off."""
    one, other = points[these] - points[apexes], points[those] - points[apexes]
    return np.abs(np.angle(one * other.conj())), ANGLE_SLACK / 2 + rounding / np.minimum(np.abs(one), np.abs(other))


def _is_straight(xy: Floats, period: float, these: Ints, between: Ints, those: Ints) -> Bools:
    """Whether three points are in a row on the layer's map. A row along a parallel is curved on the globe."""
    back, ahead = xy[these] - xy[between], xy[those] - xy[between]
    if period:
        for step in (back, ahead):
            step[:, 0] -= period * np.round(step[:, 0] / period)
    return np.abs(np.angle((back @ (1, 1j)) * (ahead @ (1, -1j)))) > np.pi - ANGLE_SLACK


def _pole_links(points: Floats, triangles: Ints, adjacent: Ints, pole: int) -> Ints:
    """The point at infinity borders on the corners of the outline, but not on the points along its straight sides."""
    outline = np.unique(triangles[np.roll(adjacent < 0, 1, axis=1) | np.roll(adjacent < 0, 2, axis=1)])
    outline = outline[np.argsort(np.angle(points[outline] - points[outline].mean()))]
    angles, slack = _angles(points, np.roll(outline, 1), np.roll(outline, -1), outline, 0.0)
    corners = outline[angles < np.pi - 2 * slack]
    return np.array([np.full(len(corners), pole), corners])
