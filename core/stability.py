"""What stays together when a map is clustered in many ways. Memory is linear in the features and links."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints, by_size
from .comparison import compare
from .components import components
from .errors import ClusteringError
from .neighbours.graph import Graph, links
from .preparation import Prepared, Warn
from .progress import Progress, silent, stage
from .variants import Variant


@dataclass(frozen=True)
class Outcome:
    variant: Variant
    differing: int
    adjusted_rand: float


@dataclass(frozen=True)
class Stability:
    outcomes: list[Outcome]
    of_features: Floats  # the share of the variants that put each in the region matching its own
    tails: Ints
    heads: Ints
    of_borders: Floats  # for each link, the share of the runs, the main one included, in which it crosses a border
    least_in_core: float
    cores: Ints  # labels for the connected groups of two or more stable features of one region; -1 outside them


def measure_stability(
    prepared: Prepared,
    labels: Ints,
    graph: Graph,
    variants: Sequence[Variant],
    least_in_core: float = 0.8,
    warn: Warn = len,
    progress: Progress = silent,
) -> Stability:
    """Make as many regions with each variant as `labels` has, and match them to those."""
    labels = by_size(labels)[0]  # equally good matchings must not depend on how the caller numbers the regions
    tails, heads = links(graph)
    kept, cut, outcomes = np.zeros(len(labels)), (labels[tails] != labels[heads]).astype(float), []
    for done, variant in enumerate(variants):
        own_progress = stage(progress, done / len(variants), (done + 1) / len(variants))
        try:
            other = variant.labels(prepared, int(labels.max()) + 1, own_progress)
        except ClusteringError as error:
            warn(f"The variant “{variant.title}” does not count, because it cannot be run: {error}")
            continue
        comparison = compare(labels, other)
        kept += comparison.partners[other] == labels
        cut += other[tails] != other[heads]
        outcomes.append(Outcome(variant, comparison.differing, comparison.adjusted_rand))
    if not outcomes:
        raise ClusteringError("None of the chosen variants applies to this input. Tick more under “What to vary”.")
    shares = kept / len(outcomes)
    stable = shares >= least_in_core - 1e-9
    inside = stable[tails] & stable[heads] & (labels[tails] == labels[heads])
    groups = by_size(components(len(labels), tails[inside], heads[inside]), prepared.table.rows)[0]
    cores = np.where(np.bincount(groups)[groups] > 1, groups, -1)
    return Stability(outcomes, shares, tails, heads, cut / (len(outcomes) + 1), least_in_core, cores)
