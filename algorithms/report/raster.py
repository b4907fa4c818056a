"""Draws shapes into an array of pixels, all at once, so that a large map costs little more than a small one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import QBuffer, QIODevice, Qt
from qgis.PyQt.QtGui import QImage

from ...core.arrays import Bools, Ints, ranges
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import POLYGON

NOTHING = -1
# Polygons that lie on each other in heaps would take long to fill. Past this many pixels, only outlines are drawn.
MOST_FILLED = 20_000_000


def rasterise(shapes: Shapes, size: tuple[int, int], radius: float) -> Ints:
    """Rows x columns: the feature that is seen in each pixel. Coordinates are pixels, and so is the pen's `radius`."""
    image = np.full(size[::-1], NOTHING, np.int32)
    filled = _spans(shapes) if shapes.dimension == POLYGON else None
    if filled is None:
        _stamp(image, shapes.densified(max(radius, 0.7), 2**20), radius)
        return image
    # A polygon that covers the middle of no pixel is still seen as a dot.
    columns, rows = shapes.xy[shapes.ring_starts[:-1]].astype(np.intp).T
    image[rows, columns] = shapes.ring_features
    features, rows, starts, lengths = filled
    image.ravel()[ranges(rows * size[0] + starts, lengths)] = np.repeat(features, lengths)
    return image


def _spans(shapes: Shapes) -> tuple[Ints, Ints, Ints, Ints] | None:
    """The runs of pixels inside the polygons, by the even-odd rule: feature, row, first column and length."""
    sizes = np.diff(shapes.ring_starts)
    edges = np.flatnonzero(shapes.has_next & np.repeat(shapes.ring_dimensions == POLYGON, sizes))
    x, y = shapes.xy.T
    next_rows = np.ceil(y - 0.5).astype(np.intp)
    counts = np.abs(next_rows[edges + 1] - next_rows[edges])
    if counts.sum() > MOST_FILLED / 10:
        return None
    rows = ranges(np.minimum(next_rows[edges], next_rows[edges + 1]), counts)
    edges = np.repeat(edges, counts)
    crossings = x[edges] + (rows + 0.5 - y[edges]) * (x[edges + 1] - x[edges]) / (y[edges + 1] - y[edges])
    features = np.repeat(shapes.ring_features, sizes)[edges].astype(np.int64)
    keys = np.sort(features << 32 | rows << 16 | np.ceil(crossings - 0.5).astype(np.int64))
    starts, lengths = keys[::2], keys[1::2] - keys[::2]
    return None if lengths.sum() > MOST_FILLED else (starts >> 32, starts >> 16 & 0xFFFF, starts & 0xFFFF, lengths)


def _stamp(image: Ints, shapes: Shapes, radius: float) -> None:
    """A disc at each vertex. Later features lie on top."""
    columns, rows = shapes.xy.astype(np.intp).T
    owners, pixels = np.repeat(shapes.ring_features, np.diff(shapes.ring_starts)), image.ravel()
    centres, reach = rows * image.shape[1] + columns, range(-int(radius), int(radius) + 1)
    for offset in (
        down * image.shape[1] + right for down in reach for right in reach if down**2 + right**2 <= radius**2
    ):
        pixels[centres + offset] = np.maximum(pixels[centres + offset], owners)


def edges_of(image: Ints, width: int = 1) -> Bools:
    """The pixels in a band of this width between different values."""
    is_edge = np.zeros(image.shape, bool)
    is_edge[:-width] = image[:-width] != image[width:]
    is_edge[:, :-width] |= image[:, :-width] != image[:, width:]
    return np.roll(is_edge, (width // 2, width // 2), (0, 1))


def as_png(classes: Ints, colours: Sequence[str], shrink: int = 1) -> str:
    """An image of positions in `colours`, as base64. Shrinking it smooths the edges."""
    pixels = np.array([0xFF000000 | int(colour[1:], 16) for colour in colours], np.uint32)[classes].tobytes()
    height, width = classes.shape
    image, buffer = QImage(pixels, width, height, QImage.Format.Format_RGB32), QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.scaledToWidth(width // shrink, Qt.TransformationMode.SmoothTransformation).save(buffer, "PNG", 70)
    return buffer.data().toBase64().data().decode("ascii")
