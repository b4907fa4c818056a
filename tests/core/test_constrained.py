"""Constrained hierarchies, replayed against the definition."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from replay import replay
from spatial_clustering.core.choices import CENTRE_LINKAGES, LINKAGES
from spatial_clustering.core.distances import Space
from spatial_clustering.core.hierarchy.agglomerative import agglomerate
from spatial_clustering.core.hierarchy.constrained import centres, merge_neighbours, pairs, rounds, single, windows
from spatial_clustering.core.hierarchy.constrained.pairs import AverageLinkage
from spatial_clustering.core.hierarchy.members import Members
from spatial_clustering.core.neighbours.graph import from_links, links
from spatial_clustering.core.progress import silent

VALUES = {
    "noise": lambda random, places: random.normal(size=(len(places), 4)),
    "smooth": lambda random, places: np.sin(6 * places) + random.normal(0, 0.2, places.shape),
    "ties": lambda random, places: random.integers(0, 3, (len(places), 3)).astype(float),
    "zeros": lambda random, places: np.maximum(random.normal(-1.2, 1, (len(places), 3)), 0),
    "skewed": lambda random, places: np.exp(2 * random.normal(size=(len(places), 1))),
    "squares": lambda random, places: np.arange(len(places))[:, None] ** 2.0,
}
GRAPHS = ("map", "islands", "path", "grid", "hubs", "random")


def make_graph(kind, random, places):
    count = len(places)
    features = np.arange(count)
    if kind == "path":
        return from_links(count, features[1:], features[:-1])
    if kind == "grid":
        width = int(count**0.5)
        inner = features[features % width > 0]
        return from_links(count, np.append(inner, features[width:]), np.append(inner - 1, features[:-width]))
    if kind == "hubs":
        return from_links(count, np.tile(features, 2), random.integers(0, 4, 2 * count))
    if kind == "random":
        return from_links(count, *random.integers(0, count, (2, 3 * count)))
    corners = Delaunay(places).simplices
    tails, heads = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    islands = (places[:, 0] * 3).astype(int) + 3 * features * (features % 50 == 0)
    kept = (islands[tails] == islands[heads]) | (kind == "map")
    return from_links(count, tails[kept], heads[kept])


def make_input(count, values, graph, seed=0):
    random = np.random.default_rng(seed)
    places = random.random((count, 2))
    return VALUES[values](random, places), make_graph(graph, random, places)


def check(values, linkage, graph):
    replay(values, linkage, agglomerate(values, linkage, neighbours=graph).merges, graph)


@pytest.fixture
def _eager(monkeypatch):
    """Brings in, on small inputs, all that is meant for large ones."""
    for module, name, value in [
        (windows, "WINDOW_COST", 1),
        (windows, "LARGEST_GROUP", 20),
        (windows, "MOST_LOST", 200),
        (centres, "SHORTLIST_FACTOR", 0.5),
        (rounds, "SLOWEST_PACE", 0.15),
        (pairs, "FEW_PAIRS", 4),
        (single, "FEW_MEMBERS", 2),
    ]:
        monkeypatch.setattr(module, name, value)
    for linkage in (centres.CentreLinkage, pairs.PairLinkage):
        monkeypatch.setattr(linkage, "hub_degree", 5)


@pytest.mark.usefixtures("_eager")
@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_merge_is_greedy_on_small_inputs(linkage, graph):
    for seed, kind in enumerate([*VALUES] * 2):
        values, neighbours = make_input(10 + 11 * seed, kind, graph, seed)
        check(values, linkage, neighbours)


@pytest.mark.parametrize(
    ("kind", "graph"), [("smooth", "map"), ("ties", "islands"), ("zeros", "grid"), ("noise", "hubs")]
)
@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_merge_is_greedy_on_larger_inputs(linkage, kind, graph):
    values, neighbours = make_input(1000, kind, graph)
    check(values, linkage, neighbours)


@pytest.mark.usefixtures("_eager")
@pytest.mark.parametrize(
    ("distance", "metric", "options"),
    [("manhattan", "cityblock", {}), ("minkowski", "minkowski", {"p": 3}), ("sqeuclidean", "sqeuclidean", {})],
)
@pytest.mark.parametrize("linkage", ["complete", "average", "single"])
def test_other_distances(linkage, distance, metric, options):
    for kind in ("noise", "ties", "zeros"):
        values, graph = make_input(200, kind, "islands")
        tree = agglomerate(values, linkage, distance, graph, power=3)
        replay(cdist(values, values, metric, **options), linkage, tree.merges, graph)


@pytest.mark.parametrize("linkage", CENTRE_LINKAGES)
def test_squared_distance_gives_the_euclidean_tree_with_squared_heights(linkage):
    values, graph = make_input(400, "noise", "map")
    expected = agglomerate(values, linkage, "euclidean", graph).merges ** [1, 1, 2, 1]
    np.testing.assert_allclose(agglomerate(values, linkage, "sqeuclidean", graph).merges, expected)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_all_neighbours_give_the_classic_tree(linkage):
    values = np.random.default_rng(1).normal(size=(150, 3))
    merges = agglomerate(values, linkage, neighbours=np.ones((150, 150))).merges
    np.testing.assert_allclose(merges, hierarchy.linkage(values, linkage))


@pytest.mark.parametrize("kind", ["noise", "smooth", "skewed"])
def test_windows_give_the_tree_of_merging_one_by_one(kind, monkeypatch):
    values, graph = make_input(10_000, kind, "islands")
    merges = agglomerate(values, neighbours=graph).merges
    monkeypatch.setattr(windows, "WIDEST_SHARE", 0)
    np.testing.assert_allclose(merges, agglomerate(values, neighbours=graph).merges, rtol=1e-7)


def test_ward_matches_scikit_learn():
    ward_tree = pytest.importorskip("sklearn.cluster").ward_tree
    values, graph = make_input(5000, "smooth", "map")
    children, *_, heights = ward_tree(values, connectivity=graph, return_distance=True)
    merges = agglomerate(values, neighbours=graph).merges
    np.testing.assert_array_equal(merges[:, :2], np.sort(children, axis=1))
    np.testing.assert_allclose(merges[:, 2], heights)


@pytest.mark.parametrize("fields", [2, 12])
def test_farthest_members_far_from_the_origin(fields):
    random = np.random.default_rng(2)
    counts = np.array([1, 3, 5, 9, 20, 70, 256, 257, 600, 900])
    groups = [1e9 + random.normal(size=(count, fields)) for count in counts]
    members = Members(Space(np.concatenate(groups)), np.cumsum(counts) - counts, counts)
    left, right = np.triu_indices(len(counts), 1)
    expected = [cdist(groups[one], groups[other]).max() for one, other in zip(left, right)]
    np.testing.assert_allclose(members.farthest(left, right, lambda: None), expected, rtol=1e-12)


@pytest.mark.parametrize(("fields", "order", "rows"), [(2, 2, 100), (6, 2, 100), (2, 3, 60), (1, 2, 100), (3, 1, 100)])
def test_the_average_of_two_large_clusters_counts_repeated_points(fields, order, rows):
    random = np.random.default_rng(3)
    points, sizes = random.normal(size=(5000, fields)).round(2) + 1e6, random.integers(1, 4, 5000)
    linkage = AverageLinkage(Space(points, order), sizes.astype(float), lambda: None)
    for member in range(2, 5000):
        linkage.merge(int(member >= rows), member)
    first = np.isin(np.arange(5000), [0, *range(2, rows)])
    sides = [np.repeat(points[side], sizes[side], axis=0) for side in (first, ~first)]
    assert linkage.links(0, [1])[0][0] == pytest.approx(cdist(*sides, "minkowski", p=order).mean(), rel=1e-12)


def test_the_average_linkage_of_fractional_weights():
    space, path = Space(np.array([[0.0], [10], [20.5]])), from_links(3, np.arange(2), np.arange(1, 3))
    merges = merge_neighbours(space, np.array([0.5, 1.5, 0.25]), "average", path, silent)
    assert merges.heights.tolist() == [10, (0.5 * 20.5 + 1.5 * 10.5) / 2]


@pytest.mark.usefixtures("_eager")
@pytest.mark.parametrize("graph", ["map", "hubs"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_fractional_weights_act_as_repeated_rows(linkage, graph):
    values, neighbours = make_input(150, "noise", graph)
    repeats = np.random.default_rng(0).integers(1, 7, 150)
    merges = merge_neighbours(Space(values), repeats / 4, linkage, neighbours, silent)
    rows = np.repeat(np.arange(150), repeats)
    repeated = neighbours.toarray()[np.ix_(rows, rows)] | (rows[:, None] == rows)
    tree = agglomerate(values[rows], linkage, neighbours=repeated)
    replay(values[rows], linkage, tree.merges, repeated)
    np.testing.assert_allclose(merges.heights, tree.heights[-149:] / (2 if linkage == "ward" else 1))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_no_links_and_one_link(linkage):
    assert agglomerate([1, 2, 4], linkage, neighbours=sparse.csr_matrix((3, 3))).merges.shape == (0, 4)
    one_link = from_links(3, np.array([0]), np.array([2]))
    assert agglomerate([1, 2, 4], linkage, neighbours=one_link).merges.tolist() == [[0, 2, 3, 2]]


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "centroid", "median"])
def test_a_row_of_ties_gives_a_shallow_tree(linkage, step):
    _, graph = make_input(2000, "noise", "path")
    tree = agglomerate(step * np.arange(2000), linkage, neighbours=graph)
    assert max(map(len, tree.codes_of(np.arange(tree.n_leaves)))) < 40


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_run_with_ties_repeats_and_leaves_its_input_alone(linkage):
    values, graph = make_input(600, "ties", "map")
    space, before = Space(values.copy()), np.array(links(graph))
    first, second = (agglomerate(space, linkage, neighbours=graph).merges for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(space.points, values)
    np.testing.assert_array_equal(links(graph), before)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_progress_rises_to_the_end(linkage):
    values, graph = make_input(1000, "zeros", "islands")
    shares = []
    agglomerate(values, linkage, neighbours=graph, progress=shares.append)
    assert shares == sorted(shares)
    assert len(set(shares)) > 10
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("merges", "complaint"),
    [
        ([[0, 2, 5, 2], [1, 3, 3, 3]], "not neighbours"),
        ([[1, 2, 3, 2], [0, 3, 5, 3]], "above"),
        ([[0, 1, 2, 2], [2, 3, 3, 3]], "is at 5.0, not 3"),
        ([[0, 1, 2, 2]], "left unmerged"),
    ],
)
def test_the_replay_catches_wrong_trees(merges, complaint):
    with pytest.raises(AssertionError, match=complaint):
        replay([0, 2, 5], "complete", merges, [[0, 1, 0], [1, 0, 1], [0, 1, 0]])
