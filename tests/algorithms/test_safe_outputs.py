"""Outputs are all or nothing: whatever ends a run, earlier files and tables stay as they were."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRemappingSinkDefinition,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from layers import column, drawn_colours, make_layer, planted, square, squares, with_rate
from running import CancelAt, cluster, refusal, reopen, run, save

ABC = ["a", "b", "c"]
FORMATS = ["gpkg", "shp", "geojson", "csv", "xlsx", "ods", "sqlite", "fgb", "gml", "tab"]


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def table_in(path, name):
    return f"ogr:dbname='{path}' table=\"{name}\" (geom)"


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return hash(tuple(database.iterdump()))


@contextmanager
def file_size_limit(size):
    """Stands in for a full disk."""
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture(scope="module")
def grid():
    return planted(40)[0]


@pytest.mark.parametrize("suffix", FORMATS)
def test_full_disk_is_an_error_and_spares_the_earlier_output(suffix, grid, tmp_path, capfd):
    path = tmp_path / f"out.{suffix}"
    cluster("kmeans", grid, ABC, 4, OUTPUT=path)
    before = contents(tmp_path)
    for share in (0.3, 0.6, 0.9, 0.99):
        with capfd.disabled(), file_size_limit(int(share * max(map(len, before.values())))):
            message = refusal("kmeans", grid, ABC, CLUSTERS=4, OUTPUT=path)
        assert "disk may" in message
        assert contents(tmp_path) == before


def test_full_disk_spares_a_package_and_a_report(grid, tmp_path, capfd):
    path, report = Path(save(grid, tmp_path / "all.gpkg")), tmp_path / "report.html"
    cluster("kmeans", planted(4)[0], ABC, 2, OUTPUT=table_in(path, "result"), OUTPUT_REPORT=report)
    tables, page = dump(path), report.read_bytes()
    with capfd.disabled(), file_size_limit(int(1.5 * path.stat().st_size)):  # room for each draft, but not for both
        both = {"OUTPUT": table_in(path, "result"), "OUTPUT_DISTANCE": table_in(path, "other")}
        assert "another program may be writing" in refusal("kmeans", grid, ABC, **both)
        assert "disk may" in refusal("kmeans", grid, ABC, OUTPUT_REPORT=report)
    assert (dump(path), report.read_bytes(), sorted(tmp_path.iterdir())) == (tables, page, [path, report])


@pytest.mark.parametrize("suffix", FORMATS)
def test_cancel_or_a_later_failure_spares_every_earlier_output(suffix, tmp_path):
    files = {"OUTPUT": tmp_path / f"a.{suffix}", "OUTPUT_REPORT": tmp_path / "r.html"}
    layer = make_layer(squares(1, 4), v=[1, 2, 8, 9], text=["x" * 300] * 4)
    run("kmeans", planted(4)[0], ABC, **files)
    before = contents(tmp_path)
    assert "Cancelled" in refusal("kmeans", planted(5)[0], ABC, feedback=CancelAt("Writing the report"), **files)
    assert "cannot hold" in refusal("kmeans", layer, ["v"], CLUSTERS=2, OUTPUT_DISTANCE=tmp_path / "b.shp", **files)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("kind", ["gpkg", "sqlite", "spatialite"])
def test_tables_in_a_file_are_replaced_together_or_not_at_all(kind, tmp_path):
    path = tmp_path / f"all.{kind.replace('spatialite', 'db')}"
    prefix = "spatialite://" if kind == "spatialite" else "ogr:"
    tables = {name: f"{prefix}dbname='{path}' table=\"{name} é\" (geom)" for name in ("OUTPUT", "OUTPUT_DISTANCE")}
    run("kmeans", planted(4)[0], ABC, CLUSTERS=2, **tables)
    with closing(sqlite3.connect(path)) as database:
        database.execute('create view mine as select a from "OUTPUT é"')
    before = path.read_bytes()
    cancelled = {"feedback": CancelAt("Writing the report"), "OUTPUT_REPORT": tmp_path / "r.html"}
    refusal("kmeans", planted(6)[0], ABC, **tables, **cancelled)
    assert contents(tmp_path) == {Path(path.name): before}
    run("kmeans", planted(6)[0], ABC, CLUSTERS=4, **tables)
    opened = tables["OUTPUT"].replace(prefix, ""), kind
    result = QgsVectorLayer(opened[0], "", kind) if kind == "spatialite" else reopen(f"{path}|layername=OUTPUT é")
    assert all(feature.geometry().area() == 10_000 for feature in result.getFeatures())
    assert (len(column(result, "CLUSTER_ID")), len(set(drawn_colours(result)))) == (36, 4)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("select count(*) from mine").fetchone() == (36,)


def test_a_table_large_enough_for_gdal_to_index_it_on_a_thread(tmp_path, monkeypatch):
    monkeypatch.setenv("OGR_GPKG_THREADED_RTREE_AT_FIRST_FEATURE", "YES")
    path = save(planted(4)[0], tmp_path / "all.gpkg")
    result = reopen(cluster("kmeans", planted(101)[0], ABC, 2, OUTPUT=table_in(path, "large")))
    assert len(list(result.getFeatures(result.extent()))) == 101**2
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("select count(*) from rtree_large_geom").fetchone() == (101**2,)


KILLED = """
import os, sys
from spatial_clustering.provider.standalone import qgis_running
with qgis_running():
    from running import Log, run
    class Killer(Log):
        stage = ""
        def setProgressText(self, text):
            self.stage = text
    log = Killer()
    shares = []
    def step(share):
        shares.extend([share] * (log.stage == "Writing lexical distance"))
        if len(shares) > 1:
            os.kill(os.getpid(), 9)
    log.progressChanged.connect(step)
    run("kmeans", sys.argv[1], ["a"], log, OUTPUT=sys.argv[2], OUTPUT_DISTANCE=sys.argv[3])
