"""The outlines of a layer, indexed to tell which come within a tolerance of each other and what lies inside them.

A piece is a point, a line, or a polygon with its holes; inside is decided by ray casting (the even-odd rule), so
invalid rings need no repair. The work is done in layer coordinates, where edges are straight. Where the layer's plane
is not true to scale, each pair of segments is first mapped to metres by the scale at that place.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Callable, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, group_starts, pair_keys
from ..checks import LARGEST_VALUE
from ..progress import Progress, stage
from .boxes import BATCH_PAIRS, BoxTree
from .ground import STRAIGHT_LENGTH, Ground, in_metres
from .segments import SegmentChains, Segments, closest_approach, dot, projection, ratio
from .shapes import Shapes
from .wkb import POLYGON


class Contacts(NamedTuple):
    """Segments within reach of each other: the row of their pair of pieces; their numbers and closest places."""

    rows: Ints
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
        self.reach = min(tolerance / self.metres, LARGEST_VALUE) + self.rounding
        frames = None if is_plane else ground.frames(shapes.xy + shapes.steps() / 2, stage(progress, 0, 0.7))
        shapes, self._frames, owners = _wrapped(shapes, frames, ground, self.reach)

        progress(0.7)
        self.chains = SegmentChains(shapes, shapes.xy)
        self._chain_pieces = shapes.ring_pieces[self.chains.rings]
        # How far the reach goes in x and y from each chain.
        self._margins = np.full((2, len(self.chains.firsts)), self.reach)
        if self._frames is not None:
            self._margins = np.maximum.reduceat(_margins(self._frames, self.reach), self.chains.firsts, axis=1)
        self._piece_margins = np.maximum.reduceat(self._margins, group_starts(self._chain_pieces), axis=1)
        lows, highs = self.chains.boxes + np.array([-self._margins, self._margins]) / 2
        progress(0.8)
        self._tree = BoxTree(lows, highs, self._chain_pieces, stage(progress, 0.8, 0.9))
        progress(0.9)
        roots = self._tree.roots
        self.pieces = BoxTree(self._tree.lows[:, roots], self._tree.highs[:, roots], None, stage(progress, 0.9, 1))
        shells = group_starts(shapes.ring_pieces)
        self.features = owners[shapes.ring_features[shells]]
        self.is_area = shapes.ring_dimensions[shells] == POLYGON
        self.first_vertices = shapes.ring_starts[shells]

    def candidates(self, wanted: Callable[[Ints, Ints], Bools], progress: Progress) -> Iterator[Ints]:
        """Batches (2 x pairs) of the pieces whose boxes are within reach, and whose features are wanted."""
        waiting: Ints = np.empty((2, 0), np.intp)
        for left, right in self.pieces.search(*self.pieces.siblings(), self.pieces.overlap, progress):
            tails, heads = self.features[left], self.features[right]
            kept = (tails != heads) & wanted(tails, heads)
            waiting = np.hstack([waiting, [left[kept], right[kept]]])
            if waiting.size > BATCH_PAIRS // 4:  # fewer would not repay the numpy calls
                yield waiting
                waiting = waiting[:, :0]
        yield waiting

    def contacts(self, pairs: Ints, is_settled: Bools, progress: Progress) -> Iterator[Contacts]:
        """The contacts of pairs of pieces. The caller may mark a pair as settled at any time, to hear no more of it."""
        keys = pair_keys(*pairs)
        order = np.argsort(keys)
        ones, others = self._tree.roots[pairs[:, ~is_settled]]
        for leaves in self._tree.search(ones, others, self._tree.overlap, lambda _: progress(0)):
            all_chains = np.array(leaves)
            all_rows = order[np.searchsorted(keys, pair_keys(*self._chain_pieces[all_chains]), sorter=order)]
            # In interleaved turns, so that a pair that is settled early is spared the rest.
            turns = min(16, 1 + len(all_rows) // 2**9)
            for turn in range(turns):
                progress(0)
                chosen = turn + turns * np.flatnonzero(~is_settled[all_rows[turn::turns]])
                if len(chosen):
                    yield self._contacts_of(all_rows[chosen], *all_chains.take(chosen, axis=1))

    def _contacts_of(self, rows: Ints, left: Ints, right: Ints) -> Contacts:
        margins = np.maximum(self._margins.take(left, axis=1), self._margins.take(right, axis=1))
        positions, *numbers = self.chains.close_segments(left, right, margins)
        gaps, *shares = closest_approach(*self.measured(*numbers))
        near = np.flatnonzero(gaps <= self.reach)
        return Contacts(rows[positions[near]], np.take(numbers, near, 1), np.take(shares, near, 1), gaps[near])

    def pieces_of(self, numbers: Ints) -> Ints:
        """The piece that each segment belongs to."""
        return np.searchsorted(self.first_vertices, numbers, side="right") - 1

    def corners(self, pieces: Ints) -> Floats:
        """The first vertex of each piece."""
        return self.chains.at(self.first_vertices[pieces])

    def measured(self, left: Ints, right: Ints) -> tuple[Segments, Segments]:
        """Pairs of segments in coordinates that are true to scale."""
        one, other = self.chains.segments(left), self.chains.segments(right)
        if self._frames is None:
            return one, other
        shorter = np.where(dot(one.steps, one.steps) < dot(other.steps, other.steps), left, right)
        apart = self.scaled(other.starts - one.starts, shorter)
        return (
            Segments(np.zeros_like(apart), self.scaled(one.steps, shorter)),
            Segments(apart, self.scaled(other.steps, shorter)),
        )

    def scaled(self, steps: Floats, numbers: Ints) -> Floats:
        """Steps in layer coordinates, taken near the given segments, in our measure."""
        return steps if self._frames is None else in_metres(steps, self._frames.take(numbers, axis=1))

    @cached_property
    def spans(self) -> Floats:
        """The diagonal of each piece's box."""
        lows, highs = self.chains.boxes
        starts = group_starts(self._chain_pieces)
        sides = np.maximum.reduceat(highs, starts, axis=1) - np.minimum.reduceat(lows, starts, axis=1)
        return np.hypot(*self.scaled(sides, self.first_vertices))

    def contains(self, pieces: Ints, points: Floats, progress: Progress) -> Bools:
        """Whether each point lies inside its piece. On the outline it may go either way."""
        inside = self.is_area[pieces] & (
            (self.pieces.lows.take(pieces, 1) < points) & (points < self.pieces.highs.take(pieces, 1))
        ).all(axis=0)
        doubtful = np.flatnonzero(inside)
        origins = points.take(doubtful, axis=1)
        crossings = np.zeros(len(doubtful), np.intp)
        ray_ends = origins + np.array([[np.inf], [0]])
        for rays, numbers in self._segments_meeting(pieces[doubtful], origins, ray_ends, progress):
            x, y = origins.take(rays, axis=1)
            (x0, y0), (x1, y1) = self.chains.ends(numbers)
            crosses = ((y0 > y) != (y1 > y)) & (x0 + ratio(y - y0, y1 - y0) * (x1 - x0) > x)
            crossings += np.bincount(rays[crosses], minlength=len(doubtful))
        inside[doubtful] = crossings & 1
        return inside

    def is_clear_of(self, pieces: Ints, points: Floats, progress: Progress) -> Bools:
        """Whether each point is out of reach of its piece's outline."""
        is_clear = np.ones(len(pieces), bool)
        margins = self._piece_margins.take(pieces, axis=1)
        for rows, numbers in self._segments_meeting(pieces, points - margins, points + margins, progress):
            starts, steps = self.chains.segments(numbers)
            apart, steps = self.scaled(points.take(rows, axis=1) - starts, numbers), self.scaled(steps, numbers)
            gaps = apart - np.clip(projection(apart, steps), 0, 1) * steps
            is_clear[rows[dot(gaps, gaps) <= self.reach**2]] = False
        return is_clear

    def _segments_meeting(
        self, pieces: Ints, lows: Floats, highs: Floats, progress: Progress
    ) -> Iterator[tuple[Ints, Ints]]:
        for chains, boxes in self._tree.meeting(self._tree.roots[pieces], lows, highs, lambda _: progress(0)):
            rows, numbers = self.chains.members(chains)
            yield boxes[rows], numbers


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
    is_western = np.logical_or.reduceat(x + ground.period - margins <= east, shapes.vertex_starts[:-1])
    owners = np.concatenate([owners, np.flatnonzero(is_western)])
    wrapped = shapes.take(owners)
    wrapped.xy[len(x) :, 0] += ground.period
    if frames is not None:
        frames = np.hstack([frames, frames[:, np.repeat(is_western, np.diff(shapes.vertex_starts))]])
    return wrapped, frames, owners
