"""Nothing is guessed in silence, and the same data give the same clusters."""

import json
import sys

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
)
from qgis.PyQt.QtCore import Qt, QThread
from qgis.PyQt.QtTest import QTest

from datasets import dataset
from layers import column, drawn_colours, groups, make_layer, planted, points, sizes, square, squares, with_rate
from running import (
    CLUSTERING_TOOLS,
    COMPLETE,
    FILE,
    GOWER,
    NEAREST,
    SPATIAL_TOOLS,
    Log,
    cluster,
    refusal,
    reopen,
    run,
    save,
)

ABC = ["a", "b", "c"]
every_tool = pytest.mark.parametrize("tool", CLUSTERING_TOOLS)


def linked(layer, **settings):
    found = run("neighbours", layer, OUTPUT_LINKS="memory:", **settings)["OUTPUT_LINKS"]
    return sorted(zip(column(found, "FROM_ID"), column(found, "TO_ID")))


@pytest.mark.parametrize("is_selection", [False, True])
def test_row_numbers_go_by_the_order_of_the_file(is_selection, tmp_path):
    features = [
        {"type": "Feature", "properties": {"id": fid}, "geometry": json.loads(QgsGeometry.fromWkt(wkt).asJson())}
        for fid, wkt in zip([3, 1, 4, 2], squares(1, 4))
    ]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    layer = QgsProject.instance().addMapLayer(reopen(tmp_path / "in.geojson"))
    layer.selectAll()
    source = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=is_selection)
    assert column(run("neighbours", source, OUTPUT_GAL=tmp_path / "w.gal")["OUTPUT"], "id") == [3, 1, 4, 2]
    assert (tmp_path / "w.gal").read_text() == "4\n1 1\n2\n2 2\n1 3\n3 2\n2 4\n4 1\n3\n"
    read = run("neighbours", source, NEIGHBOURS=FILE, WEIGHTS_FILE=tmp_path / "w.gal", OUTPUT_LINKS="memory:")
    assert len(set(np.round([line.geometry().length() for line in read["OUTPUT_LINKS"].getFeatures()]))) == 1
    QgsProject.instance().removeMapLayer(layer)


def test_id_field_of_a_weights_file_is_found_or_asked_for(tmp_path):
    layer = make_layer(squares(1, 4), **{"Area ID of 2020": [3, 1, 4, 2]})
    run("neighbours", layer, ID_FIELD="Area ID of 2020", OUTPUT_GAL=tmp_path / "w.gal")
    settings = {"NEIGHBOURS": FILE, "WEIGHTS_FILE": tmp_path / "w.gal"}
    assert linked(layer, **settings) == [(1, 2), (2, 3), (3, 4)]
    cut_short = save(layer, tmp_path / "short.shp")
    assert "ID_FIELD" in refusal("neighbours", cut_short, **settings)
    assert linked(cut_short, ID_FIELD="Area ID of", **settings) == [(1, 4), (3, 1), (4, 2)]


@pytest.mark.parametrize("tool", SPATIAL_TOOLS)
def test_weights_file_is_used_without_being_chosen(tool, tmp_path):
    (tmp_path / "w.gwt").write_text("4\n1 3 1\n2 4 1\n")
    output = cluster(tool, make_layer(squares(1, 4), v=[1, 2, 8, 9]), ["v"], 2, WEIGHTS_FILE=tmp_path / "w.gwt")
    assert column(output, "CLUSTER_ID") == [1, 2, 1, 2]


@every_tool
@pytest.mark.parametrize("code", [-9999, -99999, float(np.float32(-3.4028235e38)), -1.7976931348623157e308, 999999])
def test_no_data_code_stops_the_run_and_its_remedy_works(tool, code):
    values = np.random.default_rng(0).normal(50, 20, 25).tolist()
    coded, gappy = (make_layer(squares(5, 5), v=[mark] * 3 + values[3:]) for mark in (float(code), None))
    message = refusal(tool, coded, ["v"])
    typed = message.split("put ")[1].split(" in “Codes for no data” (NO_DATA)")[0]
    assert column(cluster(tool, coded, ["v"], 3, NO_DATA=typed), "MARGIN") == column(
        cluster(tool, gappy, ["v"], 3), "MARGIN"
    )


