"""Groups that exist already, set beside as many of our own."""

from __future__ import annotations

from statistics import fmean

import numpy as np

from ...core.arrays import Ints
from ...core.chance import ABOVE_CHANCE
from ...core.hierarchy.agglomerative import agglomerate
from ...core.neighbours.graph import parts
from ...core.quality import explained
from ...core.sample_weights import weighted_rows
from ...core.selection import fit_kmeans
from ...core.wording import counted, plural
from ..results.clustering import Clustering
from .fit import free_fit
from .page import Findings, Section, Verdict
from .shapes import POLSBY_POPPER, ShapeMeasures
from .tables import Cell, Entry, TextTable, amount, number, percent


def group_findings(result: Clustering) -> Findings:
    study, count = result.study, result.count
    if not 1 < count < len(weighted_rows(study.weights, len(study))):
        return Findings()
    random = np.random.default_rng(0)
    by_chance = fmean(
        [explained(study.prepared.scaled, random.permutation(result.labels), study.weights) for _ in range(5)]
    )
    lead = f"The {counted(count, 'group')} explain {result.explained:.1%} of the variance."
    text = f"Features dealt at random into groups of these sizes explain {by_chance:.1%}."
    progress, sections = study.reporter.stage("Making clusters to compare with", 0.4), []
    if result.touching is not None and study.space.is_euclidean and count >= parts(study.graph)[0]:
        ward = agglomerate(study.space, "ward", neighbours=study.graph, progress=progress).cut(count)
        share = explained(study.prepared.scaled, ward, study.weights)
        text += f" Drawn to fit these fields, with Ward linkage, as many connected groups explain {share:.1%}."
        sections.append(_beside(result, ward))
    elif study.space.is_euclidean and (free := free_fit(result, fit_kmeans, progress)):
        text += f" Made to fit these fields, with k-means, as many groups explain {free[0]:.1%}{free[1]}."
    return Findings([Verdict(lead, text, result.explained < ABOVE_CHANCE * by_chance)], sections)


def _beside(result: Clustering, ward: Ints) -> Section:
    study, measures = result.study, ShapeMeasures.of(result.study)
    name, sizes = next(iter(result.size_fields.items()), ("", None))
    size = study.title_of(name) if name else plural(study.features.kind)

    def figures(labels: Ints) -> dict[str, Entry]:
        sums = np.bincount(labels, sizes)
        found: dict[str, Entry] = {
            "Variance explained": percent(explained(study.prepared.scaled, labels, study.weights)),
            f"Smallest, in {size}": amount(float(sums.min())),
            f"Largest, in {size}": amount(float(sums.max())),
        }
        if measures:
            found[f"Mean radius, {measures.unit}"] = number(float(measures.radii(labels).mean()))
        if measures and measures.has_outlines:
            score = float(np.median(np.nan_to_num(measures.compactness(labels))))
            found[f"Borders between them, {measures.unit}"] = number(measures.border(labels))
            found["Median Polsby-Popper score"] = Cell(f"{score:.2f}", score)
        return found

    own, ours = figures(result.labels), figures(ward)
    about = (
        "Spatial hierarchical clustering with Ward linkage looks at fit alone. “Regionalize” usually gives a better "
        "fit with shorter borders, and its report has the same figures."
    )
    table = TextTable(["", "These groups", "Ward linkage"], [[title, own[title], ours[title]] for title in own])
    score = POLSBY_POPPER if measures and measures.has_outlines else None
    return Section("Beside groups drawn to fit", [about, table, score])
