"""Whether regions are more than chance.

A method that looks for regions finds some even where the values have no pattern, and on a small map they explain a
third of the variance. So the features' values are shuffled over the map, and the same method is run again.

Chance does better on a small map than on a large one. A large map is therefore first set against one connected patch
of itself, which is quick, and is shuffled whole only if it does not clearly beat that.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from .arrays import Floats, Ints
from .distances import Space
from .errors import ClusteringError
from .neighbours.graph import Graph, parts
from .preparation import Prepared
from .progress import Progress, silent, stage
from .quality import explained

PATCH_ROWS = 2000
# All the shuffles together have about so many rows. The larger the map, the less one shuffle differs from the next.
SHUFFLED_ROWS = 4000
# Ratios of the odds, explained to unexplained, of the result and of the mean shuffle.
ABOVE_CHANCE, FAR_ABOVE_CHANCE = 1.5, 1.8


@dataclass(frozen=True)
class Refit:
    labels: Callable[[Space, Graph, int, Progress], Ints]  # on the whole map or on a patch, in so many regions
    shuffles: int  # the most that are worth their time
    # Links the whole map anew for other values. Links that were chosen by likeness would favour the real ones.
    relink: Callable[[Floats], Graph] | None = None


@dataclass(frozen=True)
class Chance:
    explained: float
    shuffled: list[float]  # the variance explained after each shuffle
    rows: int  # of the map or patch that was shuffled
    unweighted: Chance | None = None  # the same regions with each feature counted once, if there are weights

    @property
    def usual(self) -> float:
        return float(np.mean(self.shuffled))

    @property
    def strength(self) -> str:
        """`none`, `faint` or `strong`."""
        real, usual = self.explained * (1 - self.usual), self.usual * (1 - self.explained)
        if self.explained <= max(self.shuffled) or real < ABOVE_CHANCE * usual:
            return "none"
        return "faint" if real < FAR_ABOVE_CHANCE * usual else "strong"


def against_chance(
    prepared: Prepared, graph: Graph, labels: Ints, refit: Refit, progress: Progress = silent
) -> Chance | None:
    """Returns None if the method can make no such regions of shuffled values."""
    space, scaled, width = prepared.space, prepared.scaled, prepared.field_space.points.shape[1]
    count, fit, plain_fit = int(labels.max()) + 1, explained(scaled, labels, space.weights), explained(scaled, labels)

    def shuffled(rows: Ints, count: int, progress: Progress) -> Chance | None:
        own_graph = graph if len(rows) == len(space) else graph[rows][:, rows].sorted_indices()
        generator, shares, plain_shares = np.random.default_rng(0), [], []
        shuffles = int(np.clip(SHUFFLED_ROWS // len(rows), 1, refit.shuffles))
        for done in range(shuffles):
            drawn = generator.choice(len(space), len(rows), replace=False)
            moved = space.take(drawn)
            moved.points[:, width:] = space.points[rows, width:]  # location stays where it is
            with suppress(ClusteringError):
                own_graph = refit.relink(moved.points) if refit.relink else own_graph
                found = refit.labels(moved, own_graph, count, stage(progress, done / shuffles, (done + 1) / shuffles))
                shares.append(explained(scaled[drawn], found, moved.weights))
                plain_shares.append(explained(scaled[drawn], found))
        unweighted = None if space.weights is None else Chance(plain_fit, plain_shares, len(rows))
        return Chance(fit, shares, len(rows), unweighted) if shares else None

    patch = _patch(graph)
    if not refit.relink and 2 * len(patch) < len(space) and len(patch) == PATCH_ROWS:
        share_of_count = -(-count * PATCH_ROWS // len(space))
        quick = shuffled(patch, max(share_of_count, min(count, PATCH_ROWS // 100)), stage(progress, 0, 0.2))
        if quick and quick.strength == "strong":
            return quick
    return shuffled(np.arange(len(space)), count, stage(progress, 0.2))


def _patch(graph: Graph) -> Ints:
    """Connected features of the largest part."""
    part_labels = parts(graph)[1]
    start = int(np.argmax(part_labels == np.bincount(part_labels).argmax()))
    return np.sort(breadth_first_order(graph, start, return_predecessors=False)[:PATCH_ROWS])
