"""The links on crowded spots, against the stated rule and against all pairs."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from drawing import link_set, pairs_where, point
from spatial_clustering.core import agglomerate, territories
from spatial_clustering.core.geometry.ground import Ground
from spatial_clustering.core.geometry.shapes import Shapes
from spatial_clustering.core.neighbours import crowds
from spatial_clustering.core.neighbours.crowds import Traits
from spatial_clustering.core.neighbours.rules import find_neighbours

RULES = [("thiessen", {}), ("band", {"band": 250}), ("nearest", {"nearest": 2})]


def linked(places, rule="thiessen", **settings):
    return find_neighbours(Shapes.from_wkb(list(map(point, places))), Ground(), rule, **settings)


def addresses(sizes, seed):
    """The places of the spots, and the spot of each feature."""
    random = np.random.default_rng(seed)
    return random.random((len(sizes), 2)) * 1000, random.permutation(np.repeat(np.arange(len(sizes)), sizes))


def all_pairs(places, spots, rule="thiessen", **settings):
    return (linked(places, rule, **settings).toarray() | np.eye(len(places), dtype=bool))[spots][:, spots]


@pytest.mark.parametrize(("rule", "settings"), RULES)
@pytest.mark.parametrize("seed", range(6))
def test_the_links_follow_the_stated_rule(rule, settings, seed, monkeypatch):
    monkeypatch.setattr(crowds, "TREE_FEATURES", 30)
    places, spots = addresses([1, 1, 2, 5, 19, 20, 20, 21, 22, 40, 90, 3], seed)
    random = np.random.default_rng(seed)
    values, ranks = random.normal(size=(len(spots), 3)), random.permutation(len(spots))
    districts = random.integers(1 + seed % 3, size=len(spots))
    reach, distances = all_pairs(places, spots, rule, **settings), cdist(values, values)
    is_crowded = np.bincount(spots)[spots] > 20
    expected = reach & ~is_crowded & ~is_crowded[:, None]
    for row in range(len(spots)):
        is_open = reach[row] & (districts == districts[row]) & (is_crowded | is_crowded[row])
        for spot in set(spots[is_open]):
            others = np.flatnonzero(is_open & (spots == spot))
            expected[row, others[distances[row, others].argsort()[: 5 if spot == spots[row] else 1]]] = True
            later = others[ranks[others] > ranks[row]]
            expected[row, later[ranks[later].argsort()[:1]]] |= spot == spots[row]

    def traits(rows):
        return Traits(ranks[rows], values[rows], districts[rows])

    graph = linked(places[spots], rule, find_traits=traits, **settings)
    assert link_set(graph) == pairs_where(expected)
    is_inside = districts == districts[:, None]
    assert np.array_equal(*(connected_components(one & is_inside)[1] for one in (graph.toarray(), reach)))


@pytest.mark.parametrize("count", [1_000, 9_000])
def test_equal_features_share_the_links_evenly(count):
    degrees = np.diff(linked([(0, 0)] * count + [(5, 0)] * count).indptr)
    assert degrees.min() >= 5
    assert degrees.max() <= 12


def test_ward_fits_about_as_well_as_with_all_pairs():
    places, spots = addresses([60] * 25, 0)
    random = np.random.default_rng(0)
    values = random.normal(size=(25, 4))[spots] + random.normal(size=(len(spots), 4))
    graph = linked(places[spots], find_traits=lambda rows: Traits(rows, values[rows]))
    cuts = (agglomerate(values, neighbours=one).cut(8) for one in (graph, all_pairs(places, spots)))
    thinned, full = (sum(values[cut == one].var(axis=0).sum() * (cut == one).sum() for one in range(8)) for cut in cuts)
    assert thinned < 1.05 * full


def test_territories_keep_most_buildings_whole():
    places, spots = addresses([100] * 30, 1)
    labels = territories(places[spots], linked(places[spots]), 5).labels
    assert len(set(zip(spots, labels))) <= 30 + 5