"""


def test_killed_run_spares_earlier_outputs_and_the_next_one_tidies_up(tmp_path):
    source, outputs = save(planted(80)[0], tmp_path / "in.gpkg"), [tmp_path / "a.gpkg", tmp_path / "b.csv"]
    files = dict(zip(("OUTPUT", "OUTPUT_DISTANCE"), outputs))
    run("kmeans", planted(4)[0], ABC, **files)
    before, names = [path.read_bytes() for path in outputs], set(tmp_path.iterdir())
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", KILLED, source, *outputs], env=environment).returncode == -9
    assert [path.read_bytes() for path in outputs] == before
    run("kmeans", planted(4)[0], ABC, **files)
    assert set(tmp_path.iterdir()) == names


def open_files():
    return {os.path.realpath(handle) for handle in Path("/proc/self/fd").iterdir()}


@pytest.fixture
def windows(monkeypatch):
    """Renaming fails for a file that is open."""

    def rename(source, target, real=os.rename):
        if {os.path.realpath(source), os.path.realpath(target)} & open_files():
            raise PermissionError(13, "The file is being used by another process")
        real(source, target)

    monkeypatch.setattr(os, "rename", rename)
    monkeypatch.setattr(os, "replace", rename)


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for open files in /proc")
@pytest.mark.parametrize("suffix", FORMATS)
def test_windows_can_move_our_drafts_but_not_an_open_file(suffix, windows, tmp_path):
    package, report = tmp_path / "all.gpkg", tmp_path / "r.html"
    outputs = {"OUTPUT": tmp_path / f"a.{suffix}", "OUTPUT_DISTANCE": table_in(package, "t"), "OUTPUT_REPORT": report}
    for clusters in (2, 3):
        run("kmeans", planted(4)[0], ABC, CLUSTERS=clusters, **outputs)
    before, tables, late = contents(tmp_path), dump(package), CancelAt(None)
    with report.open():
        assert "may have it open" in refusal("kmeans", planted(5)[0], ABC, feedback=late, **outputs)
    assert late.stages == []
    held = []
    late.setProgressText = lambda text: held.append(report.open())
    assert "may have it open" in refusal("kmeans", planted(5)[0], ABC, feedback=late, **outputs)
    for file in held:
        file.close()
    assert dump(package) == tables
    assert {**contents(tmp_path), Path("all.gpkg"): None} == {**before, Path("all.gpkg"): None}


@pytest.mark.parametrize("kind", ["gpkg", "shp", "table"])
def test_earlier_output_may_be_open_in_the_project(kind, tmp_path):
    destination = table_in(tmp_path / "a.gpkg", "t") if kind == "table" else tmp_path / f"a.{kind}"
    earlier = QgsProject.instance().addMapLayer(reopen(cluster("kmeans", planted(4)[0], ABC, 2, OUTPUT=destination)))
    assert len(column(earlier, "a")) == 16
    later = reopen(cluster("kmeans", planted(6)[0], ABC, 4, OUTPUT=destination))
    assert (len(column(later, "a")), len(set(drawn_colours(later)))) == (36, 4)
    QgsProject.instance().removeMapLayer(earlier)


def test_index_of_an_earlier_shapefile_goes_with_it(tmp_path):
    assert (
        reopen(cluster("kmeans", planted(4)[0], ABC, 2, OUTPUT=tmp_path / "a.shp")).dataProvider().createSpatialIndex()
    )
    cluster("kmeans", planted(6)[0], ABC, 2, OUTPUT=tmp_path / "a.shp")
    assert not (tmp_path / "a.qix").exists()


def test_appending_is_refused_at_once(tmp_path):
    path = Path(cluster("kmeans", planted(4)[0], ABC, 2, OUTPUT=tmp_path / "a.gpkg"))
    before, output = path.read_bytes(), QgsProcessingOutputLayerDefinition(str(path))
    output.setRemappingDefinition(QgsRemappingSinkDefinition())
    assert "cannot be appended" in refusal("kmeans", planted(4)[0], ABC, OUTPUT=output)
    assert path.read_bytes() == before


def test_input_opened_through_a_folder_or_an_archive_is_protected(tmp_path):
    path = save(planted(4)[0], tmp_path / "r.shp")
    before = contents(tmp_path)
    sources = [f"{tmp_path}|layername=r", str(tmp_path), f"{tmp_path}|subset=select * from r"]
    for source in sources:
        for output in (path, tmp_path / "r.SHP".lower()):
            assert "would overwrite" in refusal("kmeans", reopen(source), ABC, OUTPUT=output)
    assert contents(tmp_path) == before
    assert len(reopen(cluster("kmeans", reopen(sources[0]), ABC, 2, OUTPUT=tmp_path / "s.shp"))) == 16
    text = save(planted(4)[0], tmp_path / "t.csv")
    for source in (reopen(f"CSV:{text}"), QgsVectorLayer(f"{Path(text).as_uri()}?geomType=none", "", "delimitedtext")):
        assert "would overwrite" in refusal("kmeans", source, ABC, OUTPUT=text)


def test_table_under_a_view_or_a_query_is_protected(tmp_path):
    path = save(planted(10)[0], tmp_path / "base.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("create view part as select fid, a, b, c from base where a > 1")
        database.execute("insert into gpkg_contents (table_name, data_type) values ('part', 'attributes')")
    before = dump(path)
    for source in (f"{path}|layername=part", f"{path}|subset=select * from base where a > 1"):
        assert "would overwrite" in refusal("kmeans", reopen(source), ABC, OUTPUT=table_in(path, "BASE"))
    assert dump(path) == before
    assert len(reopen(cluster("kmeans", reopen(f"{path}|layername=part"), ABC, 2, OUTPUT=table_in(path, "new")))) > 40


def test_spatialite_table_is_protected(tmp_path):
    path = tmp_path / "all.sqlite"
    gdal.VectorTranslate(str(path), save(planted(4)[0], tmp_path / "t.gpkg"), datasetCreationOptions=["SPATIALITE=YES"])
    uri, before = f"dbname='{path}' table=\"t\" (geom)", path.read_bytes()
    for source in (QgsVectorLayer(uri, "", "spatialite"), reopen(path)):
        for output in (f"spatialite://{uri}", f"spatialite:{uri}", f"ogr:{uri}", path):
            assert "would overwrite" in refusal("kmeans", source, ABC, OUTPUT=output)
    assert path.read_bytes() == before


def test_style_of_something_else_is_kept(tmp_path):
    save(planted(4)[0], tmp_path / "r.shp")
    for name in ("r", "s", "t_hierarchy"):
        (tmp_path / f"{name}.qml").write_text("mine")
        assert (
            "No style is stored"
            in run("hierarchical", planted(4)[0], ABC, OUTPUT=tmp_path / f"{name[0]}.geojson")["log"]
        )
        assert (tmp_path / f"{name}.qml").read_text() == "mine"
    for clusters in (2, 3):  # a style of ours is replaced, even if its layer has gone
        output = Path(cluster("kmeans", planted(4)[0], ABC, clusters, OUTPUT=tmp_path / "u.geojson"))
        assert len(set(drawn_colours(reopen(output)))) == clusters
        output.unlink()


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "odd",
    ['Žďár, 東京 "x"', "long " * 60 + "end", 2**53 + 1, 2**63 - 1, 1 / 3, 1.5e300, "no geometry"],
    ids=lambda odd: ascii(odd)[:12],
)
def test_everything_is_written_or_the_run_says_what_is_not(odd, suffix, tmp_path):
    kind = {str: "string(400)", int: "long", float: "double"}[type(odd)]
    layer = QgsVectorLayer(f"Polygon?crs=EPSG:32633&field=v:integer&field=odd:{kind}", "", "memory")
    for row in range(3):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([row, odd])
        if row or odd != "no geometry":
            feature.setGeometry(QgsGeometry.fromWkt(square(100 * row, 0)))
        layer.dataProvider().addFeatures([feature])
    try:
        output = reopen(cluster("kmeans", layer, ["v"], 2, OUTPUT=tmp_path / f"out.{suffix}"))
    except Exception as error:
        message = str(error)
    else:
        found = column(output, "odd")
        assert len(found) == 3
        assert type(odd)(found[0]) == (pytest.approx(odd, rel=1e-12) if kind == "double" else odd)
        return
    assert suffix not in ("gpkg", "geojson", "csv", "sqlite")
    assert "Choose a GeoPackage" in message or "another format" in message, message
    assert list(tmp_path.iterdir()) == []


def test_large_ids_fit_a_shapefile(tmp_path):
    layer = QgsVectorLayer("None?field=id:long&field=v:integer", "", "memory")
    for row in range(2):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([2**53 + 1 + row, row])
        layer.dataProvider().addFeatures([feature])
    result = cluster("kmeans", layer, ["v"], 2, OUTPUT=tmp_path / "table.shp")
    assert column(reopen(result), "id") == [2**53 + 1, 2**53 + 2]
    assert ogr.Open(result)


def test_places_that_cannot_be_written_get_a_plain_error(tmp_path, monkeypatch):
    layer = planted(4)[0]
    for output in ("OUTPUT", "OUTPUT_REPORT"):
        assert "cannot be written" in refusal("kmeans", layer, ABC, **{output: "/proc/absent/a.gpkg"})
    assert "virtual file" in refusal("kmeans", layer, ABC, OUTPUT="/vsimem/a.gpkg")
    if "gpkg.zip" in QgsVectorFileWriter.supportedFormatExtensions():
        assert len(reopen(cluster("kmeans", layer, ABC, 2, OUTPUT=tmp_path / "a.gpkg.zip"))) == 16

    def stat(path, *options, real=os.stat, **more):
        if "forbidden" in str(path):
            raise PermissionError(13, "Permission denied")
        if str(path) == "/":  # an absent drive has no root
            raise FileNotFoundError(2, "No such file or directory")
        return real(path, *options, **more)

    monkeypatch.setattr(os, "stat", stat)
    assert "Permission denied" in refusal("kmeans", layer, ABC, OUTPUT=tmp_path / "forbidden" / "a.gpkg")
    assert "no such drive" in refusal("kmeans", layer, ABC, OUTPUT="/absent/a.gpkg")


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv"])
def test_digits_beyond_those_declared_are_kept(suffix, tmp_path):
    layer = with_rate()
    output = reopen(cluster("kmeans", layer, ["rate"], 2, OUTPUT=tmp_path / f"a.{suffix}"))
    assert list(map(float, column(output, "rate"))) == pytest.approx(column(layer, "rate"), rel=1e-12)
