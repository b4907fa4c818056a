"""Whether clusters are separate groups, or slices of one cloud.

Any method cuts any data into clusters, and slices of a featureless cloud have a silhouette of up to 0.6 when there
are few fields. So the silhouette is set against that of such a cloud with the same shape.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Ints
from .distances import Space
from .neighbours.graph import Graph
from .partitioning.kmeans import kmeans
from .quality import principal_spreads, silhouette
from .selection import MOST_CHOSEN

REFERENCES = 5
REFERENCE_SIZE = 400
DOMINANT_SHARE = 0.85


@dataclass(frozen=True)
class Structure:
    silhouette: float
    of_noise: float
    largest_share: float

    @property
    def is_dominated(self) -> bool:
        return self.largest_share >= DOMINANT_SHARE

    @property
    def strength(self) -> str:
        """`weak`, `moderate` or `clear`. The bounds 0.25 and 0.5 are Kaufman and Rousseeuw's."""
        if not self.silhouette > max(0.25, self.of_noise + 0.08):
            return "weak"
        return "clear" if self.silhouette > 0.5 else "moderate"


def assess(space: Space, labels: Ints, rivals: Graph | None = None) -> Structure:
    """Judge two or more clusters. `rivals` says which regions touch: distant ones may look alike and still be real."""
    space = replace(space, squared=False)
    sizes = np.bincount(labels, space.weights)
    spreads = principal_spreads(space)
    generator = np.random.default_rng(0)
    scores = []
    for _ in range(REFERENCES):
        cloud = generator.random((min(len(space), REFERENCE_SIZE), len(spreads))) * spreads / (spreads[0] or 1.0)
        slices = (
            kmeans(cloud, min(len(sizes), MOST_CHOSEN), starts=2).labels if spreads[0] else labels[: len(cloud)] * 0
        )
        scores.append(silhouette(replace(space, points=cloud, weights=None), slices))
    return Structure(silhouette(space, labels, rivals), max(scores), float(sizes.max() / sizes.sum()))
