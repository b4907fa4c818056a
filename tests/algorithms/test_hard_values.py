"""Dirty values, in every tool that takes values."""

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingContext, QgsVectorLayer

from layers import column, groups, make_layer, planted, sizes, squares
from running import (
    CHORD,
    CLUSTERING_TOOLS,
    COMPLETE,
    GOWER,
    MAHALANOBIS,
    MANHATTAN,
    PEARSON,
    UNSCALED,
    cluster,
    refusal,
    run,
)

every_tool = pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
NINE = [1.0, 2.0, 3.0, 1.5, 5.0, 9.0, 10.0, 11.0, 12.0]


@every_tool
@pytest.mark.parametrize("gap", [None, float("nan"), float("inf")])
def test_missing_value_leaves_the_feature_out(tool, gap):
    result = run(tool, make_layer(squares(3, 3), income=[*NINE[:4], gap, *NINE[5:]]), ["income"], CLUSTERS=2)
    assert column(result["OUTPUT"], "CLUSTER_ID") == [1, 1, 1, 1, None, 2, 2, 2, 2]
    assert column(result["OUTPUT"], "LEFT_OUT") == [None] * 4 + ["no value in income"] + [None] * 4
    assert "“income” has no value in 1 feature" in result["log"]


@every_tool
def test_missing_value_can_take_the_mean_or_stop(tool):
    layer = make_layer(squares(1, 5), v=[0.0, 1.0, None, 10.0, 13.0])
    filled = cluster(tool, make_layer(squares(1, 5), v=[0.0, 1.0, 6.0, 10.0, 13.0]), ["v"], 2)
    assert column(cluster(tool, layer, ["v"], 2, MISSING=1), "MARGIN") == column(filled, "MARGIN")
    assert "first in feature 3" in refusal(tool, layer, ["v"], CLUSTERS=2, MISSING=2)


@every_tool
def test_constant_field_is_named_and_ignored_with_its_gaps(tool):
    layer = make_layer(squares(3, 3), v=NINE, same=[7.0] * 8 + [None], sums=[0.1 + 0.2, 0.3, 0.3] * 3)
    result = run(tool, layer, ["v", "same", "sums"], CLUSTERS=2)
    assert "“same” is constant" in result["log"]
    assert column(result["OUTPUT"], "MARGIN") == column(cluster(tool, layer, ["v"], 2), "MARGIN")
    assert "Every chosen field is constant" in refusal(tool, layer, ["same"], CLUSTERS=2)


@every_tool
@pytest.mark.parametrize("scaling", range(4))
def test_offset_and_zero_mad_change_nothing(tool, scaling):
    small = np.array([0, 0, 0, 0, 0, 0, 1, 5, 6], float)
    layer = make_layer(squares(1, 9), small=small, large=small + 1e9)
    plain, offset = (cluster(tool, layer, [name], 2, SCALING=scaling) for name in ("small", "large"))
    assert column(plain, "CLUSTER_ID") == column(offset, "CLUSTER_ID") == [1] * 7 + [2] * 2
    assert column(offset, "LEX_DIST") == pytest.approx(column(plain, "LEX_DIST"))


@every_tool
def test_too_few_features(tool):
    assert "4 clusters cannot be made from 3" in refusal(
        tool, make_layer(squares(1, 3), v=[1, 2, 3]), ["v"], CLUSTERS=4
    )
    assert "at least 2 features" in refusal(tool, make_layer(squares(1, 1), v=[1]), ["v"], CLUSTERS=1)
    assert "has no features" in refusal(tool, make_layer([], kind="Polygon", v=[]), ["v"])
    assert "no values at all" in refusal(tool, make_layer(squares(1, 2), v=[None, None]), ["v"], CLUSTERS=1)


@every_tool
@pytest.mark.parametrize("clusters", [0, 1, 2])
def test_two_features_give_every_output(tool, clusters, tmp_path):
    layer = make_layer(squares(1, 2), v=[1, 2])
    wanted = {"OUTPUT_REPORT": tmp_path / "r.html", "OUTPUT_DISTANCE": "memory:", "OUTPUT_CLUSTERS": "memory:"}
    result = run(tool, layer, ["v"], CLUSTERS=clusters, **wanted)
    assert result["CLUSTER_COUNT"] == result["OUTPUT_CLUSTERS"].featureCount() == (clusters or 2)


