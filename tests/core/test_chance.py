"""Regions against shuffled values, and the numbers of clusters that are worth trying."""

import numpy as np
import pytest

from maps import grid
from spatial_clustering.core import agglomerate
from spatial_clustering.core.chance import PATCH_ROWS, Refit, against_chance
from spatial_clustering.core.choices import Method
from spatial_clustering.core.preparation import Prepared
from spatial_clustering.core.preprocessing import Preprocessor
from spatial_clustering.core.selection import worth_trying
from spatial_clustering.core.table import Table, Variable

WARD = Refit(lambda space, graph, count, progress: agglomerate(space, "ward", neighbours=graph).cut(count), 9)


def judged(side, signal, seed, count=6):
    graph, is_west = grid(side, side).astype(bool), np.arange(side * side) % side < side / 2
    values = np.random.default_rng(seed).normal(size=(side * side, 3)) + signal * is_west[:, None]
    table = Table.of([Variable(str(field), 1.0, own) for field, own in enumerate(values.T)])
    prepared = Prepared.of(table, Method(), Preprocessor.fit(values))
    return against_chance(prepared, graph, WARD.labels(prepared.space, graph, count, None), WARD)


@pytest.mark.parametrize("side", [7, 15, 30])
def test_noise_is_not_taken_for_a_pattern_and_a_pattern_is(side):
    strengths = [judged(side, 0.0, seed).strength for seed in range(10)]
    assert "strong" not in strengths
    assert strengths.count("none") >= 9
    assert judged(side, 3.0, 0).strength == "strong"


def test_a_large_map_is_shuffled_whole_only_when_a_patch_cannot_decide():
    clear, noise = judged(100, 3.0, 0), judged(100, 0.0, 0)
    assert (clear.rows, clear.strength) == (PATCH_ROWS, "strong")
    assert (noise.rows, noise.strength) == (10_000, "none")
    assert clear.usual > noise.usual


def test_worth_trying_finds_the_peak_the_bend_and_a_step():
    shares = [0.3, 0.55, 0.75, 0.77, 0.79, 0.86, 0.865, 0.87]
    assert worth_trying(range(2, 10), shares, [9, 8, 7, 6, 5, 4, 3, 2])[:3] == [(2, "index"), (4, "bend"), (7, "step")]
