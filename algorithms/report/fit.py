"""How good the clustering is: the fit at other numbers of clusters, and the price of contiguity."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.hierarchy.tree import Tree
from ...core.progress import Progress
from ...core.quality import explained, pseudo_f, sample_of, silhouette
from ...core.selection import Fit, Trials, deciding_index, worth_trying
from ...core.wording import counted, joined, plural
from ..results.clustering import Clustering
from . import charts
from .page import Row, Section
from .tables import Entry, TextTable, percent, whole

# The unconstrained method runs on a sample of at least the first size, and never on more than the second.
FREE_ROWS, MOST_FREE_ROWS = 5000, 30_000


def count_section(result: Clustering, trials: Trials, progress: Progress) -> Section:
    study, noun, counts = result.study, result.noun, list(trials.counts)
    if isinstance(trials.method, Tree) and result.count >= counts[-1]:
        most = min(result.count * 3 // 2, len(result.labels) - 1)
        further = np.geomspace(counts[-1], max(most, counts[-1]), 7).round().astype(int).tolist()
        counts = sorted({*counts, *further, result.count})
    if result.tree is not None:
        trials = replace(trials, method=result.tree)  # which has its order of branches worked out already
    index = deciding_index(trials.space, study.neighbourhood is not None)
    scaled, space = study.prepared.scaled[trials.rows], trials.space
    shares, scores = [], []
    for labels in trials.labellings(counts, progress):
        shares.append(explained(scaled, labels, space.weights))
        scores.append(
            silhouette(space, labels) if index == "silhouette" else pseudo_f(space.points, labels, space.weights)
        )
    reason = (
        f"that gives {trials.chosen_by}" if trials.chosen_by else result.count_reason or "that number was asked for"
    )
    answer = f"There {'is' if result.count == 1 else 'are'} {counted(result.count, noun)} because {reason}."
    words = {
        "index": f"has the highest {index}",
        "bend": "is at the bend of the curve",
        "step": "comes just before the gains drop",
    }
    notable, fits = dict(worth_trying(counts, shares, scores)), dict(zip(counts, shares))
    if not trials.chosen_by and notable.get(result.count) in ("index", "bend"):
        answer += f" It is a good choice: it {words[notable[result.count]]}."
    others = sorted([count for count in notable if count != result.count][:3])
    rows: list[list[Entry]] = [[whole(count), f"It {words[notable[count]]}.", percent(fits[count])] for count in others]
    table = TextTable([plural(noun).capitalize(), "Why", "Variance explained"], rows, 2) if others else None
    if others:
        answer += f" Worth trying: {joined([f'{count:,}' for count in others])}."
    about = (
        f"The lines show {trials.source}, and the diamond is this result. More {plural(noun)} always explain more. The "
        f"{index} allows for that, and peaks where they are best separated."
    )
    title, own_score = plural(noun).capitalize(), result.silhouette if index == "silhouette" else result.pseudo_f
    curves = [
        charts.curve(
            counts,
            shares,
            title,
            "Variance explained",
            (result.count, result.explained),
            tickformat=".0%",
            rangemode="tozero",
        ),
        charts.curve(counts, scores, title, index[0].upper() + index[1:], (result.count, own_score)),
    ]
    return Section(f"Why {counted(result.count, noun)}?", [answer, table, Row(curves, 340), about])


def free_fit(result: Clustering, fit: Fit, progress: Progress) -> tuple[float, str] | None:
    """The variance that as many clusters explain without neighbours, and words on any sample. None if it takes long."""
    study = result.study
    rows = sample_of(study.space, max(FREE_ROWS, 20 * result.count))
    if len(rows) > MOST_FREE_ROWS or len(rows) < result.count:
        return None
    space = study.space.take(rows)
    share = explained(study.prepared.scaled[rows], fit(space, result.count, progress), space.weights)
    return share, f" (estimated on a sample of {len(rows):,} features)" if len(rows) < len(study) else ""


def contiguity_section(result: Clustering, name: str, fit: Fit, progress: Progress) -> Section:
    title, found = "The price of contiguity", free_fit(result, fit, progress)
    if found is None:
        return Section(title, ["With so many regions, the same method without neighbours would take too long here."])
    (free, sampled), own = found, result.explained
    price = f"{100 * (free - own):.1f} percentage points" if free > own + 0.0005 else "nothing here"
    about = (
        f"The regions explain {own:.1%} of the variance. If they did not have to be connected, {name} would explain "
        f"{free:.1%} with as many{sampled}. So contiguity costs {price}."
    )
    notes, colours = [f"{own:.1%}", f"{free:.1%}"], [charts.INK, charts.GREY]
    bars = charts.bars(["Connected", "Not connected"], [own, free], notes, colours, range=[0, 1], tickformat=".0%")
    return Section(title, [about, bars])
