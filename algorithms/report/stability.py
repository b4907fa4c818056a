"""The report's account of what is stable."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Ints
from ...core.stability import Tally
from ..jobs.clustering import Clustering
from ..stability import CORE_STABILITY, VARY
from ..styles.clusters import pale
from ..wording import counted, listed
from . import charts
from .maps import feature_map
from .page import Cell, Grid, Section
from .profiles import OPEN_ROWS

if TYPE_CHECKING:
    from ..jobs.stability import Outcome

AGREEING = 0.8
MOST_VARIANTS = 60


def stability_sections(result: Clustering, tally: Tally, cores: Ints, outcomes: list[Outcome]) -> list[Section]:
    return [_cores_section(result, tally, cores), _variants_section(outcomes, len(result.labels))]


def _cores_section(result: Clustering, tally: Tally, cores: Ints) -> Section:
    study, legend = result.study, result.legend
    classes = legend.labels.copy()
    classes[study.table.rows[cores < 0]] += result.count
    colours = [*legend.colours, *map(pale, legend.colours)]
    caption = "Stable cores in full colour, and the rest of each region pale."
    picture = feature_map(study.features, classes, colours, caption)
    main_borders = tally.border_shares[result.labels[tally.these] != result.labels[tally.those]]
    about = (
        f"The map was clustered in {counted(tally.variants, 'other way')}. {(cores >= 0).mean():.0%} of the features "
        f"lie in a stable core: at least {study.call[CORE_STABILITY]:.0%} of the variants keep them in their region."
    )
    if len(main_borders):
        firm = (main_borders >= AGREEING).mean()
        about += f" Of the main result's borders, {firm:.0%} appear in at least {AGREEING:.0%} of the runs."
    means = np.bincount(result.labels, tally.stability) / result.sizes
    in_cores = np.bincount(result.labels, cores >= 0) / result.sizes
    rows: list[list[Cell | str]] = [
        [
            Cell(str(label + 1), swatch=legend.colours[label]),
            f"{size:,}",
            f"{means[label]:.2f}",
            f"{in_cores[label]:.0%}",
        ]
        for label, size in enumerate(result.sizes[:OPEN_ROWS].tolist())
    ]
    table = Grid(["Region", "Size", "Mean stability", "In a core"], rows)
    return Section("What stays together", [about, *([picture] if picture else []), table])


def _variants_section(outcomes: list[Outcome], features: int) -> Section:
    ranked = sorted(outcomes, key=lambda outcome: -outcome.adjusted_rand)
    agreeing = sum(outcome.adjusted_rand >= AGREEING for outcome in ranked)
    by_kind = {
        title.lower(): np.mean(indices)
        for kind, title in VARY.options.items()
        if (indices := [outcome.adjusted_rand for outcome in ranked if outcome.variant.kind == kind])
    }
    about = (
        f"{agreeing} of the {counted(len(ranked), 'variant')} agree closely with the main result, with an adjusted "
        "Rand "
        f"index of {AGREEING} or more (1 is the same map, and 0 is chance). The mean index by what was varied: "
        f"{listed([f'{title} {mean:.2f}' for title, mean in by_kind.items()])}."
    )
    if len(ranked) > MOST_VARIANTS:
        about += f" The {MOST_VARIANTS} that agree most and least are shown."
        ranked = ranked[: MOST_VARIANTS // 2] + ranked[-MOST_VARIANTS // 2 :]
    indices = [outcome.adjusted_rand for outcome in ranked]
    notes = [f"{outcome.adjusted_rand:.2f}; {outcome.differing / features:.0%} move" for outcome in ranked]
    colours = [charts.INK if index >= AGREEING else charts.GREY for index in indices]
    titles = [outcome.variant.title for outcome in ranked]
    bars = charts.bars(titles, indices, notes, colours, range=[min(0, *indices), 1.1], title="Adjusted Rand index")
    return Section("Which variants agree", [about, bars])
