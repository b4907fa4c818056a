"""The sequence of cuts that the explorer shows, against cutting the whole tree each time."""

import numpy as np
import pytest

from spatial_clustering.core import agglomerate
from spatial_clustering.core.colours import cluster_colours
from spatial_clustering.core.cuts import Cuts
from spatial_clustering.core.neighbours.graph import from_links


@pytest.mark.parametrize("seed", range(24))
def test_members_fit_and_colours_of_every_cut(seed):
    random = np.random.default_rng(seed)
    values = random.integers(0, 4, (60, 2)) * 1.0 if seed % 3 == 0 else random.normal(size=(60, 2))
    weights = random.integers(0, 4, 60) * 1.0 if seed % 2 else None
    graph = from_links(60, *random.integers(0, 60, (2, 100))) if seed % 4 < 2 else None
    tree = agglomerate(values, ["ward", "single", "centroid"][seed // 8], neighbours=graph, sample_weight=weights)
    positions, masses = tree.starts[:60], np.ones(60) if weights is None else weights
    cuts = Cuts(tree, positions, 30)
    first = np.unique(cuts.nodes_of_tips(given := int(random.integers(tree.n_parts, 20))))
    colours = np.array(cuts.colours(first, cluster_colours(given), graph))
    assert colours[first].tolist() == cluster_colours(given)

    def squares(rows):
        return (
            masses[rows] @ (values[rows] - np.average(values[rows], 0, masses[rows])) ** 2 if masses[rows].any() else 0
        )

    before = None
    for count, share in zip(range(tree.n_parts, 31), cuts.explained(values)):
        nodes, labels = cuts.nodes_of_tips(count)[cuts.tips], tree.cut(count)
        assert len(set(zip(nodes, labels))) == len(set(nodes)) == len(set(colours[nodes])) == count
        assert all(np.array_equal(cuts.holds(node, positions), nodes == node) for node in set(nodes))
        within = sum(np.sum(squares(labels == label)) for label in range(count))
        assert share == pytest.approx(1 - within / squares(labels >= 0).sum())
        if before is not None:
            changed, split = colours[nodes] != colours[before], nodes != before
            assert len(set(nodes[changed])) == 1
            assert masses[changed].sum() <= masses[split & ~changed].sum()
        before = nodes
