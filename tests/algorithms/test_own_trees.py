"""Cutting the tree that a clustered layer holds in its fields, and naming the clusters."""

import zlib
from base64 import b64decode

import numpy as np
import pytest
from qgis.core import QgsFeature

from datasets import dataset
from layers import column, drawn_colours, groups, legend, make_layer, planted, squares
from running import BY_DEPTH, BY_HEIGHT, BY_MEANS, CENTROID, FILE, SINGLE, cluster, refusal, reopen, run, save

ABC = ["a", "b", "c"]
CUTS = [
    {"CLUSTERS": 9},
    {"CLUSTERS": 0},
    {"CUT": BY_HEIGHT, "THRESHOLD": 3},
    {"CUT": BY_MEANS, "THRESHOLD": 2},
    {"CUT": BY_DEPTH, "THRESHOLD": 3},
]
FORMAT_2 = [
    {"WEIGHT_FIELD": "people"},
    {"TRANSFORM": 1},
    {"TRANSFORM": 2, "TRANSFORM_FIELDS": ["a"]},
    {"MISSING": 3},
    {"LOCATION_WEIGHT": 0.4},
    {"WEIGHT_FIELD": "people", "TRANSFORM": 1, "MISSING": 3, "LOCATION_WEIGHT": 0.2},
]


def untidy():
    """Skewed values with gaps, and weights with zeros."""
    random = np.random.default_rng(0)
    a, b, c = (random.normal(size=(3, 100)) + random.normal(size=100)).tolist()
    a[13] = b[57] = None
    people = (random.random(100) * random.integers(0, 5, 100)).tolist()
    return make_layer(squares(10, 10), a=a, b=b, c=np.exp(c), people=people)


def assert_same_cut(again, fresh):
    assert column(again["OUTPUT"], again["CLUSTER_FIELD"]) == column(fresh["OUTPUT"], "CLUSTER_ID")
    assert column(again["OUTPUT"], "RUNNER_U_2") == column(fresh["OUTPUT"], "RUNNER_UP")
    assert column(again["OUTPUT"], "MARGIN_2") == pytest.approx(column(fresh["OUTPUT"], "MARGIN"), abs=1e-6)
    assert again["EXPLAINED"] == pytest.approx(fresh["EXPLAINED"])


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "csv", "xlsx"])
@pytest.mark.parametrize(
    ("tool", "settings"),
    [("spatialhierarchical", {"LINKAGE": SINGLE}), ("hierarchical", {"LINKAGE": CENTROID}), ("divisive", {})],
)
def test_an_exported_layer_alone_cuts_like_a_fresh_run(tool, settings, suffix, tmp_path):
    source = planted(noise=1)[0]
    layer = save(cluster(tool, source, ABC, 4, **settings), tmp_path / f"layer.{suffix}")
    for cut in CUTS:
        again, fresh = run("cuttree", layer, **cut)["OUTPUT"], run(tool, source, ABC, **settings, **cut)["OUTPUT"]
        assert column(again, "CLUSTER_2") == column(fresh, "CLUSTER_ID")
        assert column(again, "TREE_STE_2") == column(fresh, "TREE_STEP")