@pytest.mark.parametrize("tool", ["kmeans", "pam", "som"])
def test_more_clusters_than_distinct_rows(tool):
    layer = make_layer(30, v=[1, 2] * 15)
    assert "2" in refusal(tool, layer, ["v"], CLUSTERS=3)
    assert run(tool, layer, ["v"], CLUSTERS=0)["CLUSTER_COUNT"] == 2


@pytest.mark.parametrize("tool", ["spatialhierarchical", "hierarchical", "divisive", "pam", "stability"])
def test_mahalanobis_names_dependent_shares(tool):
    a, b, c = 100 * np.random.default_rng(0).dirichlet([2, 2, 2], 16).T
    layer = make_layer(squares(4, 4), a=a, b=b, c=c, d=np.arange(16.0))
    result = run(tool, layer, ["a", "b", "c", "d"], DISTANCE=MAHALANOBIS)
    assert "fields a, b, c are linearly dependent" in result["log"]
    without = cluster(tool, layer, ["a", "b", "d"], 5, DISTANCE=MAHALANOBIS)
    assert column(result["OUTPUT"], "LEX_DIST") == pytest.approx(column(without, "LEX_DIST"))


@pytest.mark.parametrize(
    "texts",
    [
        ["1200.5", "-3", "0.125", "1500000"],
        ["1200,5", "-3", "0,125", "1500000"],
        [" 1 200,5 ", "\u22123", "0,125", "1\u00a0500\u202f000"],
        ["1,200.5", "-3.0", ".125", "1,500,000"],
        ["1.200,5", "-3,00", "0,125", "1.500.000"],
        ["1'200.5", "-3", "1.25e-1", "1.5E+06"],
    ],
)
def test_numbers_in_text(texts):
    layer = make_layer(8, v=[*texts, "", "NA", "-", " * "])
    result = run("hierarchical", layer, ["v"], CLUSTERS=4, OUTPUT_CLUSTERS="memory:")
    assert column(result["OUTPUT_CLUSTERS"], "v") == [1200.5, -3, 0.125, 1500000]
    assert column(result["OUTPUT"], "CLUSTER_ID")[4:] == [None] * 4


@every_tool
@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1,234", "5,678", "12"], "“1,234” is either 1234 or 1.234"),
        (["1.5", "2.5", "3,5"], "“3,5” (feature 3) has another decimal mark"),
        (["1.5", "12 km", "3"], "“12 km” (feature 2) is not a number"),
        (["1.5", "1 2", "3"], "“1 2” (feature 2) is not a number"),
        (["15%", "12%", "3%"], "“15%” (feature 1) is not a number"),
        (["clay", "sand", "clay"], "Gower"),
        (["A1", "B2", "A1"], "Gower"),
    ],
)
def test_unreadable_text_is_shown(tool, texts, message):
    assert message in refusal(tool, make_layer(squares(1, 3), v=texts), ["v"], CLUSTERS=2)


def test_decimal_mark_settles_an_ambiguous_field():
    def means(texts, mark):
        result = run("kmeans", make_layer(2, v=texts), ["v"], CLUSTERS=2, DECIMAL_MARK=mark, OUTPUT_CLUSTERS="memory:")
        return column(result["OUTPUT_CLUSTERS"], "v")

    assert means(["1,234", "12"], 1) == [1234, 12]
    assert means(["1,234", "12"], 2) == [1.234, 12]
    assert means(["1,234", "0,500"], 0) == [1.234, 0.5]


def test_unusable_fields_are_named():
    dates = make_layer(2, v=[1.0, -1.7e308])
    dates.addExpressionField(
        "to_date('2020-01-01')", QgsVectorLayer("None?field=day:date", "", "memory").fields().at(0)
    )
    assert "neither numbers nor text" in refusal("kmeans", dates, ["day"], CLUSTERS=2)
    assert "feature 2 has the value -1.7e+308" in refusal("kmeans", dates, ["v"], CLUSTERS=2)
    assert "no field “w”. Its fields are: v, day" in refusal("kmeans", dates, ["w"], CLUSTERS=2)


