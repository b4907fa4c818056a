"""Weighted features, against repeated rows, scikit-learn and the definition of each merge."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import eye
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from replay import replay
from spatial_clustering import core
from spatial_clustering.core import ClusteringError, Preprocessor
from spatial_clustering.core.choices import LINKAGES, SKATER_METHODS, SPATIAL_LINKAGES
from spatial_clustering.core.neighbours.graph import from_links, links
from spatial_clustering.core.profiles import count_pieces
from spatial_clustering.core.quality import explained
from spatial_clustering.core.sample_weights import common_unit, quantile, relative

FREE = {
    **{name: lambda x, w, name=name: core.agglomerate(x, name, sample_weight=w).cut(4) for name in LINKAGES},
    "mahalanobis": lambda x, w: core.agglomerate(x, "average", "mahalanobis", sample_weight=w).cut(4),
    "mean square": lambda x, w: core.agglomerate(x, "average", "sqeuclidean", sample_weight=w).cut(4),
    "divisive": lambda x, w: core.divide(x, sample_weight=w).cut(9),
    "kmeans": lambda x, w: core.kmeans(x, 4, sample_weight=w).labels,
    "pam": lambda x, w: core.pam(x, 4, "manhattan", sample_weight=w).labels,
    "map": lambda x, w: core.som(x, 4, sample_weight=w).labels,
    "online map": lambda x, w: core.som(x, 4, training="online", sample_weight=w).labels,
    "neurons": lambda x, w: core.som(x, 4, model="classes", sample_weight=w).labels,
}
SPATIAL = {
    **{
        name: lambda x, g, w, name=name: core.agglomerate(x, name, neighbours=g, sample_weight=w).cut(4)
        for name in SPATIAL_LINKAGES
    },
    **{
        f"tree of {name}": lambda x, g, w, name=name: core.skater(x, g, 4, name, sample_weight=w).labels
        for name in SKATER_METHODS
    },
    "regionalize": lambda x, g, w: core.regionalize(x, g, 4, sample_weight=w).labels,
}


def sample(count, seed, fields=3):
    random = np.random.default_rng(seed)
    triangles = Delaunay(random.random((count, 2))).simplices
    graph = from_links(count, triangles.ravel(), np.roll(triangles, 1, axis=1).ravel())
    return random.normal(size=(count, fields)), graph, random


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", FREE)
def test_whole_weights_give_the_clusters_of_repeated_rows(method, seed):
    values, _, random = sample(40, seed)
    weights = random.choice([1, 2, 3, 9] if seed % 2 else [2, 3, 5, 12], 40)
    repeated = FREE[method](np.repeat(values, weights, axis=0), None)
    for factor in (1, 0.37):
        assert np.repeat(FREE[method](values, weights * factor), weights).tolist() == repeated.tolist()


@pytest.mark.parametrize("linkage", LINKAGES)
def test_heights_are_scipys_on_repeated_rows(linkage):
    from scipy.cluster import hierarchy

    values, _, random = sample(30, 1)
    weights = random.integers(1, 6, 30)
    expected = hierarchy.linkage(np.repeat(values, weights, axis=0), linkage)[-29:, 2]
    assert core.agglomerate(values, linkage, sample_weight=weights).heights == pytest.approx(expected)


@pytest.mark.parametrize("is_spatial", [False, True])
@pytest.mark.parametrize("linkage", LINKAGES)
@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sampled_from([5, 60, 400]), st.sampled_from([1, 3]), st.sampled_from([0.3, 3.0]))
def test_every_weighted_merge_is_a_lowest_one(linkage, is_spatial, seed, count, fields, spread):
    values, graph, random = sample(count, seed, fields)
    values = values.round() if seed % 3 == 0 else values
    weights, graph = random.lognormal(0, spread, count), graph if is_spatial else None
    tree = core.agglomerate(values, linkage, neighbours=graph, sample_weight=weights)
    replay(values, linkage, tree.merges, graph, weights=weights)


@pytest.mark.parametrize("linkage", ["ward", "average"])
@pytest.mark.parametrize("is_spatial", [False, True])
def test_weighted_merges_in_bulk(linkage, is_spatial):
    values, graph, random = sample(3200, 5)
    weights, graph = random.lognormal(0, 2, 3200), graph if is_spatial else None
    tree = core.agglomerate(values, linkage, neighbours=graph, sample_weight=weights)
    replay(values, linkage, tree.merges, graph, weights=weights)


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_and_scaling_agree_with_scikit_learn(seed):
    cluster, preprocessing = pytest.importorskip("sklearn.cluster"), pytest.importorskip("sklearn.preprocessing")
    values, _, random = sample(600, seed)
    values[:300] += 3
    weights = random.lognormal(0, 1.5, 600)
    ours = core.kmeans(values, 4, sample_weight=weights)
    assert ours.inertia <= 1.001 * cluster.KMeans(4, n_init=10, random_state=0).fit(values, None, weights).inertia_
    kept = cluster.KMeans(4, init=ours.centres, n_init=1).fit(values, None, weights)
    assert kept.labels_.tolist() == ours.labels.tolist()
    assert kept.inertia_ == pytest.approx(ours.inertia)
    scaled = preprocessing.StandardScaler().fit(values, sample_weight=weights).transform(values)
    assert Preprocessor.fit(values, sample_weight=weights).scale(values) == pytest.approx(scaled * (599 / 600) ** 0.5)


@pytest.mark.parametrize("method", ["kmeans", "pam", "map"])
def test_weights_that_span_twelve_powers_of_ten(method):
    values, _, random = sample(1500, 2)
    assert set(FREE[method](values, 10 ** random.uniform(-6, 6, 1500)).tolist()) == {0, 1, 2, 3}


@pytest.mark.parametrize("method", FREE)
def test_weight_zero_is_placed_and_pulls_nothing(method):
    values, _, random = sample(50, 3)
    weights = np.append(random.uniform(1, 5, 40), np.zeros(10))
    values[40:45], values[45:] = values[:5] + 1e-9, values[45:] * 1000
    labels = FREE[method](values, weights)
    assert labels[:40].tolist() == FREE[method](values[:40], weights[:40]).tolist()
    assert labels[40:45].tolist() == labels[:5].tolist()


def test_a_host_keeps_its_height_and_mean():
    tree = core.agglomerate([0, 1, 10, 1000], "complete", sample_weight=[1, 3, 1, 0])
    np.testing.assert_array_equal(tree.join_heights(), [1, 1, 10, np.nan])
    assert tree.cut_at_gap(np.array([[0.0], [1], [10], [1000]]), 2).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("method", SPATIAL)
def test_regions_stay_connected_and_ignore_the_unit_and_weightless_values(method):
    values, graph, random = sample(80, 4)
    weights = random.lognormal(0, 1, 80)
    # Features that hang on one neighbour have no choice, so their values cannot matter at all.
    tails, heads = links(graph)
    graph = from_links(90, np.append(tails, range(10)), np.append(heads, range(80, 90)))
    weights = np.append(weights * (random.random(80) < 0.8), np.zeros(10))
    near, far = (np.vstack([values, np.full((10, 3), level)]) for level in (0.0, 1e6))
    labels = SPATIAL[method](near, graph, weights)
    assert count_pieces(graph, labels)[0].tolist() == [1] * 4
    assert np.bincount(labels, weights).all()
    assert SPATIAL[method](far, graph, weights * 1234.5).tolist() == labels.tolist()


@pytest.mark.parametrize("linkage", SPATIAL_LINKAGES)
def test_a_part_without_any_weight_is_one_region(linkage):
    graph = from_links(6, np.array([0, 1, 3, 4]), np.array([1, 2, 4, 5]))
    tree = core.agglomerate([0, 1, 5, 7, 50, 90], linkage, neighbours=graph, sample_weight=[1, 1, 1, 0, 0, 0])
    assert tree.cut(3).tolist() == [0, 0, 1, 2, 2, 2]


@pytest.mark.parametrize("seed", range(5))
def test_the_best_weighted_cut_of_a_row_is_found(seed):
    random = np.random.default_rng(seed)
    values, weights, row = random.normal(size=(14, 2)), random.lognormal(0, 2, 14), eye(14, k=1)
    best = max(explained(values, (np.arange(14) >= cut) * 1, weights) for cut in range(1, 14))
    for regions in (
        core.skater(values, row, 2, sample_weight=weights),
        core.regionalize(values, row, 2, compactness=0, sample_weight=weights),
    ):
        assert explained(values, regions.labels, weights) == pytest.approx(best)
        means = [np.average(values[regions.labels == n], 0, weights[regions.labels == n]) for n in range(2)]
        assert regions.inertia == pytest.approx(weights @ cdist(values, means)[range(14), regions.labels] ** 2)


def test_smoothing_spares_a_heavy_feature_and_moves_a_light_one():
    values, labels = [0, 0, 0, 5, 0, 0, 0, 6, 6, 6, 6], [0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1]
    for weight, expected in ((0.001, 0), (50, 1)):
        weights = [1, 1, 1, weight, *[1] * 7]
        assert core.smooth(values, eye(11, k=1), labels, sample_weight=weights).labels[3] == expected


@pytest.mark.parametrize("transform", ["none", "log", "ranks"])
@pytest.mark.parametrize("missing", ["mean", "estimate"])
@pytest.mark.parametrize("scaling", ["zscore", "range", "robust"])
def test_preparation_is_that_of_repeated_rows(scaling, missing, transform):
    values, _, random = sample(60, 6)
    values = np.exp(values.cumsum(axis=1)) - [0, 1, 0]
    values[random.random(values.shape) < 0.1] = np.nan
    weights, options = random.integers(0, 5, 60), {"missing": missing, "transform": transform}
    ours = Preprocessor.fit(values, scaling, sample_weight=weights, **options).scale(values)
    repeated = Preprocessor.fit(np.repeat(values, weights, axis=0), scaling, **options).scale(values)
    assert ours / ours.std() == pytest.approx(repeated / repeated.std(), abs=1e-6)  # z-scores differ by one factor


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 6)), min_size=2, max_size=12), st.floats(0.01, 100))
def test_median_unit_and_relative_weights(pairs, factor):
    values, weights = np.array(pairs, float).T
    assert quantile(values, weights * factor, 0.5) == np.median(np.repeat(values, weights.astype(int)))
    assert common_unit(weights * factor) == pytest.approx(np.gcd.reduce(weights.astype(int)) * factor)
    np.testing.assert_array_equal(relative(weights * factor), relative(weights))


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [0, 0, 1], [1, np.nan, 1], [1, 1e30, 1], ["a", "b", "c"]])
def test_bad_weights_are_refused(weights):
    for method in (core.agglomerate, core.divide, lambda x, **w: core.kmeans(x, 2, **w), Preprocessor.fit):
        with pytest.raises(ClusteringError, match="weight"):
            method([1, 2, 4], sample_weight=weights)
