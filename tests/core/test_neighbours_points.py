from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.distance import cdist

from drawing import box, lattice, lattice_links, linked, pairs_where, point, polygon, turned
from spatial_clustering.core import ClusteringError
from spatial_clustering.core.geometry import delaunay
from spatial_clustering.core.geometry.ground import Ground
from spatial_clustering.core.geometry.shapes import Shapes
from spatial_clustering.core.neighbours.rules import find_neighbours

POINT_RULES = [("thiessen", {}), ("band", {"band": 1.5}), ("nearest", {"nearest": 1})]


def among(xy, rule="thiessen", **settings):
    return linked(list(map(point, xy)), rule, **settings)


def sides(triangles):
    return {pair for triangle in np.sort(triangles).tolist() for pair in combinations(triangle, 2)}


def chain(count):
    return {(row, row + 1) for row in range(count - 1)}


def cells_with_a_border(xy):
    """By the definition, exact for small whole numbers: some stretch of the bisector is nearest to just these two."""
    found = set()
    for i, j in combinations(range(len(xy)), 2):
        others = np.delete(xy, [i, j], axis=0)
        power = ((others - xy[i]) * (others - xy[j])).sum(axis=1)
        side = (others - xy[i]) @ ((xy[j] - xy[i])[::-1] * (1, -1))
        low, high = power[side < 0] / side[side < 0], power[side > 0] / side[side > 0]
        if (power[side == 0] > 0).all() and low.max(initial=-np.inf) < high.min(initial=np.inf):
            found.add((i, j))
    return found


@pytest.mark.parametrize("count", [3, 4, 10, 3000])
def test_rules_on_random_points(count):
    xy = np.random.default_rng(count).random((count, 2)) * 1000
    distances = cdist(xy, xy)
    delaunay = sides(Delaunay(xy).simplices)
    assert among(turned(xy)) == delaunay
    assert among(xy, band=30) == {pair for pair in delaunay if distances[pair] <= 30}
    assert among(xy, "band", band=60) == pairs_where(distances <= 60)
    assert among(xy, "nearest") == pairs_where(distances.argsort(axis=1).argsort(axis=1) <= 6)


@pytest.mark.parametrize("seed", range(40))
def test_thiessen_on_points_full_of_rows_and_circles(seed):
    random = np.random.default_rng(seed)
    xy = random.permutation(lattice(*random.integers(1, 9, 2)))[: random.integers(2, 40)]
    assert among(xy) == among(turned(xy * 0.1, seed)) == cells_with_a_border(xy)


@pytest.mark.parametrize(("columns", "rows"), [(2, 2), (3, 3), (30, 20), (1, 3), (500, 1), (300, 2)])
def test_grids_and_rows(columns, rows):
    cells, expected = lattice(columns, rows), lattice_links(columns, rows)
    assert among(turned(cells * 50)) == among(turned(cells * 50), "band", band=50) == expected
    for corner, step in (((10, 60), 0.01), ((-70, -33), 1e-4), ((179.95, 5), 0.1)):
        if rows * step < 20:
            assert among((cells * step + corner + 180) % 360 - 180, degrees=True) == expected


def test_equally_near_points_are_chosen_by_order_not_by_rounding():
    cells = lattice(9, 7)
    expected = pairs_where(cdist(cells, cells).argsort(axis=1, kind="stable").argsort(axis=1) <= 6)
    assert among(turned(cells * 0.1), "nearest") == expected


def test_a_far_outlier_leaves_close_points_their_neighbours():
    xy = np.random.default_rng(1).random((500, 2))
    inner = set(range(500)) - {
        row for pair in sides(Delaunay(xy).simplices) if not (abs(xy[list(pair)] - 0.5) < 0.45).all() for row in pair
    }
    found, expected = among(np.vstack([xy + 5e6, (0, 0)])), sides(Delaunay(xy).simplices)
    assert {pair for pair in found if pair[0] in inner} == {pair for pair in expected if pair[0] in inner}
    assert among(np.vstack([lattice(50, 1) / 1000 + 5e6, (0, 0)])) >= chain(50)


