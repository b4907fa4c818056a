"""Each point's nearest prototype: centre, medoid or neuron. The methods end with this, and saved models apply it."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, blocks, by_size
from ..distances import Space, middle_values
from .points import WeightedPoints
from .work import WorkProgress


def nearest_prototypes(space: Space, prototypes: Floats, work: WorkProgress) -> Ints:
    """A row's answer depends on no other row. Ties go to the prototype with the least coordinates, in any order."""
    order = np.lexsort(prototypes.T[::-1])
    prototypes, nearest = prototypes[order], np.empty(len(space), np.intp)
    if space.is_euclidean:
        origin = middle_values(prototypes)
        points = WeightedPoints(np.vstack([space.points - origin, prototypes - origin]), np.ones(0), work)
        return order[points.nearest(points.values[None, len(space) :]).first[0, : len(space)]]
    for block in blocks(len(space), len(prototypes)):
        distances = space.cross_norms(space.points[block], prototypes)
        nearest[block] = distances.argmin(axis=1)
        work.count(distances.size)
    return order[nearest]


def final_labels(space: Space, labels: Ints, typical: Ints) -> tuple[Ints, Ints]:
    """The labels by size, and the old number of each. A cluster that rounding has emptied keeps its `typical` row."""
    while len(empty := np.flatnonzero(np.bincount(labels, minlength=len(typical)) == 0)):
        labels[typical[empty]] = empty
    return by_size(labels, weights=space.weights)
