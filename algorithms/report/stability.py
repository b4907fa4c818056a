"""The report's account of what is stable."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.arrays import Bools, Floats, group_means
from ...core.choices import VARIATIONS
from ...core.stability import Outcome, Stability
from ...core.wording import counted, decimals, joined, listed, plural
from ..results.clustering import Clustering
from ..styles.clusters import pale
from . import charts
from .maps import BaseMap
from .page import Findings, Section, Verdict
from .tables import MOST_ROWS, Cell, Entry, cluster_table, percent, whole

AGREEING, DOUBTFUL = 0.8, 0.6
MOST_VARIANTS, MOST_NAMED = 60, 10


def stability_findings(result: Clustering, stability: Stability, base_map: BaseMap) -> Findings:
    means = group_means(stability.of_features[:, None], result.labels, result.count, result.study.weights)[:, 0]
    sections = [
        _cores_section(result, stability, means, base_map),
        _variants_section(stability.outcomes, len(result.labels)),
    ]
    return Findings([_verdict(result, means, len(stability.outcomes))], sections)


def _verdict(result: Clustering, means: Floats, variants: int) -> Verdict:
    def regions(is_named: Bools) -> str:
        numbers = [str(label + 1) for label in np.flatnonzero(is_named).tolist()]
        named = joined(numbers) if len(numbers) <= MOST_NAMED else listed(numbers, MOST_NAMED)
        return f"regions {named}" if len(numbers) > 1 else f"region {named}"

    is_trusted, is_doubtful = means >= AGREEING, means < DOUBTFUL
    tried = f"The map was clustered in {counted(variants, 'other way')}."
    doubts = f" Do not rely on {regions(is_doubtful)}: under {DOUBTFUL:.0%} stayed." if is_doubtful.any() else ""
    if not is_trusted.any():
        best = f"Region {means.argmax() + 1} did best: on average, {means.max():.0%} of it stayed together."
        return Verdict("No region can be trusted as a whole.", f"{tried} {best}{doubts}", True)
    share = result.sizes[is_trusted].sum() / len(result.labels)
    text = (
        f"{tried} On average, at least {AGREEING:.0%} of each of these stayed together. They hold {share:.0%} of the "
        f"{plural(result.study.features.kind)}.{doubts}"
    )
    return Verdict("Trust all the regions." if is_trusted.all() else f"Trust {regions(is_trusted)}.", text)


def _cores_section(result: Clustering, stability: Stability, means: Floats, base_map: BaseMap) -> Section:
    study, legend, cores = result.study, result.legend, stability.cores
    labels = np.where(legend.labels < 0, -1, 2 * legend.labels)
    labels[study.table.rows[cores < 0]] += 1
    titles = [f"{value}: {part}" for value in legend.values for part in ("core", "unstable")]
    colours = [shade for colour in legend.colours for shade in (colour, pale(colour))]
    picture = base_map.picture(
        replace(legend, labels=labels, values=titles, colours=colours, names=()),
        "Stable cores in full colour, and the rest of each region pale.",
    )
    main_borders = stability.of_borders[result.labels[stability.tails] != result.labels[stability.heads]]
    about = (
        "A feature's stability is the share of the variants that keep it in its region. A core is a connected set of "
        f"features with a stability of {stability.least_in_core:.0%} or more. {(cores >= 0).mean():.0%} of them "
        "lie in one."
    )
    if len(main_borders):
        firm = (main_borders >= AGREEING).mean()
        about += f" Of the main result's borders, {firm:.0%} appear in at least {AGREEING:.0%} of the runs."
    in_cores, means = (np.bincount(result.labels, cores >= 0) / result.sizes)[:MOST_ROWS], means[:MOST_ROWS]
    columns: dict[str, list[Entry]] = {
        "Trust": ["yes" if mean >= AGREEING else "in part" if mean >= DOUBTFUL else "no" for mean in means],
        "Mean stability": [Cell(decimals(mean), mean) for mean in means.tolist()],
        "In a core": [percent(share, 0) for share in in_cores.tolist()],
        plural(study.features.kind).capitalize(): list(map(whole, result.sizes[:MOST_ROWS])),
    }
    table = cluster_table(legend, columns.items(), order=np.argsort(-means, kind="stable").tolist())
    return Section("What stays together", [about, table, picture])


def _variants_section(outcomes: list[Outcome], features: int) -> Section:
    ranked = sorted(outcomes, key=lambda outcome: -outcome.adjusted_rand)
    agreeing = sum(outcome.adjusted_rand >= AGREEING for outcome in ranked)
    by_kind = {
        title.lower(): float(np.mean(indices))
        for kind, title in VARIATIONS.items()
        if (indices := [outcome.adjusted_rand for outcome in ranked if outcome.variant.kind == kind])
    }
    about = (
        f"{agreeing} of the {counted(len(ranked), 'variant')} agree closely with the main result, with an adjusted "
        f"Rand index of {AGREEING} or more (1 is the same map, and 0 is chance). The mean index by what was varied: "
        f"{listed([f'{title} {decimals(mean)}' for title, mean in by_kind.items()])}."
    )
    if len(ranked) > MOST_VARIANTS:
        about += f" The {MOST_VARIANTS} that agree most and least are shown."
        ranked = ranked[: MOST_VARIANTS // 2] + ranked[-MOST_VARIANTS // 2 :]
    indices = [outcome.adjusted_rand for outcome in ranked]
    notes = [f"{decimals(outcome.adjusted_rand)}; {outcome.differing / features:.0%} move" for outcome in ranked]
    colours = [charts.INK if index >= AGREEING else charts.GREY for index in indices]
    titles = [outcome.variant.title for outcome in ranked]
    bars = charts.bars(titles, indices, notes, colours, range=[min(0, *indices), 1.1], title="Adjusted Rand index")
    return Section("Which variants agree", [about, bars])
