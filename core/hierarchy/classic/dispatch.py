"""Chooses the engine for an input, after merging its equal rows."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...checks import MAX_QUADRATIC_ROWS
from ...distances import Space
from ...duplicates import distinct_rows
from ...errors import ClusteringError
from ...neighbours.graph import from_links
from ...progress import Progress, rising, stage
from ...reproducible import check_spread
from ..constrained import merge_neighbours
from ..merges import Merges
from .centres import centre_merges
from .rounds import round_merges
from .single import single_merges

# Time grows with the square of the distinct rows for these linkages, and for all beyond a few fields.
QUADRATIC_LINKAGES = ("average", "centroid", "median")
FEW_FIELDS = 10


def classic_merges(space: Space, linkage: str, progress: Progress) -> Floats:
    """A SciPy linkage matrix in the order of greedy merging."""
    progress = rising(progress)
    check_spread(space.points)
    points = space.points[:, np.ptp(space.points, axis=0) > 0]
    first_rows, kinds = distinct_rows(points, lambda: progress(0.0))
    repeats = np.flatnonzero(first_rows[kinds] != np.arange(len(space)))
    batches = [Merges(first_rows[kinds[repeats]], repeats, np.zeros(len(repeats)))]
    if len(first_rows) > 1:
        distinct = Space(points.take(first_rows, axis=0), space.order, space.squared)
        merges = merge_points(
            distinct, np.bincount(kinds, space.weights).astype(float), linkage, stage(progress, 0.02, 0.95)
        )
        batches.append(Merges(first_rows[merges.left], first_rows[merges.right], space.from_norm(merges.heights)))
    matrix = Merges.concatenated(batches).matrix(len(space), stage(progress, 0.95, 1))
    progress(1.0)
    return matrix


def merge_points(space: Space, weights: Floats, linkage: str, progress: Progress) -> Merges:
    """The merges of distinct weighted points, in order, with heights in the units of the norm."""
    rule = "mean square" if linkage == "average" and space.squared else linkage
    count, fields = space.points.shape
    if fields == 1 and rule not in ("single", "mean square"):
        return _along_a_line(space.points, weights, linkage, progress)
    if count > MAX_QUADRATIC_ROWS and (rule in QUADRATIC_LINKAGES or fields > FEW_FIELDS):
        raise ClusteringError(
            f"{linkage.capitalize()} linkage on {fields} fields compares all pairs of features and takes up to "
            f"{MAX_QUADRATIC_ROWS:,} with different values, not {count:,}. Use k-means, spatial hierarchical "
            f"clustering, or Ward linkage on at most {FEW_FIELDS} fields."
        )
    if rule == "single":
        return single_merges(space, progress)
    if rule in ("centroid", "median"):
        return centre_merges(space, weights, linkage, progress)
    return round_merges(space, weights, rule, progress)


def _along_a_line(points: Floats, weights: Floats, linkage: str, progress: Progress) -> Merges:
    """On one field the two closest clusters lie side by side, so only neighbours in sorted order need comparing.

    The mean distance between two such clusters is the distance between their centres.
    """
    order = np.argsort(points[:, 0])
    path = from_links(len(points), np.arange(len(points) - 1), np.arange(1, len(points)))
    linkage = "centroid" if linkage == "average" else linkage
    left, right, heights = merge_neighbours(Space(points[order]), weights[order], linkage, path, progress)
    return Merges(order[left], order[right], np.maximum.accumulate(heights))  # they fall only by rounding