def test_weights_multiply_the_scaled_field():
    layer, _ = planted()
    a, b = (np.array(column(layer, name)) for name in "ab")
    by_hand = make_layer(144, a=2 * a / a.std(ddof=1), b=0.5 * b / b.std(ddof=1))
    expected = column(cluster("hierarchical", by_hand, ["a", "b"], 3, SCALING=UNSCALED), "LEX_DIST")
    weighted = cluster("hierarchical", layer, ["a", "b", "c"], 3, FIELD_WEIGHTS=" A = 2; b=0,5;c=0;")
    assert column(weighted, "LEX_DIST") == pytest.approx(expected)
    for weights, message in [("z=2", "“z”"), ("a=-1", "“a=-1”"), ("a 2", "“a 2”"), ("a=0", "weight above 0")]:
        assert message in refusal("hierarchical", layer, ["a"], FIELD_WEIGHTS=weights)


def test_gower_mixes_numbers_and_categories():
    layer = make_layer(4, size=[0.0, 2.0, 8.0, 10.0], soil=["clay", "clay ", "sand", "loam"], code=[1, 1, 9, 9])
    settings = {"DISTANCE": GOWER, "LINKAGE": COMPLETE, "OUTPUT_TREE": "memory:", "OUTPUT_CLUSTERS": "memory:"}
    result = run("hierarchical", layer, ["size", "soil", "code"], CLUSTERS=2, CATEGORY_FIELDS=["CODE"], **settings)
    assert column(result["OUTPUT_TREE"], "HEIGHT") == pytest.approx([0.2 / 3, 1.2 / 3, 1.0])
    assert column(result["OUTPUT_CLUSTERS"], "soil") == ["clay", "loam"]
    names = make_layer(600, name=[f"town {number}" for number in range(600)])
    assert "600 different categories" in refusal("pam", names, ["name"], DISTANCE=GOWER)


@pytest.mark.parametrize("distance", [CHORD, PEARSON])
def test_rows_without_a_direction_are_left_out(distance):
    layer = make_layer(4, a=[0, 1, 2, 9], b=[0, 2, 5, 1], c=[0, 3, 7, 2])
    output = cluster("hierarchical", layer, ["a", "b", "c"], 2, DISTANCE=distance, SCALING=UNSCALED)
    assert groups(column(output, "CLUSTER_ID")) == [None, 0, 0, 1]
    assert "undefined" in column(output, "LEFT_OUT")[0]


@pytest.mark.parametrize(
    ("tool", "settings", "message"),
    [
        ("hierarchical", {"DISTANCE": MANHATTAN}, "Ward linkage works with cluster centres"),
        ("hierarchical", {"CUT": 1, "THRESHOLD": "2,5"}, "not “2,5”"),
        ("pam", {"DISTANCE": GOWER, "CATEGORY_FIELDS": ["b"]}, "not among the fields"),
        ("hierarchical", {"CUT": 1}, "needs a threshold"),
        ("hierarchical", {"CUT": 3, "THRESHOLD": 1.5}, "whole number of digits"),
        ("spatialhierarchical", {"NEIGHBOURS": 4}, "needs a distance"),
        ("spatialhierarchical", {"NEIGHBOURS": 6}, "Choose the weights file"),
        ("regionalize", {"MIN_SIZE": 9, "MAX_SIZE": 3}, "above the maximum"),
        ("pam", {"DISTANCE": PEARSON}, "one field is not enough"),
    ],
)
def test_settings_that_clash_are_refused_before_the_run(tool, settings, message):
    given = {"INPUT": planted()[0], "FIELDS": ["a"], "OUTPUT": "memory:", **settings}
    algorithm = QgsApplication.processingRegistry().algorithmById(f"spatialclustering:{tool}")
    accepted, reason = algorithm.checkParameterValues(given, QgsProcessingContext())
    assert not accepted
    assert message in reason


@every_tool
def test_planted_number_is_chosen(tool):
    layer, truth = planted()
    output = cluster(tool, layer, ["a", "b", "c"], 0)
    assert sizes(output) == [36] * 4
    assert groups(column(output, "CLUSTER_ID")) == groups(truth)
