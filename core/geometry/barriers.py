"""Tells which straight lines between points cross or touch a barrier, such as a river or a lake.

Lines are straight in the layer's coordinates, and go the short way round the Earth. Each descends a box tree of the
barriers' segments, so its time grows with the logarithm of their number.

A point that lies inside a barrier or on it would be cut off from everything, or else be a bridge. So it counts as
standing on the nearest point that is clear of all barriers. It then belongs to that bank, and no chain of lines that
pass the test leads from one bank to the other.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints, blocks
from ..errors import ClusteringError
from ..progress import Progress, stage
from .boxes import BoxTree
from .ground import Ground
from .nearest import kd_tree, nearest_rows
from .outlines import Outlines
from .segments import SegmentChains, Segments, closest_approach
from .shapes import Shapes
from .wkb import POINT, POLYGON


class BarrierIndex:
    """Answers for the lines between the anchors of `shapes`. `barriers` has vertices, and is in the same CRS."""

    def __init__(self, barriers: Shapes, shapes: Shapes, ground: Ground, progress: Progress) -> None:
        if barriers.dimension == POINT:
            raise ClusteringError("The barriers are points, which no link can cross. Choose lines or polygons.")
        ground = ground.or_plane()
        self._period = ground.period
        # The barriers may lie a whole turn of the Earth away from a line's coordinates.
        self._shifts = np.array([[[turn * ground.period], [0]] for turn in ((0, -1, 1) if ground.period else (0,))])
        self._rounding = max(barriers.rounding, shapes.rounding)
        anchors = shapes.find_anchors(stage(progress, 0, 0.2))
        self._chains = SegmentChains(barriers, barriers.xy)
        lows, highs = self._chains.boxes
        self._tree = BoxTree(lows - self._rounding, highs + self._rounding, None, stage(progress, 0.2, 0.4))
        self._points = anchors.T.copy()

        rows = np.flatnonzero(shapes.usable)
        is_covered = self.crossed(rows, rows, stage(progress, 0.4, 0.6))
        if barriers.dimension == POLYGON:
            is_covered |= self._are_inside(barriers, self._points[:, rows], stage(progress, 0.6, 0.8))
        covered, clear = rows[is_covered], rows[~is_covered]
        if len(covered) and len(clear):
            tree = kd_tree(ground.places(anchors[clear], stage(progress, 0.8, 0.9)))
            places, rounding = ground.places(anchors[covered]), ground.rounding_of(shapes)
            nearest = nearest_rows(tree, places, 1, rounding, stage(progress, 0.9))
            self._points[:, covered] = self._points[:, clear[nearest[:, 0]]]

    def crossed(self, tails: Ints, heads: Ints, progress: Progress) -> Bools:
        """Whether the line between the anchors of each pair of features meets a barrier."""
        is_crossed = np.zeros(len(tails), bool)
        for block in blocks(len(tails), 8):
            starts = self._points.take(tails[block], axis=1)
            steps = self._points.take(heads[block], axis=1) - starts
            if self._period:
                steps[0] -= self._period * np.round(steps[0] / self._period)
            report = stage(progress, block.start / len(tails), block.start / len(tails))
            # A long line is mostly stopped near its tail, where the test is cheap.
            for share, shift in product((1 / 5, 1), self._shifts):
                rows = np.flatnonzero(~is_crossed[block])
                lines = Segments(starts.take(rows, axis=1) + shift, share * steps.take(rows, axis=1))
                is_crossed[block.start + rows] = self._meet(lines, report)
        return is_crossed

    def _meet(self, lines: Segments, progress: Progress) -> Bools:
        tree, (x, y), (dx, dy) = self._tree, lines.starts, lines.steps
        ends = lines.starts + lines.steps
        boxes = np.minimum(lines.starts, ends), np.maximum(lines.starts, ends)
        is_met = np.zeros(len(x), bool)

        def passes_through(nodes: Ints, rows: Ints) -> Bools:
            """The boxes overlap, and the node's box has corners on both sides of the line."""
            result = tree.overlap(nodes, rows, boxes) & ~is_met[rows]
            nodes, rows = nodes[result], rows[result]
            (west, south), (east, north) = tree.lows.take(nodes, axis=1), tree.highs.take(nodes, axis=1)
            run, rise = dx[rows], dy[rows]
            aside = run * (south + north - 2 * y[rows]) - rise * (west + east - 2 * x[rows])
            result[result] = np.abs(aside) <= np.abs(run) * (north - south) + np.abs(rise) * (east - west)
            return result

        roots = np.repeat(tree.roots, len(x))
        for chains, rows in tree.search(roots, np.arange(len(x)), passes_through, progress, queries=True):
            positions, numbers = self._chains.members(chains)
            rows = rows[positions]
            near = Segments(lines.starts.take(rows, axis=1), lines.steps.take(rows, axis=1))
            is_met[rows[closest_approach(near, self._chains.segments(numbers))[0] <= self._rounding]] = True
        return is_met

    def _are_inside(self, barriers: Shapes, points: Floats, progress: Progress) -> Bools:
        outlines = Outlines(barriers, Ground(), 0, progress)
        report = stage(progress, 1, 1)
        roots = np.repeat(outlines.pieces.roots, points.shape[1])
        is_inside = np.zeros(len(roots), bool)
        for shifted in points + self._shifts:
            for pieces, rows in outlines.pieces.meeting(roots, shifted, shifted, report):
                is_inside[rows[outlines.contains(pieces, shifted.take(rows, axis=1), report)]] = True
        return is_inside
