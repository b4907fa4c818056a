"""Indices, margins and comparisons against scikit-learn, SciPy and brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn import metrics

from spatial_clustering.core import kmeans
from spatial_clustering.core.comparison import compare
from spatial_clustering.core.distances import Space
from spatial_clustering.core.margins import measure_margins
from spatial_clustering.core.neighbours.graph import from_links
from spatial_clustering.core.quality import pseudo_f, silhouette
from spatial_clustering.core.selection import candidate_counts, choose_count
from spatial_clustering.core.structure import assess

seeds = st.integers(0, 10**6).map(np.random.default_rng)


def random_labels(random, count, size):
    return random.permutation(np.concatenate([np.arange(count), random.integers(count, size=size - count)]))


@given(seeds, st.integers(2, 20))
def test_indices_match_scikit_learn(random, count):
    values, labels = random.integers(0, 6, (40, 3)) * 1.0, random_labels(random, count, 40)
    assert pseudo_f(values + 1e9, labels) == pytest.approx(metrics.calinski_harabasz_score(values, labels))
    for order, metric in [(2, "euclidean"), (1, "manhattan")]:
        assert silhouette(Space(values, order), labels) == pytest.approx(
            metrics.silhouette_score(values, labels, metric=metric)
        )


@pytest.mark.parametrize("count", [3, 300])
def test_sampled_silhouette_is_close(count):
    values = np.random.default_rng(0).normal(size=(6000, 2))
    labels = kmeans(values, count, starts=1).labels
    assert silhouette(Space(values), labels) == pytest.approx(metrics.silhouette_score(values, labels), abs=0.02)


def chosen(values):
    counts = candidate_counts(len(values))
    return choose_count(Space(values), counts, (kmeans(values, count).labels for count in counts), contiguous=False)


@pytest.mark.parametrize("fields", [1, 2, 15])
@pytest.mark.parametrize("count", [2, 3, 7])
def test_planted_clusters_are_found_and_called_clear(fields, count):
    random = np.random.default_rng(count)
    truth = random_labels(random, count, 210)
    angles = 2 * np.pi * np.arange(count) / count
    centres = {
        1: np.arange(count)[:, None],
        2: np.column_stack([np.cos(angles), np.sin(angles)]),
        15: np.eye(count, 15),
    }
    values = random.normal(centres[fields][truth], 0.08)
    assert chosen(values) == count
    assert assess(Space(values), truth).strength == "clear"


@pytest.mark.parametrize("fields", [1, 2, 3, 15])
@pytest.mark.parametrize("size", [60, 500])
@pytest.mark.parametrize("noise", ["normal", "uniform"])
def test_noise_has_no_groups(fields, size, noise):
    values = getattr(np.random.default_rng(fields), noise)(size=(size, fields))
    found = {assess(Space(values), kmeans(values, count).labels).strength for count in {2, 5, chosen(values)}}
    assert found <= {"none", "continuum"}
    assert found == {"none"} or fields == 1 or size == 60


@settings(max_examples=30)
@given(seeds, st.sampled_from([2, 7, 90]), st.sampled_from([1, 2, 3]), st.booleans())
def test_margins(random, count, order, has_rivals):
    values, centres, labels = (
        random.normal(size=(150, 3)),
        random.normal(size=(count, 3)),
        random_labels(random, count, 150),
    )
    rivals = from_links(count, *random.integers(count, size=(2, count))) if has_rivals else None
    distances = cdist(values, centres, "minkowski", p=order)
    others = np.where((rivals.toarray() if has_rivals else ~np.eye(count, dtype=bool))[labels], distances, np.inf)
    has_other, own, other = np.isfinite(others).any(axis=1), distances[np.arange(150), labels], others.min(axis=1)
    margins = measure_margins(Space(values, order), labels, centres, rivals)
    assert (margins.runner_up == np.where(has_other, others.argmin(axis=1), -1)).all()
    assert np.isnan(margins.margin[~has_other]).all()
    assert margins.margin[has_other] == pytest.approx((other - own)[has_other] / np.maximum(own, other)[has_other])


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_comparison(random, rows, columns):
    one, other = random_labels(random, rows, 30), random_labels(random, columns, 30)
    table = metrics.cluster.contingency_matrix(one, other)
    found = compare(np.append(one, [-1, 0]), np.append(other, [0, -1]))
    assert found.compared == 30
    assert found.differing == 30 - table[linear_sum_assignment(table, maximize=True)].sum()
    assert found.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(one, other))


def test_comparison_is_the_same_everywhere(same_everywhere):
    one, other = np.random.default_rng(0).integers(40, size=(2, 300))
    same_everywhere(compare(one, other).partners)
