"""Territories against their promise: connected, counted, balanced and compact."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from maps import border, count_pieces, grid, islands, squares_with_corners, strip, sum_of_squares, triangulation
from spatial_clustering.core.errors import ClusteringError, FeatureError
from spatial_clustering.core.regions import tuning
from spatial_clustering.core.regions.territories import territories


@pytest.fixture(autouse=True)
def _small_budget(monkeypatch):
    """The promises hold whatever the budget, and a quarter of it keeps these tests quick."""
    monkeypatch.setattr(tuning, "USUAL_WORK", tuning.USUAL_WORK / 4)


def on_a_line(count):
    return np.column_stack([np.arange(count), np.zeros(count)])


def on_a_grid(rows, columns):
    return np.argwhere(np.ones((rows, columns)))


def checked(places, graph, n_clusters=0, **options):
    """The labels, after checking everything that is promised of them."""
    result = territories(places, graph, n_clusters, **options)
    count = result.labels.max() + 1
    assert count_pieces(graph, result.labels) == len(set(result.labels)) == count == (n_clusters or count)
    assert result.inertia == pytest.approx(sum_of_squares(places, result.labels))
    for sizes in np.atleast_2d(np.transpose(options.get("sizes", np.ones(len(places))))):
        off = np.abs(np.bincount(result.labels, sizes) * count / sizes.sum() - 1).max()
        assert 100 * off <= (options.get("imbalance", 5) or np.inf) + 1e-6
    return result.labels


@pytest.mark.parametrize("seed", range(4))
def test_every_total_is_balanced(seed):
    random = np.random.default_rng(seed)
    places, sizes = random.random((300, 2)), random.lognormal(0, 0.6, (300, 1 + seed % 2))
    graph, count = triangulation(places), int(random.integers(2, 9))
    checked(places @ random.normal(size=(2, 2 + seed // 2)), graph, count, sizes=sizes, imbalance=1 + seed, seed=seed)


def test_a_square_falls_into_its_quarters():
    graph, lengths = squares_with_corners(8, 8)
    assert border(lengths, checked(on_a_grid(8, 8), graph, 4, border_lengths=lengths)) == 16


def test_no_imbalance_gives_equal_counts():
    places = np.random.default_rng(0).random((3000, 2))
    assert np.bincount(checked(places, triangulation(places), 60, imbalance=0)).tolist() == [50] * 60
    assert np.bincount(checked(on_a_line(11), strip(11), 3, imbalance=0)).tolist() == [4, 4, 3]


def test_no_imbalance_shares_out_what_a_huge_feature_leaves():
    sizes = np.append(100, np.ones(12))
    assert np.bincount(checked(on_a_line(13), strip(13), 4, sizes=sizes, imbalance=0)).tolist() == [4, 4, 4, 1]
    checked(on_a_line(3), strip(3), 2, sizes=[10, 0, 0] * np.ones(3), imbalance=0)


def test_a_target_size_sets_the_count():
    assert checked(on_a_grid(6, 6), grid(6, 6), target_size=17, sizes=np.full(36, 2)).max() + 1 == 4


def test_streets_with_few_loops():
    random = np.random.default_rng(0)
    places = random.random((600, 2))
    links = sparse.triu(triangulation(places)).tocoo()
    lengths = sparse.coo_matrix(
        (np.hypot(*(places[links.row] - places[links.col]).T), (links.row, links.col)), links.shape
    )
    loops = sparse.coo_matrix((random.random(links.nnz) < 0.1, (links.row, links.col)), links.shape)
    checked(places, minimum_spanning_tree(lengths) + loops, 6)


def test_no_territory_reaches_across_a_bay():
    """The shores are nearer to each other than to the head of the bay."""
    shore = on_a_grid(60, 2)
    places = np.vstack([shore, shore + np.array([0, 12]), on_a_grid(2, 10) + np.array([0, 2])])
    places = places + np.random.default_rng(0).random(places.shape) / 100
    labels = checked(places, triangulation(places), 2)
    assert labels[119] != labels[239]


@pytest.mark.parametrize("seed", range(2))
def test_each_centre_lies_in_its_own_territory(seed):
    random = np.random.default_rng(seed)
    places = random.random((900 * (1 + seed), 2))
    centres = random.choice(len(places), 5, replace=False)
    assert checked(places, triangulation(places), centres=centres)[centres].tolist() == [0, 1, 2, 3, 4]


def test_territories_are_shared_out_among_districts():
    graph = islands(grid(4, 3), grid(4, 9), grid(4, 6))
    places = np.vstack([on_a_grid(4, 3), on_a_grid(4, 9) + 20, on_a_grid(4, 6) + 40])
    labels = checked(places, graph, 6)
    assert [len(set(part)) for part in np.split(labels, [12, 48])] == [1, 3, 2]
    assert np.bincount(checked(places, graph, 4, imbalance=0)).tolist() == [24, 18, 18, 12]


TWO_PARTS = islands(strip(8), strip(2))


@pytest.mark.parametrize(
    ("graph", "options", "message", "row"),
    [
        (TWO_PARTS, {"n_clusters": 2}, r"\(island or district\) that holds row 8, .* within 5% of the mean", 8),
        (TWO_PARTS, {"centres": [0, 5]}, "row 8, with 2 features .* has no centre", 8),
        (TWO_PARTS, {"n_clusters": 1}, "2 detached parts", None),
        (strip(10), {"n_clusters": 3}, "3 territories cannot all be within 5%", None),
        (strip(4), {"n_clusters": 2, "sizes": [1, 9, 1, 1]}, "row 1 alone is 9", 1),
        (strip(4), {"n_clusters": 2, "sizes": [[1, 1], [1, 1], [1, -1], [1, 1]]}, "row 2 is -1", 2),
        (strip(4), {"n_clusters": 2, "sizes": [0, 0, 0, 0]}, "add up to 0", None),
        (strip(4), {"centres": [1, 1]}, "Two centres fall on row 1", 1),
        (strip(4), {"centres": [0, 4]}, "rows of features, from 0 to 3", None),
        (strip(4), {}, "exactly one of the three", None),
        (strip(4), {"n_clusters": 2, "target_size": 2}, "exactly one of the three", None),
        (strip(4), {"target_size": 0.5}, "below the mean size of one feature", None),
        (strip(4), {"n_clusters": 2, "imbalance": -1}, "percentage from 0 up", None),
        (strip(4), {"n_clusters": 5}, "cannot be made from 4", None),
    ],
)
def test_impossible_requests_are_refused_before_any_work(graph, options, message, row):
    shares = []
    with pytest.raises(ClusteringError, match=message) as caught:
        territories(on_a_line(graph.shape[0]), graph, progress=shares.append, **options)
    assert not any(shares)
    assert (caught.value.row if isinstance(caught.value, FeatureError) else None) == row


def test_a_fruitless_search_says_how_close_it_came():
    with pytest.raises(ClusteringError, match="closest attempt was within 50%"):
        territories(on_a_line(4), strip(4), 2, sizes=[1, 2, 1, 0] * np.ones(4))


def test_progress_rises_to_the_end():
    shares = []
    territories(on_a_grid(4, 5), grid(4, 5), 3, imbalance=0, progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


@pytest.mark.parametrize("options", [{"n_clusters": 7, "imbalance": 0}, {"centres": [5, 700, 1500]}])
def test_the_same_map_on_every_version_of_numpy_and_scipy(same_everywhere, options):
    sizes = np.random.default_rng(0).integers(1, 4, (1600, 2))
    same_everywhere(territories(on_a_grid(40, 40), grid(40, 40), sizes=sizes, **options).labels)
