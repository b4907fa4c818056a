"""One point for each feature, from its pieces of the highest dimension.

A polygon gets the middle of the widest stretch inside it along a level line near its middle, which is the rule of
QGIS's Point on Surface. A line gets the point halfway along its longest piece, and a multipoint the member nearest its
mean. Whatever has no extent keeps its first vertex. Time is linear in the vertices, but for sorting the crossings.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints, group_means, group_starts, least_of_each
from .wkb import LINE, POINT, POLYGON

if TYPE_CHECKING:
    from .shapes import Shapes


def anchors_of(shapes: Shapes, rounding: float) -> Floats:
    """Every feature must be usable."""
    anchors = shapes.xy[shapes.ring_starts[shapes.feature_starts[:-1]]]
    for dimension, candidates in ((POINT, _points), (LINE, _line_middles), (POLYGON, _inner_points)):
        if (shapes.ring_dimensions == dimension).any():
            rings, points, merits = candidates(shapes, rounding)
            best = least_of_each(shapes.ring_features[rings], -merits)
            anchors[shapes.ring_features[rings[best]]] = points[best]
    return anchors


def _points(shapes: Shapes, rounding: float) -> tuple[Ints, Floats, Floats]:
    rings = np.flatnonzero(shapes.ring_dimensions == POINT)
    points, owners = shapes.xy[shapes.ring_starts[rings]], shapes.ring_features[rings]
    return rings, points, -np.hypot(*(points - group_means(points, owners, len(shapes))[owners]).T)


def _line_middles(shapes: Shapes, rounding: float) -> tuple[Ints, Floats, Floats]:
    rings = np.flatnonzero(shapes.ring_dimensions == LINE)
    steps = shapes.steps()
    lengths = np.hypot(*steps.T)
    travelled = np.cumsum(lengths) - lengths
    first, last = shapes.ring_starts[rings], shapes.ring_starts[rings + 1] - 1
    halfway = (travelled[first] + travelled[last]) / 2
    edges = np.clip(np.searchsorted(travelled, halfway) - 1, first, last)
    shares = np.clip((halfway - travelled[edges]) / np.maximum(lengths[edges], rounding), 0, 1)
    return rings, shapes.xy[edges] + steps[edges] * shares[:, None], travelled[last] - travelled[first]


def _inner_points(shapes: Shapes, rounding: float) -> tuple[Ints, Floats, Floats]:
    x, y = shapes.xy.T
    starts = shapes.ring_starts[group_starts(shapes.ring_pieces)]
    sizes = np.diff(starts, append=len(y))
    bottoms, tops = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
    is_above = y > np.repeat((bottoms + tops) / 2 + rounding, sizes)
    # Halfway between the vertices next below and above the middle, the line meets no vertex and no level edge.
    below = np.maximum.reduceat(np.where(is_above, -np.inf, y), starts)
    above = np.minimum.reduceat(np.where(is_above, y, np.repeat(tops, sizes)), starts)

    crosses = np.diff(is_above, append=False)
    crosses[shapes.ring_starts[1:] - 1] = False
    edges = np.flatnonzero(crosses)
    rings = np.searchsorted(shapes.ring_starts, edges, side="right") - 1
    is_area = shapes.ring_dimensions[rings] == POLYGON
    edges, rings = edges[is_area], rings[is_area]
    pieces = shapes.ring_pieces[rings]
    levels = (below[pieces] + above[pieces]) / 2
    crossings = x[edges] + (levels - y[edges]) / (y[edges + 1] - y[edges]) * (x[edges + 1] - x[edges])
    entries, exits = crossings[np.lexsort((crossings, pieces))].reshape(-1, 2).T
    return rings[::2], np.column_stack([(entries + exits) / 2, levels[::2]]), exits - entries
