"""Areas and lengths on the ground, within 1% in any CRS. Time and memory are linear in the vertices.

An edge is straight in the layer's coordinates, so long edges are first cut short. A plane that keeps lengths within 1%
may miss areas by 2%, so areas are always taken on the globe: on the authalic sphere, which has the ellipsoid's areas.
There a ring's area is the sum of the spherical triangles between its edges and the nearer pole.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, blocks
from ..progress import Progress, stage
from ..reproducible import squared_lengths
from .ground import STRAIGHT_LENGTH, Ground, in_metres
from .shapes import Shapes
from .wkb import HOLE, LINE, POLYGON


def areas(shapes: Shapes, ground: Ground, progress: Progress | None = None) -> Floats:
    """The square metres of each feature's polygons, less their holes; 0 for lines and points."""
    if not len(shapes.xy):
        return np.zeros(len(shapes))
    if ground.to_degrees is None:
        signed = signed_areas(shapes) * ground.unit**2
    else:
        shapes = shapes.densified(STRAIGHT_LENGTH / ground.unit)
        signed = np.add.reduceat(_polar_triangles(shapes, ground, stage(progress)), shapes.ring_starts[:-1])
    rings = np.abs(signed) * (1.0 * (shapes.ring_kinds == POLYGON) - (shapes.ring_kinds == HOLE))
    return np.maximum(np.bincount(shapes.ring_features, rings, len(shapes)), 0)


def signed_areas(shapes: Shapes) -> Floats:
    """The area of each ring in layer units, positive if it runs anticlockwise."""
    # Measured from each ring's first vertex, small parcels far from the origin keep their digits.
    x, y = (shapes.xy - np.repeat(shapes.xy[shapes.ring_starts[:-1]], np.diff(shapes.ring_starts), axis=0)).T
    dx, dy = shapes.steps().T
    return np.add.reduceat(x * dy - y * dx, shapes.ring_starts[:-1]) / 2


def perimeters(shapes: Shapes, ground: Ground, progress: Progress | None = None) -> Floats:
    """The metres round each feature's polygons and their holes; 0 for lines and points."""
    rings = _ring_lengths(shapes, ground, stage(progress)) * (shapes.ring_dimensions == POLYGON)
    return np.bincount(shapes.ring_features, rings, len(shapes)).astype(float)


def polsby_popper(area: Floats, perimeter: Floats) -> Floats:
    """The compactness of shapes: 1 for a disc, near 0 for a thread, and NaN without a perimeter."""
    return np.minimum(4 * np.pi * area / np.where(perimeter > 0, perimeter, np.nan) ** 2, 1.0)


def edge_lengths(edges: Floats, ground: Ground, progress: Progress) -> Floats:
    """The metres along edges (n x 4: x and y of the start, then of the end)."""
    return _ring_lengths(Shapes.simple(edges.reshape(-1, 2), LINE, 2), ground, progress)


def diagonals(shapes: Shapes, ground: Ground, progress: Progress | None = None) -> Floats:
    """About the metres across each feature's bounding box. The features must all be usable."""
    lows, highs = np.split(shapes.boxes().T, 2)
    return np.hypot(*in_metres(highs - lows, ground.frames(shapes.xy[shapes.vertex_starts[:-1]], progress)))


def _ring_lengths(shapes: Shapes, ground: Ground, progress: Progress) -> Floats:
    if not len(shapes.xy):
        return np.empty(0)
    if not ground.is_flat:
        shapes = shapes.densified(STRAIGHT_LENGTH / ground.unit)
    places = ground.places(shapes.xy, progress)
    lengths = np.sqrt(squared_lengths(np.diff(places, axis=0, append=places[-1:])))
    return np.add.reduceat(lengths * shapes.has_next, shapes.ring_starts[:-1])


def _polar_triangles(shapes: Shapes, ground: Ground, progress: Progress) -> Floats:
    """For each vertex, the signed area between the edge that starts there and the pole nearer to its ring."""
    degrees = np.empty_like(shapes.xy)
    for block in blocks(len(degrees), 2):
        progress(block.start / len(degrees))
        degrees[block] = ground.degrees(shapes.xy[block])
    longitudes, latitudes = np.radians(degrees[:, 0]), np.radians(np.clip(degrees[:, 1], -90, 90))
    is_southern = np.add.reduceat(latitudes, shapes.ring_starts[:-1]) < 0
    latitudes[np.repeat(is_southern, np.diff(shapes.ring_starts))] *= -1
    equatorial, polar = ground.radii
    # The authalic latitude and radius, to the first order in the squared eccentricity.
    third = (1 - (polar / equatorial) ** 2) / 3
    tangents = np.tan((np.pi / 2 - latitudes + third * np.sin(2 * latitudes)) / 2)
    # The spherical excess of a triangle, from two sides and the angle between them.
    products, turns = tangents * np.roll(tangents, -1), np.roll(longitudes, -1) - longitudes
    excesses = 2 * np.arctan2(products * np.sin(turns), 1 + products * np.cos(turns))
    return excesses * shapes.has_next * (equatorial**2 * (1 - third))
