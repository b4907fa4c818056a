"""A plain GeoPackage is read and written in bulk. Either must give what QGIS gives feature by feature."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from osgeo_utils.samples import validate_gpkg
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayerJoinInfo,
)

from layers import column, make_layer, planted, points, square
from running import cluster, reopen, run, save
from spatial_clustering.algorithms.compat import is_null, new_field
from spatial_clustering.algorithms.layers import features
from spatial_clustering.algorithms.layers.cells import as_cells, joined
from spatial_clustering.algorithms.outputs import sinks

PLAIN = {
    "small": (ogr.OFTInteger, ogr.OFSTNone, [None, 1 - 2**31, 2**31 - 1, 0]),
    "big": (ogr.OFTInteger64, ogr.OFSTNone, [1, 2**63 - 1, None, -(2**53) - 1]),
    "real": (ogr.OFTReal, ogr.OFSTNone, [None, 1 / 3, float("inf"), 2.0]),
    'it\'s "text"': (ogr.OFTString, ogr.OFSTNone, [None, "", "Žďár, 東京 '); --", "long " * 2000]),
    "day": (ogr.OFTDate, ogr.OFSTNone, [None, "2020-02-29", "0999-12-31", "2020-02-29"]),
    "flag": (ogr.OFTInteger, ogr.OFSTBoolean, [None, 1, 0, 1]),
    "nothing": (ogr.OFTString, ogr.OFSTNone, [None]),
}
OTHERS = {
    "moment": (ogr.OFTDateTime, ogr.OFSTNone, ["2020-02-29T10:11:12.5Z", None, "2021-01-01T00:00:00"]),
    "short": (ogr.OFTInteger, ogr.OFSTInt16, [-7, None]),
    "blob": (ogr.OFTBinary, ogr.OFSTNone, [b"\x00\xff'", None]),
    "single": (ogr.OFTReal, ogr.OFSTFloat32, [0.1, None]),
}
if Qgis.QGIS_VERSION_INT >= 34400:  # QGIS 3.22 cannot write such a field
    OTHERS["json"] = (ogr.OFTString, ogr.OFSTJSON, ['{"a": [1, 2]}', None, '{"b": "c"}'])
SHAPES = {
    "none": (ogr.wkbNone, [None]),
    "points": (ogr.wkbPoint, ["POINT (1 2)", None, "POINT (3.1 -4.7)", "POINT EMPTY"]),
    "measured points": (ogr.wkbMultiPointM, ["MULTIPOINT M (1 2 3,4 5 6)", "MULTIPOINT M EMPTY"]),
    "no places": (ogr.wkbLineString, [None]),
    "high points": (ogr.wkbPoint25D, ["POINT Z (1 2 3)", "POINT Z (4 5 0)"]),
    "measured lines": (ogr.wkbLineStringZM, ["LINESTRING ZM (0 0 1 2,5 5 3 4)", "LINESTRING ZM (1 0 1 2,7 5 3 4)"]),
    "polygons": (ogr.wkbPolygon, [square(0, 0), "POLYGON EMPTY", None, square(100.1, 0)]),
    "parts": (
        ogr.wkbMultiPolygon,
        [
            "MULTIPOLYGON (((0 0,9 0,9 9,0 0),(5 1,8 1,8 4,5 1)),((20 0,21 0,21 1,20 0)))",
            "MULTIPOLYGON (((0 0,0 9,-9 9,0 0)))",
        ],
    ),
}


def make_package(path, shapes="polygons", fields=PLAIN, count=12, key="fid"):
    """Its ids have gaps, and the values of each field come round in turn."""
    (kind, wkts), crs = SHAPES.get(shapes, shapes), osr.SpatialReference()
    crs.ImportFromEPSG(32633)
    package = gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
    package.CreateLayer("first", crs).CreateField(ogr.FieldDefn("v", ogr.OFTReal))
    layer = package.CreateLayer("the table", crs, kind, [f"FID={key}"])
    fields = {"v": (ogr.OFTReal, ogr.OFSTNone, list(range(count))), **fields}
    for name, (field_type, subtype, _) in fields.items():
        field = ogr.FieldDefn(name, field_type)
        field.SetSubType(subtype)
        layer.CreateField(field)
    layer.StartTransaction()
    for row in range(count):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetFID(3 * row + 2 + 2**40 * (row == count - 1))
        for name, (*_, values) in fields.items():
            if isinstance(value := values[row % len(values)], bytes):
                feature.SetFieldBinaryFromHexString(name, value.hex())
            elif value is not None:
                feature.SetField(name, value)
        if wkt := wkts[row % len(wkts)]:
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return f"{path}|layername=the table"


def shown(layer, names, request=None):
    """What a user sees of these fields and of the geometry."""
    return [
        (
            None if feature.geometry().isEmpty() else feature.geometry().asWkt(),
            [None if is_null(feature[name]) else (type(feature[name]), feature[name]) for name in names],
        )
        for feature in layer.getFeatures(request or QgsFeatureRequest())
    ]


def query(path, statement):
    with closing(sqlite3.connect(path)) as package, package:
        return package.execute(statement).fetchall()


def breaches(path):
    """What GDAL's validator holds against a GeoPackage. For rule 152 it reads the wrong bit, and fails GDAL's own."""
    found = validate_gpkg.check(str(path), abort_at_first_error=False, extra_checks=True)
    return [breach for breach in found if breach[0] != 152]


@pytest.fixture
def used(monkeypatch):
    """Which of the two ways in bulk the runs have taken."""
    ways, read, insert = set(), features.read_package, sinks.insert

    def reading(*arguments):
        parts = read(*arguments)
        ways.update(["read"] * bool(parts))
        return parts

    monkeypatch.setattr(features, "read_package", reading)
    monkeypatch.setattr(sinks, "insert", lambda *arguments: (ways.add("write"), insert(*arguments)))
    return ways


@pytest.mark.parametrize("key", ["fid", "id"])
@pytest.mark.parametrize("shapes", SHAPES)
def test_both_ways_give_the_same_package(shapes, key, used, tmp_path, monkeypatch):
    source, paths = make_package(tmp_path / "in.gpkg", shapes, key=key), [tmp_path / way / "it's.gpkg" for way in "ab"]
    bulk = reopen(cluster("kmeans", source, ["v"], 2, OUTPUT=paths[0]))
    assert used == {"read", "write"}
    monkeypatch.setattr(features, "read_package", lambda *_: [])
    monkeypatch.setattr(sinks, "can_insert", lambda _: False)
    general, given = reopen(cluster("kmeans", source, ["v"], 2, OUTPUT=paths[1])), reopen(source)
    assert shown(bulk, given.fields().names()) == shown(given, given.fields().names())
    assert shown(bulk, general.fields().names()) == shown(general, general.fields().names())
    assert (bulk.extent(), bulk.crs(), bulk.wkbType()) == (general.extent(), general.crs(), general.wkbType())
    for statement in (
        "SELECT type, name, sql FROM sqlite_master ORDER BY name",
        "SELECT * FROM gpkg_ogr_contents ORDER BY table_name",
        "SELECT * FROM sqlite_sequence ORDER BY name",
        "SELECT * FROM gpkg_geometry_columns",
    ):
        assert query(paths[0], statement) == query(paths[1], statement)
    assert query(paths[0], "PRAGMA integrity_check") == [("ok",)]
    if shapes != "none":
        assert query(paths[0], "SELECT rtreecheck('rtree_it''s_geom')") == [("ok",)]
        indexed = """SELECT id FROM "rtree_it's_geom" ORDER BY id"""
        assert query(paths[0], indexed) == query(paths[1], indexed)


@pytest.mark.parametrize("shapes", SHAPES)
def test_the_package_keeps_to_the_standard(shapes, used, tmp_path):
    source = make_package(tmp_path / "in.gpkg", shapes, {name: PLAIN[name] for name in ("big", "day", "flag")})
    cluster("kmeans", source, ["v"], 2, OUTPUT=tmp_path / "out.gpkg")
    assert "write" in used
    assert not breaches(tmp_path / "out.gpkg")


@pytest.mark.parametrize("output", ["memory:", "out.gpkg"])
@pytest.mark.parametrize(
    ("shapes", "other"),
    [
        *(("polygons", name) for name in OTHERS),
        ((ogr.wkbMultiPolygon, (square(0, 0), "MULTIPOLYGON (((0 0,0 9,-9 9,0 0)))")), None),
        ((ogr.wkbCompoundCurve, ("COMPOUNDCURVE (CIRCULARSTRING (0 0,1 1,2 0))",)), None),
    ],
)
def test_other_fields_and_geometries_come_through_too(shapes, other, output, used, tmp_path):
    source = reopen(make_package(tmp_path / "in.gpkg", shapes, {**PLAIN, **({other: OTHERS[other]} if other else {})}))
    result = cluster("kmeans", source, ["v"], 2, OUTPUT=output if output == "memory:" else tmp_path / output)
    names = source.fields().names()
    if output != "memory:":
        result, source = reopen(result), reopen(save(source, tmp_path / "saved.gpkg"))
    assert shown(result, names) == shown(source, names)
    assert "read" not in used


@pytest.mark.parametrize(
    "change",
    [
        "\"it's \"\"text\"\"\" = CAST(x'41ff42' || printf('%.3000c', 'x') AS TEXT)",
        "day = '2020-02-30'",
        "day = '2020/02/03'",
        '"it\'s ""text""" = CAST(x\'410042\' AS TEXT)',
        '"it\'s ""text""" = CAST(x\'efbbbf41\' AS TEXT)',
        "day = '2020-02-03T10:00:00'",
        "flag = 7",
        "small = 5000000000",
        "big = 1e30, real = x'00'",
        "real = 'n/a', small = 1.5, big = '12 apples'",
    ],
)
def test_values_that_do_not_fit_their_field_are_read_as_qgis_reads_them(change, tmp_path):
    source = make_package(tmp_path / "in.gpkg", "none", count=3000)
    query(tmp_path / "in.gpkg", f'UPDATE "the table" SET {change} WHERE fid = 2')
    names = reopen(source).fields().names()
    assert shown(cluster("kmeans", source, ["v"], 2), names) == shown(reopen(source), names)


