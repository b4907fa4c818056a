"""Cuts, the tree as data, and cutting a saved tree."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from datasets import dataset, z_scores
from layers import column, groups, make_layer, planted, sizes, squares
from running import (
    AVERAGE,
    BY_DEPTH,
    BY_HEIGHT,
    BY_MEANS,
    CENTROID,
    COMPLETE,
    FILE,
    GOWER,
    MANHATTAN,
    UNSCALED,
    cluster,
    refusal,
    reopen,
    run,
    save,
)

TREE_TOOLS = ["spatialhierarchical", "hierarchical", "divisive"]
ABC = ["a", "b", "c"]
CUTS = [
    {"CLUSTERS": 9},
    {"CLUSTERS": 0},
    {"CUT": BY_HEIGHT, "THRESHOLD": 3},
    {"CUT": BY_MEANS, "THRESHOLD": 15},
    {"CUT": BY_DEPTH, "THRESHOLD": 3},
]


def test_linkage_is_over_all_members():
    strip = make_layer(squares(1, 3), v=[0, 2, 5])
    settings = {"SCALING": UNSCALED, "LINKAGE": COMPLETE, "CUT": BY_HEIGHT, "THRESHOLD": 4, "OUTPUT_TREE": "memory:"}
    result = run("spatialhierarchical", strip, ["v"], **settings)
    output, tree = result["OUTPUT"], result["OUTPUT_TREE"]
    assert [column(output, name) for name in ("CLUSTER_ID", "LEX_DIST", "TREE_CODE", "TREE_LEAF", "RUNNER_UP")] == [
        [1, 1, 2],
        [2, 2, 5],
        ["1.11", "1.12", "1.2"],
        [1, 2, 3],
        [2, 2, 1],
    ]
    assert column(output, "MARGIN") == pytest.approx([4 / 5, 2 / 3, 1])
    assert [feature.attributes()[:6] for feature in tree.getFeatures()] == [
        [1, 1, 2, 2, 2, "1.1"],
        [2, 4, 3, 5, 3, "1."],
    ]
    assert column(tree, "v") == pytest.approx([1, 7 / 3])
    assert [feature.geometry().asPoint().x() for feature in tree.getFeatures()] == pytest.approx([500_100, 500_150])


def reference_distances(values, distance):
    if distance == 7:
        return pdist(rankdata(values, axis=1), "correlation")
    if distance == 8:
        return pdist(values / np.ptp(values, axis=0), "cityblock") / values.shape[1]
    if distance == 5:
        return np.sqrt(2 * pdist(values, "cosine"))
    names = ["euclidean", "sqeuclidean", "cityblock", "mahalanobis", "minkowski", None, "correlation"]
    return pdist(values, names[distance], **({"p": 3} if distance == 4 else {}))


@pytest.mark.parametrize("distance", range(9))
def test_every_distance_as_in_scipy(distance):
    """On a map where all features touch, the constraint changes nothing."""
    values = np.random.default_rng(distance).gamma(2, size=(14, 12))
    layer = make_layer(squares(1, 14), **{f"f{index}": field for index, field in enumerate(values.T)})
    expected = scipy_linkage(reference_distances(z_scores(values), distance), "complete")[:, 2]
    settings = {"DISTANCE": distance, "POWER": 3, "LINKAGE": COMPLETE, "OUTPUT_TREE": "memory:"}
    for tool, rule in [("hierarchical", {}), ("spatialhierarchical", {"NEIGHBOURS": 4, "BAND": 5000})]:
        tree = run(tool, layer, layer.fields().names(), **settings, **rule)["OUTPUT_TREE"]
        assert column(tree, "HEIGHT") == pytest.approx(expected)


@pytest.mark.parametrize("tool", TREE_TOOLS)
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_saved_tree_cuts_like_a_fresh_run(tool, suffix, tmp_path):
    source, fields = dataset("boston_tracts.gpkg"), ["median", "CRIM", "AGE"]
    settings = {"FIELD_WEIGHTS": "AGE=2", "SCALING": 3, "DISTANCE": MANHATTAN, "LINKAGE": AVERAGE}
    first = run(tool, source, fields, CLUSTERS=20, OUTPUT_TREE="memory:", **settings)
    layer, tree = (save(first[name], tmp_path / f"{name}.{suffix}") for name in ("OUTPUT", "OUTPUT_TREE"))
    for cut in CUTS:
        again, fresh = run("cuttree", layer, TREE=tree, **cut), run(tool, source, fields, **settings, **cut)
        assert column(again["OUTPUT"], "CLUSTER_2") == column(fresh["OUTPUT"], "CLUSTER_ID")
        assert column(again["OUTPUT"], "RUNNER_U_2") == column(fresh["OUTPUT"], "RUNNER_UP")
        assert again["EXPLAINED"] == pytest.approx(fresh["EXPLAINED"])


@pytest.mark.parametrize("suffix", ["shp", "csv", "xlsx"])
def test_saved_tree_survives_short_names_and_text(suffix, tmp_path):
    random = np.random.default_rng(0)
    names = {f"population_{year}": random.normal(size=30) for year in range(1990, 2020)}
    layer = make_layer(squares(5, 6), **names, soil=random.choice(["clay", "sand"], 30), size=random.random(30))
    fields, settings = [*list(names)[1:9], "soil", "size"], {"DISTANCE": GOWER, "LINKAGE": COMPLETE}
    files = {"OUTPUT": tmp_path / f"a.{suffix}", "OUTPUT_TREE": tmp_path / f"t.{suffix}"}
    first = run("spatialhierarchical", layer, fields, **settings, **files)
    again = run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"], CLUSTERS=3)
    assert column(again["OUTPUT"], "CLUSTER_2") == column(
        cluster("spatialhierarchical", layer, fields, 3, **settings), "CLUSTER_ID"
    )


def test_each_tree_finds_its_own_leaves_in_a_sorted_layer():
    import processing

    layer, _ = planted(noise=1)
    first = run("spatialhierarchical", layer, ABC, CLUSTERS=7, OUTPUT_TREE="memory:")
    second = run("hierarchical", first["OUTPUT"], ["a"], CLUSTERS=7, LINKAGE=CENTROID, OUTPUT_TREE="memory:")
    both = processing.run(
        "native:orderbyexpression", {"INPUT": second["OUTPUT"], "EXPRESSION": "b", "OUTPUT": "memory:"}
    )
    for earlier in (first, second):
        again = run("cuttree", both["OUTPUT"], TREE=earlier["OUTPUT_TREE"], CLUSTERS=7)["OUTPUT"]
        assert groups(column(again, "CLUSTER_3")) == groups(column(again, earlier["CLUSTER_FIELD"]))


def test_foreign_and_damaged_trees_are_refused():
    layer, _ = planted(noise=1)
    own = run("spatialhierarchical", layer, ABC, OUTPUT_TREE="memory:")
    output, tree = own["OUTPUT"], own["OUTPUT_TREE"]
    for other_layer, settings in [(layer, {"LINKAGE": COMPLETE}), (planted(seed=1)[0], {}), (planted(6)[0], {})]:
        other = run("spatialhierarchical", other_layer, ABC, OUTPUT_TREE="memory:", **settings)["OUTPUT_TREE"]
        assert "does not belong" in refusal("cuttree", output, TREE=other)
    assert "no field TREE_LEAF" in refusal("cuttree", layer, TREE=tree)
    assert "is not a tree" in refusal("cuttree", output, TREE=layer)
    for kept in ("STEP > 1", "STEP < 100"):
        tree.setSubsetString(kept)
        assert "damaged" in refusal("cuttree", output, TREE=tree)
    tree.setSubsetString("")
    output.dataProvider().changeAttributeValues({5: {0: 99.0}})
    assert "“a” have changed" in refusal("cuttree", output, TREE=tree)


def test_saved_tree_outlives_its_weights_file(tmp_path):
    layer, _ = planted(noise=1)
    run("neighbours", layer, OUTPUT_GAL=tmp_path / "w.gal")
    settings = {"NEIGHBOURS": FILE, "WEIGHTS_FILE": tmp_path / "w.gal", "OUTPUT_TREE": "memory:"}
    first = run("spatialhierarchical", layer, ABC, **settings)
    (tmp_path / "w.gal").unlink()
    again = run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"])
    assert column(again["OUTPUT"], "CLUSTER_2") == column(first["OUTPUT"], "CLUSTER_ID")
    assert "cut is not affected" in again["log"]


def test_tree_in_format_1_still_opens():
    """The file is never to be made again: it stands for what users have saved."""
    path = dataset("saved_tree_v1.gpkg")
    again = run("cuttree", f"{path}|layername=clusters", TREE=f"{path}|layername=tree", CLUSTERS=4)
    assert column(again["OUTPUT"], "CLUSTER_2") == column(reopen(f"{path}|layername=clusters"), "CLUSTER_ID")
    assert len(sizes(again["OUTPUT"], "CLUSTER_2")) == 4


def test_left_out_features_stay_out_of_a_later_cut(tmp_path):
    layer = make_layer([*squares(1, 6), None], a=[1, 2, 5, 9, None, 20, 3], b=[0, 0, 0, 0, 1, None, 0])
    first = run("spatialhierarchical", layer, ["a", "b"], CLUSTERS=2, OUTPUT=tmp_path / "o.csv", OUTPUT_TREE="memory:")
    again = run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"], CLUSTERS=3)["OUTPUT"]
    assert column(again, "CLUSTER_2") == [1, 1, 2, 3, None, None, None]
    assert column(again, "LEFT_OUT_2")[4:] == ["no value in a", "no value in b", "no geometry"]


def test_row_numbers_in_a_weights_file_are_not_trusted_after_sorting(tmp_path):
    import processing

    layer, _ = planted(noise=1)
    run("neighbours", layer, OUTPUT_GAL=tmp_path / "w.gal")
    first = run(
        "spatialhierarchical", layer, ABC, NEIGHBOURS=FILE, WEIGHTS_FILE=tmp_path / "w.gal", OUTPUT_TREE="memory:"
    )
    shuffled = processing.run(
        "native:orderbyexpression", {"INPUT": first["OUTPUT"], "EXPRESSION": "b", "OUTPUT": "memory:"}
    )
    assert "another order" in run("cuttree", shuffled["OUTPUT"], TREE=first["OUTPUT_TREE"])["log"]
    assert "another order" not in run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"])["log"]
