"""Self-organising maps and their grids, against the definitions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from spatial_clustering.core.errors import ClusteringError
from spatial_clustering.core.partitioning.grid import TOPOLOGIES, Grid
from spatial_clustering.core.partitioning.points import WeightedPoints
from spatial_clustering.core.partitioning.som import MAX_NEURONS, TRAININGS, som
from spatial_clustering.core.partitioning.training import train_batch
from spatial_clustering.core.partitioning.work import WorkProgress


def noise(rows, fields=3):
    return np.random.default_rng(rows).normal(size=(rows, fields))


def touching(grid):
    return np.isclose(cdist(grid.positions, grid.positions), 1)


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (2, 2), (5, 6)])
def test_linked_cells_are_those_that_share_two_corners(topology, shape):
    grid = Grid(*shape, topology)
    corners = [set(map(tuple, outline)) for outline in grid.outlines()]
    sharing = [(a, b) for a in range(len(grid)) for b in range(a + 1, len(grid)) if len(corners[a] & corners[b]) == 2]
    assert list(zip(*grid.links())) == sharing
    assert list(zip(*np.nonzero(np.triu(touching(grid))))) == sharing
    np.testing.assert_allclose(grid.outlines().mean(axis=1), grid.positions, atol=1e-12)
    x, y = grid.positions.reshape(*shape, 2).transpose(2, 0, 1)
    assert (np.diff(x, axis=1) > 0).all()
    assert (np.diff(y, axis=0) < 0).all()


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_the_neighbourhood_is_a_gaussian(topology):
    grid = Grid(4, 5, topology)
    table = noise(20)
    pulls = np.exp(-cdist(grid.positions, grid.positions, "sqeuclidean") / (2 * 1.5**2))
    np.testing.assert_allclose(grid.spread(table, 1.5), pulls @ table)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_batch_training_follows_kohonens_rule(topology):
    values, grid, radii = noise(500), Grid(4, 5, topology), np.array([2, 1, 0.8, 0.6])
    expected = start = values[:20]
    for radius in radii:
        winners = cdist(values, expected).argmin(axis=1)
        pulls = np.exp(-cdist(grid.positions, grid.positions[winners], "sqeuclidean") / (2 * radius**2))
        expected = pulls @ values / pulls.sum(axis=1, keepdims=True)
    codes, _ = train_batch(WeightedPoints(values, np.ones(500), WorkProgress(None)), grid, start, radii)
    np.testing.assert_allclose(codes, expected, atol=0.01)  # our Gaussian ends where it falls below a thousandth


@pytest.mark.parametrize("fields", [2, 6, 30])
def test_the_last_radius_still_pulls_but_costs_little_fit(fields):
    values, grid = noise(4_000, fields), Grid(6, 6, "hexagonal")
    start = som(values, 3, rows=6, columns=6).weights
    codes, _ = train_batch(WeightedPoints(values, np.ones(4_000), WorkProgress(None)), grid, start, np.array([0.25]))
    winners = cdist(values, start).argmin(axis=1)
    means = np.array([values[winners == neuron].mean(axis=0) for neuron in range(36)])
    pulled, free = (np.linalg.norm(values - one[winners], axis=1).mean() for one in (codes, means))
    assert pulled < 1.015 * free
    assert not np.allclose(codes, means, atol=0.01)


@pytest.mark.parametrize("training", TRAININGS)
@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_a_map_reports_what_its_weights_imply(topology, training):
    values = np.tile(noise(300), (2, 1))[:400] * [1, 2, 3] + 50
    result = som(values, 4, rows=5, columns=7, topology=topology, training=training, epochs=12)
    distances = cdist(values, result.weights)
    first, second = distances.argsort(axis=1)[:, :2].T
    touches = touching(result.grid)
    np.testing.assert_array_equal(result.winners, first)
    np.testing.assert_array_equal(result.labels, result.neuron_classes[first])
    np.testing.assert_array_equal(result.hits(), (first[:, None] == np.arange(35)).sum(axis=0))
    assert result.quantisation_error == pytest.approx(distances.min(axis=1).mean())
    assert result.topographic_error == pytest.approx(1 - touches[first, second].mean())
    assert len(result.errors) == 12
    assert result.errors[-1] == pytest.approx((distances.min(axis=1) ** 2).sum() / 2)
    assert result.errors[-1] < result.errors[0] / 1.5
    between = cdist(result.weights, result.weights)
    np.testing.assert_allclose(result.u_matrix(), (between * touches).sum(axis=1) / touches.sum(axis=1))
    differs = result.neuron_classes[:, None] != result.neuron_classes
    np.testing.assert_array_equal(result.border_neurons(), (touches & differs).any(axis=1))


@pytest.mark.parametrize("training", TRAININGS)
def test_a_map_unfolds_over_a_square(training):
    result = som(np.random.default_rng(0).random((3_000, 2)), 3, rows=8, columns=8, training=training)
    assert result.topographic_error < 0.05
    # A perfect honeycomb of 64 cells lies 0.047 from the average point.
    assert result.quantisation_error < 0.052


@pytest.mark.parametrize("training", TRAININGS)
def test_one_neuron_per_class_ends_at_the_centres(training):
    values = noise(200)
    result = som(values, 4, model="classes", training=training, epochs=3)
    assert (result.grid.rows, result.grid.columns, result.topographic_error) == (1, 4, None)
    np.testing.assert_allclose(result.weights, [values[result.labels == label].mean(axis=0) for label in range(4)])
    np.testing.assert_array_equal(result.labels, cdist(values, result.weights).argmin(axis=1))
    np.testing.assert_array_equal(result.labels, result.neuron_classes[result.winners])


@pytest.mark.parametrize("training", TRAININGS)
@pytest.mark.parametrize(
    ("features", "rows", "columns", "count", "epochs"),
    [(211, 15, 15, 3, 20), (85, 15, 15, 85, 5), (50, 2, 3, 6, 5), (50, 1, 9, 8, 1), (50, 1, 1, 1, 2), (5, 9, 1, 4, 2)],
)
def test_every_class_has_features(features, rows, columns, count, epochs, training):
    values = np.exp(2 * noise(features))
    result = som(values, count, rows=rows, columns=columns, training=training, epochs=epochs)
    assert result.weights.shape == (rows * columns, 3)
    assert set(result.labels) == set(result.neuron_classes) == set(range(count))
    distances = cdist(values, result.weights)
    np.testing.assert_allclose(distances[np.arange(features), result.winners], distances.min(axis=1), atol=1e-9)
    assert np.isfinite(result.u_matrix()).all()


@pytest.mark.parametrize(
    ("count", "sides", "shape"),
    [(3, {}, (10, 10)), (3, {"rows": 4}, (4, 25)), (3, {"columns": 30}, (4, 30)), (64, {}, (16, 16))],
)
def test_missing_sides_are_chosen(count, sides, shape):
    grid = som(noise(400), count, epochs=1, **sides).grid
    assert (grid.rows, grid.columns) == shape


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": 900, "columns": 900}, f"limit is {MAX_NEURONS:,}"),
        ({"rows": 1, "columns": 10**6}, f"limit is {MAX_NEURONS:,}"),
        ({"rows": 1, "columns": 2}, "too few for 3"),
        ({"rows": -1}, "rows"),
        ({"epochs": 0}, "epochs"),
        ({"model": "ring"}, "map, classes"),
        ({"topology": "ring"}, "hexagonal"),
        ({"training": "ring"}, "online"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ClusteringError, match=message):
        som(noise(20), 3, **settings)