@pytest.mark.parametrize("name", ["V ", "a.b", "OGC_FID", "rowid", "select", "a, b", "x'00'", "Žďár", "geometry", "1"])
def test_odd_names_of_fields(name, used, tmp_path):
    source = reopen(make_package(tmp_path / "in.gpkg", fields={name: PLAIN["big"], f"{name}_": PLAIN["day"]}))
    result, names = cluster("kmeans", source, ["v"], 2, OUTPUT=tmp_path / "out.gpkg"), source.fields().names()
    assert shown(reopen(result), names) == shown(source, names)
    assert "write" in used


@pytest.mark.parametrize(
    "keys", [[0, 5, 9], [-1, 2, 3], [3, 2, 1], [1, 1, 2], [1, None, 3], [1.5, 2.0, 3.0], list("abc")]
)
def test_a_field_called_fid_keeps_its_values_and_their_order(keys, tmp_path):
    layer = make_layer(points([(0, 0), (10, 0), (20, 0)]), FID=keys, fid=[1, 2, 3], v=[1, 2, 9])
    result = reopen(cluster("kmeans", layer, ["v"], 2, OUTPUT=tmp_path / "out.gpkg"))
    assert (column(result, "FID"), column(result, "v")) == (keys, [1, 2, 9])
    assert [found["v"] for found in result.getFeatures(QgsRectangle(9, -1, 11, 1))] == [2]


