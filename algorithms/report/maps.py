"""The report's maps. Each is a picture, which map.js replaces by a drawing that zooms. Their size is bounded."""

from __future__ import annotations

import json
import zlib
from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.arrays import Floats, Ints, offsets, sample_rows
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import LINE, POINT, POLYGON
from ...core.wording import counted, plural
from ..layers.features import NO_GEOMETRY, POINTS
from ..layers.places import Places
from ..styles.clusters import Legend
from ..styles.symbols import CROWDED, LEFT_OUT_GREY, Symbols, mixed
from .badges import place_badges
from .names import FeatureNames
from .page import Lookup, Picture
from .raster import NOTHING, as_png, edges_of, rasterise

# Past this many features, the maps and the search hold a sample of them, drawn as dots.
MOST_FEATURES = 120_000
# Vertices are snapped to the finest grid that leaves about so many.
MOST_VERTICES = 1_000_000
LONGER_SIDE, MARGIN, PIXELS_PER_MM = 1000, 28, 4.5
# The finest grid has so many cells in a pixel, and its coordinates fit 16 bits.
CELLS_PER_PIXEL = 64
MOST_BADGES, MOST_LEGEND_ENTRIES = 30, 40


@dataclass
class BaseMap:
    """What all maps of one report share."""

    places: Places

    @cached_property
    def names(self) -> FeatureNames:
        return FeatureNames(self.places.features)

    @cached_property
    def rows(self) -> Ints:
        """The features that can be looked up."""
        return sample_rows(len(self.places.features), MOST_FEATURES)

    def lookup(self, legend: Legend) -> Lookup:
        features, drawing = self.places.features, self._drawing
        remark = "" if self.names.field else "To search by name, run the tool with “Field that names the features”. "
        if len(self.rows) < len(features):
            remark += f"Map and search hold a sample of {MOST_FEATURES:,} {plural(features.kind)}; the layer has all."
        field = self.names.field and (features.field(self.names.field).alias() or self.names.field)
        return Lookup(
            f"Find {plural(features.kind)} by {field or 'id'}",
            remark,
            _packed_json({"noun": plural(features.kind), "names": self.names.of_all(self.rows.tolist())}),
            self.packed_classes(legend),
            drawing.packed() if drawing else None,
        )

    def packed_classes(self, legend: Legend) -> str:
        """The class of each of `rows`, and the colours and titles of the classes that occur there."""
        present, classes = np.unique(legend.labels[self.rows], return_inverse=True)
        looks = [
            (legend.colours[label], legend.full_title(label)) if label >= 0 else (LEFT_OUT_GREY, "left out")
            for label in present.tolist()
        ]
        return _packed_json({"looks": looks, "classes": classes.tolist()})

    def picture(self, legend: Legend, caption: str = "", is_numbered: bool = False) -> Picture | None:
        if (drawing := self._drawing) is None:
            return None
        self.places.tick(0.0)
        labels, count = legend.labels[self.rows], len(legend.values)
        colours = [*legend.colours, LEFT_OUT_GREY, "#ffffff"]
        image = np.append(np.where(labels < 0, count, labels), count + 1)[drawing.image]
        texts = [str(value) for value in legend.values[: MOST_BADGES * is_numbered]]
        is_drawn, spots = drawing.shapes.usable, drawing.spots()
        badges = (
            place_badges(texts, colours, image, spots, labels[is_drawn]) if 0 < max(map(len, ["", *texts])) <= 3 else []
        )
        if len(labels) <= CROWDED and drawing.shapes.dimension == POLYGON:
            image = image + len(colours) * (edges_of(drawing.image) & (drawing.image != NOTHING))
            colours += [mixed(colour, "#000000", 0.25) for colour in colours]
        if badges and count > MOST_BADGES:
            caption += f" The first {MOST_BADGES} {plural(legend.noun)} are numbered."
        if (labels < 0).any():
            caption += " Features in grey are left out."
        png, classes = as_png(image, colours), self.packed_classes(legend)
        return Picture(png, drawing.size, caption.strip(), badges, legend_entries(legend), classes=classes)

    @cached_property
    def _drawing(self) -> _Drawing | None:
        places, features = self.places, self.places.features
        if features.kind == NO_GEOMETRY or not (is_located := places.located[self.rows]).any():
            return None
        shapes = places.of(self.rows[is_located])
        radius = PIXELS_PER_MM * Symbols(POINTS, len(shapes)).point_size / 2
        if len(self.rows) < len(features) and shapes.dimension != POINT:
            shapes = Shapes.simple(shapes.find_anchors(places.tick), POINT)
            radius *= 2
        elif shapes.dimension != POINT:
            radius = 1.5 if shapes.dimension == LINE and len(shapes) <= CROWDED else 0.7
        shapes = replace(shapes, count=len(self.rows), ring_features=np.flatnonzero(is_located)[shapes.ring_features])
        xy, size = in_pixels(shapes.xy, LONGER_SIDE, MARGIN, features.crs.isGeographic())
        shapes = _snapped(replace(shapes, xy=xy))
        places.tick(0.0)
        return _Drawing(shapes, size, radius, rasterise(shapes, size, radius))


