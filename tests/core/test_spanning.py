"""Minimum spanning forests against Kruskal's method, one link at a time."""

import numpy as np
import pytest

from spatial_clustering.core.neighbours import spanning


@pytest.mark.parametrize("block", [1, 7, 10_000])
@pytest.mark.parametrize("link_count", [0, 30, 400])
def test_tied_repeated_and_looping_links_in_blocks_of_any_size(link_count, block, monkeypatch):
    monkeypatch.setattr(spanning, "KRUSKAL_BLOCK", block)
    random = np.random.default_rng(link_count)
    ends, lengths = random.integers(40, size=(2, link_count)), random.integers(4, size=link_count).astype(float)
    groups, expected = np.arange(40), []
    for link in np.argsort(lengths, kind="stable"):
        tail, head = groups[ends[:, link]]
        if tail != head:
            groups[groups == head] = tail
            expected.append(link)
    assert spanning.spanning_links(40, ends, lengths, lambda: None).tolist() == expected