def test_a_field_with_coded_values_gives_its_codes(tmp_path):
    source = make_package(tmp_path / "in.gpkg")
    package = gdal.OpenEx(str(tmp_path / "in.gpkg"), gdal.OF_UPDATE)
    package.AddFieldDomain(ogr.CreateCodedFieldDomain("uses", "", ogr.OFTInteger, 0, {"3": "farm", "7": "wood"}))
    field = ogr.FieldDefn("use", ogr.OFTInteger)
    field.SetDomainName("uses")
    package.GetLayer("the table").CreateField(field)
    package.ExecuteSQL('UPDATE "the table" SET use = 3 + 2 * (fid % 3) WHERE fid > 2')
    del package
    result = cluster("kmeans", source, ["v"], 2, OUTPUT=tmp_path / "out.gpkg")
    assert column(reopen(result), "use") == column(reopen(source), "use")


@pytest.mark.parametrize(
    "select",
    [
        'SELECT fid, geom, v, big FROM "the table" WHERE v > 2 ORDER BY v DESC',
        'SELECT geom, v, big, v / 2 AS half FROM "the table"',
        'SELECT a.fid, a.geom, a.v, b.big FROM "the table" a, "the table" b WHERE b.v < 2',
        'SELECT b.fid, a.geom, a.v FROM "the table" a LEFT JOIN "the table" b ON b.v = a.v + 3',
    ],
    ids=["sorted", "no key", "repeated keys", "empty keys"],
)
def test_both_ways_read_a_view_alike(select, tmp_path, monkeypatch):
    make_package(path := tmp_path / "in.gpkg")
    for statement in (
        f"CREATE VIEW seen AS {select}",
        "INSERT INTO gpkg_contents (table_name, data_type, srs_id) VALUES ('seen', 'features', 32633)",
        "INSERT INTO gpkg_geometry_columns VALUES ('seen', 'geom', 'POLYGON', 32633, 0, 0)",
    ):
        query(path, statement)
    view = reopen(f"{path}|layername=seen")
    names, bulk = view.fields().names(), cluster("kmeans", view, ["v"], 2)
    monkeypatch.setattr(features, "read_package", lambda *_: [])
    assert shown(bulk, names) == shown(cluster("kmeans", view, ["v"], 2), names)


