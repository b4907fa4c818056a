"""Sources and destinations: every format, nothing overwritten, nothing lost, nothing left behind."""

import gc
import json
import shutil
from urllib.parse import quote

import pytest
from qgis.core import (
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from datasets import dataset
from layers import column, drawn_colours, groups, make_layer, planted, squares
from running import CLUSTERING_TOOLS, FREE_TOOLS, CancelAt, cluster, refusal, reopen, run, save
from spatial_clustering.algorithms.layers.features import Features

every_tool = pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
ABC = ["a", "b", "c"]


@every_tool
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "csv", "xlsx"])
def test_every_format_in_and_out(tool, suffix, tmp_path):
    layer, truth = planted(6)
    is_table = suffix in ("csv", "xlsx")
    source = layer if is_table and tool not in FREE_TOOLS else save(layer, tmp_path / f"in.{suffix}")
    output = reopen(cluster(tool, source, ABC, 4, OUTPUT=tmp_path / f"out.{suffix}"))
    assert groups(column(output, "CLUSTER_ID")) == groups(truth)
    if not is_table:
        assert groups(drawn_colours(output)) == groups(truth)


@every_tool
@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_second_run_keeps_earlier_fields_and_styles_the_new_one(tool, suffix, tmp_path):
    first = cluster(tool, planted(6)[0], ABC, 4, OUTPUT=tmp_path / f"first.{suffix}")
    result = run(tool, first, ABC, CLUSTERS=2, OUTPUT=tmp_path / f"second.{suffix}")
    before, after = reopen(first), reopen(result["OUTPUT"])
    assert result["CLUSTER_FIELD"] == "CLUSTER_2"
    for name in before.fields().names():
        assert column(after, name) == column(before, name)
    assert max(map(len, after.fields().names())) <= 10
    assert "CLUSTER_2" in after.renderer().classAttribute()
    assert None not in drawn_colours(after)


def test_names_that_clash_only_once_stored(tmp_path):
    layer = make_layer(squares(1, 2), cluster_id_old=[7, 8], Margin=[1, 2], geom=["a", "b"])
    in_shapefile = run("kmeans", layer, ["Margin"], CLUSTERS=2, OUTPUT=tmp_path / "out.shp")
    assert column(reopen(in_shapefile["OUTPUT"]), in_shapefile["CLUSTER_FIELD"]) == [1, 2]
    long_name = run("kmeans", layer, ["Margin"], CLUSTERS=2, FIELD_NAME="typology_2020", OUTPUT=tmp_path / "long.shp")
    assert long_name["CLUSTER_FIELD"] == reopen(long_name["OUTPUT"]).renderer().classAttribute() == "typology_2"
    in_package = reopen(cluster("kmeans", layer, ["Margin"], 2, OUTPUT=tmp_path / "out.gpkg"))
    assert [column(in_package, name) for name in ("geom", "Margin", "MARGIN_2")] == [["a", "b"], [1, 2], [1, 1]]


@every_tool
@pytest.mark.parametrize(
    "fids", [[1, 1, 2, 2], ["a", "b", "c", "d"], [4, 3, 2, 1], [1.5, 2.5, None, 3.0], [2, 5, 6, 9]]
)
def test_fid_field_is_kept_whatever_it_holds(tool, fids, tmp_path):
    layer = make_layer(squares(1, 4), fid=fids, v=[1, 2, 8, 9])
    output = reopen(cluster(tool, layer, ["v"], 2, OUTPUT=tmp_path / "out.gpkg"))
    assert column(output, "fid") == fids
    assert column(output, "CLUSTER_ID") == [1, 1, 2, 2]


@every_tool
def test_what_the_user_sees_is_clustered(tool, tmp_path):
    path = save(make_layer(squares(1, 8), v=[1, 2, 3, 4, 5, 6, 7, 8]), tmp_path / "in.gpkg")
    layer = QgsProject.instance().addMapLayer(reopen(path))
    layer.setSubsetString("v > 1")
    layer.startEditing()
    layer.changeAttributeValue(3, 1, 50)
    layer.selectByIds([6, 3, 5, 4])
    selection = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    assert column(cluster(tool, layer, ["v"], 2), "v") == [2, 50, 4, 5, 6, 7, 8]
    assert column(cluster(tool, selection, ["v"], 2), "CLUSTER_ID") == [2, 1, 1, 1]
    layer.rollBack()
    QgsProject.instance().removeMapLayer(layer)


