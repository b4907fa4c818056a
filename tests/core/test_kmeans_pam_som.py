"""What k-means, PAM and the self-organising maps all promise."""

from functools import partial

import numpy as np
import pytest

from spatial_clustering.core.arrays import by_size
from spatial_clustering.core.errors import ClusteringError
from spatial_clustering.core.partitioning.kmeans import kmeans
from spatial_clustering.core.partitioning.pam import pam
from spatial_clustering.core.partitioning.som import som

METHODS = {"k-means": kmeans, "PAM": pam} | {
    f"{model}, {training}": partial(som, model=model, training=training, epochs=8)
    for model in ("map", "classes")
    for training in ("batch", "online")
}


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


def separated(sizes, fields, random, gap=100):
    """Groups of unit spread on distinct nodes of a coarse lattice, and their labels."""
    side = len(sizes) + 2
    nodes = np.column_stack([random.permutation(side)[: len(sizes)] for _ in range(fields)])
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return gap * nodes[labels] + random.normal(size=(len(labels), fields)), by_size(labels)[0]


@pytest.mark.parametrize("seed", range(8))
def test_separated_groups_are_found(method, seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 60, random.integers(2, 25))
    values, labels = separated(sizes, random.choice([1, 2, 15]), random)
    np.testing.assert_array_equal(method(values, len(sizes), seed=seed).labels, labels)


def test_a_few_remote_rows_among_many_are_found(method):
    values, labels = separated([14_000, 7_000, 3, 1], 3, np.random.default_rng(0), gap=100_000)
    np.testing.assert_array_equal(method(values, 4).labels, labels)


@pytest.mark.parametrize("rows", [80, 1_500])
def test_a_repeat_and_an_offset_change_nothing(method, rows):
    values = np.random.default_rng(0).integers(0, 30, (rows, 3)).astype(float)
    labels = method(values, 4, seed=5).labels
    np.testing.assert_array_equal(method(values, 4, seed=5).labels, labels)
    np.testing.assert_array_equal(method(values + 1e9, 4, seed=5).labels, labels)


@pytest.mark.parametrize("scale", [1e-120, 1e-60, 1e60])
def test_any_scale_gives_every_cluster(method, scale):
    assert set(method(np.random.default_rng(0).normal(size=(1_100, 2)) * scale, 3).labels) == {0, 1, 2}


def test_as_many_clusters_as_distinct_rows(method):
    assert method([7, 1, 1, 4, 1, 4], 3).labels.tolist() == [2, 0, 0, 1, 0, 1]
    assert method([3, 5], 2).labels.tolist() == [0, 1]


def test_one_cluster(method):
    assert method([7, 1, 1, 4], 1).labels.tolist() == [0] * 4
    assert method([2, 2, 2], 1).labels.tolist() == [0] * 3


def test_too_many_clusters_are_refused(method):
    with pytest.raises(ClusteringError, match="only 3 distinct rows"):
        method([7, 1, 1, 4, 1, 4], 4)
    with pytest.raises(ClusteringError, match="only 2 distinct rows"):
        method([0, 1e-200, 2e-200, 1], 3)
    with pytest.raises(ClusteringError, match="from 3 features"):
        method([1, 2, 3], 4)


def test_the_values_are_left_alone(method):
    values = np.random.default_rng(0).normal(size=(30, 2))
    before = values.copy()
    method(values, 3)
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("rows", [50, 9_000])
def test_progress_rises_to_one(method, rows):
    shares = []
    method(np.random.default_rng(0).normal(size=(rows, 2)), 3, progress=shares.append)
    assert shares[0] >= 0
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(set(shares)) > 5
