"""Whole tools, GeoPackage to GeoPackage, beside a plain copy of the layer.

The copy is `native:addautoincrementalfield`. Each tool writes `OUTPUT` only, unless the row names more.
"""

from __future__ import annotations

import atexit
import os
import shutil
import sqlite3
import struct
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.spatial import Voronoi

import spatial_clustering

from ..harness import Row, in_child
from ..inputs import REAL_LAYERS, generate

FOLDER = Path(tempfile.mkdtemp(prefix="spatial-clustering-"))
atexit.register(shutil.rmtree, FOLDER, ignore_errors=True)
FIELDS = [f"f{index}" for index in range(6)]
COPY = "native:addautoincrementalfield"
MAIN, KMEANS = "spatialclustering:spatialhierarchical", "spatialclustering:kmeans"
TEN_CLUSTERS = {"FIELDS": FIELDS, "CLUSTERS": 10}
MODEL = FOLDER / "model.json"
POINT, POLYGON = 1, 3  # in WKB
UTM = 32633
RUNNING = ExitStack()


def package(name, make):
    """The path of a GeoPackage, made once. `make` gives the geometry type, the WKB, and the fields by their names."""
    from osgeo import ogr, osr

    path = FOLDER / f"{name}.gpkg"
    if path.exists():
        return str(path)
    ogr.UseExceptions()
    kind, wkbs, columns = make()
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(UTM)
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = dataset.CreateLayer(name, crs, kind, ["SPATIAL_INDEX=NO"])
    for field in columns:
        layer.CreateField(ogr.FieldDefn(field, ogr.OFTReal))
    del layer, dataset
    # Plain SQL, since GDAL's bindings take minutes over millions of features.
    header = b"GP\0\1" + struct.pack("<i", UTM)
    rows = zip((header + wkb for wkb in wkbs), *(column.astype(float).data for column in columns.values()))
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany(f"INSERT INTO {name} VALUES (NULL, ?{', ?' * len(columns)})", rows)
    return str(path)


def in_utm(places):
    return (places * 100_000 + [450_000, 5_000_000]).astype("<f8")


def polygon(corners):
    return struct.pack("<BIII", 1, POLYGON, 1, len(corners) + 1) + corners.tobytes() + corners[0].tobytes()


def named(values):
    return {f"f{index}": column for index, column in enumerate(values.T)}


def thiessen_layer(count):
    """The Thiessen cells of the standard input, with nine fields and the number of a square district."""

    def make():
        sample = generate(count, fields=10)
        ring = np.linspace(0, 2 * np.pi, 4 * int(count**0.5), endpoint=False)
        cells = Voronoi(np.vstack([sample.places, 0.5 + 0.75 * np.column_stack([np.cos(ring), np.sin(ring)])]))
        corners, districts = in_utm(cells.vertices), np.floor(3 * sample.places) @ [1, 3]
        wkbs = (polygon(corners[cells.regions[region]]) for region in cells.point_region[:count])
        return POLYGON, wkbs, {**named(sample.values[:, :9]), "district": districts}

    return package(f"cells_{count}", make)


def point_layer(count):
    def make():
        sample = generate(count)
        wkbs = (struct.pack("<BI", 1, POINT) + place.tobytes() for place in in_utm(sample.places))
        return POINT, wkbs, named(sample.values)

    return package(f"points_{count}", make)


def scattered_squares():
    """200 by 200 squares, each with one of ten values at random."""

    def make():
        corners = np.argwhere(np.ones((200, 200)))[:, None] + [[0, 0], [1, 0], [1, 1], [0, 1]]
        values = np.random.default_rng(0).integers(10, size=len(corners))
        return POLYGON, map(polygon, in_utm(corners / 200)), {"f0": values}

    return package("squares", make)


def with_model(make_input):
    """The same input, once k-means has saved a model of a smaller layer."""
    if not MODEL.exists():
        in_child(lambda: in_script(KMEANS, {**TEN_CLUSTERS, "OUTPUT_MODEL": MODEL.name}, medium())())
    return make_input()


def parameters(source, settings):
    files = {name: str(FOLDER / value) for name, value in settings.items() if name.startswith("OUTPUT")}
    return {"INPUT": source, "OUTPUT": str(FOLDER / "out.gpkg"), **settings, **files}


def rows_written():
    with closing(sqlite3.connect(FOLDER / "out.gpkg")) as package:
        return package.execute("select count(*) from out").fetchone()[0]


def start_qgis():
    from spatial_clustering.provider.standalone import qgis_running

    RUNNING.enter_context(qgis_running())
    return import_module("processing")


def in_script(tool, settings, source):
    processing = start_qgis()
    return lambda: processing.run(tool, parameters(source, settings)) and rows_written()


def in_qgis_process(tool, settings, source):
    wrapper = shutil.which("qgis_process")
    program = shutil.which(f"{wrapper}.bin") or wrapper
    profile = {
        "QGIS_PLUGINPATH": str(Path(spatial_clustering.__file__).parents[1]),
        "QGIS_CUSTOM_CONFIG_PATH": str(FOLDER),
    }
    execute = partial(subprocess.run, env={**os.environ, **profile}, capture_output=True)
    execute([program, "plugins", "enable", "spatial_clustering"])
    given = parameters(source, settings)
    words = [
        f"{name}={one}" for name, value in given.items() for one in (value if isinstance(value, list) else [value])
    ]
    return lambda: execute([program, "run", tool, "--", *words], check=True) and rows_written()


def row(job, make_input, tool=MAIN, route=in_script, within=None, megabytes=None, quick=False, **settings):
    """`within` is the most time that it may take, in copies."""
    ours, copy = partial(route, tool, {**TEN_CLUSTERS, **settings}), partial(route, COPY, {})
    return Row(job, make_input, ours, "copy", copy, same_rows, within and 1 / within, megabytes, quick)