def test_saved_edits_that_are_still_in_the_write_ahead_log_count(used, tmp_path):
    source = make_package(tmp_path / "in.gpkg")
    layer, writer = reopen(source), gdal.OpenEx(str(tmp_path / "in.gpkg"), gdal.OF_UPDATE)
    writer.ReleaseResultSet(writer.ExecuteSQL("PRAGMA journal_mode = WAL"))
    writer.ExecuteSQL('UPDATE "the table" SET v = 100 WHERE fid = 5')
    assert (tmp_path / "in.gpkg-wal").stat().st_size
    assert column(cluster("kmeans", layer, ["v"], 2), "v")[:3] == [0, 100, 2]
    assert used == {"read"}
    edit(layer)
    assert layer.commitChanges()
    names = layer.fields().names()
    assert shown(cluster("kmeans", layer, ["v"], 2), names) == shown(layer, names)


def edit(layer):
    layer.startEditing()
    layer.changeAttributeValue(5, 1, 100.0)
    layer.changeGeometry(8, QgsGeometry.fromWkt(square(900, 0)))


def join(layer):
    other, info = make_layer(3, key=[2, 5, 8], extra=["a", "b", "c"]), QgsVectorLayerJoinInfo()
    info.setJoinLayer(QgsProject.instance().addMapLayer(other))
    info.setJoinFieldName("key")
    info.setTargetFieldName("fid")
    assert layer.addJoin(info)


@pytest.mark.parametrize(
    "change",
    [
        edit,
        join,
        lambda layer: layer.setSubsetString("v > 3"),
        lambda layer: layer.addExpressionField("v * 2", new_field("twice", float)),
    ],
    ids=["edit", "join", "filter", "virtual field"],
)
def test_the_layer_counts_and_not_its_file(change, used, tmp_path):
    layer = QgsProject.instance().addMapLayer(reopen(make_package(tmp_path / "in.gpkg")))
    change(layer)
    names = layer.fields().names()
    assert shown(reopen(cluster("kmeans", layer, ["v"], 2, OUTPUT=tmp_path / "out.gpkg")), names) == shown(layer, names)
    assert used == {"write"}
    layer.rollBack()
    QgsProject.instance().clear()


def test_a_selection_or_a_limit_counts(tmp_path):
    layer = QgsProject.instance().addMapLayer(reopen(make_package(tmp_path / "in.gpkg")))
    layer.selectByIds([11, 2, 8])
    for options, values in (({"selectedFeaturesOnly": True}, [0, 2, 3]), ({"featureLimit": 4}, [0, 1, 2, 3])):
        source = QgsProcessingFeatureSourceDefinition(layer.id(), **options)
        assert column(cluster("kmeans", source, ["v"], 2), "v") == values
    QgsProject.instance().clear()


