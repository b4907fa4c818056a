"""Cuts and codes against their definitions, on random forests with ties and inverted heights."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from spatial_clustering.core import ClusteringError
from spatial_clustering.core.hierarchy.tree import Tree


@st.composite
def forests(draw):
    """A tree, values for its leaves, and the set of leaves under each node."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    count = draw(st.integers(2, 25))
    members = [{leaf} for leaf in range(count)]
    alive, merges = list(range(count)), []
    for _ in range(count - draw(st.integers(1, min(count, 4)))):
        one, other = (alive.pop(random.integers(len(alive))) for _ in range(2))
        alive.append(len(members))
        members.append(members[one] | members[other])
        merges.append([one, other, random.integers(5), len(members[-1])])
    return Tree(np.array(merges, float).reshape(-1, 4), count), random.integers(0, 9, (count, 2)) * 1.0, members


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)}


def largest(sets):
    return {frozenset(one) for one in sets if not any(one < other for other in sets)}


@given(forests())
def test_cut_by_count_undoes_the_last_merges(forest):
    tree, _, members = forest
    counts = range(tree.n_parts, tree.n_leaves + 1)
    for count, coarse in zip(counts, tree.cuts(counts)):
        labels = tree.cut(n_clusters=count)
        assert partition(labels) == partition(coarse) == largest(members[: 2 * tree.n_leaves - count])
        assert (np.diff(np.bincount(labels)) <= 0).all()
    for impossible in (tree.n_parts - 1, tree.n_leaves + 1, 2.5):
        with pytest.raises(ClusteringError):
            tree.cut(impossible)


@given(forests(), st.integers(0, 4))
def test_cut_by_height_stops_at_the_first_higher_merge(forest, height):
    tree, _, members = forest
    kept = next((step for step, other in enumerate(tree.heights) if other > height), len(tree.merges))
    assert partition(tree.cut_at_height(height)) == largest(members[: tree.n_leaves + kept])


@given(forests(), st.integers(0, 6), st.sampled_from([0, 1e9]))
def test_cut_by_means(forest, gap, offset):
    tree, values, members = forest
    means = np.array([values[list(rows)].mean(axis=0) for rows in members])
    pairs = tree.merges[:, :2].astype(int)
    wide = [members[a] | members[b] for a, b in pairs if np.abs(means[a] - means[b]).max() > gap + 1e-9]
    assert tree.node_means(values) == pytest.approx(means)
    expected = largest([rows for rows in members if not any(other <= rows for other in wide)])
    assert partition(tree.cut_at_gap(values + offset, gap)) == expected


@given(forests(), st.integers(0, 5))
def test_codes_leaves_and_cut_by_depth(forest, digits):
    tree, _, members = forest
    expected = {root: f"{part}." for part, root in enumerate(sorted(map(tuple, map(sorted, largest(members)))), 1)}
    for pair in tree.merges[::-1, :2].astype(int):
        left, right = sorted(tuple(sorted(members[node])) for node in pair)
        code = expected[tuple(sorted(left + right))]
        expected.update({left: code + "1", right: code + "2"})
    assert tree.codes_of(np.arange(tree.n_nodes)) == [expected[tuple(sorted(rows))] for rows in members]
    codes = np.array(tree.codes_of(np.arange(tree.n_leaves)))
    assert (np.argsort(codes) == np.argsort(tree.starts[: tree.n_leaves])).all()
    assert partition(tree.cut_at_depth(digits)) == partition(np.array([code[: 2 + digits] for code in codes]))


def test_cuts_match_scipy_on_an_ordinary_tree():
    merges = linkage(np.random.default_rng(0).normal(size=(200, 3)), "average")
    assert partition(Tree(merges, 200).cut(7)) == partition(fcluster(merges, 7, "maxclust"))
    assert partition(Tree(merges, 200).cut_at_height(1.0)) == partition(fcluster(merges, 1.0, "distance"))


def test_chain_of_100_000_leaves():
    count = 100_000
    steps = np.arange(count - 1)
    tree = Tree(
        np.column_stack([np.where(steps, count + steps - 1, 0), steps + 1, steps, steps + 2]).astype(float), count
    )
    assert np.bincount(tree.cut(3)).tolist() == [count - 2, 1, 1]
    assert (tree.starts[:count] == np.arange(count)).all()
    assert tree.codes_of(np.array([0, count - 2])) == ["1." + "1" * 60, "1.12"]
    assert tree.cut_at_depth(60).max() == 60
    assert np.bincount(tree.cut_at_gap(np.arange(count)[:, None] * 1.0, 10))[0] == 20