def classifying(job, make_input, **options):
    return row(job, partial(with_model, make_input), "spatialclustering:classify", MODEL_FILE=str(MODEL), **options)


def profiling(job, make_input, **options):
    return row(job, make_input, "spatialclustering:profile", GROUP_FIELD="district", **options)


def dissolving(source):
    """Only the stages of the run that dissolve and write the clusters are timed."""
    from qgis.core import QgsProcessingFeedback

    class Clock(QgsProcessingFeedback):
        def setProgressText(self, text):
            if text == "Dissolving":
                self.start = time.perf_counter()

    def call():
        clock = Clock()
        processing.run(KMEANS, parameters(source, settings), feedback=clock)
        return SimpleNamespace(seconds=time.perf_counter() - clock.start, areas=areas_in("clusters.gpkg"))

    processing, settings = start_qgis(), {"FIELDS": ["f0"], "CLUSTERS": 10, "OUTPUT_CLUSTERS": "clusters.gpkg"}
    return call


def dissolving_natively(source):
    def call():
        start = time.perf_counter()
        processing.run("native:dissolve", parameters(source, {"FIELD": ["f0"]}))
        return SimpleNamespace(seconds=time.perf_counter() - start, areas=areas_in("out.gpkg"))

    processing = start_qgis()
    return call


def areas_in(name):
    from qgis.core import QgsVectorLayer

    return sorted(feature.geometry().area() for feature in QgsVectorLayer(str(FOLDER / name)).getFeatures())


def same_rows(source, ours, theirs):
    return ours == theirs, f"{ours:,} features written"


def loading(with_plugin):
    def side(_):
        from qgis.core import QgsApplication

        start = time.perf_counter()
        side.application = QgsApplication([], False)
        side.application.initQgis()
        if with_plugin:
            start = time.perf_counter()
            side.plugin = spatial_clustering.classFactory(None)
            side.plugin.initProcessing()
        seconds = time.perf_counter() - start
        return lambda: SimpleNamespace(seconds=seconds)

    return side


small, medium, large, million = (partial(thiessen_layer, count) for count in (100, 10_000, 100_000, 1_000_000))
DIALOG = {"OUTPUT_DISTANCE": "distance.gpkg", "OUTPUT_REPORT": "report.html"}
ROWS = [
    Row(
        "loading the plugin",
        lambda: None,
        loading(True),
        "starting QGIS's core",
        loading(False),
        lambda _, ours, theirs: (True, "under 50 ms" if ours.seconds < 0.05 else "**over 50 ms**"),
        quick=True,
    ),
    row("main job, 100,000 polygons", large, within=3.5, quick=True),
    row("main job, 100,000 through qgis_process", large, route=in_qgis_process, within=3.5),
    row("100,000 with the grey layer and the report", large, within=7, quick=True, **DIALOG),
    row("main job, 100 polygons", small),
    row("main job, 100 through qgis_process", small, route=in_qgis_process),
    row("main job, 1,000,000 polygons", million, megabytes=1536),
    row("main job, 3,000,000 points", partial(point_layer, 3_000_000), megabytes=4096),
    classifying("classify, 1,000,000 polygons", million, within=2.5),
    classifying("classify, 100", small),
    classifying("classify, 100,000 through qgis_process", large, route=in_qgis_process),
    profiling("profile, 100,000 polygons", large),
    profiling("profile, 100", small),
    profiling("profile, 100,000 through qgis_process", large, route=in_qgis_process),
    Row(
        "dissolving 40,000 squares in scattered clusters",
        scattered_squares,
        dissolving,
        "native:dissolve",
        dissolving_natively,
        lambda _, ours, theirs: (np.allclose(ours.areas, theirs.areas), "the areas of 10 clusters"),
        target=2,
        quick=True,
    ),
    row("100,000 with the tree and dissolved clusters", large, OUTPUT_TREE="tree.gpkg", OUTPUT_CLUSTERS="groups.gpkg"),
    *(
        row(f"{tool}, 100,000", large, f"spatialclustering:{tool}")
        for tool in ("regionalize", "territories", "skater", "hierarchical", "kmeans", "pam", "som")
    ),
    row("territories, 100", small, "spatialclustering:territories"),
    row("regionalize, 100", small, "spatialclustering:regionalize"),
    row("neighbours with links, 100,000", large, "spatialclustering:neighbours", OUTPUT_LINKS="links.gpkg"),
    row("stability with borders, 10,000", medium, "spatialclustering:stability", OUTPUT_BORDERS="borders.gpkg"),
    row("divisive, 10,000", medium, "spatialclustering:divisive"),
]
if REAL_LAYERS.exists():
    england, houses = (partial(str, REAL_LAYERS / name) for name in ("england_lsoa_imd2019.gpkg", "lucas_houses.gpkg"))
    deciles = [f"{topic}_decile" for topic in ("Income", "Employment", "Education", "Health", "Crime")]
    addresses = {"FIELDS": ["yrbuilt"], "LINKAGE": 1, "CUT": 2, "THRESHOLD": 20}
    ROWS += [
        row("England, smoothed deciles", england, "spatialclustering:smooth", FIELDS=deciles, GROUP_FIELD="IMD_decile"),
        row("25,357 addresses, territories with areas", houses, "spatialclustering:territories", OUTPUT_AREAS="a.gpkg"),
        row("England, 32,844 areas, with the dialog's outputs", england, FIELDS=deciles, **DIALOG),
        row("25,357 addresses, 50 m band, cut by means", houses, NEIGHBOURS=4, BAND=50, **addresses),
    ]
