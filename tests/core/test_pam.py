"""PAM against published results and the definition of BUILD and SWAP."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from datasets import GUERRY_FIELDS, columns, z_scores
from spatial_clustering.core.choices import DISTANCES
from spatial_clustering.core.distances import as_space
from spatial_clustering.core.partitioning.pam import CLASSIC_POINTS, pam


def classic_loss(distances, count):
    """BUILD and SWAP by trying everything. Of choices that are equal but for rounding, the first is taken."""

    def loss(medoids):
        return distances[medoids].min(axis=0).sum()

    def best(choices):
        losses = np.array([loss(choice) for choice in choices])
        return choices[np.argmax(losses <= losses.min() * (1 + 1e-12))]

    medoids, rows = [], range(len(distances))
    for _ in range(count):
        medoids = best([[*medoids, row] for row in rows if row not in medoids])
    while True:
        swapped = best([[*medoids[:at], row, *medoids[at + 1 :]] for row in rows for at in range(count)])
        if loss(swapped) >= loss(medoids) * (1 - 1e-12):
            return loss(medoids)
        medoids = swapped


def check_consistent(result, to_medoids):
    count = to_medoids.shape[1]
    assert result.labels[result.medoids].tolist() == list(range(count))
    assert (np.diff(np.bincount(result.labels)) <= 0).all()
    own = to_medoids[np.arange(len(to_medoids)), result.labels]
    np.testing.assert_allclose(own, to_medoids.min(axis=1), atol=1e-12)
    assert result.loss == pytest.approx(own.sum())


@pytest.mark.parametrize(
    ("distance", "loss", "rows"),
    [("manhattan", 265.147, [10, 50, 55, 56, 85]), ("euclidean", 141.0951, [10, 25, 45, 54, 73])],
)
def test_the_published_guerry_results(distance, loss, rows):
    result = pam(z_scores(columns("guerry.gpkg", GUERRY_FIELDS)), 5, distance)
    assert result.loss == pytest.approx(loss, rel=2e-6)
    assert sorted(result.medoids + 1) == rows


@pytest.mark.parametrize("distance", DISTANCES)
def test_small_inputs_lose_no_more_than_build_and_swap(distance):
    for seed in range(25):
        random = np.random.default_rng(seed)
        values = random.normal(size=(random.integers(10, 45), 4))
        if seed % 2 and distance in ("euclidean", "sqeuclidean", "manhattan", "gower"):
            values = values.round()[:, :3]
        space = as_space(values, distance, 3)
        distances = space.cross(space.points, space.points)
        count = int(random.integers(1, 7))
        result = pam(values, count, distance, power=3)
        check_consistent(result, distances[:, result.medoids])
        assert result.loss <= classic_loss(distances, count) * (1 + 1e-9)


@pytest.mark.parametrize("distance", ["euclidean", "sqeuclidean", "manhattan", "minkowski"])
@pytest.mark.parametrize("count", [1, 5])
def test_the_search_of_larger_inputs_is_as_good(distance, count):
    space = as_space(np.random.default_rng(count).normal(size=(CLASSIC_POINTS + 100, 3)), distance, 3)
    distances = space.cross(space.points, space.points)
    result = pam(space, count)
    check_consistent(result, distances[:, result.medoids])
    assert result.loss <= classic_loss(distances, count) * 1.002


def test_nearly_as_many_medoids_as_rows():
    values = np.random.default_rng(0).normal(size=(CLASSIC_POINTS + 10, 2))
    result = pam(values, CLASSIC_POINTS + 5)
    check_consistent(result, cdist(values, values[result.medoids]))


def test_a_large_input_needs_no_square_matrix_and_finds_the_medians():
    values = np.random.default_rng(0).exponential(size=40_001) + np.repeat([0, 100], [25_000, 15_001])
    tracemalloc.start()
    result = pam(values, 2, "manhattan")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    least = sum(np.abs(part - np.median(part)).sum() for part in np.split(values, [25_000]))
    assert result.loss == pytest.approx(least, rel=1e-3)
