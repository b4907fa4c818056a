"""The report of a clustering."""

from __future__ import annotations

import numpy as np

from ...core.choices import DISTANCES, SCALINGS
from ...core.progress import Progress, stage
from ...core.wording import counted, decimals, figure, listed, plural
from ..results.clustering import Clustering
from .dendrogram import dendrogram_section
from .fit import contiguity_section, count_section
from .maps import BaseMap
from .members import borderline_section, leading_members, left_out_section, members_section
from .names import FeatureNames
from .page import Findings, Page, Section, Verdict, settings_section
from .profiles import cards, profile_sections
from .shapes import shape_sections
from .verdicts import verdicts


def clustering_page(result: Clustering, base_map: BaseMap, own: Findings, script: str, progress: Progress) -> Page:
    study, names, noun = result.study, base_map.names, result.noun
    picture = base_map.picture(result.legend, is_numbered=result.touching is not None)
    progress(0.2)
    typical = leading_members(result, names, result.margins.own_distance)
    sections = [*own.sections, *profile_sections(result), members_section(result, names, typical)]
    sections += shape_sections(result)
    progress(0.3)
    if result.trials:
        sections.append(count_section(result, result.trials(), stage(progress, 0.3, 0.5)))
    if result.tree is not None and len(result.tree.merges):
        sections.append(dendrogram_section(result, result.tree, names))
    if result.unconstrained:
        sections.append(contiguity_section(result, *result.unconstrained, stage(progress, 0.55, 0.7)))
    if not np.isnan(result.margins.margin).all():
        sections.append(borderline_section(result, names))
    low = ". Low is usual, as distant ones may be alike" if result.touching is not None else ""
    figures = [
        (f"{len(study):,}", f"of {counted(len(study.features), study.features.kind)} are in a {noun}"),
        (f"{result.explained:.1%}", f"of the variance explained: it lies between the {plural(noun)}, not inside them"),
        (figure(result.pseudo_f), "pseudo-F: the variance between them over that inside, for their number"),
        (decimals(result.silhouette), f"silhouette: 1 if members are unlike all other {plural(noun)}, 0 if not{low}"),
    ]
    method = study.settings.method
    subtitle = (
        f"{result.method}. Fields: {listed(study.titles, 8)}. Scaling: {SCALINGS[method.scaling]}. "
        f"Distance: {DISTANCES[method.distance]}."
    )
    return Page(
        result.title,
        " ".join([subtitle, *study.preparation()]),
        [*own.verdicts, *verdicts(result, stage(progress, 0.7, 0.95)), *_unweighted_means(result)],
        base_map.lookup(result.legend),
        picture,
        cards(result, names, typical),
        figures,
        sections + closing_sections(result, names, script),
    )


def closing_sections(result: Clustering, names: FeatureNames, script: str) -> list[Section]:
    neighbourhood = result.study.neighbourhood
    remarks = [f"Neighbours: {neighbourhood.describe()}."] if neighbourhood else []
    return [left_out_section(result, names), settings_section(remarks, script)]


def _unweighted_means(result: Clustering) -> list[Verdict]:
    study = result.study
    if study.settings.weight_field or not result.size_fields:
        return []
    kind, title = study.features.kind, study.title_of(next(iter(result.size_fields)))
    text = (
        f"A small {kind} counts as much as a large one, whatever its {title}. For means by {title}, choose it as the "
        "weight field (WEIGHT_FIELD) too."
    )
    return [Verdict(f"The means count each {kind} once.", text)]
