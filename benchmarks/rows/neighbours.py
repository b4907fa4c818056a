"""Neighbours, from geometries in memory to links"""

from __future__ import annotations

import struct
import tempfile
from functools import partial

import numpy as np
from scipy.spatial import Voronoi

from spatial_clustering.core.geometry.ground import Ground
from spatial_clustering.core.geometry.shapes import Shapes
from spatial_clustering.core.neighbours.graph import from_links
from spatial_clustering.core.neighbours.rules import find_neighbours

from ..harness import Row
from ..inputs import REAL_LAYERS, triangulation

SIDE = 100.0  # metres across a typical generated polygon
CORNER = np.array([400_000.0, 5_000_000.0])


def cells(count, edge_vertices=1, displacement=0.0):
    """Thiessen cells of random points, as WKB. Their edges may wind, and every vertex may be displaced."""
    random = np.random.default_rng(0)
    width = SIDE * np.sqrt(count)
    posts = np.arange(-SIDE, width + SIDE, SIDE)
    fences = [np.column_stack([posts, y + random.random(len(posts))]) for y in (-SIDE, width + SIDE)]
    diagram = Voronoi(np.vstack([random.random((count, 2)) * width, *fences, *(fence[:, ::-1] for fence in fences)]))
    steps = np.arange(edge_vertices)[:, None]
    blobs = []
    for region in diagram.point_region[:count]:
        corners = diagram.vertices[diagram.regions[region]][:, None]
        ring = (corners * (edge_vertices - steps) + np.roll(corners, -1, axis=0) * steps).reshape(-1, 2) / edge_vertices
        if edge_vertices > 1:
            ring += 2 * np.sin(ring[:, ::-1] / 3)
        blobs.append(_polygon(ring + CORNER + random.uniform(-displacement, displacement, ring.shape)))
    return blobs


def quadrilaterals(side):
    """A warped grid of side x side polygons."""
    nodes = np.indices((side + 1, side + 1)).T + np.random.default_rng(0).uniform(-0.3, 0.3, (side + 1, side + 1, 2))
    rings = np.stack([nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]], axis=2)
    return [_polygon(ring) for ring in rings.reshape(-1, 4, 2) * SIDE + CORNER]


def _polygon(ring):
    return struct.pack("<BIII", 1, 3, 1, len(ring) + 1) + ring.tobytes() + ring[0].tobytes()


def real_layer(name):
    from osgeo import ogr

    ogr.UseExceptions()
    source = ogr.Open(str(REAL_LAYERS / name))
    return [bytes(feature.GetGeometryRef().ExportToIsoWkb(ogr.wkbNDR)) for feature in source.GetLayer()]


def ours(rule, **settings):
    return lambda blobs: lambda: find_neighbours(Shapes.from_wkb(blobs), Ground(), rule, **settings)


def geos(blobs, distance=0.0):
    """The usual PyQGIS recipe: a spatial index, and each geometry prepared."""
    from qgis.core import QgsGeometry, QgsSpatialIndex

    geometries = [QgsGeometry() for _ in blobs]
    for geometry, blob in zip(geometries, blobs):
        geometry.fromWkb(blob)

    def run():
        index, pairs = QgsSpatialIndex(), []
        for row, geometry in enumerate(geometries):
            box = geometry.boundingBox()
            engine = QgsGeometry.createGeometryEngine(geometry.constGet())
            engine.prepareGeometry()
            for other in index.intersects(box.buffered(distance)):
                shape = geometries[other].constGet()
                if engine.distanceWithin(shape, distance) if distance else engine.intersects(shape):
                    pairs.append((row, other))
            index.addFeature(row, box)
        return from_links(len(blobs), *np.array(pairs).T)

    return run


def geoda(blobs):
    """Queen weights of a shapefile that is already open. They come from shared vertices only."""
    import pygeoda
    from osgeo import ogr

    ogr.UseExceptions()
    with tempfile.TemporaryDirectory() as folder:
        source = ogr.GetDriverByName("ESRI Shapefile").CreateDataSource(f"{folder}/cells.shp")
        layer = source.CreateLayer("cells", geom_type=ogr.wkbPolygon)
        for blob in blobs:
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkb(blob))
            layer.CreateFeature(feature)
        del feature, layer, source
        opened = pygeoda.open(f"{folder}/cells.shp")
    return lambda: round(pygeoda.queen_weights(opened).mean_neighbors() * len(blobs) / 2)


def qhull(blobs):
    xy = Shapes.from_wkb(blobs).xy
    xy = np.unique(xy - xy.mean(axis=0), axis=0)
    return lambda: triangulation(xy).nnz // 2


def same_links(blobs, graph, other):
    return (graph != other).nnz == 0, f"{graph.nnz // 2:,} links; {(graph != other).nnz // 2} differ"


def no_fewer_links(blobs, graph, count):
    return graph.nnz // 2 >= count, f"{graph.nnz // 2:,} links against {count:,}"


QUEEN = ours("queen")
GEOS = "spatial index and GEOS"
CLEAN, DETAILED = partial(cells, 100_000), partial(cells, 5000, edge_vertices=170)
ROWS = [
    Row("queen, 100,000 polygons", CLEAN, QUEEN, GEOS, geos, same_links, target=2),
    Row("queen, 100,000 polygons", CLEAN, QUEEN, "pygeoda", geoda, no_fewer_links),
    Row("queen, 5,000 polygons of 1,000 vertices", DETAILED, QUEEN, GEOS, geos, same_links, target=2),
    Row("queen, 5,000 polygons of 1,000 vertices", DETAILED, QUEEN, "pygeoda", geoda, no_fewer_links),
    Row(
        "queen within 5 cm, 100,000 polygons, every vertex displaced",
        partial(cells, 100_000, displacement=0.01),
        ours("queen", tolerance=0.05),
        GEOS,
        partial(geos, distance=0.05),
        same_links,
        target=2,
    ),
    Row(
        "queen, 1,000,000 polygons",
        partial(quadrilaterals, 1000),
        QUEEN,
        "pygeoda",
        geoda,
        no_fewer_links,
        max_megabytes=3000,
    ),
]
if REAL_LAYERS.exists():
    ENGLAND, LUCAS = partial(real_layer, "england_lsoa_imd2019.gpkg"), partial(real_layer, "lucas_houses.gpkg")
    ROWS += [
        Row("queen, England's 32,844 areas", ENGLAND, QUEEN, GEOS, geos, same_links, target=2, quick=True),
        Row(
            "50 m band, 25,357 addresses",
            LUCAS,
            ours("band", band=50),
            GEOS,
            partial(geos, distance=50),
            same_links,
            target=2,
        ),
        Row("Thiessen, 25,357 addresses", LUCAS, ours("thiessen"), "SciPy Delaunay", qhull, no_fewer_links),
    ]