def test_no_data_codes_in_text_sizes_and_categories():
    layer = make_layer(
        squares(1, 6), v=["1", "2", "-8888", "8", "9", "-9999"], size=[5, 5, 5, 99999, 5, 6], w=np.arange(6)
    )
    assert "put -9999; -8888 in" in refusal("kmeans", layer, ["v"], CLUSTERS=2)
    assert sizes(cluster("kmeans", layer, ["v"], 2, NO_DATA="-9999; -8888")) == [2, 2]
    assert sizes(cluster("kmeans", layer, ["v"], 2, NO_DATA="none")) == [4, 2]
    assert "NO_DATA" in refusal("regionalize", layer, ["w"], CLUSTERS=2, SIZE_FIELD="size")
    soils = make_layer(4, soil=["clay", "Unknown", "sand", "clay"])
    assert column(cluster("pam", soils, ["soil"], 2, DISTANCE=GOWER, NO_DATA="unknown"), "CLUSTER_ID") == [
        1,
        None,
        2,
        1,
    ]


@pytest.mark.parametrize(
    "texts", [["1", "2", "R", "C"], ["0", "1", "2", "three or more"], ["18-24", "25-64", "65+", "17"]]
)
def test_numbers_among_words_are_categories(texts):
    layer = make_layer(8, v=texts * 2)
    assert groups(column(cluster("pam", layer, ["v"], 4, DISTANCE=GOWER), "CLUSTER_ID")) == [0, 1, 2, 3] * 2
    assert "Gower" in refusal("kmeans", layer, ["v"], CLUSTERS=2)


def test_word_among_measurements_is_missing_and_named():
    layer = make_layer(5, v=["1.5", "2.5", "suppressed", "8.5", "NA"])
    result = run("pam", layer, ["v"], CLUSTERS=2, DISTANCE=GOWER)
    assert column(result["OUTPUT"], "CLUSTER_ID") == [1, 1, None, 2, None]
    assert "mean “missing”: suppressed" in result["log"]


