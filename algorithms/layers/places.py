"""Where the features are: their geometry as arrays, and what a metre is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Bools, Floats, Ints, blocks
from ...core.geometry.ground import Ground
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import HEADER, LINE_CODE
from ...core.progress import Progress
from .features import Features
from .ground import ground_of, is_known


@dataclass
class Places:
    """The geometries are read when they are first needed."""

    features: Features
    tick: Progress

    @cached_property
    def located(self) -> Bools:
        """For every feature, whether it has a usable geometry."""
        return self._read[0]

    @property
    def shapes(self) -> Shapes:
        """Of the located features."""
        return self._read[1]

    @cached_property
    def ground(self) -> Ground:
        return ground_of(self.features.crs, self.features.source.transform_context, self.shapes)

    @property
    def has_metres(self) -> bool:
        return is_known(self.features.crs) and self.ground.is_measurable

    def forget_shapes(self) -> None:
        """Free their memory for a step that needs none of them. They are read again if a later one does."""
        self.__dict__.pop("_read", None)

    def of(self, rows: Ints) -> Shapes:
        """The shapes of some located features."""
        if len(rows) == len(self.shapes) and (np.diff(rows) > 0).all():
            return self.shapes
        return self.shapes.take((np.cumsum(self.located) - 1)[rows])

    def anchors(self) -> Floats:
        """A point in or on every feature; NaN where it has no geometry."""
        anchors = np.full((len(self.located), 2), np.nan)
        if len(self.shapes):
            anchors[self.located] = self.shapes.find_anchors(self.tick)
        return anchors

    def anchors_in_metres(self, rows: Ints) -> Floats:
        """For some located features, points between which straight distances are those on the ground."""
        return self.ground.or_plane().places(self.anchors()[rows])

    def sorted_by_place(self, rows: Ints) -> Ints:
        """From south to north, and then from west to east."""
        return rows[np.lexsort(self.anchors()[rows].T)]

    def link_ends(self, tails: Ints, heads: Ints) -> tuple[Floats, Floats]:
        """The anchors at both ends of links, which cross the antimeridian where that is the short way."""
        anchors = self.anchors()
        return anchors[tails], beside(anchors[heads], anchors[tails], self.ground.period)

    @cached_property
    def _read(self) -> tuple[Bools, Shapes]:
        shapes = self.features.shapes(np.arange(len(self.features)))
        return shapes.usable, shapes if shapes.usable.all() else shapes.take(shapes.usable)


def beside(places: Floats, references: Floats, period: float) -> Floats:
    """The places, moved once round the Earth where that brings them nearer to their references."""
    turns = np.round((references[..., :1] - places[..., :1]) / period) if period else 0.0
    return places + turns * np.array([period, 0.0])


def segments(starts: Floats, ends: Floats) -> Iterator[bytes]:
    """The WKB of straight lines between two sets of points; empty where a point is NaN."""
    header = HEADER.pack(1, LINE_CODE, 2)
    for block in blocks(len(starts), 4):
        corners = np.hstack([starts[block], ends[block]]).astype("<f8", order="C")
        for line, is_lost in zip(corners.view("V32").ravel().tolist(), np.isnan(corners).any(axis=1).tolist()):
            yield b"" if is_lost else header + line