@every_tool
def test_source_is_unchanged_and_never_a_destination(tool, tmp_path):
    path = tmp_path / "nc.gpkg"
    shutil.copy(dataset("nc_sids.gpkg"), path)
    (tmp_path / "link.gpkg").symlink_to(path)
    path.chmod(0o444)
    cluster(tool, path, ["SID74"], 3, OUTPUT=tmp_path / "out.gpkg")
    table = QgsProviderRegistry.instance().querySublayers(str(path))[0].name()
    for destination in (path, tmp_path / "nc", tmp_path / "link.gpkg", f"ogr:dbname='{path}' table=\"{table}\" (geom)"):
        assert "would overwrite “Input layer”" in refusal(tool, path, ["SID74"], OUTPUT=destination)
    for source in (reopen(path), QgsProcessingFeatureSourceDefinition(str(path), featureLimit=50)):
        assert "would overwrite" in refusal(tool, source, ["SID74"], OUTPUT_CLUSTERS=path)
    assert path.read_bytes() == dataset("nc_sids.gpkg").read_bytes()


def test_outputs_may_share_a_package_but_not_a_table(tmp_path):
    path = save(planted(4)[0], tmp_path / "all.gpkg")
    tables = {name: f"ogr:dbname='{path}' table=\"{name}\" (geom)" for name in ("OUTPUT", "OUTPUT_DISTANCE")}
    for clusters in (2, 4):
        result = run("kmeans", f"{path}|layername=all", ABC, CLUSTERS=clusters, **tables)
        assert len(set(drawn_colours(reopen(result["OUTPUT"])))) == clusters
    assert reopen(result["OUTPUT_DISTANCE"]).renderer().classAttribute() == "LEX_DIST"
    same = tmp_path / "same.gpkg"
    assert "would overwrite “Clusters”" in refusal("kmeans", path, ABC, OUTPUT=same, OUTPUT_DISTANCE=same)


@every_tool
def test_cancel_in_any_stage_leaves_nothing(tool, tmp_path):
    def attempt(folder, feedback):
        folder.mkdir()
        files = {"OUTPUT": "a.gpkg", "OUTPUT_DISTANCE": "b.shp", "OUTPUT_CLUSTERS": "c.csv", "OUTPUT_REPORT": "d.html"}
        run(tool, planted(4)[0], ABC, feedback, CLUSTERS=0, **{key: folder / name for key, name in files.items()})

    whole, shares = CancelAt(None), []
    whole.progressChanged.connect(shares.append)
    attempt(tmp_path / "whole", whole)
    assert shares == sorted(shares)
    assert shares[-1] == 100
    for number, stage in enumerate(whole.stages):
        with pytest.raises(QgsProcessingException, match="Cancelled"):
            attempt(tmp_path / str(number), CancelAt(stage))
        assert list((tmp_path / str(number)).iterdir()) == []


def test_failure_takes_back_its_table_and_spares_the_others(tmp_path):
    path = save(planted(4)[0], tmp_path / "all.gpkg")
    table = f"ogr:dbname='{path}' table=\"new\" (geom)"
    refusal(
        "kmeans", path, ABC, feedback=CancelAt("Writing the report"), OUTPUT=table, OUTPUT_REPORT=tmp_path / "r.html"
    )
    assert not QgsVectorLayer(f"{path}|layername=new").isValid()
    assert reopen(f"{path}|layername=all").featureCount() == 16


@pytest.mark.parametrize(
    "bad", ["towns.2020", "towns.2020.gpkg|layername=z", "notes.doc", "notes.doc/d.gpkg", "folder.gpkg"]
)
def test_bad_destination_is_refused_before_anything_is_written(bad, tmp_path):
    source = shutil.move(save(planted(4)[0], tmp_path / "towns.gpkg"), tmp_path / "towns.2020.gpkg")
    for name in ("notes.doc", "earlier.gpkg"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "folder.gpkg").mkdir()
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    assert "cannot be written" in refusal(
        "kmeans", source, ABC, OUTPUT=tmp_path / "earlier.gpkg", OUTPUT_DISTANCE=tmp_path / bad
    )
    assert {path: path.read_bytes() for path in before} == before


def test_data_behind_the_input_is_never_a_destination(tmp_path):
    path = save(planted(4)[0], tmp_path / "behind.gpkg")
    behind = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "behind"))
    joined, join = make_layer(squares(4, 4), key=list(range(1, 17)), a=list(range(16))), QgsVectorLayerJoinInfo()
    join.setJoinLayer(behind)
    join.setJoinFieldName("fid")
    join.setTargetFieldName("key")
    joined.addJoin(join)
    (tmp_path / "view.vrt").write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="behind"><SrcDataSource>{path}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    queries = ["?query=select * from behind", f"?layer=ogr:{quote(path, safe='')}:t&query=select * from t"]
    for source in (joined, tmp_path / "view.vrt", *(QgsVectorLayer(query, "view", "virtual") for query in queries)):
        assert "would overwrite" in refusal("kmeans", source, ["a"], OUTPUT=path)
    QgsProject.instance().removeMapLayer(behind)