def tied_layer(order, kind):
    values = np.random.default_rng(0).integers(1, 4, (2, 196))
    cells = np.column_stack(np.divmod(np.arange(196), 14))
    cells[cells[:, 0] > 9, 0] += 3  # an island, with many equally short links to it
    shapes = {"area": [square(100 * x, 100 * y) for x, y in cells], "point": points(cells // [1, 2] * 10)}[kind]
    return make_layer([shapes[row] for row in order], a=values[0, order], b=values[1, order], name=order)


@pytest.mark.parametrize(
    ("tool", "kind", "settings"),
    [
        *((tool, "area", {}) for tool in CLUSTERING_TOOLS),
        ("spatialhierarchical", "area", {"LINKAGE": COMPLETE, "CLUSTERS": 0}),
        ("spatialhierarchical", "point", {"NEIGHBOURS": NEAREST, "NEAREST": 3, "CLUSTERS": 40}),
        ("hierarchical", "area", {"CLUSTERS": 15}),
        ("regionalize", "point", {"MIN_SIZE": 25}),
    ],
)
def test_same_clusters_in_any_row_order(tool, kind, settings):
    found = []
    for order in (np.arange(196), np.random.default_rng(1).permutation(196)):
        output = run(tool, tied_layer(order, kind), ["a", "b"], **{"CLUSTERS": 6, **settings})["OUTPUT"]
        names = [name for name in ("LEX_DIST", "STABILITY") if name in output.fields().names()]
        labels, *figures = (
            np.array(column(output, name))[np.argsort(order)].tolist() for name in ["CLUSTER_ID", *names]
        )
        found.append((groups(labels), figures))
    assert found[0] == found[1]


@every_tool
def test_same_clusters_on_every_version(tool, same_everywhere):
    random = np.random.default_rng(0)
    layer = make_layer(squares(50, 50), **{name: random.integers(1, 6, 2500) for name in ABC})
    same_everywhere(column(cluster(tool, layer, ABC, 10, MIN_SIZE=200, VARY=[3]), "CLUSTER_ID"))


@pytest.mark.parametrize(("fields", "distance", "scaling"), [(["a"], 0, 0), (["a"], 0, 3), (ABC, 3, 0), (ABC, 6, 0)])
def test_same_scaling_and_distances_on_every_version(fields, distance, scaling, same_everywhere):
    random = np.random.default_rng(0)
    layer = make_layer(squares(100, 100), **{name: random.integers(1, 30, 10_000) for name in ABC})
    output = cluster("spatialhierarchical", layer, fields, 10, DISTANCE=distance, SCALING=scaling)
    same_everywhere(np.array(column(output, "LEX_DIST"), float))


def test_england_sorted_by_name(same_everywhere):
    import processing

    path = str(dataset("england_lsoa_imd2019.gpkg"))
    names = reopen(path).fields().names()
    deciles, name = [name for name in names if name.endswith("_decile")][-7:], "lsoa11_name"
    by_name = processing.run("native:orderbyexpression", {"INPUT": path, "EXPRESSION": name, "OUTPUT": "memory:"})
    found = []
    for source in (path, by_name["OUTPUT"]):
        output = cluster("spatialhierarchical", source, deciles, 10)
        found.append([label for _, label in sorted(zip(column(output, name), column(output, "CLUSTER_ID")))])
    assert found[0] == found[1]
    same_everywhere(found[0])


def test_names_never_point_at_another_run():
    layer = make_layer(4, a=[1, 1, 2, 2], b=[1, 2, 2, 2], c=[1, 1, 1, 2])
    again = run("compare", run("compare", layer, ["a", "b"])["OUTPUT"], ABC)["OUTPUT"]
    assert again.fields().names()[3:] == ["AGREEMENT", "MATCHED_2", "AGREEMEN_2", "MATCHE_2_2", "MATCHE_3_2"]
    assert column(again, "MATCHE_3_2") == column(layer, "c")
    twice = cluster("kmeans", cluster("kmeans", layer, ABC, 2, ALL_DISTANCES=True), ABC, 3, ALL_DISTANCES=True)
    distances = [name for name in twice.fields().names() if name.startswith("DIST")]
    assert distances == ["DIST_1", "DIST_2", "DIST_1_2", "DIST_2_2", "DIST_3_2"]


PEOPLE, RATES = [120, 340, 95, 410, 263, 77], [1.5, 2.0, 4.25, 3.0, 2.5, 1.0]


@pytest.mark.parametrize(
    ("columns", "fields", "left_out"),
    [
        ({"v": [2**power for power in range(20)]}, ["v"], None),
        ({"v": [1, 2, 3, 4, 10]}, ["v"], None),
        ({"v": [100, 200, 100, 100, 100, 600]}, ["v"], None),
        ({"v": [*PEOPLE, 1305], "rate": [*RATES, 99.0]}, ["v", "rate"], None),
        ({"v": [1305, *PEOPLE], "w": [14.25, *RATES]}, ["v", "w"], 0),
        ({"v": [*PEOPLE, 1305], "rate": [*RATES, 2.4]}, ["v", "rate"], 6),
        ({"v": [*PEOPLE, 1305], "rate": [*RATES, 2.4]}, ["rate"], 6),
    ],
)
def test_only_real_totals_are_left_out(columns, fields, left_out):
    labels = column(cluster("kmeans", make_layer(len(columns["v"]), **columns), fields, 2), "CLUSTER_ID")
    assert [row for row, label in enumerate(labels) if label is None] == [left_out] * (left_out is not None)


@pytest.mark.parametrize(
    ("tool", "settings"),
    [
        ("pam", {"POWER": 3}),
        ("pam", {"SCALING": 3, "DISTANCE": GOWER}),
        ("pam", {"FIELD_WEIGHTS": "a=2", "DISTANCE": 3}),
        ("kmeans", {"DECIMAL_MARK": 2}),
        ("som", {"ROWS": 3, "MODEL": 1}),
        ("hierarchical", {"THRESHOLD": 2}),
        ("hierarchical", {"CLUSTERS": 3, "CUT": 1, "THRESHOLD": 2}),
        ("spatialhierarchical", {"NEAREST": 3}),
        ("regionalize", {"BAND": 50}),
        ("neighbours", {"TOLERANCE": 1, "NEIGHBOURS": 3}),
        ("spatialhierarchical", {"ID_FIELD": "a"}),
        ("stability", {"NOISE": 0.3, "VARY": [3]}),
    ],
)
def test_idle_setting_is_named(tool, settings):
    log = run(tool, planted(4)[0], ABC, **settings)["log"]
    assert log.count("is set, but not used") == 1
    assert f"({next(iter(settings))}) is set, but not used" in log


def test_key_field_is_named():
    assert "“fid” is the layer's key" in run("kmeans", dataset("nc_sids.gpkg"), ["fid", "SID74"])["log"]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "xlsx", "geojson"])
