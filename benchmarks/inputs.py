"""Generated inputs: the standard one, and the awkward shapes that nothing is tuned to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay, cKDTree

from spatial_clustering.core.neighbours.graph import from_links

# Real layers that may not be distributed. Rows that need one are left out when it is absent.
REAL_LAYERS = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass
class Sample:
    places: np.ndarray
    values: np.ndarray
    band_neighbours: int = 0

    @cached_property
    def neighbours(self):
        count = len(self.places)
        if self.band_neighbours:
            radius = np.sqrt(self.band_neighbours / (np.pi * count))
            return from_links(count, *cKDTree(self.places).query_pairs(radius, output_type="ndarray").T)
        return triangulation(self.places)


def triangulation(places):
    triangles = Delaunay(places).simplices
    return from_links(len(places), triangles.ravel(), np.roll(triangles, 1, axis=1).ravel())


def generate(count, shape="standard", fields=6, seed=0):
    """Random points with Delaunay neighbours. A standard field is a smooth surface plus noise of half its spread."""
    random = np.random.default_rng(seed)
    places = random.random((count, 2))
    fields = {"1 field": 1, "30 fields": 30}.get(shape, fields)
    values = np.column_stack([_surface(places, random) for _ in range(fields)])
    values += random.normal(0, 0.5, values.shape)
    if shape == "noise":
        values = random.normal(size=values.shape)
    elif shape == "deciles":
        values = values.argsort(axis=0).argsort(axis=0) * 10 // count
    elif shape == "90% zeros":
        values = np.maximum(values - np.quantile(values, 0.9, axis=0), 0)
    elif shape == "ramp":
        values = places @ random.normal(size=(2, fields))
    return Sample(places, z_scores(values), 50 if shape == "50 neighbours" else 0)


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def _surface(places, random):
    waves = np.sin(places @ random.normal(0, 6, (2, 8)) + random.uniform(0, 2 * np.pi, 8))
    return z_scores(waves @ random.normal(size=8))
