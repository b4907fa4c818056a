"""Weights, transforms, estimated gaps and location, through the tools."""

import numpy as np
import pytest
from scipy.stats import rankdata

from datasets import dataset, z_scores
from layers import column, groups, make_layer, planted, points, squares
from reports import words
from running import CLUSTERING_TOOLS, FREE_TOOLS, UNSCALED, cluster, refusal, reopen, run

ABC = ["a", "b", "c"]
LOGARITHM, RANKS, ESTIMATE = 1, 2, 3


def values(seed=0, side=8):
    layer = planted(side, noise=1.0, seed=seed)[0]
    return {name: np.array(column(layer, name)) for name in ABC}


def labels(tool, layer, count=4, fields=ABC, **settings):
    return groups(column(cluster(tool, layer, fields, count, **settings), "CLUSTER_ID"))


@pytest.mark.parametrize("tool", FREE_TOOLS)
def test_whole_weights_give_the_clusters_of_repeated_rows(tool):
    table, times = values(), np.random.default_rng(1).integers(1, 5, 64)
    weighted = run(tool, make_layer(64, w=times, **table), ABC, CLUSTERS=4, WEIGHT_FIELD="w")
    rows = {name: own.repeat(times) for name, own in table.items()}
    repeated = run(tool, make_layer(int(times.sum()), **rows), ABC, CLUSTERS=4)
    assert np.repeat(column(weighted["OUTPUT"], "CLUSTER_ID"), times).tolist() == column(
        repeated["OUTPUT"], "CLUSTER_ID"
    )
    assert weighted["EXPLAINED"] == pytest.approx(repeated["EXPLAINED"])


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
def test_the_unit_of_the_weights_changes_nothing_and_weight_0_pulls_nothing(tool):
    table, weights = values(), np.random.default_rng(1).lognormal(size=64)
    weights[27] = 0
    found = labels(tool, make_layer(squares(8, 8), w=weights, **table), WEIGHT_FIELD="w")
    assert None not in found
    assert labels(tool, make_layer(squares(8, 8), w=weights * 1234.5, **table), WEIGHT_FIELD="w") == found
    table["a"][27] += 500
    again = labels(tool, make_layer(squares(8, 8), w=weights, **table), WEIGHT_FIELD="w")
    assert groups(np.delete(again, 27)) == groups(np.delete(found, 27))


def test_every_output_has_weighted_means(report):
    layer = make_layer(squares(1, 4), share=[10.0, 20.0, 80.0, 90.0], voters=[900, 100, 10, 30])
    outputs = dict.fromkeys(["OUTPUT_CLUSTERS", "OUTPUT_TREE"], "memory:")
    page, result = report("spatialhierarchical", layer, ["share"], CLUSTERS=2, WEIGHT_FIELD="voters", **outputs)
    assert column(result["OUTPUT_CLUSTERS"], "share") == pytest.approx([11.0, 87.5])
    assert column(result["OUTPUT_CLUSTERS"], "WEIGHT") == [1000, 40]
    assert column(result["OUTPUT_TREE"], "share") == pytest.approx([87.5, 11.0, 14500 / 1040])
    assert "2 areas with 3.8% of voters; share 87.5 against 13.9 overall" in words(page)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, -2, 3, 4], "negative"), ([0, 0, 0, 1], "Fewer than 2"), (["a", "b", "c", "d"], "holds words")],
)
def test_unusable_weights_are_refused(weights, cause):
    assert cause in refusal("kmeans", make_layer(4, v=[1, 2, 8, 9], w=weights), ["v"], CLUSTERS=2, WEIGHT_FIELD="w")


def test_a_feature_without_a_weight_is_left_out():
    result = cluster("kmeans", make_layer(4, v=[1, 2, 8, 9], w=[1, None, 2, 3]), ["v"], 2, WEIGHT_FIELD="w")
    assert column(result, "LEFT_OUT") == [None, "no weight in w", None, None]


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
@pytest.mark.parametrize(("transform", "by_hand"), [(LOGARITHM, np.log), (RANKS, rankdata)])
def test_a_transform_is_the_one_taken_by_hand_but_means_keep_their_units(tool, transform, by_hand):
    table = {name: np.exp(own) for name, own in values().items()}
    settings = {"CLUSTERS": 4, "TRANSFORM": transform, "TRANSFORM_FIELDS": ABC, "OUTPUT_CLUSTERS": "memory:"}
    result = run(tool, make_layer(squares(8, 8), **table), ABC, **settings)
    found = np.array(column(result["OUTPUT"], "CLUSTER_ID"))
    assert groups(found) == labels(
        tool, make_layer(squares(8, 8), **{name: by_hand(own) for name, own in table.items()})
    )
    assert column(result["OUTPUT_CLUSTERS"], "a") == pytest.approx(
        [table["a"][found == k].mean() for k in (1, 2, 3, 4)]
    )


def test_the_log_names_a_skewed_field_and_the_logarithm_finds_it():
    layer, fields = dataset("boston_tracts.gpkg"), ["CRIM", "RM"]
    plain, logged = run("kmeans", layer, fields), run("kmeans", layer, fields, TRANSFORM=LOGARITHM)
    assert "“CRIM” is so skewed" in plain["log"]
    assert "(TRANSFORM) to logarithm" in plain["log"]
    assert "“RM”" not in plain["log"]
    assert "Compared by their logarithm: CRIM." in logged["log"]
    assert "so skewed" not in logged["log"]


def test_the_logarithm_takes_zeros_and_negative_values_in_their_order():
    layer = make_layer(9, v=[-5000, -4000, -4500, 0, 1, -1, 900, 1000, 1100])
    assert labels("kmeans", layer, 3, ["v"], TRANSFORM=LOGARITHM, TRANSFORM_FIELDS=["v"]) == [0] * 3 + [1] * 3 + [2] * 3


def test_estimated_features_are_flagged_and_counted():
    layer = reopen(dataset("boston_tracts.gpkg"))
    result = run("spatialhierarchical", layer, ["median", "CMEDV", "RM"], MISSING=ESTIMATE)
    assert column(result["OUTPUT"], "ESTIMATED") == [int(value is None) for value in column(layer, "median")]
    assert None not in column(result["OUTPUT"], "CLUSTER_ID")
    assert "estimated for 17 areas" in result["log"]


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_location_gets_its_share_of_the_variance_and_stays_out_of_the_fit(share, report):
    random = np.random.default_rng(0)
    xy, table = random.random((64, 2)) * [3000, 1000], values()
    scores = z_scores(np.column_stack(list(table.values())))
    place = (xy - xy.mean(axis=0)) * np.sqrt(share * 3 / xy.var(axis=0, ddof=1).sum())
    by_hand = dict(zip("abcxy", np.hstack([scores * np.sqrt(1 - share), place]).T))
    layer = make_layer(points(xy + np.array([500_000, 5_000_000])), **table)
    page, result = report("hierarchical", layer, ABC, CLUSTERS=4, LOCATION_WEIGHT=share)
    found = np.array(column(result["OUTPUT"], "CLUSTER_ID"))
    assert groups(found) == labels("hierarchical", make_layer(64, **by_hand), 4, list(by_hand), SCALING=UNSCALED)
    within = sum(((scores[found == k] - scores[found == k].mean(axis=0)) ** 2).sum() for k in (1, 2, 3, 4))
    assert result["EXPLAINED"] == pytest.approx(1 - within / (scores**2).sum())
    assert f"Location has {share:.0%} of the weight" in words(page)


def test_location_needs_geometry():
    assert "no geometry" in refusal("kmeans", make_layer(64, **values()), ABC, LOCATION_WEIGHT=0.5)
