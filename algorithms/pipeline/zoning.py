"""Territories: a study of places alone, and its outputs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.choices import Method
from ...core.errors import ClusteringError
from ...core.naming import distinct
from ...core.ordering import canonical_order
from ...core.preparation import Prepared
from ...core.preprocessing import Preprocessor
from ...core.regions.balance import territory_count
from ...core.table import Table
from ...core.wording import listed
from ..layers.columns import as_text
from ..layers.features import read_features
from ..layers.overlays import features_at, read_overlay
from ..layers.places import Places
from ..outputs.outputs import Outputs
from ..report.territories import territories_page
from ..reporter import Reporter
from ..results.clustering import Clustering
from ..results.study import Study
from ..settings import CellSettings, NeighbourSettings, OutputSettings, ValueSettings
from ..sources import Source
from .linking import linkable
from .publishing import can_report, log_summary, write_layers
from .reading import linked, without_unplaced


def read_places_study(
    source: Source, cells: CellSettings, neighbours: NeighbourSettings, reporter: Reporter, other_fields: Sequence[str]
) -> Study:
    """A study without fields, whose space is the ground, in metres."""
    features = read_features(source, reporter, 0.15, [*other_fields, neighbours.within])
    places = Places(features, reporter.check_cancelled)
    located = linkable(places, neighbours._replace(rule="automatic"))
    table = without_unplaced(Table([], np.arange(len(features)), {}), located, reporter)
    if len(table) < 2:
        raise ClusteringError("Territories need at least 2 features with a geometry. Check the selection.")
    metres = places.anchors_in_metres(table.rows)
    order = canonical_order(metres, [features.content_ranks], table.rows)
    method, fitted = Method(scaling="none"), Preprocessor.fit(metres[order], "none")
    space = fitted.transform(metres[order])
    prepared = Prepared(table.take(order), method, fitted, metres[order], space, space)
    values = ValueSettings({}, frozenset(), cells, method)
    return linked(Study(features, places, values, prepared, reporter), neighbours)


def read_centres(study: Study, source: Source) -> tuple[Ints, list[str]]:
    """The study's row at each centre, and a name for its territory from the centres' first text field."""
    centres = read_overlay(source, study.features, study.reporter)
    layer = centres.features
    texts = (layer.column(name) for name in layer.fields.names())
    names = next((column for column in texts if any(isinstance(cell, str) for cell in column)), [None] * len(layer))
    titles = [as_text(name) or f"centre {row}" for row, name in enumerate(names, 1)]
    titles, found = distinct(titles), features_at(centres, study.places, study.table.rows)
    firsts: dict[int, str] = {}
    for row, title in zip(found.tolist(), titles):
        if firsts.setdefault(row, title) != title:
            raise ClusteringError(
                f"The centres “{firsts[row]}” and “{title}” both fall on or nearest to "
                f"{study.features.mention(study.table.rows[row])}. Move or remove one, and check their CRS."
            )
    points = study.prepared.scaled
    distances = np.linalg.norm(study.places.ground.or_plane().places(centres.anchors()) - points[found], axis=1)
    diagonal = np.linalg.norm(np.ptp(points, axis=0))
    if far := [title for title, distance in zip(titles, distances) if distance > diagonal]:
        study.reporter.warn(f"Far outside the map: {listed(far)}. Check the centres' coordinates and CRS.")
    return found, titles


def count_territories(study: Study, sizes: dict[str, Floats], number: int, target_size: float, centres: int) -> int:
    """The centres decide, or else the target size, or else the number."""
    for name in (name for name, values in sizes.items() if not values.any()):
        raise ClusteringError(f"The field “{name}” is 0 everywhere, so there is nothing to balance. Leave it out.")
    if centres:
        study.reporter.idle("CLUSTERS TARGET_SIZE", "there is one territory for each centre")
        return centres
    if not target_size:
        return number
    study.reporter.idle("CLUSTERS", "the target size gives the number")
    return territory_count(next(iter(sizes.values()), np.ones(len(study)))[None], 0, target_size, 0)


def publish_territories(result: Clustering, imbalance: float, settings: OutputSettings, outputs: Outputs) -> None:
    write_layers(result, settings, outputs)
    if can_report(outputs, result.study.reporter):
        result.study.reporter.stage("Writing the report", 1.0)
        outputs.save("OUTPUT_REPORT", territories_page(result, imbalance, settings.script).write)
    log_summary(result, outputs)