def test_tree_cuts_after_its_values_were_rounded(suffix, tmp_path):
    layer = with_rate()
    first = run("hierarchical", layer, ["rate", "b"], OUTPUT_TREE="memory:")
    output = first["OUTPUT"]
    for feature in output.getFeatures():
        output.dataProvider().changeAttributeValues({feature.id(): {3: round(feature["rate"], 3)}})
    again = run("cuttree", save(output, tmp_path / f"a.{suffix}"), TREE=first["OUTPUT_TREE"], CLUSTERS=3)
    assert column(again["OUTPUT"], "CLUSTER_2") == column(
        cluster("hierarchical", layer, ["rate", "b"], 3), "CLUSTER_ID"
    )


def test_tree_cuts_whatever_the_decimal_mark_has_become(tmp_path):
    layer = make_layer(5, text=["1,234", "2,500", "3,125", "8,750", "9,500"], number=[0.5, 1.25, 2.0, 7.5, 8.25])
    files = {"OUTPUT": tmp_path / "a.csv", "OUTPUT_TREE": tmp_path / "t.csv"}
    run("hierarchical", layer, ["text", "number"], DECIMAL_MARK=2, **files)
    for _ in range(2):
        again = run("cuttree", files["OUTPUT"], TREE=files["OUTPUT_TREE"], CLUSTERS=2)
        assert column(again["OUTPUT"], "CLUSTER_2") == [1, 1, 1, 2, 2]
        rows = [
            [str(cell or "").replace(".", ",") for cell in row.attributes()]
            for row in reopen(files["OUTPUT"]).getFeatures()
        ]
        lines = [reopen(files["OUTPUT"]).fields().names(), *rows]
        files["OUTPUT"] = tmp_path / "czech.csv"
        files["OUTPUT"].write_text("\n".join(map(";".join, lines)))


@pytest.mark.parametrize(("stem", "count"), [("f", 300), ("численность населения в возрасте ", 100)])
def test_tree_on_very_many_fields_cuts(stem, count, tmp_path):
    values = {f"{stem}{index}": field for index, field in enumerate(np.random.default_rng(0).random((count, 8)))}
    first = run("hierarchical", make_layer(8, **values), list(values), OUTPUT_TREE=tmp_path / "t.gpkg")
    again = run("cuttree", first["OUTPUT"], TREE=first["OUTPUT_TREE"])
    assert "RECIPE_100" in reopen(first["OUTPUT_TREE"]).fields().names()
    assert column(again["OUTPUT"], "CLUSTER_2") == column(first["OUTPUT"], "CLUSTER_ID")


