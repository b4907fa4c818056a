"""Neighbours by distance between points: a distance band, and the k nearest, both from a k-d tree.

Points that coincide become one spot. A rule links the spots; then all features on a spot, and on linked spots, are
neighbours, unless a spot is crowded (crowds.py). Links are counted before they are made. Time is n log n plus the
links, and memory is linear in the links.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..arrays import Floats, Ints, batches, blocks
from ..components import components
from ..duplicates import equal_rows
from ..geometry.ground import Ground
from ..geometry.nearest import kd_tree, nearest_rows
from ..geometry.shapes import Shapes
from ..progress import Progress, stage
from .crowds import CROWD, FindTraits, link_crowds
from .graph import Graph
from .limits import LinkCollector, check_link_count

# Counting round one point in so many costs little beside the search itself.
SAMPLING_STEP = 32


@dataclass(frozen=True, eq=False)
class Spots:
    """The distinct places of the features' anchors, in the order of their earliest features."""

    xy: Floats
    places: Floats
    of_features: Ints
    rounding: float  # metres

    @classmethod
    def of(cls, shapes: Shapes, ground: Ground, progress: Progress) -> Spots:
        anchors = shapes.find_anchors(stage(progress, 0, 0.3))
        places = ground.places(anchors, stage(progress, 0.3, 0.4))
        rounding = ground.rounding_of(shapes)
        # Thinning to one point per cell first keeps the pairs few, however many points coincide.
        order, is_repeat = equal_rows(np.floor(places / rounding), lambda: progress(0.4))
        repeats, kept = np.flatnonzero(is_repeat), order[~is_repeat]
        progress(0.6)
        tree = kd_tree(places[kept])
        progress(0.8)
        close = kept[tree.query_pairs(rounding, output_type="ndarray")]
        tails, heads = np.vstack([close, np.column_stack([order[repeats], order[repeats - 1]])]).T
        labels = components(len(places), tails, heads)
        _, earliest = np.unique(labels, return_index=True)
        return cls(anchors[earliest], places[earliest], labels, rounding)

    def __len__(self) -> int:
        return len(self.places)

    def spread(self, graph: Graph, find_traits: FindTraits, progress: Progress) -> Graph:
        """The graph of the features, from that of their spots."""
        count = len(self.of_features)
        if len(self) == count:
            return graph
        sizes = np.bincount(self.of_features).astype(float)
        reach = graph + sparse.identity(len(self), bool, "csr")
        is_small = sparse.diags(sizes <= CROWD, format="csr", dtype=bool)
        in_full = is_small @ reach @ is_small
        crowded = reach > in_full
        x, y = self.xy[sizes.argmax()]
        found = LinkCollector(
            count,
            f"Features on one spot share their neighbours, and {int(sizes.max()):,} lie at {x:.10g}, {y:.10g}. Merge "
            "such features, leave them out, or ask for fewer neighbours.",
        )
        # Of the choices between crowded spots, at most all are mutual.
        check_link_count((sizes @ (in_full @ sizes) + (crowded @ sizes).sum() - count) / 2, found.remedy)
        if crowded.nnz:
            link_crowds(crowded, self.of_features, find_traits, found, progress)
        members = sparse.csr_matrix((np.ones(count, bool), (np.arange(count), self.of_features)))
        reached = (in_full @ members.T).tocsr()
        reached.sort_indices()
        return found.graph() + (reached[self.of_features] > sparse.identity(count, bool, "csr"))


def estimate_degrees(tree: cKDTree, radius: float, remedy: str, progress: Progress) -> Ints:
    """About how many others lie within `radius` of each point, in the tree's order. Refuses far too many at once."""
    sample = tree.indices[SAMPLING_STEP // 2 :: SAMPLING_STEP]
    degrees = np.zeros(len(sample) + 1, np.intp)
    for block in blocks(len(sample), 1, 128):
        progress(block.start / len(sample))
        degrees[block] = tree.query_ball_point(tree.data[sample[block]], radius, return_length=True) - 1
        # The margin leaves close calls to the exact count.
        check_link_count(0.99 * SAMPLING_STEP * degrees.sum() / 2, remedy)
    return np.repeat(degrees, SAMPLING_STEP)[: tree.n]


def within_band(spots: Spots, radius: float, progress: Progress) -> Graph:
    found = LinkCollector(len(spots), "Choose a shorter distance band, or Thiessen or nearest neighbours.")
    tree = kd_tree(spots.places)
    degrees = estimate_degrees(tree, radius, found.remedy, stage(progress, 0, 0.1))
    for batch in batches(degrees + 16, 2**20):
        progress(0.1 + 0.8 * batch.start / len(spots))
        rows = tree.indices[batch]
        pairs = kd_tree(spots.places[rows]).sparse_distance_matrix(tree, radius, output_type="ndarray")
        tails, heads = rows[pairs["i"]], pairs["j"]
        found.add(tails[tails < heads], heads[tails < heads])
    return found.graph()


def nearest_spots(spots: Spots, nearest: int, progress: Progress) -> Graph:
    """Links each spot to its nearest others. Of equally distant ones the earlier wins, whatever the rounding."""
    count = len(spots)
    nearest = min(nearest, count - 1)
    found = LinkCollector(count, "Ask for fewer nearest neighbours.")
    # A link takes two choices if it is mutual, which among scattered points about nine in ten choices are.
    check_link_count(min(0.55 * nearest, 0.5 * (count - 1)) * count, found.remedy)
    tree = kd_tree(spots.places)
    for block in blocks(count if nearest else 0, nearest + 2):
        rows, report = tree.indices[block], stage(progress, 0.9 * block.start / count, 0.9 * block.stop / count)
        others = nearest_rows(tree, spots.places[rows], nearest + 1, spots.rounding, report)
        found.add(np.repeat(rows, nearest), others[:, 1:].ravel())
    return found.graph()
