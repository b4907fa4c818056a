"""Addresses with many features on each spot."""

import numpy as np
import pytest

from layers import column, groups, make_layer, points
from reports import verdicts
from running import BAND, NEAREST, THIESSEN, cluster, run

WALL = "LineString(450 -1000,450 2000)"


def flats(order=slice(None)):
    """Ten buildings in two rows, with tied values and two districts in each."""
    random = np.random.default_rng(0)
    spots = np.repeat(np.arange(10), [45, 3, 60, 21, 1, 80, 20, 50, 44, 30])
    places = np.column_stack([spots % 5 * 200 + spots // 5 * 30, spots // 5 * 170])
    columns = {name: random.integers(4, size=len(spots)) for name in "ab"}
    columns |= {"flat": np.arange(len(spots)), "district": np.arange(len(spots)) % 2, "west": (places[:, 0] < 450) * 1}
    return make_layer(points(places[order]), **{name: values[order] for name, values in columns.items()})


def by_flat(layer, name="CLUSTER_ID"):
    return [value for _, value in sorted(zip(column(layer, "flat"), column(layer, name)))]


@pytest.mark.parametrize(
    ("tool", "rule"),
    [
        ("spatialhierarchical", THIESSEN),
        ("spatialhierarchical", BAND),
        ("skater", NEAREST),
        ("regionalize", THIESSEN),
        ("territories", THIESSEN),
    ],
)
def test_the_order_of_the_layer_does_not_matter(tool, rule):
    settings = {"NEIGHBOURS": rule, "BAND": 250 * (rule == BAND)}
    first, second = (
        groups(by_flat(cluster(tool, flats(order), ["a", "b"], 5, **settings)))
        for order in (slice(None), np.random.default_rng(1).permutation(354))
    )
    assert first == second


def test_the_links_that_are_shown_do_not_depend_on_the_order():
    found = []
    for order in (slice(None), slice(None, None, -1)):
        shown = run("neighbours", flats(order), ID_FIELD="flat", OUTPUT_LINKS="memory:")
        ends = (column(shown["OUTPUT_LINKS"], name) for name in ("FROM_ID", "TO_ID"))
        found.append(set(map(frozenset, zip(*ends))))
        assert "thinned on spots of over 20 features" in shown["log"]
    assert found[0] == found[1]


def test_districts_and_barriers_make_the_parts_that_all_pairs_would():
    settings = {"WITHIN": "district", "BARRIERS": make_layer([WALL])}
    result = cluster("spatialhierarchical", flats(), ["a", "b"], 4, **settings)
    assert groups(by_flat(result)) == groups(list(zip(by_flat(result, "district"), by_flat(result, "west"))))


def test_a_saved_tree_is_cut_as_a_fresh_run_is(tmp_path):
    files = {"OUTPUT": tmp_path / "a.gpkg", "OUTPUT_TREE": tmp_path / "b.gpkg"}
    first = run("spatialhierarchical", flats(), ["a", "b"], CLUSTERS=4, WITHIN="district", **files)
    again = run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"], CLUSTERS=9)["OUTPUT"]
    fresh = cluster("spatialhierarchical", flats(), ["a", "b"], 9, WITHIN="district")
    assert by_flat(again, "CLUSTER_2") == by_flat(fresh)
    assert by_flat(again, "RUNNER_U_2") == by_flat(fresh, "RUNNER_UP")


@pytest.mark.parametrize("tool", ["spatialhierarchical", "skater", "regionalize"])
def test_links_to_the_most_alike_do_not_make_noise_a_pattern(tool, report):
    random = np.random.default_rng(0)
    layer = make_layer(
        points(random.random((12, 2)).repeat(50, axis=0) * 500), a=random.normal(size=600), b=random.normal(size=600)
    )
    assert "no better than chance" in verdicts(report(tool, layer, ["a", "b"])[0])[0]
