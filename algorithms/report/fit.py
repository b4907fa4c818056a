"""How good the clustering is: the verdict, the fit at other numbers of clusters, and the price of contiguity."""

from __future__ import annotations

import numpy as np

from ...core.arrays import sample_rows
from ...core.hierarchy.tree import Tree
from ...core.progress import Progress
from ...core.quality import EXACT_SILHOUETTE, explained, pseudo_f, silhouette
from ...core.selection import Fit, Trials
from ...core.structure import assess
from ...core.wording import counted
from ..results.clustering import Clustering
from . import charts
from .page import Row, Section

# The unconstrained method runs on a sample of at least the first size, and never on more than the second.
FREE_ROWS, MOST_FREE_ROWS = 5000, 30_000


def verdicts(result: Clustering) -> list[tuple[bool, str]]:
    if not 1 < result.count < len(result.labels):
        return [(True, "With one cluster, or one for each feature, there is no structure to judge.")]
    structure = assess(result.study.space, result.labels, result.touching)
    scope = "" if result.touching is None else " against neighbouring regions"
    scope += " (on unsquared distances)" if result.study.space.squared else ""
    evidence = (
        f"The silhouette{scope} is {structure.silhouette:.2f}, "
        f"and slices of data without any groups reach {structure.of_noise:.2f}."
    )
    judgement = {
        "weak": "The structure is weak: the clusters slice a continuum, and other borders would fit nearly as well.",
        "moderate": "The structure is moderate: the clusters differ, but overlap at their edges.",
        "clear": "The structure is clear: the clusters are well-separated groups.",
    }[structure.strength]
    if not structure.is_dominated:
        return [(structure.strength == "weak", f"{judgement} {evidence}")]
    ward = ", and so does Ward linkage" if result.linkage not in ("ward", None) else ""
    dominated = (
        f"One cluster holds nearly everything ({structure.largest_share:.0%} of the features), so the others mostly "
        f"mark outliers. The logarithm of a skewed field gives more even sizes{ward}."
    )
    # Outliers alone give a high silhouette, which then says nothing about the rest.
    return [(True, dominated), *([(True, f"{judgement} {evidence}")] if structure.strength == "weak" else [])]


def count_section(result: Clustering, trials: Trials, progress: Progress) -> Section:
    counts = list(trials.counts)
    if isinstance(trials.method, Tree) and result.count >= counts[-1]:
        most = min(result.count * 3 // 2, len(result.labels) - 1)
        further = np.geomspace(counts[-1], max(most, counts[-1]), 7).round().astype(int).tolist()
        counts = sorted({*counts, *further, result.count})
    scaled = result.study.prepared.scaled[trials.rows]
    scores = [
        (explained(scaled, labels), pseudo_f(trials.space.points, labels), silhouette(trials.space, labels))
        for labels in trials.labellings(counts, progress)
    ]
    shares, ratios, widths = zip(*scores)
    marked = result.count if result.count in counts else 0
    why = f"{result.count:,} was chosen because it gives {trials.chosen_by}. " if trials.chosen_by else ""
    sampled = " Silhouettes are estimated from samples." if len(trials.rows) > EXACT_SILHOUETTE else ""
    about = (
        f"{why}The charts show {trials.source}. More clusters explain more, so look for the bend where the gain "
        f"flattens. Pseudo-F and silhouette peak where the clusters are best separated.{sampled}"
    )
    curves = [
        charts.curve(counts, shares, "Clusters", "Variance explained", marked, tickformat=".0%", rangemode="tozero"),
        charts.curve(counts, ratios, "Clusters", "Pseudo-F", marked),
        charts.curve(counts, widths, "Clusters", "Silhouette", marked),
    ]
    return Section(f"Why {counted(result.count, 'cluster')}?", [about, Row([*curves], 3)])


def contiguity_section(result: Clustering, name: str, fit: Fit, progress: Progress) -> Section:
    study, title = result.study, "The price of contiguity"
    rows = sample_rows(len(study), max(FREE_ROWS, 20 * result.count))
    if len(rows) > MOST_FREE_ROWS:
        return Section(
            title, ["With so many regions, the same method without the constraint would take too long here."]
        )
    free = explained(
        study.prepared.scaled[rows], fit(study.space.take(rows), result.count, progress), study.space.take(rows).weights
    )
    sampled = f" (estimated on a sample of {len(rows):,} features)" if len(rows) < len(study) else ""
    if free > result.explained:
        price = f"Keeping the clusters connected costs {100 * (free - result.explained):.1f} percentage points."
    else:
        price = "Keeping the clusters connected costs nothing here."
    shares = [result.explained, free]
    return Section(
        title,
        [
            f"The connected regions explain {result.explained:.1%} of the variance. With {name} and no constraint, "
            f"as many clusters explain {free:.1%}{sampled}. {price}",
            charts.bars(
                ["Connected regions", "Unconstrained"],
                shares,
                [f"{share:.1%}" for share in shares],
                [charts.INK, charts.GREY],
                range=[0, 1],
                tickformat=".0%",
            ),
        ],
    )
