"""Divisive clustering: DIANA, from chapter 6 of Kaufman and Rousseeuw's Finding Groups in Data.

The widest cluster is split again and again. Its member with the greatest mean distance to the others starts a splinter
group. The members that are on average nearer to that group than to the rest then join it one by one, the clearest case
first. A split's height is the diameter of the cluster. Ties go to the earliest feature.

A mean distance to "the others" leaves out the feature itself. Weights are taken as numbers of repeated rows in their
lowest whole proportion, such as 2 and 3 for 0.4 and 0.6, and one of those rows is left out.

Each member carries its summed distance to its cluster from split to split, so only the members that move need their
distances again. Time is about quadratic, even if the splits are lopsided, and memory is linear.
"""

from __future__ import annotations

from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

import numpy as np

from ..arrays import ArrayLike, Floats, Ints
from ..distances import Space, as_space
from ..errors import ClusteringError
from ..pairwise import TILE_CELLS, combined_distances, farthest_norm
from ..progress import Progress, stage
from ..sample_weights import common_unit, or_ones
from .merges import Merges
from .tree import Tree
from .weightless import Followers, has_weightless

MAX_FEATURES = 100_000
# Sums are kept by subtraction, which loses digits. Once they have shrunk to this share, they are added up afresh.
SHRINKAGE = 1e-3
# Means that differ by less than this share of the largest are tied.
ROUNDING = 1e-12


def divide(
    values: ArrayLike | Space,
    distance: str = "euclidean",
    *,
    power: float = 2.0,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Tree:
    """Split the widest cluster again and again, and return the tree.

    Parameters
    ----------
    values : array of shape (n, p), or Space
        One row per feature, used as given: scale the fields first.
    distance, power, sample_weight, progress
        As for `agglomerate`.

    Returns
    -------
    Tree
        Its merges are the splits, last first, and its heights the diameters of the clusters that were split.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 6. Wiley.

    Examples
    --------
    >>> tree = divide([0, 1, 10, 13, 40])
    >>> tree.heights.tolist(), tree.cut(3).tolist()
    ([1.0, 3.0, 13.0, 40.0], [0, 0, 1, 1, 2])
    """
    space = as_space(values, distance, power, sample_weight)
    if len(space) > MAX_FEATURES:
        raise ClusteringError(
            f"Divisive clustering compares all pairs of features and takes up to {MAX_FEATURES:,} of them, "
            f"not {len(space):,}. Use k-means or hierarchical clustering with Ward linkage, or select fewer features."
        )
    report = stage(progress)
    if not has_weightless(space.weights):
        return _Division(space, report).tree()
    followers = Followers(space, None, lambda: report(0.0))
    return followers.tree(_Division(followers.host_space(), stage(report, 0, 0.99)).tree(), stage(report, 0.99))


def divisive_coefficient(tree: Tree) -> float:
    """The mean of 1 - (diameter of a feature's last cluster / diameter of all). Near 1, the structure is strong."""
    widest = tree.heights.max()
    mean = np.average(np.nan_to_num(tree.join_heights()), weights=tree.weights)
    return float(1 - mean / widest) if widest > 0 else 0.0


class _Cluster(NamedTuple):
    members: Ints
    sums: Floats  # each member's summed distance to the others
    fresh_sum: float  # the greatest sum when they were last added up


class _Division:
    def __init__(self, space: Space, progress: Progress) -> None:
        self.space, self.progress = space, progress
        self.distances_done = 0
        self.weights = or_ones(space.weights, len(space))
        self.unit = common_unit(self.weights)

    def tree(self) -> Tree:
        count = len(self.space)
        splits = Merges(np.empty(count - 1, np.intp), np.empty(count - 1, np.intp), np.empty(count - 1))
        widest_first: list[tuple[float, int, _Cluster]] = []
        parts, diameter = [_Cluster(np.arange(count), np.zeros(count), inf)], inf
        for step in reversed(range(count - 1)):
            for part in parts:
                if len(part.members) > 1:
                    points = self.space.points.take(part.members, axis=0)
                    width = farthest_norm(self.space, points, points, self._report, ceiling=diameter)
                    heappush(widest_first, (-min(width, diameter), part.members[0], part))
            negated, _, cluster = heappop(widest_first)
            parts, diameter = self._split(cluster), -negated
            splits.left[step], splits.right[step] = (part.members[0] for part in parts)
            splits.heights[step] = diameter
        self.progress(1.0)
        return Tree(
            splits._replace(heights=self.space.from_norm(splits.heights)).matrix(count), count, self.space.weights
        )

    def _split(self, cluster: _Cluster) -> list[_Cluster]:
        """The splinter group and the rest."""
        members, sums, fresh_sum = cluster
        count, points = len(members), self.space.points.take(members, axis=0)
        weights = self.weights[members]
        if sums.max() < SHRINKAGE * fresh_sum:
            factors = None if self.space.weights is None else weights
            sums = combined_distances(
                self.space, np.add, points, factors, points, lambda: self._report(TILE_CELLS // 2)
            )
            fresh_sum = float(sums.max())
        rest, splinter, lightest = float(weights.sum()), 0.0, float(weights.min())
        noise = ROUNDING * sums.max() / rest
        to_splinter, staying = np.zeros(count), sums.copy()
        gains = staying / (rest - self.unit)
        for moved in range(1, count):
            best = gains[gains.argmax()]
            if moved > 1 and best <= noise:
                break
            mover = (gains >= best - noise).argmax()
            self._report(count)
            to_splinter += weights[mover] * self.space.cross(points[mover, None], points)[0]
            staying[mover] = -np.inf
            rest, splinter = rest - weights[mover], splinter + weights[mover]
            # The mean distance to the rest, less that to the splinter group.
            others = max(rest - self.unit, lightest)
            gains = staying / others - to_splinter * (1 / others + 1 / splinter)
        has_moved = staying == -np.inf
        sides = (has_moved, to_splinter), (~has_moved, sums - to_splinter)
        return [_Cluster(members[side], side_sums[side], fresh_sum) for side, side_sums in sides]

    def _report(self, distances: int = 0) -> None:
        # A whole tree takes about twice as many distances as there are cells in the matrix.
        self.distances_done += distances
        self.progress(1 - 0.4 ** (self.distances_done / len(self.space) ** 2))
