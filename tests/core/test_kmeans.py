"""k-means, and the search for nearest centres that it shares with PAM and the maps."""

from unittest import mock

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from datasets import GUERRY_FIELDS, columns, z_scores
from spatial_clustering.core.distances import Space
from spatial_clustering.core.errors import ClusteringError
from spatial_clustering.core.partitioning.distinct import merge_equal_rows
from spatial_clustering.core.partitioning.kmeans import kmeans
from spatial_clustering.core.partitioning.lloyd import lloyd
from spatial_clustering.core.partitioning.points import WeightedPoints
from spatial_clustering.core.partitioning.sampling import first_centres, importance_sample
from spatial_clustering.core.partitioning.work import WorkProgress

SHAPES = {
    "noise": lambda random, shape: random.normal(size=shape),
    "ties": lambda random, shape: random.integers(0, 5, shape).astype(float),
    "zeros": lambda random, shape: random.exponential(size=shape) * (random.random(shape) < 0.2),
    "long tail": lambda random, shape: random.lognormal(0, 5, shape),
    "far groups": lambda random, shape: random.normal(size=shape) + 1e7 * random.integers(0, 3, (shape[0], 1)),
    "enormous": lambda random, shape: random.normal(size=shape) * 1e90,
    "minute": lambda random, shape: random.normal(size=shape) * 1e-90,
}


def unweighted(points):
    return WeightedPoints(points, np.ones(len(points)), WorkProgress(None))


def check_fixed_point(values, result, count):
    sizes = np.bincount(result.labels)
    assert len(sizes) == count
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()
    assert result.converged
    means = np.array([values[result.labels == label].mean(axis=0) for label in range(count)])
    np.testing.assert_allclose(result.centres, means, rtol=1e-9, atol=1e-12 * np.abs(values).max())
    distances = cdist(values, means, "sqeuclidean")
    own = distances[np.arange(len(values)), result.labels]
    assert (own <= distances.min(axis=1) * (1 + 1e-6)).all()
    assert result.inertia == pytest.approx(own.sum(), rel=1e-6, abs=(1e-12 * np.abs(values).max()) ** 2)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [1, 2, 64, 65, 300])
def test_nearest_centres_are_exact_and_their_bounds_hold(shape, count):
    random = np.random.default_rng(count)
    points = SHAPES[shape](random, (20_000 // count + 500, 4))
    centres = points[random.integers(len(points), size=(2, count))]
    found = unweighted(points).nearest(centres)
    for run, first, near, far in zip(centres, found.first, found.near, found.far):
        distances = np.column_stack([cdist(points, run, "sqeuclidean"), np.full(len(points), np.inf)])
        np.testing.assert_array_equal(first, distances.argmin(axis=1))
        distances.sort(axis=1)
        assert (near >= distances[:, 0]).all()
        assert (far <= distances[:, 1]).all()


def test_equal_rows_merge_in_their_order():
    table = np.array([[5, 0.0], [2, 2], [5, -0.0], [0, 0], [2, 2], [5, 0], [7, 7]])
    points, origin, first_rows = merge_equal_rows(Space(table, weights=np.arange(7.0)[::-1]), 2, WorkProgress(None))
    assert (points.values + origin).tolist() == [[5, 0], [2, 2], [0, 0]]
    assert (first_rows.tolist(), points.weights.tolist()) == ([0, 1, 3], [11, 7, 3])


@pytest.mark.parametrize("size", [3_000, 12_000, 30_000])
def test_a_sample_stands_in_for_the_points(size):
    points = np.random.default_rng(0).lognormal(size=(40_000, 2))
    sample, rows = importance_sample(unweighted(points), 5, size, np.random.default_rng(0))
    assert len(rows) < 1.1 * size if size < 20_000 else len(rows) == 40_000
    np.testing.assert_array_equal(sample.values, points[rows])
    np.testing.assert_allclose(sample.weights @ sample.values, points.sum(axis=0), rtol=0.06)


def test_light_points_do_not_make_a_cluster_look_empty():
    points = WeightedPoints(np.array([[0.0], [1], [10], [11]]), np.array([0.1, 0.3, 0.05, 0.15]), WorkProgress(None))
    solution = lloyd(points, np.array([[[0.0], [11]]]), 10)
    np.testing.assert_allclose(solution.centres.ravel(), [0.75, 10.75])


def test_centres_that_win_nothing_are_given_points():
    points = np.random.default_rng(0).normal(size=(40, 2))
    centres = np.array([[[0.0, 0.0], [0.0, 0.0], [90.0, 90.0], [99.0, 99.0]]])
    for iterations in (1, 100):
        assert set(lloyd(unweighted(points), centres, iterations).labels[0]) == {0, 1, 2, 3}


@pytest.mark.parametrize("starts", [10, 1000])
def test_the_published_guerry_result(starts):
    values = z_scores(columns("guerry.gpkg", GUERRY_FIELDS))
    result = kmeans(values, 5, starts=starts)
    assert 1 - result.inertia / (values**2).sum() == pytest.approx(0.497772, abs=1e-6)
    assert np.bincount(result.labels).tolist() == [23, 18, 18, 16, 10]


@pytest.mark.parametrize("shape", SHAPES)
def test_results_are_fixed_points(shape):
    random = np.random.default_rng(1)
    for rows, fields, most in [(2, 1, 2), (12, 2, 12), (60, 1, 9), (300, 15, 5), (400, 3, 120), (20_000, 3, 8)]:
        values = SHAPES[shape](random, (rows, fields))
        count = min(most, len(np.unique(values, axis=0)))
        check_fixed_point(values, kmeans(values, count, seed=rows), count)


@pytest.mark.parametrize("seed", range(10))
def test_tiny_inputs_get_the_best_of_all_partitions(seed):
    values = np.random.default_rng(seed).normal(size=(8, 2))
    members = np.indices((3,) * 8).reshape(8, -1).T[:, None] == np.arange(3)[:, None]
    between = ((members @ values) ** 2).sum(axis=2) / np.maximum(members.sum(axis=2), 1)
    assert kmeans(values, 3, seed=seed).inertia == pytest.approx((values**2).sum() - between.sum(axis=1).max())


@pytest.mark.parametrize("count", [2, 5, 120])
@pytest.mark.parametrize("rows", [9_000, 45_000])
def test_sampled_inputs_end_at_fixed_points(rows, count):
    values = SHAPES["far groups"](np.random.default_rng(rows), (rows, 2))
    check_fixed_point(values, kmeans(values, count, starts=2), count)


@pytest.mark.parametrize(("count", "asked", "made"), [(5, 0, 10), (5, 3, 3), (2_000, 0, 5), (2_000, 7, 7)])
def test_the_starts_that_are_asked_for_are_made(count, asked, made):
    with mock.patch(f"{kmeans.__module__}.first_centres", wraps=first_centres) as drawn:
        kmeans(np.random.default_rng(0).normal(size=(2_100, 2)), count, starts=asked)
    assert sum(call.args[1] for call in drawn.call_args_list) == made


def test_one_cluster_is_the_mean():
    values = np.random.default_rng(0).normal(size=(50, 3))
    check_fixed_point(values, kmeans(values, 1), 1)


def test_a_run_cut_short_says_so():
    result = kmeans(np.random.default_rng(0).normal(size=(9_000, 4)), 12, max_iterations=1)
    assert not result.converged
    assert len(set(result.labels)) == 12


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"starts": -1}, "starts"),
        ({"starts": 10**9}, "100,000"),
        ({"max_iterations": 0}, "iter"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ClusteringError, match=message):
        kmeans([1, 2, 3], 2, **settings)
