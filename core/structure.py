"""Whether clusters are separate groups, or slices of one cloud.

Any method cuts any data into clusters, and slices of a featureless cloud have a silhouette of up to 0.6 when there
are few fields. So the silhouette is set against that of such a cloud with the same shape. Slices are still useful types
if the fields go together, which shows when k-means fits them better than it fits each field shuffled on its own.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats, Ints
from .distances import Space
from .partitioning.kmeans import kmeans
from .progress import silent
from .quality import explained, principal_spreads, sample_of, silhouette
from .selection import MOST_CHOSEN, TRIAL_ROWS, fit_kmeans

REFERENCES = 5
REFERENCE_SIZE = 400
# Of the odds, explained to unexplained.
ABOVE_SHUFFLED = 1.15


@dataclass(frozen=True)
class Structure:
    silhouette: float
    of_noise: float
    fields_go_together: bool

    @property
    def strength(self) -> str:
        """`none`, `continuum`, `moderate` or `clear`. The bounds 0.25 and 0.5 are Kaufman and Rousseeuw's."""
        if not self.silhouette > max(0.25, self.of_noise + 0.08):
            return "continuum" if self.fields_go_together else "none"
        return "clear" if self.silhouette > 0.5 else "moderate"


def assess(space: Space, labels: Ints) -> Structure:
    """Judge two or more clusters."""
    space, count = replace(space, squared=False), min(int(labels.max()) + 1, MOST_CHOSEN)
    spreads = principal_spreads(space)
    generator = np.random.default_rng(0)
    scores = []
    for _ in range(REFERENCES):
        cloud = generator.random((min(len(space), REFERENCE_SIZE), len(spreads))) * spreads / (spreads[0] or 1.0)
        slices = kmeans(cloud, count, starts=2).labels if spreads[0] else labels[: len(cloud)] * 0
        scores.append(silhouette(replace(space, points=cloud, weights=None), slices))
    points = space.points[sample_of(space, TRIAL_ROWS)]

    def fit(rows: Floats) -> float:
        return explained(rows, fit_kmeans(Space(rows), count, silent))

    shuffles = range(min(TRIAL_ROWS // len(points), REFERENCES))  # few rows vary more from one shuffle to the next
    real, by_chance = (
        fit(points),
        max(fit(np.column_stack(list(map(generator.permutation, points.T)))) for _ in shuffles),
    )
    go_together = points.shape[1] == 1 or real * (1 - by_chance) >= ABOVE_SHUFFLED * by_chance * (1 - real)
    return Structure(silhouette(space, labels), max(scores), go_together)