@dataclass(frozen=True)
class _Drawing:
    shapes: Shapes  # in pixels, one feature for each of the base map's rows
    size: tuple[int, int]
    radius: float  # of a point, or half the width of a line
    image: Ints

    def spots(self) -> Floats:
        """The mean vertex of each feature that is drawn."""
        starts = self.shapes.vertex_starts
        return (
            np.add.reduceat(self.shapes.xy, starts[:-1][self.shapes.usable]) / np.diff(starts)[self.shapes.usable, None]
        )

    def packed(self) -> dict[str, object]:
        shapes = self.shapes
        cells = np.round(shapes.xy * CELLS_PER_PIXEL).astype(np.intp)
        rings = [np.diff(shapes.feature_starts), np.diff(shapes.ring_starts), shapes.ring_dimensions]
        return {
            "cellsPerPixel": CELLS_PER_PIXEL,
            "radius": self.radius,
            "rings": _packed(np.concatenate(rings).astype("<u4").tobytes()),
            # Steps from vertex to vertex are small numbers, which pack well. They wrap round at 16 bits.
            "steps": _packed(np.diff(cells, axis=0, prepend=0).astype("<u2").tobytes()),
        }


def legend_entries(legend: Legend) -> list[tuple[str, str]]:
    present, noun = [(label, size) for label, size in enumerate(legend.sizes) if size], legend.symbols.noun
    entries = [
        (legend.colours[label], f"{legend.title(label)} ({counted(size, noun)})")
        for label, size in present[:MOST_LEGEND_ENTRIES]
    ]
    if further := len(present) - len(entries):
        entries.append(("#ffffff", f"and {further:,} more, in other colours"))
    if left_out := int((legend.labels < 0).sum()):
        entries.append((LEFT_OUT_GREY, f"left out ({counted(left_out, noun)})"))
    return entries


def in_pixels(xy: Floats, longer_side: int, margin: int, in_degrees: bool = False) -> tuple[Floats, tuple[int, int]]:
    """The points in an image that just holds them, and its width and height."""
    low, high = (np.array([extreme(axis) for axis in xy.T]) for extreme in (np.min, np.max))
    middle = (low + high) / 2
    stretch = max(float(np.cos(np.radians(middle[1]))), 0.1) if in_degrees and abs(middle[1]) <= 90 else 1.0
    spans = (high - low) * [stretch, 1]
    scale = (longer_side - 2 * margin) / (spans.max() or 1.0)
    size = np.maximum(np.round(spans * scale) + 2 * margin, longer_side // 4).astype(int)
    return (xy - middle) * [scale * stretch, -scale] + size / 2, (int(size[0]), int(size[1]))


def _snapped(shapes: Shapes) -> Shapes:
    """On a grid, without the vertices that fall on the one before. Neighbours still share their borders."""
    sample = sample_rows(len(shapes.xy) - 1, 20_000)
    tails, heads, cells = shapes.xy[sample], shapes.xy[sample + 1], float(CELLS_PER_PIXEL)
    allowed = len(sample) * MOST_VERTICES / len(shapes.xy)
    while cells > 1 and (np.round(tails * cells) != np.round(heads * cells)).any(axis=1).sum() > allowed:
        cells /= 2
    xy, starts = np.round(shapes.xy * cells), shapes.ring_starts[:-1]
    is_kept = np.append(True, np.diff(xy[:, 0]).astype(bool) | np.diff(xy[:, 1]).astype(bool))
    is_kept[starts] = True
    sizes = np.add.reduceat(is_kept.astype(np.intp), starts)
    return replace(shapes, xy=xy[is_kept] / cells, ring_starts=offsets(sizes))


def _packed(data: bytes) -> str:
    return b64encode(zlib.compress(data, 1)).decode("ascii")


def _packed_json(content: object) -> str:
    return _packed(json.dumps(content, separators=(",", ":")).encode("ascii"))
