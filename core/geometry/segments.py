"""Outlines as short chains of segments, and the geometry of pairs of segments. Coordinates come first: d x n."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, ranges
from .shapes import Shapes

# With one box for this many segments, a tree of boxes takes no more memory than the vertices.
CHAIN_LENGTH = 8


class Segments(NamedTuple):
    starts: Floats
    steps: Floats

    def at(self, shares: Floats) -> Floats:
        return self.starts + shares * self.steps


class SegmentChains:
    """A segment goes by the number of its first vertex. A lone vertex is a segment of no length.

    `vertices` are n x d, unlike all else here, so that those of the shapes need no copy.
    """

    def __init__(self, shapes: Shapes, vertices: Floats) -> None:
        self.vertices = vertices
        ring_firsts, ring_lasts = shapes.ring_starts[:-1], shapes.ring_starts[1:] - 1
        counts = np.maximum(-((ring_firsts - ring_lasts) // CHAIN_LENGTH), 1)
        self.rings = np.repeat(np.arange(len(counts)), counts)
        self.firsts = ring_firsts[self.rings] + CHAIN_LENGTH * ranges(np.zeros_like(counts), counts)
        self.lasts = np.minimum(self.firsts + CHAIN_LENGTH, ring_lasts[self.rings])
        self.features = shapes.ring_features[self.rings]
        self._has_next = shapes.has_next
        ends = self.at(self.lasts)
        # Low and high x d x chains.
        self.boxes = np.array(
            [f(f.reduceat(vertices, self.firsts).T, ends) for f in (np.minimum, np.maximum)], order="C"
        )

    def members(self, chains: Ints) -> tuple[Ints, Ints]:
        """The segments of the given chains: the position of each one's chain in `chains`, and its number."""
        sizes = np.maximum(self.lasts[chains] - self.firsts[chains], 1)
        return np.repeat(np.arange(len(chains)), sizes), ranges(self.firsts[chains], sizes)

    def segments(self, numbers: Ints) -> Segments:
        starts, ends = self.ends(numbers)
        return Segments(starts, ends - starts)

    def close_segments(self, left: Ints, right: Ints, margins: Floats) -> tuple[Ints, Ints, Ints]:
        """Of pairs of chains, the segments within their margins (d x pairs): the row of the pair, and two segments."""
        pairs, ones = self.members(left)
        boxes = self._boxes(ones) + np.array([-margins, margins]).take(pairs, axis=2)
        # Most segments miss the other chain altogether, which spares pairing them.
        kept = _meeting(boxes, self.boxes.take(right[pairs], axis=2))
        rows, others = self.members(right[pairs[kept]])
        close = _meeting(boxes.take(kept[rows], axis=2), self._boxes(others))
        return pairs[kept[rows[close]]], ones[kept[rows[close]]], others[close]

    def at(self, numbers: Ints) -> Floats:
        return np.ascontiguousarray(self.vertices.take(numbers, axis=0).T)

    def ends(self, numbers: Ints) -> tuple[Floats, Floats]:
        return self.at(numbers), self.at(numbers + self._has_next[numbers])

    def _boxes(self, numbers: Ints) -> Floats:
        starts, ends = self.ends(numbers)
        return np.array([np.minimum(starts, ends), np.maximum(starts, ends)])


def _meeting(left: Floats, right: Floats) -> Ints:
    """The positions at which two arrays of boxes (low and high x d x n) overlap."""
    return np.flatnonzero(((left[0] <= right[1]) & (right[0] <= left[1])).all(axis=0))


def dot(left: Floats, right: Floats) -> Floats:
    """Not by `einsum`, whose rounding depends on the processor."""
    return (left * right).sum(axis=0)


def ratio(numerators: Floats, denominators: Floats) -> Floats:
    """The quotients; 0 where there is none."""
    return numerators / np.where(denominators == 0, np.inf, denominators)


def projection(vectors: Floats, steps: Floats) -> Floats:
    """The multiple of each step that comes closest to its vector."""
    return ratio(dot(vectors, steps), dot(steps, steps))


def closest_approach(left: Segments, right: Segments) -> tuple[Floats, Floats, Floats]:
    """The distance between two segments, and how far along each (0 to 1) it is reached."""
    apart = right.starts - left.starts
    # Seen along the second segment, which keeps nearly parallel segments accurate.
    slant = left.steps - projection(left.steps, right.steps) * right.steps
    offset = apart - projection(apart, right.steps) * right.steps
    here = np.clip(projection(offset, slant), 0, 1)
    there = np.clip(projection(here * left.steps - apart, right.steps), 0, 1)
    target = apart + there * right.steps
    here = np.clip(projection(target, left.steps), 0, 1)
    gaps = target - here * left.steps
    return np.sqrt(dot(gaps, gaps)), here, there
