"""The outlines of a layer, indexed to tell which come within a tolerance of each other and what lies inside them.

A piece is a point, a line, or a polygon with its holes; inside is decided by the even-odd rule, so invalid rings need
no repair. The work is done in layer coordinates, where edges are straight. Where the layer's plane is not true to
scale, each pair of segments is first mapped to metres by the scale at that place.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Callable, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, blocks
from ..progress import Progress, stage
from .batches import group_starts
from .boxes import BoxTree
from .ground import STRAIGHT_LENGTH, Ground
from .segments import Runs, Segments, closest_approach, dot, ratio
from .shapes import Shapes
from .wkb import POLYGON


class Contacts(NamedTuple):
    """Pairs of segments within reach of each other. Each array is 2 x pairs, but for the gaps."""

    pieces: Ints
    numbers: Ints
    shares: Floats
    gaps: Floats


class Outlines:
    """`reach`, `rounding` and all lengths are in a measure of which `metres` gives the size."""

    def __init__(self, shapes: Shapes, ground: Ground, tolerance: float, progress: Progress) -> None:
        rounding = shapes.rounding
        is_plane = not tolerance or ground.is_flat
        if not is_plane:
            shapes = shapes.densified(STRAIGHT_LENGTH / ground.unit)
        self.metres = ground.unit if is_plane else 1.0
        self.rounding = rounding * ground.unit / self.metres
        self.reach = tolerance / self.metres + self.rounding
        frames = None if is_plane else ground.frames(shapes.xy, stage(progress, 0, 0.7))
        shapes, self._frames, owners = _wrapped(shapes, frames, ground, self.reach)

        progress(0.7)
        self.runs = Runs(shapes, np.ascontiguousarray(shapes.xy.T))
        self._run_pieces = shapes.ring_pieces[self.runs.rings]
        self._margins = self._run_margins()
        lows, highs = self.runs.boxes
        progress(0.8)
        self._tree = BoxTree(lows - self._margins / 2, highs + self._margins / 2, self._run_pieces)
        progress(0.9)
        self.pieces = BoxTree(*(corners.take(self._tree.roots, 1) for corners in (self._tree.lows, self._tree.highs)))
        shells = group_starts(shapes.ring_pieces)
        self.features = owners[shapes.ring_features[shells]]
        self.is_area = shapes.ring_dimensions[shells] == POLYGON
        self.first_vertices = shapes.ring_starts[shells]

    def candidates(self, wanted: Callable[[Ints, Ints], Bools], progress: Progress) -> Iterator[Ints]:
        """Batches (2 x pairs) of the pieces whose boxes are within reach, and whose features are wanted."""
        waiting: list[Ints] = []
        for these, those in self.pieces.leaf_pairs(*self.pieces.siblings(), self.pieces.overlap, progress):
            ones, others = self.features[these], self.features[those]
            kept = (ones != others) & wanted(ones, others)
            waiting.append(np.array([these[kept], those[kept]]))
            if sum(batch.shape[1] for batch in waiting) > 2**12:
                yield np.hstack(waiting)
                waiting = []
        if waiting:
            yield np.hstack(waiting)

    def contacts(self, pairs: Ints, progress: Progress) -> Iterator[Contacts]:
        for these, those in self._tree.leaf_pairs(*self._tree.roots[pairs], self._tree.overlap):
            for block in blocks(len(these), 1, 2**12):
                progress(0)
                runs = np.array([these[block], those[block]])
                margins = np.maximum(self._margins.take(runs[0], 1), self._margins.take(runs[1], 1))
                rows, *numbers = self.runs.close_segments(runs[0], runs[1], margins)
                gaps, *shares = closest_approach(*self.measured(*numbers))
                near = np.flatnonzero(gaps <= self.reach)
                pieces = self._run_pieces[runs.take(rows[near], 1)]
                yield Contacts(pieces, np.take(numbers, near, 1), np.take(shares, near, 1), gaps[near])

    def measured(self, these: Ints, those: Ints) -> tuple[Segments, Segments]:
        """Pairs of segments in coordinates that are true to scale."""
        one, other = self.runs.segments(these), self.runs.segments(those)
        if self._frames is None:
            return one, other
        shorter = np.where(dot(one.steps, one.steps) < dot(other.steps, other.steps), these, those)
        apart = self.scaled(other.starts - one.starts, shorter)
        return (
            Segments(np.zeros_like(apart), self.scaled(one.steps, shorter)),
            Segments(apart, self.scaled(other.steps, shorter)),
        )

    def scaled(self, steps: Floats, vertices: Ints) -> Floats:
        """Steps in layer coordinates, taken near the given vertices, in our measure."""
        if self._frames is None:
            return steps
        a, b, c = self._frames.take(vertices, axis=1)
        return np.array([a * steps[0] + b * steps[1], c * steps[1]])

    def spans(self, pieces: Ints) -> Floats:
        """The diagonal of each piece's box."""
        sides = self.pieces.highs.take(pieces, 1) - self.pieces.lows.take(pieces, 1)
        sides -= self._margins.take(np.searchsorted(self._run_pieces, pieces), 1)
        return np.hypot(*self.scaled(sides, self.first_vertices[pieces]))

    def contains(self, pieces: Ints, points: Floats, progress: Progress) -> Bools:
        """Whether each point lies inside its piece. On the outline it may go either way."""
        inside = self.is_area[pieces] & (
            (self.pieces.lows.take(pieces, 1) < points) & (points < self.pieces.highs.take(pieces, 1))
        ).all(axis=0)
        doubtful = np.flatnonzero(inside)
        for block in blocks(len(doubtful), 1, 2**11):
            progress(0)
            rows = doubtful[block]
            origins = points.take(rows, axis=1)
            rays, numbers = self._segments_meeting(pieces[rows], origins, origins + np.array([[np.inf], [0]]))
            x, y = origins.take(rays, axis=1)
            (x0, y0), (x1, y1) = self.runs.ends(numbers)
            crosses = ((y0 > y) != (y1 > y)) & (x0 + ratio(y - y0, y1 - y0) * (x1 - x0) > x)
            inside[rows] = np.bincount(rays[crosses], minlength=len(rows)) & 1
        return inside

    def is_clear_of(self, pieces: Ints, points: Floats, progress: Progress) -> Bools:
        """Whether each point is out of reach of its piece's outline."""
        clear = np.ones(len(pieces), bool)
        margins = self._margins.take(np.searchsorted(self._run_pieces, pieces), 1)
        for block in blocks(len(pieces), 1, 2**11):
            progress(0)
            centres = points[:, block]
            rows, numbers = self._segments_meeting(
                pieces[block], centres - margins[:, block], centres + margins[:, block]
            )
            starts, steps = self.runs.segments(numbers)
            edges = Segments(self.scaled(starts - centres.take(rows, 1), numbers), self.scaled(steps, numbers))
            gaps, _, _ = closest_approach(Segments(np.zeros_like(starts), np.zeros_like(starts)), edges)
            clear[block.start + rows[gaps <= self.reach]] = False
        return clear

    def _segments_meeting(self, pieces: Ints, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
        boxes, runs = self._tree.leaves_meeting(self._tree.roots[pieces], lows, highs)
        rows, numbers = self.runs.members(runs)
        return boxes[rows], numbers

    def _run_margins(self) -> Floats:
        """How far the reach goes in x and y from each run."""
        if self._frames is None:
            return np.broadcast_to(self.reach, (2, len(self.runs.firsts)))
        return np.maximum.reduceat(_margins(self._frames, self.reach), self.runs.firsts, axis=1)


def _margins(frames: Floats, reach: float) -> Floats:
    a, b, c = frames
    return 1.02 * reach * np.array([np.hypot(b, c) / (a * c), 1 / c])


def _wrapped(shapes: Shapes, frames: Floats | None, ground: Ground, reach: float) -> tuple[Shapes, Floats | None, Ints]:
    """Repeats the features at a worldwide map's western edge beyond its eastern one. Gives each one's original."""
    owners = np.arange(len(shapes))
    x = shapes.xy[:, 0]
    east = x.max()
    if not ground.period or east - x.min() < ground.period / 2 or not ground.is_measurable:
        return shapes, frames, owners
    margins = reach if frames is None else _margins(frames, reach)[0]
    vertex_starts = shapes.ring_starts[shapes.feature_starts]
    is_western = np.logical_or.reduceat(x + ground.period - margins <= east, vertex_starts[:-1])
    owners = np.concatenate([owners, np.flatnonzero(is_western)])
    wrapped = shapes.take(owners)
    wrapped.xy[len(x) :, 0] += ground.period
    if frames is not None:
        frames = np.hstack([frames, frames[:, np.repeat(is_western, np.diff(vertex_starts))]])
    return wrapped, frames, owners
