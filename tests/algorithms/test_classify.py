"""Saved models, and `classify`."""

import json
from collections import Counter

import pytest

from datasets import dataset
from layers import column, drawn_colours, legend, make_layer, squares
from reports import words
from running import GOWER, MAHALANOBIS, MANHATTAN, SPEARMAN, refusal, reopen, run

BOSTON = ["CMEDV", "CRIM", "NOX", "median"]
SETTINGS = [
    {},
    {"WEIGHT_FIELD": "POP", "TRANSFORM": 1, "MISSING": 3, "FIELD_WEIGHTS": "NOX=2"},
    {"TRANSFORM": 2, "MISSING": 1, "SCALING": 3},
    {"LOCATION_WEIGHT": 0.4, "SCALING": 2},
]


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def fitted(model):
    """Three classes of v: low, middle and high."""
    layer = make_layer(squares(1, 9), v=[1, 2, 3, 2, 11, 12, 13, 21, 23], u=[0, 1, 0, 1, 0, 1, 0, 1, 0])
    return run("kmeans", layer, ["v"], CLUSTERS=3, OUTPUT_MODEL=model)["OUTPUT"]


def assert_same_classes(made, found):
    assert column(found, "CLUSTER_ID") == column(made, "CLUSTER_ID")
    assert column(found, "RUNNER_UP") == column(made, "RUNNER_UP")
    assert column(found, "LEFT_OUT") == column(made, "LEFT_OUT")
    assert legend(found) == legend(made)
    assert drawn_colours(found) == drawn_colours(made)
    assert set(column(found, "UNUSUAL")) <= {0, None}


@pytest.mark.parametrize("tool", ["kmeans", "pam", "som"])
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_same_data_get_the_same_classes(tool, settings, model):
    made = run(tool, dataset("boston_tracts.gpkg"), BOSTON, OUTPUT_MODEL=model, **settings)["OUTPUT"]
    found = run("classify", dataset("boston_tracts.gpkg"), MODEL_FILE=model)["OUTPUT"]
    if settings.get("TRANSFORM") == 2:  # a model holds only some of the ranks, so margins differ a little
        assert column(found, "CLUSTER_ID") == column(made, "CLUSTER_ID")
    else:
        assert_same_classes(made, found)
        assert column(found, "MARGIN") == pytest.approx(column(made, "MARGIN"), abs=1e-6)


@pytest.mark.parametrize("distance", [MANHATTAN, MAHALANOBIS, SPEARMAN, GOWER])
def test_every_kind_of_distance_is_saved(distance, model):
    fields = ["lifeExp", "gdpPercap", "area_km2", *["continent"] * (distance == GOWER)]
    made = run("pam", dataset("world.gpkg"), fields, DISTANCE=distance, OUTPUT_MODEL=model)["OUTPUT"]
    found = run("classify", dataset("world.gpkg"), MODEL_FILE=model)["OUTPUT"]
    assert column(found, "CLUSTER_ID") == column(made, "CLUSTER_ID")


@pytest.mark.parametrize("tool", ["hierarchical", "divisive"])
def test_a_hierarchy_says_how_many_features_its_model_would_move(tool, model):
    made = run(tool, dataset("boston_tracts.gpkg"), BOSTON[:3], OUTPUT_MODEL=model)
    found = run("classify", made["OUTPUT"], MODEL_FILE=model, GROUP_FIELD="CLUSTER_ID")
    assert f"would move {found['CHANGED_COUNT']} of these 506" in made["log"]
    assert found["CHANGED_COUNT"] > 0


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:26986"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_location_is_found_again_in_another_crs(crs, is_reversed, model):
    import processing

    centres = processing.run("native:centroids", {"INPUT": str(dataset("boston_tracts.gpkg")), "OUTPUT": "memory:"})
    moved = processing.run(
        "native:reprojectlayer", {"INPUT": centres["OUTPUT"], "TARGET_CRS": crs, "OUTPUT": "memory:"}
    )
    first, second = [centres["OUTPUT"], moved["OUTPUT"]][:: -1 if is_reversed else 1]
    made = run("kmeans", first, BOSTON[:3], LOCATION_WEIGHT=0.6, OUTPUT_MODEL=model)["OUTPUT"]
    assert column(run("classify", second, MODEL_FILE=model)["OUTPUT"], "CLUSTER_ID") == column(made, "CLUSTER_ID")


def test_one_feature_is_classed_with_the_saved_scaling_number_name_and_colour(fitted, model, report):
    page, result = report("classify", make_layer(squares(1, 1), v=[22]), MODEL_FILE=model)
    assert [column(result["OUTPUT"], name) for name in ("CLUSTER_ID", "RUNNER_UP", "UNUSUAL")] == [[3], [2], [0]]
    assert drawn_colours(result["OUTPUT"]) == drawn_colours(fitted)[-1:]
    assert legend(result["OUTPUT"])[0] == legend(fitted)[2].replace("2 areas", "1 area")
    assert "no member here: 1, 2." in words(page)


def test_unusual_is_farther_than_the_features_that_made_the_class(fitted, model):
    result = run("classify", make_layer(5, v=[1, 0.9, 13, 13.1, 99.0]), MODEL_FILE=model)
    assert column(result["OUTPUT"], "UNUSUAL") == [0, 1, 0, 1, 1]
    assert result["UNUSUAL_COUNT"] == 3


