"""Tries the variants of some regions, and writes their stable cores and firm borders."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.arrays import Floats
from ...core.choices import NEIGHBOUR_RULES
from ...core.neighbours.graph import Graph
from ...core.progress import Progress
from ...core.stability import Stability, measure_stability
from ...core.variants import FindGraph, list_variants
from ...core.wording import counted
from ..layers.borders import border_lines
from ..layers.columns import Column, from_one
from ..layers.features import LINES, NO_GEOMETRY, POLYGONS
from ..outputs.outputs import Outputs
from ..report.stability import stability_findings
from ..results.clustering import Clustering
from ..results.neighbourhood import Neighbourhood
from ..settings import OutputSettings
from ..styles.clusters import Legend, core_style
from ..styles.measures import border_style
from ..styles.symbols import Symbols
from .group_layers import write_groups
from .linking import link_features
from .publishing import write_layers, write_report


def try_variants(result: Clustering, kinds: list[str], noise: float, runs: int, seed: int, core: float) -> Stability:
    study, reporter = result.study, result.study.reporter
    if "noise" not in kinds:
        reporter.idle("NOISE NOISE_RUNS SEED", "noise is not among the things to vary")
    other_graphs = _other_graphs(study.neighbourhood, study.space.points) if study.neighbourhood else {}
    every = list_variants(study.prepared, result.linkage or "ward", study.graph, other_graphs, noise, runs, seed)
    variants = [variant for variant in every if variant.kind in kinds]
    progress = reporter.stage(f"Trying {counted(len(variants), 'variant')}", 0.85)
    return measure_stability(study.prepared, result.labels, study.graph, variants, core, reporter.warn, progress)


def _other_graphs(neighbourhood: Neighbourhood, values: Floats) -> dict[str, FindGraph]:
    places, rows, settings = neighbourhood.places, neighbourhood.rows, neighbourhood.settings

    def by_rule(rule: str, progress: Progress) -> Graph:
        varied = settings._replace(rule=rule, band=0.0)
        return link_features(places, rows, varied, neighbourhood.restrictions, progress, values).graph

    rules = [*(("queen", "rook") if places.features.kind == POLYGONS else ()), "thiessen", "nearest"]
    usable = [rule for rule in rules if rule != settings.rule and places.located[rows].all()]
    return {NEIGHBOUR_RULES[rule]: partial(by_rule, rule) for rule in usable}


def publish_stability(result: Clustering, stability: Stability, settings: OutputSettings, outputs: Outputs) -> None:
    study, legend, cores = result.study, result.legend, stability.cores
    in_core = np.zeros(len(study.features), bool)
    in_core[study.table.rows] = cores >= 0
    columns = [Column("STABILITY", float, stability.of_features), Column("CORE_ID", int, from_one(cores))]
    write_layers(
        result,
        settings,
        outputs,
        columns,
        lambda styles, field, names: [core_style(legend, field, names["CORE_ID"], in_core), *styles],
    )
    if "OUTPUT_CORES" in outputs:
        regions = np.zeros(cores.max() + 1, np.intp)
        regions[cores[cores >= 0]] = result.labels[cores >= 0]
        colours = [legend.colours[region] for region in regions.tolist()]
        region_column = Column(outputs.results["CLUSTER_FIELD"], int, regions + 1)
        core_legend = Legend(legend.symbols, cores, range(1, len(colours) + 1), colours)
        write_groups(study, core_legend, "CORE_ID", [region_column], outputs, "OUTPUT_CORES")
    if "OUTPUT_BORDERS" in outputs:
        _write_borders(result, stability, outputs)
    study.reporter.log(
        f"{counted(len(stability.outcomes), 'variant')}. Mean stability: {stability.of_features.mean():.2f}. "
        f"{counted(int(cores.max()) + 1, 'stable core')}, with {(cores >= 0).mean():.0%} of the features."
    )
    write_report(result, settings, outputs, partial(stability_findings, result, stability))


def _write_borders(result: Clustering, stability: Stability, outputs: Outputs) -> None:
    features, labels, shares = result.study.features, result.legend.labels, stability.of_borders
    ends = np.sort(result.study.table.rows[np.array([stability.tails, stability.heads])], axis=0)
    order = np.lexsort((*ends[::-1], shares))[np.count_nonzero(shares == 0) :]  # the strongest are drawn last
    tails, heads = ends[:, order]
    columns = [
        Column("FROM_ID", int, tails + 1),
        Column("TO_ID", int, heads + 1),
        Column("FREQUENCY", float, shares[order]),
        Column("IN_MAIN", int, (labels[tails] != labels[heads]).astype(int)),
    ]
    wkb_type = QgsWkbTypes.Type.NoGeometry if features.kind == NO_GEOMETRY else QgsWkbTypes.Type.MultiLineString
    outputs.create("OUTPUT_BORDERS", wkb_type, features.crs, border_lines(result.study.places, tails, heads), columns)
    outputs.style("OUTPUT_BORDERS", border_style(Symbols(LINES, len(order)), "FREQUENCY", shares[order]))