@pytest.mark.parametrize("tool", SPATIAL_TOOLS)
def test_islands_are_linked_by_default(tool, tmp_path):
    settings = {"LABEL_FIELD": "name_long", "OUTPUT_REPORT": tmp_path / "r.html", "VARY": [3]}
    result = run(tool, dataset("world.gpkg"), ["lifeExp", "gdpPercap"], **settings)
    assert result["CLUSTER_COUNT"] == 5
    for text in (result["log"], (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert "joined across their shortest gaps: feature “" in text


def test_automatic_links_cross_a_narrow_strait_but_not_a_limit():
    layer = make_layer([*squares(5, 5), square(503, 0)], v=np.arange(26))
    assert sizes(cluster("spatialhierarchical", layer, ["v"], 1)) == [26]
    for limited in ({"NEIGHBOURS": 4, "BAND": 101}, {"NEIGHBOURS": 3, "BAND": 101}):
        assert "2 parts" in refusal("spatialhierarchical", layer, ["v"], CLUSTERS=1, **limited)


def test_only_remedies_that_work_are_offered():
    shapes = [*squares(1, 3), square(301, 0), square(5000, 0)]
    layer = make_layer(shapes, v=[1.0, None, 3.0, 4.0, 5.0])
    message = refusal("spatialhierarchical", layer, ["v"], CLUSTERS=2, ISLANDS=0)
    assert "MISSING" not in message
    assert "TOLERANCE" not in message
    message = refusal("spatialhierarchical", layer, ["v"], CLUSTERS=3, ISLANDS=0)
    for name, remedy in (("MISSING", 1), ("TOLERANCE", 2)):
        assert name in message
        assert len(sizes(cluster("spatialhierarchical", layer, ["v"], 3, ISLANDS=0, **{name: remedy}))) == 3


@pytest.mark.parametrize("tool", ["spatialhierarchical", "som", "compare"])
def test_missing_plotly_costs_only_the_charts(tool, tmp_path, monkeypatch):
    for module in ("plotly", "plotly.offline"):
        monkeypatch.setitem(sys.modules, module, None)
    assert len(run(tool, planted(4)[0], ABC, OUTPUT_REPORT=tmp_path / "r.html")["OUTPUT"]) == 16
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("<table>", "apt install python3-plotly", "macOS"))
    assert 'class="chart"' not in page


@every_tool
def test_tiny_values_get_a_plain_error(tool):
    assert "Multiply the field" in refusal(tool, make_layer(squares(1, 6), v=np.arange(6) * 1e-170), ["v"], CLUSTERS=2)


def test_unsaved_new_features_are_clustered(tmp_path):
    layer = reopen(save(make_layer(squares(1, 3), v=[1, 2, 8]), tmp_path / "in.gpkg"))
    layer.startEditing()
    feature = QgsFeature(layer.fields())
    feature.setAttributes(["Autogenerate", 9])
    feature.setGeometry(QgsGeometry.fromWkt(square(300, 0)))
    layer.addFeature(feature)
    assert column(cluster("spatialhierarchical", layer, ["v"], 2), "CLUSTER_ID") == [1, 1, 2, 2]
    assert column(reopen(cluster("kmeans", layer, ["v"], 2, OUTPUT=tmp_path / "out.gpkg")), "v") == [1, 2, 8, 9]
    layer.rollBack()


def test_model_styles_a_project_layer_on_its_own_thread():
    layer = QgsProject.instance().addMapLayer(make_layer(squares(1, 4), CLUSTER_ID=[1, 1, 2, 2]))
    threads = []
    layer.rendererChanged.connect(lambda: threads.append(QThread.currentThread()), Qt.ConnectionType.DirectConnection)
    step = QgsProcessingModelChildAlgorithm("spatialclustering:applystyle")
    step.addParameterSources("INPUT", [QgsProcessingModelChildParameterSource.fromStaticValue(layer.id())])
    model, context, log = QgsProcessingModelAlgorithm("model"), QgsProcessingContext(), Log()
    model.addChildAlgorithm(step)
    context.setProject(QgsProject.instance())
    task, finished = QgsProcessingAlgRunnerTask(model, {}, context, log), []
    task.executed.connect(lambda *results: finished.append(results))
    QgsApplication.taskManager().addTask(task)
    for _ in range(1000):
        if not (finished and threads):
            QTest.qWait(20)
    assert threads == [layer.thread()]
    assert groups(drawn_colours(layer)) == [0, 0, 1, 1]
    QgsProject.instance().removeMapLayer(layer)
