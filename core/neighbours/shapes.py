"""The geometry of a layer as flat arrays, in layer coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, batches, offsets, ranges
from ..progress import Progress, stage
from .anchors import anchors_of
from .wkb import HOLE, POLYGON, Rings, read_rings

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
        pieces = [read_rings([])]
        for batch in batches(np.fromiter(map(len, blobs), np.intp, len(blobs)), BATCH_BYTES):
            report(batch.start / len(blobs))
            rings = read_rings(blobs[batch])
            pieces.append(rings._replace(features=rings.features + batch.start))
        rings = Rings(*map(np.concatenate, zip(*pieces)))
        return cls(len(blobs), rings.xy, offsets(rings.sizes), rings.features, rings.kinds)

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

    @cached_property
    def dimension(self) -> int:
        return int(self.ring_dimensions.max(initial=0))

    @property
    def usable(self) -> Bools:
        return np.diff(self.feature_starts) > 0

    @cached_property
    def rounding(self) -> float:
        """The distance in layer units below which two places are the same. A stray coordinate does not inflate it."""
        if not len(self.xy):
            return 0.0
        sizes = np.abs(self.xy[:: 1 + len(self.xy) // 10_000]).max(axis=1)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
        return RELATIVE_ROUNDING * float(np.clip(sizes.max(), typical, 100 * typical))

    @property
    def anchors(self) -> Floats:
        """A point on or inside each feature; NaN for one that is not usable."""
        return self.find_anchors()

    def find_anchors(self, progress: Progress | None = None) -> Floats:
        """The anchors, for callers that let the user cancel. They are found once."""
        if self._anchors is None:
            anchors = np.full((self.count, 2), np.nan)
            rows = np.flatnonzero(self.usable)
            for batch in batches(np.diff(self.ring_starts[self.feature_starts])[rows], 2**18):
                stage(progress)(batch.start / len(rows))
                anchors[rows[batch]] = anchors_of(self.take(rows[batch]), self.rounding)
            self._anchors = anchors
        return self._anchors

    def take(self, rows: Ints | Bools | Sequence[int]) -> Shapes:
        """The features at the given row numbers, in that order, or under the given mask."""
        chosen = np.asarray(rows)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        first_rings = self.feature_starts[chosen]
        ring_counts = self.feature_starts[chosen + 1] - first_rings
        rings = ranges(first_rings, ring_counts)
        sizes = self.ring_starts[rings + 1] - self.ring_starts[rings]
        xy = self.xy.take(ranges(self.ring_starts[rings], sizes), axis=0)
        owners = np.repeat(np.arange(len(chosen)), ring_counts)
        return Shapes(len(chosen), xy, offsets(sizes), owners, self.ring_kinds[rings])

    def steps(self) -> Floats:
        """From each vertex to the next of its ring; zero at a ring's end."""
        steps = np.diff(self.xy, axis=0, append=self.xy[-1:])
        steps[self.ring_starts[1:] - 1] = 0
        return steps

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