@pytest.mark.parametrize("count", [2, 51, 52, 6000])
def test_the_index_finds_what_a_search_of_all_finds_also_after_edits(count, used, tmp_path):
    random, path = np.random.default_rng(count), tmp_path / "out.gpkg"
    places = random.normal(size=(count, 2)) * 1000 + 5e6
    source = save(make_layer(points(places), v=random.random(count)), tmp_path / "in.gpkg")
    layer = reopen(cluster("kmeans", source, ["v"], 2, OUTPUT=path))
    assert used == {"read", "write"}
    assert not breaches(path)
    added = QgsFeature(layer.fields())
    added.setGeometry(QgsGeometry.fromWkt("Point(5000000 5000000)"))
    for _ in range(2):
        assert query(path, "SELECT rtreecheck('rtree_out_geom')") == [("ok",)]
        spots = {feature.id(): feature.geometry().asPoint() for feature in layer.getFeatures()}
        assert len(spots) == layer.featureCount()
        for x, y, size in zip(*places[:12].T, [1e-6, 300, 5000] * 4):
            box = QgsRectangle(x - size, y - size, x + size, y + size)
            assert {found.id() for found in layer.getFeatures(box)} == {
                fid for fid in spots if box.contains(spots[fid])
            }
        assert layer.dataProvider().changeGeometryValues({max(spots): added.geometry(), min(spots): added.geometry()})
        assert layer.dataProvider().deleteFeatures(list(spots)[::2])
        assert layer.dataProvider().addFeatures([added] * 60)[0]


@pytest.mark.parametrize("suffix", ["csv", "geojson"])
def test_a_text_format_takes_dates_blobs_and_long_text(suffix, tmp_path):
    fields = {"note": PLAIN['it\'s "text"'], "day": PLAIN["day"], "blob": OTHERS["blob"], "moment": OTHERS["moment"]}
    source = reopen(make_package(tmp_path / "in.gpkg", "high points", fields))
    result = reopen(cluster("kmeans", source, ["v"], 2, OUTPUT=tmp_path / f"out.{suffix}"))
    assert column(result, "note")[2::4] == column(source, "note")[2::4]


def test_two_temporary_layers_of_one_run_are_independent():
    result = run("kmeans", planted(4)[0], ["a"], CLUSTERS=2, OUTPUT_DISTANCE="memory:")
    first, second, names = result["OUTPUT"], result["OUTPUT_DISTANCE"], result["OUTPUT"].fields().names()
    before = shown(first, names)
    assert shown(second, names) == before
    assert second.dataProvider().changeAttributeValues({1: {0: 99.0}})
    assert second.dataProvider().deleteFeatures([2])
    assert shown(first, names) == before != shown(second, names)


@pytest.mark.parametrize("output", ["memory:", "a.gpkg", "a.shp", "a.geojson", "table"])
def test_aliases_carry_over(output, tmp_path):
    layer = make_layer(points([(0, 0), (1, 1)]), plain=[1, 2], income_per_head=[3, 4])
    layer.setFieldAlias(1, "Příjem")
    table = f"ogr:dbname='{tmp_path / 'all.gpkg'}' table=\"t\" (geom)"
    result = cluster(
        "kmeans", layer, ["plain"], 2, OUTPUT={"memory:": output, "table": table}.get(output, tmp_path / output)
    )
    fields = (result if output == "memory:" else reopen(result)).fields()
    assert {field.name()[:10]: field.alias() for field in fields if field.alias()} == {"income_per": "Příjem"}


def test_cells_keep_every_value_and_its_type():
    kinds = [[1, None], [2.5, None], [None], [True], [2**64], ["a", 1], [[1, 2], [3, 4]], [{"a": 1}, None]]
    for one in kinds:
        for other in kinds:
            assert repr(joined([as_cells(one), as_cells(other)]).tolist()) == repr(one + other)
