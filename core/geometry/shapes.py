"""The geometry of a layer as flat arrays, in layer coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import BLOCK_CELLS, Bools, Floats, Ints, batches, least_of_each, offsets, ranges
from ..progress import Progress, stage
from .anchors import central_points, interior_points, line_middles
from .wkb import HOLE, LINE, POINT, POLYGON, Rings, read_rings

# Reading so much at a time keeps the temporary arrays small, and lets the user cancel.
BATCH_BYTES = 2**21
# About a thousand times the spacing of floats: a micrometre in UTM coordinates or in degrees.
RELATIVE_ROUNDING = 2.0**-42


@dataclass(eq=False)
class Shapes:
    """A line or a point is a ring too. Polygon rings are closed, and holes follow their shell."""

    count: int
    xy: Floats
    ring_starts: Ints
    ring_features: Ints
    ring_kinds: Ints
    _anchors: Floats | None = field(default=None, init=False, repr=False)

    @classmethod
    def from_wkb(cls, blobs: Sequence[bytes], progress: Progress | None = None) -> Shapes:
        report = stage(progress)
        parts = [read_rings([])]
        for batch in batches(np.fromiter(map(len, blobs), np.intp, len(blobs)), BATCH_BYTES):
            report(batch.start / len(blobs))
            rings = read_rings(blobs[batch])
            parts.append(rings._replace(features=rings.features + batch.start))
        rings = Rings(*map(np.concatenate, zip(*parts)))
        return cls(len(blobs), rings.xy, offsets(rings.sizes), rings.features, rings.kinds)

    @classmethod
    def simple(cls, xy: Floats, kind: int, sizes: Ints | int = 1) -> Shapes:
        """Features of one ring each, with so many vertices."""
        starts = np.arange(0, len(xy) + 1, sizes) if isinstance(sizes, int) else offsets(sizes)
        count = len(starts) - 1
        return cls(count, xy, starts, np.arange(count), np.full(count, kind))

    def __len__(self) -> int:
        return self.count

    @cached_property
    def ring_dimensions(self) -> Ints:
        return np.minimum(self.ring_kinds, POLYGON)

    @cached_property
    def ring_pieces(self) -> Ints:
        """For each ring, the number of its piece: a point, a line, or a polygon with its holes."""
        return np.cumsum(self.ring_kinds != HOLE) - 1

    @cached_property
    def feature_starts(self) -> Ints:
        """Features + 1 offsets into the rings."""
        return offsets(np.bincount(self.ring_features, minlength=self.count))

    @property
    def vertex_starts(self) -> Ints:
        """Features + 1 offsets into the vertices."""
        return self.ring_starts[self.feature_starts]

    @cached_property
    def has_next(self) -> Bools:
        """Whether an edge starts at each vertex, as it does at all but the last of a ring."""
        has_next = np.ones(len(self.xy), bool)
        has_next[self.ring_starts[1:] - 1] = False
        return has_next

    @cached_property
    def dimension(self) -> int:
        return int(self.ring_dimensions.max(initial=0))

    @property
    def usable(self) -> Bools:
        return np.diff(self.feature_starts) > 0

    @cached_property
    def rounding(self) -> float:
        """The distance in layer units below which two places are the same. A stray coordinate does not inflate it."""
        sizes = np.abs(self.xy[:: 1 + len(self.xy) // 10_000]).max(axis=1)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
        return RELATIVE_ROUNDING * float(np.clip(sizes.max(initial=0), typical, 100 * typical))

    def find_anchors(self, progress: Progress | None = None) -> Floats:
        """A point on or inside each feature; NaN for one that is not usable. They are found once."""
        if self._anchors is None:
            anchors = np.full((self.count, 2), np.nan)
            rows = np.flatnonzero(self.usable)
            for batch in batches(np.diff(self.vertex_starts)[rows], BLOCK_CELLS):
                stage(progress)(batch.start / len(rows))
                anchors[rows[batch]] = _anchors_of(self.take(rows[batch]), self.rounding)
            self._anchors = anchors
        return self._anchors

    def boxes(self) -> Floats:
        """The west, south, east and north of each feature; NaN for one that is not usable."""
        boxes, usable = np.full((self.count, 4), np.nan), self.usable
        starts = self.vertex_starts[:-1][usable]
        boxes[usable] = np.hstack([extreme.reduceat(self.xy, starts) for extreme in (np.minimum, np.maximum)])
        return boxes

    def take(self, rows: Ints | Bools | Sequence[int]) -> Shapes:
        """The features at the given row numbers, in that order, or under the given mask."""
        chosen = np.asarray(rows)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        first_rings = self.feature_starts[chosen]
        ring_counts = self.feature_starts[chosen + 1] - first_rings
        owners = np.repeat(np.arange(len(chosen)), ring_counts)
        return self.of_rings(ranges(first_rings, ring_counts), owners, len(chosen))

    def of_rings(self, rings: Ints, features: Ints, count: int) -> Shapes:
        """`count` features made of the given rings."""
        sizes = self.ring_starts[rings + 1] - self.ring_starts[rings]
        xy = self.xy.take(ranges(self.ring_starts[rings], sizes), axis=0)
        return Shapes(count, xy, offsets(sizes), features, self.ring_kinds[rings])

    def steps(self) -> Floats:
        """From each vertex to the next of its ring; zero at a ring's end."""
        return np.diff(self.xy, axis=0, append=self.xy[-1:]) * self.has_next[:, None]

    def densified(self, spacing: float, most_added: int = 2**22) -> Shapes:
        """The same shapes with long edges cut to `spacing`, or to a wider one if that would add too many vertices."""
        steps = self.steps()
        lengths = np.hypot(*steps.T)
        cuts = 1 + (lengths / max(spacing, lengths.sum() / most_added)).astype(np.intp)
        if cuts.max(initial=1) == 1:
            return self
        shares = ranges(np.zeros_like(cuts), cuts) / np.repeat(cuts, cuts)
        xy = np.repeat(self.xy, cuts, axis=0) + np.repeat(steps, cuts, axis=0) * shares[:, None]
        return replace(self, xy=xy, ring_starts=offsets(cuts)[self.ring_starts])


def _anchors_of(shapes: Shapes, rounding: float) -> Floats:
    """The best candidate of the highest dimension that has one. A feature of no extent keeps its first vertex."""
    anchors = shapes.xy[shapes.vertex_starts[:-1]]
    for dimension in np.unique(shapes.ring_dimensions):
        rings: Ints = np.flatnonzero(shapes.ring_dimensions == dimension)
        is_all = len(rings) == len(shapes.ring_features)
        some = shapes if is_all else shapes.of_rings(rings, shapes.ring_features[rings], len(shapes))
        if dimension == POINT:
            rings, points, merits = central_points(some.xy, some.ring_features)
        elif dimension == LINE:
            rings, points, merits = line_middles(some.xy, some.ring_starts, rounding)
        else:
            rings, points, merits = interior_points(some.xy, some.ring_starts, some.ring_pieces, rounding)
        best = least_of_each(some.ring_features[rings], -merits)
        anchors[some.ring_features[rings[best]]] = points[best]
    return anchors
