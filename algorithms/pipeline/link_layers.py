"""The outputs that show a neighbourhood."""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.colours import cluster_colours
from ...core.errors import ClusteringError
from ...core.neighbours.graph import from_links, links
from ...core.neighbours.weights import write_gal
from ...core.wording import counted
from ..layers.columns import Column, from_one, label_column, spread
from ..layers.features import LINES
from ..layers.places import segments
from ..outputs.outputs import Outputs
from ..reporter import Reporter
from ..results.neighbourhood import Neighbourhood
from ..results.titles import run_title
from ..styles.clusters import Legend, cluster_style
from ..styles.measures import link_style
from ..styles.symbols import Symbols


def write_parts(neighbourhood: Neighbourhood, outputs: Outputs, reporter: Reporter) -> None:
    features, rows, count = neighbourhood.places.features, neighbourhood.rows, neighbourhood.part_count
    degrees = np.diff(neighbourhood.graph.indptr)
    columns = [Column("PART", int, from_one(neighbourhood.part_labels)), Column("NEIGHBOURS", int, degrees)]
    part_field = outputs.extend("OUTPUT", features, [spread(column, rows, len(features)) for column in columns])[0]
    labels = np.full(len(features), -1)
    labels[rows] = neighbourhood.part_labels
    legend = Legend(Symbols(features.kind, len(features)), labels, range(1, count + 1), cluster_colours(count), "part")
    outputs.style("OUTPUT", cluster_style(legend, part_field, name="Parts"))
    outputs.title = run_title(features, "neighbours", counted(count, "part"))
    reporter.log(
        f"{neighbourhood.describe_gaps()}A feature has {degrees.mean():.1f} neighbours on average, and "
        f"{degrees.max():,} at most. Without any: {counted(int((degrees == 0).sum()), features.kind)}."
    )


def write_links(neighbourhood: Neighbourhood, outputs: Outputs, reporter: Reporter) -> None:
    places, ends = neighbourhood.places, np.array(links(neighbourhood.graph))
    added = np.not_equal(*neighbourhood.part_labels[ends]).astype(float)
    order = np.argsort(added, kind="stable")  # drawn last, so on top
    (tails, heads), added = neighbourhood.rows[ends[:, order]], added[order]
    starts, stops = places.link_ends(tails, heads)
    drawn, metres = places.located[tails] & places.located[heads], np.full(len(tails), np.nan)
    try:
        metres[drawn] = places.ground.distances(starts[drawn], stops[drawn])
    except ClusteringError as error:
        reporter.warn(f"METRES is left empty. {error}")
    ids = _ids(neighbourhood) or list(range(1, len(places.features) + 1))
    columns = [label_column("FROM_ID", ids, tails), label_column("TO_ID", ids, heads)]
    columns += [Column("METRES", float, metres), Column("ADDED", int, added)]
    outputs.create("OUTPUT_LINKS", QgsWkbTypes.Type.LineString, places.features.crs, segments(starts, stops), columns)
    outputs.style("OUTPUT_LINKS", link_style(Symbols(LINES, len(tails)), "ADDED", added))


def write_gal_file(neighbourhood: Neighbourhood, outputs: Outputs, reporter: Reporter) -> None:
    """A feature without geometry is an island in the file, so that the file matches the layer."""
    features, id_field = neighbourhood.places.features, neighbourhood.settings.id_field
    graph = from_links(len(features), *neighbourhood.rows[np.array(links(neighbourhood.graph))])
    ids, progress = _ids(neighbourhood), reporter.stage("Writing the GAL file", 0.2)
    outputs.save("OUTPUT_GAL", lambda path: write_gal(path, graph, ids, features.layer_name, id_field, progress))


def _ids(neighbourhood: Neighbourhood) -> list[Any] | None:
    id_field = neighbourhood.settings.id_field
    return neighbourhood.places.features.column(id_field) if id_field else None
