"""The report of a clustering."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...core.choices import DISTANCES, SCALINGS
from ...core.progress import Progress, stage
from ...core.quality import pseudo_f, silhouette
from ...core.wording import counted, figure, listed
from ..results.clustering import Clustering
from .dendrogram import dendrogram_section
from .fit import contiguity_section, count_section, verdicts
from .maps import feature_map
from .page import Cell, Page, Section, TextTable, settings_section
from .profiles import MOST_CARDS, cards, profile_sections, profiles
from .shapes import shape_sections

MOST_LISTED = 15
BORDERLINE = 0.1


def clustering_page(result: Clustering, own_sections: list[Section], script: str, progress: Progress) -> Page:
    study, legend = result.study, result.legend
    features = study.features
    is_spatial = result.touching is not None
    picture = feature_map(features, legend.labels, legend.colours, numbers=legend.values[: MOST_CARDS * is_spatial])
    progress(0.2)
    fields = profiles(result)
    sections = [*own_sections, *profile_sections(result, fields), *shape_sections(result)]
    progress(0.3)
    if result.tree is not None and len(result.tree.merges):
        sections.append(dendrogram_section(result, result.tree))
    if result.trials:
        sections.append(count_section(result, result.trials(), stage(progress, 0.35, 0.7)))
    if result.unconstrained:
        sections.append(contiguity_section(result, *result.unconstrained, stage(progress, 0.7, 0.9)))
    if not np.isnan(result.margins.margin).all():
        sections.append(_borderline_section(result))
    sections += closing_sections(result, script)
    progress(0.95)
    width = silhouette(study.prepared.field_space, result.labels)
    figures = [
        (f"{len(study):,}", f"of {counted(len(features), features.kind)} clustered"),
        (f"{result.explained:.1%}", "of the variance explained"),
        (figure(pseudo_f(study.space.points, result.labels, study.weights)), "pseudo-F"),
        ("none" if np.isnan(width) else f"{width:.2f}", "silhouette, from -1 to 1"),
    ]
    names = listed([variable.name for variable in study.table.variables], 8)
    subtitle = (
        f"{result.method}. Fields: {names}. Scaling: {SCALINGS[study.settings.method.scaling]}. "
        f"Distance: {DISTANCES[study.settings.method.distance]}."
    )
    title = f"{features.layer_name}: {counted(result.count, 'connected region' if is_spatial else 'cluster')}"
    return Page(title, subtitle, picture, cards(result, fields), figures, verdicts(result), sections)


def closing_sections(result: Clustering, script: str) -> list[Section]:
    neighbourhood = result.study.neighbourhood
    remarks = [f"Neighbours: {neighbourhood.describe()}."] if neighbourhood else []
    return [_left_out_section(result), settings_section(remarks, script)]


def _borderline_section(result: Clustering) -> Section:
    study, margins = result.study, result.margins

    def cluster(label: int) -> Cell:
        return Cell(str(result.legend.values[label]), swatch=result.legend.colours[label])

    lowest = np.argsort(margins.margin, kind="stable")[:MOST_LISTED]
    rows: list[list[Cell | str]] = [
        [
            study.features.label(study.table.rows[row]),
            cluster(result.labels[row]),
            cluster(margins.runner_up[row]),
            f"{margins.margin[row]:.3f}",
        ]
        for row in lowest[~np.isnan(margins.margin[lowest])].tolist()
    ]
    other = "another cluster" if result.touching is None else "a neighbouring region"
    about = (
        f"A margin near 0 means that a feature is about as close to {other} as to its own; below 0 it is closer. "
        f"{int((margins.margin < BORDERLINE).sum()):,} of the {len(study):,} have a margin under {BORDERLINE}. "
        "These have the lowest."
    )
    return Section(
        "The most borderline features", [about, TextTable(["Feature", "Cluster", "Runner-up", "Margin"], rows, 3)]
    )


def _left_out_section(result: Clustering) -> Section:
    study = result.study
    by_reason = defaultdict(list)
    for row, reason in sorted(study.table.reasons.items()):
        by_reason[reason].append(row)
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))[:MOST_LISTED]
    rows: list[list[Cell | str]] = [
        [reason, ", ".join(map(study.features.label, found[:8])) + (", …" if len(found) > 8 else ""), f"{len(found):,}"]
        for reason, found in commonest
    ]
    blocks = [TextTable(["Reason", "Features", "Count"], rows, 2)] if rows else ["No feature was left out."]
    return Section("What was left out, and other remarks", [*blocks, *study.reporter.warnings[:50]])
