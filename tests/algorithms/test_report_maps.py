"""The drawing behind the report's maps."""

from itertools import combinations

import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsPointXY

from spatial_clustering.algorithms.report.badges import place_badges
from spatial_clustering.algorithms.report.raster import NOTHING, rasterise
from spatial_clustering.core.geometry.shapes import Shapes


@pytest.mark.parametrize("seed", range(5))
def test_pixels_are_those_that_geos_finds_inside(seed):
    random = np.random.default_rng(seed)

    def disc(radius):
        return QgsGeometry.fromPointXY(QgsPointXY(*random.uniform(15, 45, 2))).buffer(radius, 2)

    polygons = [disc(12).combine(disc(6)).difference(disc(5)) for _ in range(4)]
    shapes = Shapes.from_wkb([polygon.asWkb().data() for polygon in polygons])
    image = rasterise(shapes, (70, 60), 1.0)
    inside = [
        [[each.contains(QgsPointXY(x + 0.5, y + 0.5)) for x in range(70)] for y in range(60)] for each in polygons
    ]
    expected = np.max(np.where(inside, np.arange(4)[:, None, None], NOTHING), axis=0)
    assert (image[expected >= 0] == expected[expected >= 0]).all()
    assert (image != expected).sum() <= len(shapes.ring_kinds)  # the dot that keeps a tiny ring in sight


@pytest.mark.parametrize("seed", range(5))
def test_badges_hide_no_city_no_small_region_and_not_each_other(seed):
    random = np.random.default_rng(seed)
    city = random.uniform(300, 700, 2)
    spots = np.vstack([random.uniform(0, 1000, (2000, 2)), random.normal(city, 12, (1000, 2))])
    seeds = np.vstack([random.uniform(0, 1000, (8, 2)), random.normal(city, 10, (6, 2))])

    def region(places):
        distances = np.linalg.norm(places[..., None, :] - seeds, axis=-1)
        return np.where(
            distances[..., 8:].min(-1) < 15, 8 + distances[..., 8:].argmin(-1), distances[..., :8].argmin(-1)
        )

    image = region(np.dstack(np.meshgrid(np.arange(1000), np.arange(1000))))
    badges = place_badges([str(label) for label in range(14)], ["#000000"] * 14, image, spots, region(spots))
    assert len(badges) == 14
    assert all(np.hypot(one.x - two.x, one.y - two.y) > 2 * one.radius for one, two in combinations(badges, 2))
    for badge in badges:
        assert (np.hypot(*(spots[2000:] - (badge.x, badge.y)).T) < badge.radius).mean() < 0.02
        assert image[int(badge.target_y), int(badge.target_x)] == int(badge.text)
