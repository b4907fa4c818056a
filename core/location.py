"""Ground position as a share of the lexical distance, which draws clusters together without a hard constraint."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from .arrays import Floats
from .distances import Space, middle_values
from .errors import ClusteringError
from .reproducible import column_means

# Only the Euclidean norm is the same in all directions. The others come within about 2% on so many evenly spread axes.
PLANE_AXES, SPACE_AXES = 8, 32
# Even at a location weight of 1, the fields keep this share, so that a centre can still be read in their units.
LEAST_FIELD_SHARE = 1e-12


@dataclass(frozen=True)
class Location:
    """The fields' points are multiplied by `field_factor`, and followed by (place - `origin`) @ `axes`."""

    field_factor: float
    origin: Floats
    axes: Floats

    @classmethod
    def fit(cls, space: Space, places: Floats, share: float) -> Location:
        """Position gets the `share` of the mean squared distance from the centre."""
        origin = middle_values(places).round()
        axes = np.eye(places.shape[1]) if space.is_euclidean else _even_axes(places.shape[1])
        of_places = _mean_square(replace(space, points=(places - origin) @ axes))
        if not of_places:
            raise ClusteringError("All features lie on one spot, so location says nothing. Set its weight to 0.")
        factor = np.sqrt(share * _mean_square(space) / of_places)
        return cls(float(np.sqrt(max(1 - share, LEAST_FIELD_SHARE))), origin, axes * factor)

    def added(self, space: Space, places: Floats) -> Space:
        position = reduce(np.add, map(np.outer, (places - self.origin).T, self.axes))
        return replace(space, points=np.hstack([space.points * self.field_factor, position]))

    def removed(self, points: Floats) -> Floats:
        return points[:, : -self.axes.shape[1]] / self.field_factor


def _mean_square(space: Space) -> float:
    offsets = space.points - space.points[0]
    norms = space.norms(offsets - column_means(offsets, space.weights))
    return float(column_means(norms[:, None] ** 2, space.weights)[0])


def _even_axes(dimensions: int) -> Floats:
    """Columns of unit length: round a half circle, or on a Fibonacci spiral over a half sphere."""
    if dimensions < 3:
        angles = np.pi * np.arange(PLANE_AXES) / PLANE_AXES
        return np.array([np.cos(angles), np.sin(angles)])[:dimensions].round(9)
    heights, angles = (np.arange(SPACE_AXES) + 0.5) / SPACE_AXES, np.pi * (3 - np.sqrt(5)) * np.arange(SPACE_AXES)
    radii = np.sqrt(1 - heights**2)
    return np.array([radii * np.cos(angles), radii * np.sin(angles), heights]).round(9)