@pytest.mark.parametrize("seed", range(10))
def test_a_row_whose_spacing_spans_ten_orders_of_magnitude(seed):
    row = np.outer(2.0 ** -np.arange(33), (1, 0))
    assert among(turned(row, seed / 3, (0, 0))) == chain(33)


def test_close_calls_are_decided_exactly(monkeypatch):
    monkeypatch.setattr(delaunay, "PERTURBATION", 0)
    assert among(lattice(9, 7)) == among(turned(lattice(9, 7), offset=(0, 0))) == lattice_links(9, 7)


@pytest.mark.parametrize("count", [8, 30, 1000])
def test_thiessen_round_the_globe(count):
    x, y, z = np.random.default_rng(count).normal(size=(3, count))
    longitudes, latitudes = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y) * (1 - 0.00669437999))
    hull = ConvexHull((np.array([x, y, z]) / np.linalg.norm([x, y, z], axis=0)).T)
    assert among(np.degrees([longitudes, latitudes]).T, degrees=True) == sides(hull.simplices)


def test_worldwide_grids_close_up():
    seam = {(row, 55 + row) for row in range(5)}
    assert among(lattice(12, 5) * 30 - (180, 60), degrees=True) == lattice_links(12, 5) | seam
    assert among(lattice(12, 1) * 30 - (180, 0), degrees=True) == chain(12) | {(0, 11)}
    assert among([(0, 0), (120, 0), (-120, 0)], degrees=True) == {(0, 1), (0, 2), (1, 2)}


@pytest.mark.parametrize(("rule", "settings"), POINT_RULES)
def test_coincident_points_are_neighbours_and_share_neighbours(rule, settings):
    xy = turned([(1, 0), (0, 0), (1, 0), (2.2, 0), (1 + 1e-9, 0), (3.6, 0)])
    spots = np.array([1, 0, 1, 2, 1, 3])
    assert among(xy, rule, **settings) == pairs_where(abs(spots[:, None] - spots) <= 1)
    assert among([(0, 0)] * 3, rule, **settings) == {(0, 1), (0, 2), (1, 2)}
    assert among([(180, 5), (-180, 5)], rule, degrees=True, **settings) == {(0, 1)}


@pytest.mark.parametrize(("rule", "settings"), POINT_RULES)
def test_no_one_and_two_points(rule, settings):
    assert among([], rule, **settings) == among([(5, 5)], rule, **settings) == set()
    assert among([(5, 5), (6, 5)], rule, **settings) == {(0, 1)}


def test_too_many_links_between_spots_are_refused():
    with pytest.raises(ClusteringError, match="21 lie at 3, 4"):
        among([(3, 4), *lattice(25, 20).tolist() * 20], "band", band=100)


@pytest.mark.parametrize(
    ("rule", "settings", "message"),
    [
        ("band", {"band": 1e9}, "shorter distance band"),
        ("nearest", {"nearest": 10**9}, "fewer nearest"),
        ("band", {}, "band is 0"),
        ("band", {"band": np.nan}, "not nan"),
        ("thiessen", {"band": -1}, "not -1"),
        ("nearest", {"nearest": 0}, "1 or more"),
        ("bishop", {}, "no neighbour rule"),
    ],
)
def test_bad_settings(rule, settings, message):
    with pytest.raises(ClusteringError, match=message):
        among(lattice(100, 100), rule, **settings)


def test_metres_labelled_as_degrees_matter_only_for_a_band():
    xy = turned(lattice(3, 3) * 50)
    assert among(xy, degrees=True) == lattice_links(3, 3)
    assert among(xy, "nearest", degrees=True) == among(xy, "nearest")
    with pytest.raises(ClusteringError, match="Assign Projection"):
        among(xy, "band", degrees=True, band=50)


@pytest.mark.parametrize("rule", ["queen", "rook", "thiessen", "band", "nearest"])
def test_progress_rises(rule):
    shapes = Shapes.from_wkb([polygon(box(*cell, 0.99)) for cell in lattice(70, 70)])
    shares = []
    find_neighbours(shapes, Ground(), rule, band=2, tolerance=0.1, progress=shares.append)
    assert np.diff([0, *shares, 1]).min() > -1e-12
    assert len(set(shares)) >= 3
