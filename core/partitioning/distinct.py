"""Equal rows become one weighted point. Ties then cost nothing, and any k points are k different places."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..checks import check_cluster_count
from ..distances import Space, middle_values
from ..duplicates import distinct_rows
from ..errors import ClusteringError
from ..reproducible import SMALLEST_DIFFERENCE, check_spread
from ..sample_weights import weighted_rows
from .points import WeightedPoints
from .work import WorkProgress


class Distinct(NamedTuple):
    points: WeightedPoints  # the distinct rows in their order, less the origin
    origin: Floats
    first_rows: Ints  # of each point


def merge_equal_rows(space: Space, n_clusters: int, work: WorkProgress) -> Distinct:
    """Rows of weight 0 are passed over. Refuses a space with fewer distinct rows than clusters."""
    check_cluster_count(n_clusters, len(space))
    rows = weighted_rows(space.weights, len(space))
    space = space if len(rows) == len(space) else space.take(rows)
    table = space.points
    check_spread(table)
    origin = middle_values(table)
    table = np.subtract(table, origin, order="C")
    for block in blocks(*table.shape):
        table[block] = np.where(np.abs(table[block]) < SMALLEST_DIFFERENCE, 0.0, table[block])
        work.count()
    firsts, point_of_row = distinct_rows(table, work.count)
    if len(firsts) < n_clusters:
        that_count = "" if space.weights is None else " with a weight above 0"
        raise ClusteringError(
            f"{n_clusters:,} clusters cannot be made, because the {len(table):,} features{that_count} have only "
            f"{len(firsts):,} distinct rows of values. Ask for {len(firsts):,} or fewer, or add fields that tell the "
            "features apart."
        )
    table = table if len(firsts) == len(table) else table.take(firsts, axis=0)
    weights = np.bincount(point_of_row, space.weights).astype(float)
    return Distinct(WeightedPoints(table, weights, work), origin, rows[firsts])