@pytest.mark.parametrize("tool", ["spatialhierarchical", "hierarchical", "divisive"])
@pytest.mark.parametrize("settings", FORMAT_2, ids=lambda settings: " ".join(settings))
def test_weights_transforms_estimates_and_location_are_saved(tool, settings, tmp_path):
    files = {"OUTPUT": tmp_path / "layer.shp", "OUTPUT_TREE": tmp_path / "tree.shp"}
    first = run(tool, untidy(), ABC, **settings, **files)
    for cut in CUTS:
        fresh = run(tool, untidy(), ABC, **settings, **cut)
        assert_same_cut(run("cuttree", first["OUTPUT"], **cut), fresh)
        assert_same_cut(run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"], **cut), fresh)


@pytest.mark.parametrize("with_tree", [False, True])
def test_format_2_still_opens(with_tree):
    """The file is never to be made again: it stands for what users have saved."""
    layer, tree = (f"{dataset('saved_tree_v2.gpkg')}|layername={name}" for name in ("clusters", "tree"))
    again = cluster("cuttree", layer, None, 4, TREE=tree if with_tree else None)
    assert column(again, "CLUSTER_2") == column(again, "CLUSTER_ID")
    assert column(again, "MARGIN_2") == pytest.approx(column(again, "MARGIN"))


def test_the_latest_run_counts_and_a_sorted_layer_can_be_cut_again_and_again():
    import processing

    first = cluster("spatialhierarchical", planted(noise=1)[0], ABC, 7)
    layer = cluster("hierarchical", first, ["a"], 7)
    for field, count in (("b", 3), ("c", 7)):
        ordered = processing.run("native:orderbyexpression", {"INPUT": layer, "EXPRESSION": field, "OUTPUT": "memory:"})
        layer = cluster("cuttree", ordered["OUTPUT"], None, count)
    assert groups(column(layer, "CLUSTER_4")) == groups(column(layer, "CLUSTER_2"))


def test_few_features_hold_the_recipe_of_many_fields(tmp_path):
    values = {f"v{index}": row for index, row in enumerate(np.random.default_rng(0).normal(size=(60, 3)))}
    layer = cluster("hierarchical", make_layer(squares(1, 3), **values), list(values), 2, OUTPUT=tmp_path / "a.shp")
    again = cluster("cuttree", cluster("cuttree", layer, None, 3, OUTPUT=tmp_path / "b.shp"), None, 2)
    assert column(again, "CLUSTER_3") == column(reopen(layer), "CLUSTER_ID")


def test_the_warning_about_barriers_outlives_a_cut():
    wall = make_layer(["LineString(500600 4999000,500600 5000900)"], id=[1])
    layer = cluster("spatialhierarchical", planted()[0], ABC, 4, BARRIERS=wall)
    assert "keeps to the barriers" in run("cuttree", cluster("cuttree", layer, None, 3))["log"]


def test_the_layer_names_its_weights_file_without_the_path(tmp_path):
    source, private, sent = planted(noise=1)[0], tmp_path / "private", tmp_path / "sent"
    private.mkdir()
    sent.mkdir()
    run("neighbours", source, OUTPUT_GAL=private / "links.gal")
    settings = {"NEIGHBOURS": FILE, "WEIGHTS_FILE": private / "links.gal"}
    layer, fresh = (run("spatialhierarchical", source, ABC, CLUSTERS=count, **settings) for count in (4, 9))
    pieces = sorted(zip(*(column(layer["OUTPUT"], name) for name in ("TREE_LEAF", "TREE_INFO"))))
    stored = zlib.decompress(b64decode("".join(piece[3:] for _, piece in pieces if piece))).decode()
    assert '"links.gal"' in stored
    assert "private" not in stored
    assert_same_cut(run("cuttree", layer["OUTPUT"], CLUSTERS=9), fresh)

    saved = save(layer["OUTPUT"], sent / "layer.gpkg")
    (private / "links.gal").rename(tmp_path / "links.gal")
    assert "The cut is not affected" in run("cuttree", saved, CLUSTERS=9)["log"]
    (tmp_path / "links.gal").rename(sent / "links.gal")
    assert_same_cut(run("cuttree", saved, CLUSTERS=9), fresh)


def test_a_tree_from_0_1_0_cuts_as_it_did_on_crowded_spots():
    """0.1.0 linked all the features on a spot, so its regions need not be connected by today's links."""
    layer, tree = (f"{dataset('crowded_tree_v1.gpkg')}|layername={name}" for name in ("clusters", "tree"))
    again = run("cuttree", layer, TREE=tree, CLUSTERS=12, OUTPUT_REPORT="TEMPORARY_OUTPUT", OUTPUT_AREAS="memory:")
    assert column(again["OUTPUT"], "CLUSTER_2") == column(again["OUTPUT"], "CLUSTER_ID")
    assert column(cluster("cuttree", again["OUTPUT"], None, 12), "CLUSTER_3") == column(again["OUTPUT"], "CLUSTER_ID")


def _set(layer, field, value, leaf=7):
    (feature,) = layer.getFeatures(f"TREE_LEAF = {leaf}")
    layer.changeAttributeValue(feature.id(), layer.fields().indexOf(field), value)


def _swap(layer, field):
    one, other = (next(layer.getFeatures(f"TREE_LEAF = {leaf}")) for leaf in (100, 120))
    for feature, source in ((one, other), (other, one)):
        layer.changeAttributeValue(feature.id(), layer.fields().indexOf(field), source[field])


def _delete(layer, leaf):
    layer.deleteFeature(next(layer.getFeatures(f"TREE_LEAF = {leaf}")).id())


EDITS = {
    "the values of “b” have changed": lambda layer: _set(layer, "b", 50.0),
    "features are missing or repeated": lambda layer: _delete(layer, 70),
    "143 of the 144 features": lambda layer: _delete(layer, 144),
    "missing or repeated": lambda layer: layer.addFeature(QgsFeature(layer.getFeature(3))),
    "TREE_STEP no longer fits": lambda layer: _swap(layer, "TREE_STEP"),
    "no longer fits TREE_LEAF": lambda layer: _swap(layer, "TREE_LEAF"),
    "TREE_DIST has been edited": lambda layer: _swap(layer, "TREE_DIST"),
    "TREE_INFO has been edited": lambda layer: _set(layer, "TREE_INFO", "v2:AAAA"),
    "newer version": lambda layer: _set(layer, "TREE_INFO", "v3:AAAA", leaf=1),
    "the field “a”, from which the tree was made, is missing": lambda layer: layer.deleteAttribute(0),
    "no field TREE_DIST": lambda layer: layer.deleteAttribute(layer.fields().indexOf("TREE_DIST")),
}


@pytest.mark.parametrize("message", EDITS)
def test_an_edited_layer_is_refused(message):
    layer = cluster("spatialhierarchical", planted(noise=1)[0], ABC, 4)
    layer.startEditing()
    EDITS[message](layer)
    assert message in refusal("cuttree", layer)


def test_zeros_for_nulls_and_changes_to_other_fields_do_no_harm(tmp_path):
    layer = cluster("spatialhierarchical", untidy(), ABC, 4)
    layer.startEditing()
    _set(layer, "LEX_DIST", 99.0)
    exported = reopen(save(layer, tmp_path / "mapinfo.tab"))
    assert column(exported, "TREE_LEAF").count(0) == 2
    assert column(cluster("cuttree", exported, None, 4), "CLUSTER_2") == column(layer, "CLUSTER_ID")


def test_a_layer_of_another_method_is_refused():
    assert "holds no tree" in refusal("cuttree", cluster("kmeans", planted()[0], ABC, 4))


def test_a_grey_layer_does_not_pass_for_the_tree_of_an_earlier_run():
    first = cluster("spatialhierarchical", planted()[0], ABC, 4)
    grey = run("hierarchical", first, ["a"], OUTPUT_DISTANCE="memory:")["OUTPUT_DISTANCE"]
    assert "holds no tree" in refusal("cuttree", grey)


def test_names_and_colours_are_completed():
    layer = cluster("spatialhierarchical", planted(noise=1)[0], ABC, 4)
    usual = run("cuttree", layer, CLUSTERS=4, OUTPUT_CLUSTERS="memory:")["OUTPUT_CLUSTERS"]
    names, colours = column(usual, "NAME"), drawn_colours(usual)
    given = {"NAMES": 'Centre; ; "Coast; ""north"""; Centre;', "COLOURS": f"gold; ; {colours[3].upper()}"}
    named = run("cuttree", layer, CLUSTERS=4, OUTPUT_CLUSTERS="memory:", **given)
    assert column(named["OUTPUT_CLUSTERS"], "NAME") == ["Centre (1)", names[1], 'Coast; "north"', "Centre (2)"]
    assert 'Coast; "north"' in legend(named["OUTPUT"])[2]
    *first, last = drawn_colours(named["OUTPUT_CLUSTERS"])
    assert first == ["#ffd700", colours[1], colours[3]]
    assert last not in first
    assert "3 names for 2 clusters" in refusal("cuttree", layer, CLUSTERS=2, NAMES="a; b; c")
    assert "“bleu” is not a colour" in refusal("cuttree", layer, COLOURS="red; bleu")


@pytest.mark.parametrize("tool", ["spatialhierarchical", "hierarchical", "divisive", "stability", "kmeans"])
def test_a_hierarchys_log_ends_with_the_way_to_the_explorer(tool):
    lines = [line for line in run(tool, planted()[0], ABC)["log"].splitlines() if not line.startswith("Results:")]
    assert ("Explore a hierarchy" in lines[-1]) == (tool != "kmeans")


def test_the_tree_draws_only_its_last_merges():
    tree = run("spatialhierarchical", planted()[0], ABC, OUTPUT_TREE="memory:")["OUTPUT_TREE"]
    assert [step for step, colour in zip(column(tree, "STEP"), drawn_colours(tree)) if colour] == list(range(134, 144))
