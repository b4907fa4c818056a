"""Links the features by the chosen rule, and joins the parts that this leaves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.errors import ClusteringError
from ...core.neighbours.crowds import CROWD, MOST_ALIKE, FindTraits, Traits
from ...core.neighbours.graph import Graph, from_links, links
from ...core.neighbours.islands import joining_links
from ...core.neighbours.rules import CONTACT_RULES, RULES, find_neighbours, resolve_rule
from ...core.neighbours.weights import declared_id_field, read_weights
from ...core.progress import Progress, stage
from ..layers.features import Features
from ..layers.places import Places
from ..layers.restrictions import Restrictions, read_restrictions
from ..reporter import Reporter
from ..results.neighbourhood import Neighbourhood
from ..settings import NeighbourSettings

ISLANDS = "“Detached parts” (ISLANDS)"


def linkable(places: Places, settings: NeighbourSettings) -> Bools:
    """Which features can have neighbours."""
    if settings.rule == "file":
        return np.ones(len(places.features), bool)
    if not places.located.any():
        raise ClusteringError(
            f"The layer “{places.features.layer_name}” has no geometry, so its features have no neighbours. Choose a "
            "layer with geometry, give a weights file, or use a tool that clusters by values only."
        )
    return places.located


def link_layer(features: Features, settings: NeighbourSettings, reporter: Reporter) -> Neighbourhood:
    """The neighbours of all features, whatever their values."""
    places = Places(features, reporter.check_cancelled)
    rows, restrictions = np.flatnonzero(linkable(places, settings)), read_restrictions(places, settings, reporter)
    neighbourhood = link_features(places, rows, settings, restrictions, reporter.stage("Finding neighbours", 0.2))
    report_neighbours(neighbourhood, reporter)
    return neighbourhood


def link_features(
    places: Places,
    rows: Ints,
    settings: NeighbourSettings,
    restrictions: Restrictions,
    progress: Progress,
    values: Floats | None = None,
) -> Neighbourhood:
    """With `values`, the `rows` must be in canonical order. Both decide the links on crowded spots."""
    if settings.rule != "file":
        settings = settings._replace(rule=resolve_rule(settings.rule, places.shapes.dimension))
    crowds = _Crowds(places.features, rows, values, restrictions.districts)
    by_rule = links_by_rule(places, rows, settings, stage(progress, 0, 0.7), crowds.traits)
    allowed = restrictions.applied(by_rule, places, rows, stage(progress, 0.7, 0.8))
    neighbourhood = Neighbourhood(settings, restrictions, places, rows, by_rule, allowed, has_crowds=crowds.were_found)
    if neighbourhood.part_count == 1 or settings.islands == "apart":
        return neighbourhood
    is_limited = settings.rule == "file" or (RULES[settings.rule].setting == "band" and settings.band)
    if settings.islands == "automatic" and (is_limited or neighbourhood.has_slivers):
        return neighbourhood
    for row in rows[~places.located[rows]][:1]:
        raise ClusteringError(
            f"Detached parts are linked by their places, but {places.features.mention(row)} has no geometry. "
            "Keep the parts apart, or link them in the weights file."
        )
    placed = places.sorted_by_place(rows)
    graph, keywords = _reordered(allowed, rows, placed), restrictions.keywords(placed)
    joins = joining_links(graph, places.of(placed), places.ground, stage(progress, 0.8), **keywords)
    if len(joins[0]):
        neighbourhood.added = _reordered(from_links(len(rows), *joins), placed, rows)
    return neighbourhood


def relinking(neighbourhood: Neighbourhood | None) -> Callable[[Floats], Graph] | None:
    """What gives the links for other values of the same rows; None if values make no difference."""
    if neighbourhood is None or not neighbourhood.has_crowds:
        return None
    places, rows = neighbourhood.places, neighbourhood.rows
    settings, restrictions = neighbourhood.settings, neighbourhood.restrictions
    return lambda values: link_features(places, rows, settings, restrictions, places.tick, values).graph


@dataclass
class _Crowds:
    """Tells features on crowded spots apart, whatever the order of the layer."""

    features: Features
    rows: Ints
    values: Floats | None
    districts: Ints | None
    were_found: bool = False

    def traits(self, rows: Ints) -> Traits:
        self.were_found = True
        districts = None if self.districts is None else self.districts[rows]
        if self.values is None:
            return Traits(self.features.content_ranks(rows)[:, 0].astype(np.intp), None, districts)
        nodes = _positions(self.rows)[rows]
        return Traits(nodes, self.values[nodes], districts)


def links_by_rule(
    places: Places, rows: Ints, settings: NeighbourSettings, progress: Progress, find_traits: FindTraits = Traits
) -> Graph:
    """`find_traits` gets rows of the layer."""
    if settings.rule == "file":
        return _read_file(places.features, settings, progress)[rows][:, rows].sorted_indices()
    # Which of several equally near features wins must not depend on the order of the layer.
    ordered = places.sorted_by_place(rows) if RULES[settings.rule].breaks_ties_by_order else np.sort(rows)
    graph = find_neighbours(
        places.of(ordered),
        places.ground,
        settings.rule,
        band=settings.band,
        nearest=settings.nearest,
        tolerance=settings.tolerance,
        find_traits=lambda nodes: find_traits(ordered[nodes]),
        progress=progress,
    )
    return _reordered(graph, ordered, rows)


def check_slivers(neighbourhood: Neighbourhood) -> None:
    """A few links across slivers would not make up for all those that the slivers have broken."""
    if neighbourhood.settings.islands == "automatic" and neighbourhood.has_slivers:
        raise ClusteringError(
            f"The features fall into {neighbourhood.part_count:,} parts through small gaps between them. "
            f"{neighbourhood.describe_gaps()}If the gaps are real, set {ISLANDS} to keep them apart or link them."
        )


def report_neighbours(neighbourhood: Neighbourhood, reporter: Reporter) -> None:
    rule = neighbourhood.settings.rule
    used = "WEIGHTS_FILE" if rule == "file" else RULES[rule].setting.upper()
    for name in ("BAND", "TOLERANCE", "NEAREST", "WEIGHTS_FILE"):
        if name != used:
            reporter.idle(name, "it is for other neighbours")
    if rule not in ("file", *CONTACT_RULES) and not neighbourhood.places.ground.is_measurable:
        reporter.warn(
            "The coordinates do not fit the layer's CRS, so they are taken as plane coordinates. Check the CRS."
        )
    if neighbourhood.settings.barriers and not neighbourhood.meets_barriers:
        reporter.warn("No link crosses a barrier. Check that the barriers lie on the map, and their CRS.")
    reporter.log(f"Neighbours: {neighbourhood.describe()}.")
    if neighbourhood.has_crowds:
        reporter.log(
            f"Some spots hold over {CROWD} features. Each of these is linked only to the {MOST_ALIKE} most alike on "
            "its spot, to the next in order there, and to the most alike on each neighbouring spot."
        )


def _positions(rows: Ints) -> Ints:
    """For each row of the layer that is among `rows`, where it stands there."""
    positions = np.empty(rows.max() + 1, np.intp)
    positions[rows] = np.arange(len(rows))
    return positions


def _reordered(graph: Graph, rows: Ints, new_rows: Ints) -> Graph:
    """The graph of the features in `rows`, for the same features in another order."""
    positions = _positions(new_rows)
    tails, heads = links(graph)
    return from_links(len(rows), positions[rows[tails]], positions[rows[heads]])


def _read_file(features: Features, settings: NeighbourSettings, progress: Progress) -> Graph:
    path, id_field = Path(settings.weights_file), settings.id_field
    if not id_field and (declared := declared_id_field(path)):
        spelt = "_".join(declared.lower().split())
        alike = [name for name in features.fields.names() if "_".join(name.lower().split()) == spelt]
        if len(alike) != 1:
            raise ClusteringError(
                f"The ids in {path.name} are those of a field “{declared}”, but the layer has "
                f"{'several such' if alike else 'no such field'}. Choose the field that holds them as the id field "
                "(ID_FIELD). If they are row numbers, first add those with the field calculator."
            )
        id_field = alike[0]
    return read_weights(path, features.column(id_field) if id_field else None, count=len(features), progress=progress)
