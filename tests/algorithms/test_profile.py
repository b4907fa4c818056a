"""`profile`: groups that exist already."""

import numpy as np
import pytest

from datasets import dataset
from layers import column, groups, legend, make_layer, planted, squares
from reports import words
from running import refusal, run

ABC = ["a", "b", "c"]


@pytest.mark.parametrize("tool", ["spatialhierarchical", "regionalize", "kmeans"])
@pytest.mark.parametrize("settings", [{}, {"WEIGHT_FIELD": "POP", "TRANSFORM": 1}], ids=str)
def test_our_own_clusters_get_the_figures_of_their_run(tool, settings):
    fields, settings = ["CMEDV", "CRIM", "AGE"], {**settings, "OUTPUT_CLUSTERS": "memory:"}
    made = run(tool, dataset("boston_tracts.gpkg"), fields, CLUSTERS=6, **settings)
    found = run("profile", made["OUTPUT"], fields, GROUP_FIELD="CLUSTER_ID", **settings)
    assert found["EXPLAINED"] == pytest.approx(made["EXPLAINED"])
    assert column(found["OUTPUT"], found["CLUSTER_FIELD"]) == column(made["OUTPUT"], "CLUSTER_ID")
    assert column(found["OUTPUT"], "MARGIN_2") == pytest.approx(column(made["OUTPUT"], "MARGIN"), abs=1e-6)
    for name in ("NAME", "POLSBY", "CRIM"):
        assert column(found["OUTPUT_CLUSTERS"], name) == pytest.approx(column(made["OUTPUT_CLUSTERS"], name))


def test_districts_are_set_beside_our_regions_on_fit_and_shape(report):
    grid = planted()[0]
    stripes = [["South", "Low", "High", "North"][row // 36] for row in range(144)]
    layer = make_layer(squares(12, 12), district=stripes, **{name: column(grid, name) for name in ABC})
    page, result = report("profile", layer, ABC, GROUP_FIELD="district")
    ours = run("spatialhierarchical", layer, ABC, CLUSTERS=4)["EXPLAINED"]
    assert column(result["OUTPUT"], "CLUSTER_ID") == stripes
    assert legend(result["OUTPUT"])[0].startswith("High: ")
    assert f"Variance explained {result['EXPLAINED']:.1%} {ours:.1%}" in words(page)
    assert "Borders between them, km 3.6 2.4 Median Polsby-Popper score 0.50 0.79" in words(page)


def test_a_table_with_gaps_in_its_groups(report):
    layer = make_layer(5, v=[1, 3, 11, 13, 50], group=[7, 7, 30, 30, None])
    _, result = report("profile", layer, ["v"], GROUP_FIELD="group")
    assert result["EXPLAINED"] == pytest.approx(100 / 104)
    assert column(result["OUTPUT"], "RUNNER_UP") == [30, 30, 7, 7, None]
    assert column(result["OUTPUT"], "LEFT_OUT")[-1] == "no class in group"


def test_scattered_groups_show_their_pieces(report):
    layer = make_layer(squares(1, 6), v=[1, 9, 2, 8, 1, 9], group=list("xyxyxy"))
    page, _ = report("profile", layer, ["v"], GROUP_FIELD="group")
    assert "Pieces" in words(page)
    assert "with k-means, as many groups explain" in words(page)


@pytest.mark.parametrize("count", [1, 16])
def test_one_group_or_one_for_each_feature(count, report):
    layer = make_layer(squares(4, 4), v=np.arange(16) % 5, group=np.arange(16) % count)
    page, result = report("profile", layer, ["v"], GROUP_FIELD="group")
    assert (result["CLUSTER_COUNT"], result["EXPLAINED"]) == (count, pytest.approx(count // 16))
    assert "nothing to judge" in words(page)


def test_a_map_without_usable_neighbours_still_gets_its_fit():
    layer = make_layer([*squares(1, 3), None], v=[1, 3, 11, 13], group=list("xxyy"))
    result = run("profile", layer, ["v"], GROUP_FIELD="group")
    assert groups(column(result["OUTPUT"], "CLUSTER_ID")) == [0, 0, 1, 1]
    assert "shapes of the groups are not measured" in result["log"]
    assert "no geometry" in refusal("profile", layer, ["v"], GROUP_FIELD="group", NEIGHBOURS=1)
