"""Regions against their definition: connected, counted, within bounds, and as good as an exhaustive search."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from datasets import columns, dataset, z_scores
from maps import (
    border,
    count_pieces,
    grid,
    islands,
    random_part,
    squares_with_corners,
    strip,
    sum_of_squares,
    triangulation,
)
from spatial_clustering.core import agglomerate, regionalize
from spatial_clustering.core.errors import ClusteringError, FeatureError
from spatial_clustering.core.neighbours.graph import from_links
from spatial_clustering.core.selection import choose_cut


def checked(values, graph, n_clusters, sizes=None, min_size=0, max_size=0, seed=0, **options):
    """The result, after checking everything that is promised of it."""
    result = regionalize(values, graph, n_clusters, sizes, min_size, max_size, seed, **options)
    counts, totals = np.bincount(result.labels), np.bincount(result.labels, sizes)
    assert count_pieces(graph, result.labels) == len(counts) == (n_clusters or len(counts))
    assert (np.diff(counts) <= 0).all()
    assert totals.min() >= min_size * (1 - 1e-9)
    assert totals.max() <= (max_size or np.inf) * (1 + 1e-9)
    assert result.inertia == pytest.approx(sum_of_squares(np.asarray(values, float), result.labels), abs=1e-9)
    return result


def count_of(result):
    return result.labels.max() + 1


def least_inertias(values, graph, sizes, low, high):
    """By exhaustive search: the least sum of squares for each number of regions that is possible."""
    linked = graph.toarray()

    @cache
    def cost(members):
        rows = list(members)
        reach = np.linalg.matrix_power(linked[np.ix_(rows, rows)] + np.eye(len(rows)), len(rows))
        if reach.all() and low <= sizes[rows].sum() <= (high or np.inf):
            return ((values[rows] - values[rows].mean(axis=0)) ** 2).sum()
        return None

    @cache
    def best(rest):
        found = {} if rest else {0: 0.0}
        for others in (group for size in range(len(rest)) for group in combinations(rest[1:], size)):
            if (own := cost((rest[0], *others))) is not None:
                for count, inertia in best(tuple(row for row in rest[1:] if row not in others)).items():
                    found[count + 1] = min(found.get(count + 1, np.inf), own + inertia)
        return found

    return best(tuple(range(len(values))))


@pytest.mark.parametrize("seed", range(20))
def test_tiny_maps_agree_with_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    counts = [[8], [9], [5, 4], [4, 3, 2]][seed % 4]
    graph = islands(*(random_part(random, count, random.integers(6)) for count in counts))
    values, sizes = random.normal(size=(sum(counts), 2)), random.integers(0, 9, sum(counts)) / random.choice([1, 4])
    mean = sizes.sum() / random.integers(len(counts) + 1, 5)
    low, high = [(0, 0), (0.7 * mean, 0), (0, 1.2 * mean), (0.7 * mean, 1.3 * mean), (mean / 2, 2 * mean)][seed % 5]
    possible = least_inertias(values, graph, sizes, low, high)
    is_optimal = []
    for count in (2, 3, 4, 0)[: 4 if low or high else 3]:
        wanted = count or (max if low else min)(possible, default=0)
        if wanted in possible:
            result = checked(values, graph, count, sizes, low, high, compactness=0)
            assert count_of(result) == wanted
            assert result.inertia >= possible[wanted] - 1e-9
            is_optimal.append(result.inertia <= possible[wanted] + 1e-9)
        else:
            with pytest.raises(ClusteringError):
                regionalize(values, graph, count, sizes, low, high)
    assert is_optimal.count(False) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_bounds_that_a_hidden_partition_meets_are_met(seed):
    random = np.random.default_rng(seed)
    parts = [triangulation(random.random((count, 2))) for count in random.integers(8, 25, 3)]
    graph = islands(*parts, random_part(random, 12, 2), strip(1))
    count = graph.shape[0]
    values, sizes = random.integers(0, 3, (count, 2)), random.random(count) * (random.random(count) < 0.8)
    sizes[-1] = 3
    n_clusters = int(random.integers(6, 14))
    hidden = np.bincount(agglomerate(random.normal(size=(count, 20)), neighbours=graph).cut(n_clusters), sizes)
    low, high = [(hidden.min(), hidden.max()), (hidden.min(), 0), (0, hidden.max())][seed % 3]
    checked(values, graph, n_clusters, sizes, low, high, seed)
    if low or high:
        found = count_of(checked(values, graph, 0, sizes, low, high, seed))
        assert found >= n_clusters if low else found <= n_clusters


@pytest.mark.parametrize("seed", range(4))
def test_without_bounds_it_is_never_worse_than_the_ward_cut(seed):
    random = np.random.default_rng(seed)
    graph = islands(*(random_part(random, count, random.integers(count)) for count in random.integers(1, 25, 3)))
    values = random.normal(size=(graph.shape[0], 3)).round(seed % 3)
    tree = agglomerate(values, neighbours=graph)
    for n_clusters in (3, int(random.integers(3, len(values))), len(values)):
        result, cut = checked(values, graph, n_clusters), tree.cut(n_clusters)
        assert result.inertia <= sum_of_squares(values, cut) + 1e-9
        assert border(graph, result.labels) <= border(graph, cut)


def test_a_map_large_enough_to_coarsen():
    random = np.random.default_rng(0)
    places = random.random((2500, 2))
    graph = islands(triangulation(places[:2000]), triangulation(places[2000:]))
    values = np.sin(9 * places) + random.normal(0, 0.5, places.shape)
    ward = sum_of_squares(values, agglomerate(values, neighbours=graph).cut(10))
    assert checked(values, graph, 10, compactness=0).inertia < 0.9 * ward
    checked(values, graph, 10, None, 250, 250)


@pytest.fixture(scope="module")
def ny8():
    lines = dataset("NY_nb.gal").read_text().splitlines()[1:]
    pairs = [(head.split()[0], other) for head, others in zip(lines[::2], lines[1::2]) for other in others.split()]
    table = columns("ny8.gpkg", ["PCTOWNHOME", "PCTAGE65P", "Z", "POP8"])
    return z_scores(table[:, :3]), from_links(len(table), *np.array(pairs, int).T), table[:, 3]


@pytest.mark.parametrize(("n_clusters", "tolerance"), [(2, 0.001), (8, 0.02), (25, 0.02), (50, 0.1)])
def test_equal_population_on_real_tracts(ny8, n_clusters, tolerance):
    values, graph, people = ny8
    mean = people.sum() / n_clusters
    assert count_of(checked(values, graph, n_clusters, people, mean * (1 - tolerance), mean * (1 + tolerance))) > 1


@pytest.mark.parametrize(("low", "high"), [(4, 0), (0, 4), (4, 4), (4, 7)])
def test_a_free_count_reaches_a_perfect_tiling(low, high):
    values = np.random.default_rng(0).normal(size=(64, 2))
    assert count_of(checked(values, grid(8, 8), 0, None, low, high)) == 16


def test_a_free_count_gives_way_where_the_map_is_tight():
    star = from_links(13, np.zeros(12, int), np.arange(1, 13))
    assert count_of(checked(np.arange(13), star, 0, min_size=2)) == 1
    assert count_of(checked(np.arange(13), star, 0, max_size=4)) == 10


def test_a_hub_with_thousands_of_enclaves_gives_up_its_outliers():
    values = np.append(np.zeros(2000), [50, -60])
    star = from_links(2002, np.zeros(2001, int), np.arange(1, 2002))
    assert checked(values, star, 3).inertia == pytest.approx(0, abs=1e-9)
    assert count_of(checked(values, star, 0, min_size=2)) == 1


def test_no_count_and_no_bounds_takes_the_chosen_cut():
    values = np.repeat([0.0, 10, 20], 8)[:, None] + np.random.default_rng(0).normal(0, 0.1, (24, 1))
    assert count_of(checked(values, strip(24), 0)) == choose_cut(values, agglomerate(values, neighbours=strip(24))) == 3


def test_bounds_are_inclusive_despite_rounding():
    assert checked(np.arange(9), strip(9), 3, np.full(9, 0.1), 0.3, 0.3).labels.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_large_whole_sizes_get_no_allowance_for_rounding():
    with pytest.raises(ClusteringError):
        regionalize([1, 2], strip(2), 2, [1e12, 1e12 - 1], min_size=1e12)


def test_constant_values_and_zero_sizes():
    assert checked(np.ones(36), grid(6, 6), 4, None, 9, 9).inertia == 0
    assert count_of(checked(np.arange(36), grid(6, 6), 0, np.zeros(36), max_size=5)) == 1


def test_the_seed_alone_decides_the_map():
    values, graph = np.random.default_rng(0).integers(0, 50, (30, 2)), grid(5, 6)
    labels = regionalize(values, graph, 5, min_size=4, seed=3).labels
    tree = agglomerate(values, neighbours=graph)
    assert (regionalize(values, graph, 5, min_size=4, seed=3, tree=tree).labels == labels).all()
    assert (regionalize(values + 1e9, graph, 5, min_size=4, seed=3).labels == labels).all()


def test_progress_rises_to_the_end_and_can_cancel():
    values, shares = np.random.default_rng(0).normal(size=30), []
    regionalize(values, grid(5, 6), 0, min_size=4, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] >= 0
    assert shares[-1] == 1

    def cancel(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        regionalize(values, grid(5, 6), 3, progress=cancel)


@pytest.mark.parametrize(
    ("graph", "n_clusters", "sizes", "low", "high", "message", "row"),
    [
        (strip(6), 3, [100] * 6, 250, 0, "3 regions of at least 250 need a total size of 750, .* have 600", None),
        (strip(6), 2, [100] * 6, 0, 250, "2 regions of at most 250 hold a total size of 500, .* have 600", None),
        (strip(6), 2, None, 4, 3, "minimum size, 4, is above the maximum size, 3", None),
        (strip(6), 0, None, 7, 0, "together have a size of 6, below the minimum size of 7", None),
        (strip(5), 2, None, 2.5, 0, "at least 3 need a total size of 6, .* whole number", None),
        (strip(6), 0, None, 2.2, 2.8, "No region can have a size of 2.2 to 2.8", None),
        (strip(7), 0, None, 3, 3, "total size of 7 cannot be divided into regions of exactly 3", None),
        (strip(4), 3, [90, 4, 4, 4], 10, 0, "at most 2 fit", None),
        (strip(3), 2, [6, 6, 6], 0, 10, "at least 3", None),
        (islands(strip(5), strip(5)), 3, None, 3, 0, "2 detached parts, at most 2 fit", None),
        (islands(strip(4), strip(4)), 3, None, 0, 3, "2 detached parts, it takes at least 4", None),
        (islands(strip(2), strip(2), strip(2)), 2, None, 0, 0, "3 detached parts", None),
        (islands(strip(8), strip(2)), 2, None, 3, 0, "row 8, with 2 features and a size of 2, is below .* 3", 8),
        (islands(strip(8), strip(6)), 0, None, 4, 5, "row 8, .* size of 6, cannot be divided", 8),
        (strip(4), 3, [1, 1, 9, 1], 0, 8, "row 2 alone is 9, above the maximum size of 8", 2),
        (strip(3), 2, [1, -2, 1], 1, 0, "row 1 is -2", 1),
        (strip(3), 2, [1, 1, None], 1, 0, "row 2 is missing", 2),
        (strip(3), 2, [np.inf, 1, 1], 1, 0, "row 0 is inf", 0),
        (strip(3), 2, [1, 1], 1, 0, "one for each of the 3 features", None),
        (strip(3), 2, ["a", "b", "c"], 1, 0, "must be numbers", None),
        (strip(3), 2, None, -1, 0, "minimum size must be", None),
        (strip(3), 2, None, 0, np.nan, "maximum size must be", None),
        (strip(3), 4, None, 0, 0, "4 clusters cannot be made from 3", None),
        (strip(3), -1, None, 0, 0, "whole number", None),
    ],
)
def test_impossible_requests_are_refused_before_any_work(graph, n_clusters, sizes, low, high, message, row):
    shares = []
    with pytest.raises(ClusteringError, match=message) as caught:
        regionalize(np.arange(graph.shape[0]), graph, n_clusters, sizes, low, high, progress=shares.append)
    assert not any(shares)
    assert (caught.value.row if isinstance(caught.value, FeatureError) else None) == row


def test_a_fruitless_search_says_how_close_it_came():
    with pytest.raises(ClusteringError, match=r"search found no way .* 1 of 2 regions .* the smallest at 8\."):
        regionalize(np.arange(3), strip(3), 2, [8, 7, 5], min_size=10)


def test_a_foreign_tree_or_a_bad_seed_is_refused():
    with pytest.raises(ClusteringError, match="other features"):
        regionalize(np.arange(4), strip(4), 2, tree=agglomerate(np.arange(5), neighbours=strip(5)))
    with pytest.raises(ClusteringError, match="other features"):
        regionalize([0, 9, 0, 9], strip(4), 2, tree=agglomerate([0, 9, 0, 9]))
    with pytest.raises(ClusteringError, match="seed"):
        regionalize(np.arange(4), strip(4), 2, seed=-1)


@pytest.mark.parametrize(
    ("count", "n_clusters", "low", "high", "compactness"),
    [(60, 5, 0, 0, 0), (1600, 8, 0, 0, 0.5), (1600, 8, 198, 202, 0.5), (100, 0, 9, 0, 0.5)],
)
def test_the_same_map_on_every_version_of_numpy_and_scipy(same_everywhere, count, n_clusters, low, high, compactness):
    """Whole values on a grid tie all the time. The tree is built on other values, which do not."""
    random, graph = np.random.default_rng(0), grid(20, count // 20)
    tree = agglomerate(random.normal(size=(count, 6)), neighbours=graph)
    values = random.integers(0, 3, (count, 7))
    same_everywhere(regionalize(values, graph, n_clusters, None, low, high, tree=tree, compactness=compactness).labels)


def test_planted_regions_are_found_better_than_by_the_ward_cut():
    random = np.random.default_rng(0)
    places = random.random((600, 2))
    truth = 2 * (places[:, 0] > 0.5) + (places[:, 1] > 0.5 + 0.1 * np.sin(9 * places[:, 0]))
    values, graph = 2 * np.eye(4)[truth] + random.normal(0, 1.2, (600, 4)), triangulation(places)

    def misplaced(labels):
        return sum((labels == label).sum() - np.bincount(truth[labels == label]).max() for label in range(4))

    ward = misplaced(agglomerate(values, neighbours=graph).cut(4))
    assert misplaced(checked(values, graph, 4).labels) < min(ward, 0.05 * len(truth))


def test_compactness_trades_fit_for_border():
    values, graph = np.random.default_rng(0).normal(size=(100, 3)), grid(10, 10)
    loose, usual, tight = (checked(values, graph, 4, compactness=share) for share in (0, 0.5, 1))
    assert loose.inertia < usual.inertia < tight.inertia
    assert border(graph, loose.labels) > border(graph, usual.labels) > border(graph, tight.labels)
    assert np.bincount(tight.labels).min() > 10


@pytest.mark.parametrize(("n_clusters", "low"), [(5, 0), (0, 9)])
def test_no_region_hangs_together_by_a_corner(n_clusters, low):
    (graph, lengths), values = squares_with_corners(9, 9), np.random.default_rng(0).normal(size=(81, 2))
    result = checked(values, graph, n_clusters, min_size=low, border_lengths=lengths)
    assert count_pieces(lengths, result.labels) == count_of(result) == (n_clusters or 9)


def test_a_link_of_no_length_holds_where_the_map_needs_it():
    lengths = islands(strip(3), strip(3))
    assert checked([0, 9, 9, 9, 9, 9], strip(6), 2, border_lengths=lengths).labels.tolist() == [1, 0, 0, 0, 0, 0]


def test_the_shorter_border_is_chosen():
    lengths = sparse.diags([[5.0, 5, 1, 5]], [1])
    assert checked([0, 0, 1, 2, 2], strip(5), 2, border_lengths=lengths).labels.tolist() == [0, 0, 0, 1, 1]
    assert checked([0, 0, 1, 2, 2], strip(5), 2, border_lengths=lengths.tocsr()[::-1, ::-1]).labels[2:].std() == 0


def test_many_districts_meet_their_bounds_in_one_run():
    random = np.random.default_rng(0)
    graph = islands(*(grid(3, columns) for columns in random.integers(2, 7, 300)))
    checked(random.normal(size=(graph.shape[0], 2)), graph, 700, None, 3, 8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compactness": 1.5}, "compactness must be a number from 0 to 1"),
        ({"compactness": np.nan}, "compactness must be"),
        ({"border_lengths": strip(5)}, "4 x 4 matrix"),
        ({"border_lengths": -1.0 * strip(4)}, "finite lengths from 0"),
        ({"border_lengths": "long"}, "border lengths must be"),
    ],
)
def test_bad_shape_settings_are_refused(options, message):
    with pytest.raises(ClusteringError, match=message):
        regionalize(np.arange(4), strip(4), 2, **options)