def test_style_file_of_the_input_is_spared(tmp_path):
    source = save(planted(4)[0], tmp_path / "towns.geojson")
    assert "towns.geojson would get it too" in run("kmeans", source, ABC, OUTPUT=tmp_path / "towns.shp")["log"]
    assert not (tmp_path / "towns.qml").exists()


@pytest.mark.parametrize("suffix", ["sqlite", "fgb"])
def test_names_and_order_are_kept_in_other_formats(suffix, tmp_path):
    layer = make_layer(squares(5, 5), **{"Pop-2020": list(range(25))})
    output = reopen(
        cluster("kmeans", layer, ["Pop-2020"], 2, FIELD_NAME="k-means", OUTPUT=tmp_path / "new" / f"o.{suffix}")
    )
    assert column(output, "Pop-2020") == list(range(25))
    assert len(set(drawn_colours(output)) - {None}) == 2


def test_geojson_with_a_stray_point(tmp_path):
    shapes = [json.loads(QgsGeometry.fromWkt(wkt).asJson()) for wkt in [*squares(1, 3), "Point(500050 5000050)"]]
    features = [{"type": "Feature", "properties": {"v": v}, "geometry": shape} for v, shape in enumerate(shapes)]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    output = cluster("kmeans", tmp_path / "in.geojson", ["v"], 2, OUTPUT=tmp_path / "out.geojson")
    assert column(reopen(output), "CLUSTER_ID") == [1, 1, 2, 2]
    message = refusal("kmeans", tmp_path / "in.geojson", ["v"], CLUSTERS=2)
    assert all(words in message for words in ("could not take feature 3", "Point"))


def test_optional_outputs_are_not_made_unless_named():
    assert set(run("spatialhierarchical", planted(4)[0], ABC)) == {
        "OUTPUT",
        "CLUSTER_COUNT",
        "CLUSTER_FIELD",
        "EXPLAINED",
        "log",
    }


def protein_lines():
    return dataset("protein.csv").read_text(encoding="utf-8").splitlines()


def protein_totals():
    return map(sum, zip(*(map(float, line.split(",")[1:]) for line in protein_lines()[1:])))


@pytest.mark.parametrize(
    "resave",
    [
        lambda lines: "\r\n".join(lines).encode("utf-8-sig"),
        lambda lines: "\n".join(lines).replace(",", "\t").encode(),
        lambda lines: "\n".join(lines).replace(",", ";").replace(".", ",").replace("an", "án").encode("cp1250"),
        lambda lines: "\n".join(lines).replace(",", ", ").encode(),
        lambda lines: "\n".join([*lines[:9], "", "," * 9, *lines[9:], "", ""]).encode(),
        lambda lines: "\n".join([*lines, "Total," + ",".join(f"{total:.1f}" for total in protein_totals())]).encode(),
    ],
    ids=["bom-crlf", "tabs", "czech", "spaces", "empty-rows", "total-row"],
)
def test_csv_as_people_save_it(resave, tmp_path):
    fields = protein_lines()[0].split(",")[1:]
    (tmp_path / "saved.csv").write_bytes(resave(protein_lines()))
    saved, clean = (
        cluster("hierarchical", path, fields, 4) for path in (tmp_path / "saved.csv", dataset("protein.csv"))
    )
    assert [label for label in column(saved, "CLUSTER_ID") if label] == column(clean, "CLUSTER_ID")


@pytest.mark.parametrize("title", ["Protein in Europe", "Protein in Europe" + "," * 9])
def test_title_above_the_header_is_blamed(title, tmp_path):
    (tmp_path / "saved.csv").write_text("\n".join([title, *protein_lines()]))
    assert "remove any title" in refusal("kmeans", tmp_path / "saved.csv", protein_lines()[0].split(",")[1:])


@pytest.mark.parametrize("stage", [None, "Clustering"])
def test_failed_or_cancelled_run_lets_go_of_its_features(stage):
    def held():
        gc.collect()
        return sum(type(item) is Features for item in gc.get_objects())

    before = held()
    refusal("kmeans", planted(4)[0], ABC, feedback=CancelAt(stage), CLUSTERS=4 if stage else 99)
    assert held() == before
