"""Whole tools on addresses with many features on each spot, beside as many separate points."""

from functools import partial

import numpy as np

from ..harness import Row
from ..inputs import generate
from .tools import FIELDS, FOLDER, in_script, same_rows

SIDE = 10_000  # metres
BAND = 4


def address_layer(count, on_a_spot):
    """The path of a GeoPackage with the standard input, in which each point has moved to its nearest spot."""
    from osgeo import ogr, osr
    from scipy.spatial import cKDTree

    path = FOLDER / f"addresses_{count}_{on_a_spot}.gpkg"
    if path.exists():
        return str(path)
    ogr.UseExceptions()
    sample = generate(count)
    spots = sample.places[: count // on_a_spot]
    places = spots[cKDTree(spots).query(sample.places)[1]] * SIDE + [450_000, 5_000_000]
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32633)
    package = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = package.CreateLayer("addresses", crs, ogr.wkbPoint)
    for name in FIELDS:
        layer.CreateField(ogr.FieldDefn(name, ogr.OFTReal))
    layer.StartTransaction()
    for (x, y), values in zip(places.tolist(), sample.values.tolist()):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT ({x} {y})"))
        for index, value in enumerate(values):
            feature.SetField(index, value)
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return str(path)


def row(count, on_a_spot, tool="spatialhierarchical", rule="Thiessen", quick=False):
    def side(crowd, layers):
        # On either layer, the band reaches about ten other spots.
        band = {"NEIGHBOURS": BAND, "BAND": SIDE * np.sqrt(10 * crowd / (np.pi * count)).item(), "ISLANDS": 2}
        settings = band if rule == "band" else {}
        return in_script(f"spatialclustering:{tool}", {"FIELDS": FIELDS, "CLUSTERS": 10, **settings}, layers[crowd])

    return Row(
        f"{tool}, {rule}, {count:,} with {on_a_spot:,} a spot",
        lambda: {crowd: address_layer(count, crowd) for crowd in (1, on_a_spot)},
        partial(side, on_a_spot),
        "separate points",
        partial(side, 1),
        same_rows,
        target=1 / 3,
        quick=quick,
    )


ROWS = [
    row(30_000, 120, quick=True),
    row(30_000, 120, rule="band"),
    row(30_000, 120, "territories"),
    row(50_000, 1_000),
]
