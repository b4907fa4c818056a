"""The layers with one feature per group: dissolved, or as a polygon round its points or lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from qgis.core import QgsGeometry, QgsWkbTypes

from ...core.arrays import Floats, Ints
from ...core.errors import ClusteringError
from ...core.geometry.measures import areas, perimeters, polsby_popper
from ...core.geometry.shapes import Shapes
from ...core.profiles import field_means
from ...core.table import Variable
from ..layers.areas import cluster_areas
from ..layers.columns import Column, label_column, spread
from ..layers.dissolve import dissolved, dissolved_type
from ..layers.features import POLYGONS
from ..layers.records import as_wkb
from ..outputs.outputs import Outputs
from ..results.clustering import Clustering
from ..results.study import Study
from ..styles.clusters import Legend, cluster_style
from ..styles.symbols import Symbols


def write_clusters(result: Clustering, id_field: str, outputs: Outputs) -> None:
    names = [name for name in ("OUTPUT_CLUSTERS", "OUTPUT_AREAS") if name in outputs]
    if not names:
        return
    study, is_single = result.study, len(result.totals) == 1
    totals = [Column("TOTAL" if is_single else field, float, sums) for field, sums in result.totals.items()]
    legend = replace(result.legend, labels=result.labels, values=result.legend.values[: result.count])
    # The area of a cluster of polygons is the dissolved cluster.
    for alike in [names] if study.features.kind == POLYGONS else [[name] for name in names]:
        write_groups(study, legend, id_field, totals, outputs, *alike, titles=result.names[: result.count])


def write_groups(
    study: Study,
    legend: Legend,
    id_field: str,
    own_columns: Sequence[Column],
    outputs: Outputs,
    *names: str,
    titles: Sequence[str] = (),
) -> None:
    """One feature per group, with its size and means. `legend.labels` are for the study's rows, and -1 is no group."""
    features, places, count = study.features, study.places, len(legend.values)
    table, labels = study.table.take(legend.labels >= 0), legend.labels[legend.labels >= 0]
    columns = [
        label_column(id_field, legend.values, np.arange(count)),
        *own_columns,
        Column("SIZE", int, np.bincount(labels, minlength=count)),
        *([] if table.weights is None else [Column("WEIGHT", float, np.bincount(labels, table.weights, count))]),
        *(_typical(variable, labels, count, table.weights) for variable in table.variables),
        *([Column("NAME", str, titles)] if titles else []),
    ]
    kind, wkb_type = features.kind, dissolved_type(features)
    if "OUTPUT_AREAS" in names and kind != POLYGONS:
        if not places.located[table.rows].any():
            raise ClusteringError(f"The layer “{features.layer_name}” has no geometry to draw areas round. Skip them.")
        study.reporter.stage("Drawing the areas", 0.1)
        kind, wkb_type = POLYGONS, QgsWkbTypes.Type.MultiPolygon
        legend = replace(legend, symbols=Symbols(POLYGONS, count, features.kind))
        geometries = list(cluster_areas(places, table.rows, labels, count))
        if missing := sum(geometry is None for geometry in geometries):
            study.reporter.warn(f"No area for {missing:,} of the clusters: their members share spots with others.")
    else:
        geometries = list(dissolved(places, table.rows, labels, count, study.reporter.stage("Dissolving", 0.1)))
    if kind == POLYGONS:
        columns += _shape_columns(geometries, study)
    for name in names:
        field = outputs.create(name, wkb_type, features.crs, geometries, columns)[0]
        outputs.style(name, cluster_style(replace(legend, labels=labels), field))


def _typical(variable: Variable, labels: Ints, count: int, weights: Floats | None) -> Column:
    means = field_means(variable, labels, count, weights)
    if variable.categories is None:
        return Column(variable.name, float, means[:, 0])
    return Column(variable.name, str, [variable.categories[code] for code in means.argmax(axis=1).tolist()])


def _shape_columns(polygons: list[QgsGeometry | None], study: Study) -> list[Column]:
    places = study.places
    present = {row: polygon for row, polygon in enumerate(polygons) if polygon and not polygon.isEmpty()}
    shapes = Shapes.from_wkb(list(map(as_wkb, present.values())), places.tick)
    ground = places.ground.or_plane()
    try:
        area, perimeter = areas(shapes, ground, places.tick), perimeters(shapes, ground, places.tick)
    except ClusteringError:
        study.reporter.warn("AREA_KM2 and POLSBY are left empty, because the areas reach beyond the edge of the CRS.")
        area = perimeter = np.full(len(present), np.nan)
    columns = [
        Column("AREA_KM2", float, area / 1e6 if places.has_metres else np.full(len(area), np.nan)),
        Column("POLSBY", float, polsby_popper(area, perimeter)),
        Column("PIECES", int, [polygon.constGet().partCount() for polygon in present.values()]),
    ]
    return [spread(column, np.array(list(present), int), len(polygons)) for column in columns]