def test_a_category_that_the_model_lacks_is_unusual(model):
    run(
        "pam",
        make_layer(4, v=[1, 2, 8, 9], use=list("xxyy")),
        ["v", "use"],
        CLUSTERS=2,
        DISTANCE=GOWER,
        OUTPUT_MODEL=model,
    )
    result = run("classify", make_layer(3, v=[9, 9, 1], use=["y", "a", None]), MODEL_FILE=model)
    assert column(result["OUTPUT"], "CLUSTER_ID") == [2, 2, None]
    assert column(result["OUTPUT"], "UNUSUAL") == [0, 1, None]


@pytest.mark.parametrize("field_map", ["v=v20", "v20=v", ' "V" = V20 ;'])
def test_who_changed_class(field_map, fitted, model, report):
    before, now = [*column(fitted, "CLUSTER_ID")[:8], None], [1, 2, 12, 11, 11, 22, 13, 21, 23]
    layer = make_layer(squares(1, 9), v20=now, old=before)
    settings = {"MODEL_FILE": model, "FIELD_MAP": field_map, "GROUP_FIELD": "old", "OUTPUT_CHANGES": "memory:"}
    page, result = report("classify", layer, **settings)
    assert column(result["OUTPUT"], "CHANGED") == [0, 0, 1, 1, 0, 1, 0, 0, None]
    assert result["CHANGED_COUNT"] == 3
    moves = Counter(zip(before, column(result["OUTPUT"], "CLUSTER_ID")))
    earlier, later, sizes = (column(result["OUTPUT_CHANGES"], name) for name in ("EARLIER", "NOW", "SIZE"))
    assert dict(zip(zip(earlier, later), sizes)) == moves
    assert "3 of 8 areas changed class (37.5%)" in words(page)
    assert "Earlier Now 1 Now 2 Now 3 1 2 2 2 2 1 3 1" in words(page)
    result["OUTPUT"].styleManager().setCurrentStyle("Changes")
    assert [colour in drawn_colours(fitted) for colour in drawn_colours(result["OUTPUT"])] == [
        0,
        0,
        1,
        1,
        0,
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "no field “v”"),
        ({}, "(FIELD_MAP)"),
        ({"FIELD_MAP": "x=v20"}, "“x”, which is no field of the model"),
        ({"FIELD_MAP": "v:v20"}, "cannot be read"),
        ({"FIELD_MAP": "v=v20", "GROUP_FIELD": "old"}, "classes that the model lacks: 7"),
        ({"FIELD_MAP": "v=v20", "OUTPUT_CHANGES": "memory:"}, "need the field with an earlier class"),
        ({"FIELD_MAP": "v=gap"}, "No feature has all the values"),
    ],
)
def test_what_cannot_be_classed_is_refused(settings, cause, fitted, model):
    assert cause in refusal(
        "classify", make_layer(2, v20=[1, 2], old=[1, 7], gap=[None, None]), MODEL_FILE=model, **settings
    )


def test_the_codes_for_no_data_are_saved(model):
    layer = make_layer(6, v=[1, 2, 3, 11, 12, -9999])
    run("kmeans", layer, ["v"], CLUSTERS=2, NO_DATA="-9999", OUTPUT_MODEL=model)
    assert column(run("classify", layer, MODEL_FILE=model)["OUTPUT"], "CLUSTER_ID") == [1, 1, 1, 2, 2, None]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:200], "not JSON"),
        (lambda text: "", "not JSON"),
        (lambda text: '{"type": "FeatureCollection", "features": []}', "not a model from Spatial Clustering"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer version"),
        (lambda text: text.replace('"centre"', '"middle"'), "“centre” is missing"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(spoil, cause, fitted, model):
    model.write_text(spoil(model.read_text(encoding="utf-8")), encoding="utf-8")
    assert cause in refusal("classify", fitted, MODEL_FILE=model)


def test_a_model_holds_no_path_and_no_feature(model):
    run("kmeans", dataset("boston_tracts.gpkg"), BOSTON, LABEL_FIELD="TOWN", OUTPUT_MODEL=model)
    text = model.read_text(encoding="utf-8")
    assert "boston" not in text.lower()
    assert len(text) < 4000


def test_names_that_a_user_edits_in_the_file_are_used(fitted, model):
    saved = json.loads(model.read_text(encoding="utf-8"))
    saved["classes"][0].update(name="Préfectures", colour="#123456")
    model.write_text(json.dumps(saved, ensure_ascii=False), encoding="utf-8-sig")
    found = run("classify", fitted, MODEL_FILE=model)["OUTPUT"]
    assert (legend(found)[0], drawn_colours(found)[0]) == ("1: Préfectures (4 areas)", "#123456")


def test_a_model_in_format_1_still_gives_its_classes():
    expected = "3324411211424444124322114224443142232413131223121"
    found = run("classify", reopen(dataset("columbus.gpkg")), MODEL_FILE=dataset("saved_model_v1.json"))["OUTPUT"]
    assert "".join(map(str, column(found, "CLUSTER_ID"))) == expected
