"""Turns layer coordinates into metres on the ground.

A projection that is true to scale over the layer keeps its own plane, so that its regular grids stay regular. All other
coordinates go to Earth-centred (ECEF) points on the ellipsoid, where the poles and the antimeridian are not special and
the chord between two points grows with the distance along the ground. Nothing is computed until metres are asked for.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Callable

import numpy as np

from ..arrays import Bools, Floats, blocks
from ..errors import ClusteringError
from ..progress import Progress, stage
from .shapes import RELATIVE_ROUNDING, Shapes

WGS84_RADII = (6378137.0, 6356752.314245)
# A plane whose scale is off by no more than this keeps all distances within 1%.
SCALE_ERROR = 0.0095
# Metres over which the scale is measured: short beside the Earth, long beside the noise of an inverse projection.
PROBE_LENGTH = 100.0
# Metres by which a vertex may lie outside its projection.
RIM_WIDTH = 0.1
# Metres. An edge this short is nearly straight in space, and the scale is nearly the same at both its ends.
STRAIGHT_LENGTH = 10_000.0


def sample_vertices(xy: Floats) -> Floats:
    """The four outermost vertices, then some hundreds of the others."""
    return np.vstack([xy[xy.argmin(axis=0)], xy[xy.argmax(axis=0)], xy[:: 1 + len(xy) // 500]]) if len(xy) else xy


@dataclass(frozen=True, eq=False)
class Ground:
    """`Ground()` measures in layer units."""

    # Metres in a layer unit; for an angle, along the equator.
    unit: float = 1.0
    # Gives longitude and latitude in degrees, non-finite where there are none. None: the layer is a plane.
    to_degrees: Callable[[Floats], Floats] | None = None
    # Vertices of the layer, from `sample_vertices`.
    sample: Floats = field(default_factory=lambda: np.empty((0, 2)))
    crs_name: str = ""
    is_geographic: bool = False
    # The step in x that leads once round the Earth, or 0 if no single step does.
    period: float = 0.0
    radii: tuple[float, float] = WGS84_RADII

    @cached_property
    def is_measurable(self) -> bool:
        """Whether the coordinates can be in the layer's CRS. If not, whatever needs metres raises an error."""
        return self.to_degrees is None or bool(_is_on_earth(self._raw_degrees(self.sample)).all())

    def or_plane(self) -> Ground:
        """A ground for work that only compares distances, which the layer's own plane can do if the CRS is wrong."""
        return self if self.is_measurable else Ground()

    @cached_property
    def is_flat(self) -> bool:
        """Whether the layer's own plane is true to scale, both on the spot and between its far ends."""
        sample = self.sample
        if self.to_degrees is None or not len(sample):
            return True
        places = self._in_space(sample)
        if self.is_geographic:
            return False
        a, b, c = self.frames(sample) / self.unit
        mean_scale, distortion = np.hypot(a + c, b) / 2, np.hypot(a - c, b) / 2
        on_plane = self.unit * np.hypot(*(sample[:, None] - sample[:4]).T)
        on_ground = _arcs(places, places[:4, None])
        return bool(
            (np.abs(mean_scale - 1) + distortion <= SCALE_ERROR).all()
            and (np.abs(on_plane - on_ground) <= SCALE_ERROR * on_ground + 1).all()
        )

    def places(self, xy: Floats, progress: Progress | None = None) -> Floats:
        """Cartesian coordinates in metres: n x 2 on flat ground, otherwise n x 3 from the Earth's centre."""
        if self.is_flat:
            return xy * self.unit
        places = np.empty((len(xy), 3))
        for block in blocks(len(xy), 3):
            stage(progress)(block.start / len(xy))
            places[block] = self._in_space(xy[block])
        return places

    def distances(self, points: Floats, others: Floats) -> Floats:
        """Metres along the ground from each row of one array to the same row of the other."""
        if self.is_flat:
            return np.hypot(*(points - others).T) * self.unit
        return _arcs(self.places(points), self.places(others))

    def rounding_of(self, shapes: Shapes) -> float:
        """The metres below which two of the `places` of these shapes are the same."""
        return shapes.rounding * self.unit if self.is_flat else RELATIVE_ROUNDING * self.radii[0]

    def degrees(self, xy: Floats) -> Floats:
        """Longitude and latitude."""
        return self._checked(self._raw_degrees(xy), xy)

    def chord(self, metres: float) -> float:
        """The straight distance between `places` that lie so far apart along the ground."""
        diameter = 2 * self.radii[0]
        return metres if self.is_flat else diameter * float(np.sin(min(metres / diameter, np.pi / 2)))

    def frames(self, xy: Floats, progress: Progress | None = None) -> Floats:
        """Rows a, b, c such that a small step dx, dy from each point is a dx + b dy, c dy in metres."""
        frames = np.outer([self.unit, 0, self.unit], np.ones(len(xy)))
        for block in blocks(len(xy) if self.to_degrees else 0, 9):
            stage(progress)(block.start / len(xy))
            here = self._in_space(xy[block])
            along_x, along_y = (self._slopes(xy[block], here, axis) for axis in np.eye(2))
            least = 1e-9 * self.unit  # at a pole, a step in longitude leads nowhere
            a = np.maximum(np.linalg.norm(along_x, axis=1), least)
            b = (along_x * along_y).sum(axis=1) / a
            frames[:, block] = a, b, np.sqrt(np.maximum((along_y**2).sum(axis=1) - b**2, least**2))
        return frames

    def _slopes(self, xy: Floats, here: Floats, axis: Floats) -> Floats:
        """The move in space per layer unit along an axis; measured backward where the map ends."""
        steps = np.full((len(xy), 1), PROBE_LENGTH / self.unit)
        degrees = self._raw_degrees(xy + steps * axis)
        beyond = ~_is_on_earth(degrees)
        if beyond.any():
            steps[beyond] *= -1
            degrees[beyond] = self._raw_degrees(xy[beyond] + steps[beyond] * axis)
        return (self._on_ellipsoid(self._checked(degrees, xy)) - here) / steps

    def _raw_degrees(self, xy: Floats) -> Floats:
        degrees = np.array(self.to_degrees(xy) if self.to_degrees else xy)
        beyond = ~_is_on_earth(degrees)
        if self.to_degrees and beyond.any():
            # Rounding can put a vertex on the rim of a world map just outside it.
            inward = directions(self.sample.mean(axis=0) - xy[beyond])
            degrees[beyond] = self.to_degrees(xy[beyond] + inward * RIM_WIDTH / self.unit)
        return degrees

    def _in_space(self, xy: Floats) -> Floats:
        return self._on_ellipsoid(self.degrees(xy))

    def _checked(self, degrees: Floats, xy: Floats) -> Floats:
        is_on_earth = _is_on_earth(degrees)
        if not is_on_earth.all():
            x, y = xy[np.argmin(is_on_earth)]
            raise ClusteringError(
                f"Metres cannot be measured: the layer's CRS is {self.crs_name}, but the coordinates {x:.10g}, "
                f"{y:.10g} are no place on Earth in it. Give the layer its true CRS with Assign Projection, or mend "
                "the features that lie outside."
            )
        return degrees

    def _on_ellipsoid(self, degrees: Floats) -> Floats:
        longitude, latitude = np.radians(degrees).T
        equatorial, polar = self.radii
        sine, cosine = np.sin(latitude), np.cos(latitude)
        scale = 1 / np.sqrt((equatorial * cosine) ** 2 + (polar * sine) ** 2)
        from_axis = equatorial**2 * cosine * scale
        return np.column_stack([from_axis * np.cos(longitude), from_axis * np.sin(longitude), polar**2 * sine * scale])


def in_metres(steps: Floats, frames: Floats) -> Floats:
    """Small steps (2 x n) in layer coordinates, by the frames of their places."""
    a, b, c = frames
    return np.array([a * steps[0] + b * steps[1], c * steps[1]])


def _is_on_earth(degrees: Floats) -> Bools:
    """Longitudes may run from 0 to 360, and the edge of a worldwide layer may overshoot a little."""
    return (np.abs(degrees[:, 0]) <= 361) & (np.abs(degrees[:, 1]) <= 90.01)


def _arcs(points: Floats, others: Floats) -> Floats:
    """The chord times the ratio of arc to chord on a circle; within 0.3% of the geodesic."""
    chords = np.linalg.norm(points - others, axis=-1)
    half_angles = np.arcsin(np.minimum(np.linalg.norm(directions(points) - directions(others), axis=-1) / 2, 1))
    return chords / np.sinc(half_angles / np.pi)


def directions(places: Floats) -> Floats:
    return places / np.maximum(np.linalg.norm(places, axis=-1, keepdims=True), np.finfo(float).tiny)
