"""Reads well-known binary geometries into flat arrays.

Most features are a single ring, which numpy finds. Of the others, Python walks the headers only. The members of a
collection simply follow its header, so nesting needs no recursion. Time and memory are linear in the bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from struct import Struct
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, offsets, ranges
from ..checks import LARGEST_VALUE
from ..errors import ClusteringError

POINT, LINE, POLYGON, HOLE, COLLECTION = range(5)
# 15 to 17 are polyhedral surfaces, TINs and triangles; 11 and 12 may hold straight members only.
KINDS = {1: POINT, 2: LINE, 3: POLYGON, 17: POLYGON, **dict.fromkeys((4, 5, 6, 7, 11, 12, 15, 16), COLLECTION)}
Z_FLAG, M_FLAG = 0x80000000, 0x40000000
LINE_CODE, POLYGON_CODE, MULTIPOLYGON_CODE = 2, 3, 6
# A header has the byte order (1 is little-endian), the code of the type, and a count of vertices, rings or members.
HEADER, COUNT = Struct("<BII"), Struct("<I")
_read_count = COUNT.unpack_from


class Rings(NamedTuple):
    xy: Floats
    sizes: Ints
    features: Ints
    kinds: Ints


def read_rings(blobs: Sequence[bytes]) -> Rings:
    """The rings that have vertices, closed where they bound a polygon. A feature with a non-finite vertex has none."""
    data, ends = b"".join(blobs), offsets(np.fromiter(map(len, blobs), np.intp, len(blobs)))
    starts, sizes, widths, kinds = _find_rings(data, ends[:-1], ends[1:]).T
    features = np.searchsorted(ends[1:], starts)
    # A view with one x, y pair starting at every byte, since WKB does not align its numbers.
    pairs = np.ndarray((max(len(data) - 15, 0),), "<c16", data, strides=(1,))

    first, last = pairs[starts], pairs[starts + (sizes - 1) * widths]
    is_empty_point = (kinds == POINT) & np.isnan(first.real) & np.isnan(first.imag)
    closed_sizes = np.where(is_empty_point, 0, sizes + ((kinds >= POLYGON) & (first != last)))
    steps = ranges(np.zeros_like(sizes), closed_sizes)
    is_closing = closed_sizes > sizes
    steps[np.cumsum(closed_sizes)[is_closing] - 1] = 0
    xy = pairs[np.repeat(starts, closed_sizes) + steps * np.repeat(widths, closed_sizes)].view(float).reshape(-1, 2)

    kept: Bools = ~is_empty_point
    is_finite = np.abs(xy) <= LARGEST_VALUE
    if not is_finite.all():
        kept &= ~np.isin(features, np.repeat(features, closed_sizes)[~is_finite.all(axis=1)])
        xy = xy[np.repeat(kept, closed_sizes)]
    return Rings(xy, closed_sizes[kept], features[kept], kinds[kept])


def are_all_of_type(blobs: Sequence[bytes], code: int) -> bool:
    """Whether every geometry is of this ISO type, which must be a point, line or polygon or a multiple of one."""
    headers = {blob[:5] for blob in blobs} - {b""}
    return not headers or (code < 4000 and 1 <= code % 1000 <= 6 and headers == {b"\1" + code.to_bytes(4, "little")})


def _find_rings(data: bytes, starts: Ints, ends: Ints) -> Ints:
    """For each ring its byte offset, vertex count, bytes per vertex and kind."""
    starts, ends = starts[ends > starts], ends[ends > starts]
    if not len(starts):
        return np.empty((0, 4), np.intp)
    # A feature is a lone ring if it has the headers of the first feature, and its first ring ends where it does.
    counts = np.ndarray((len(data) - 3,), "<u4", data, strides=(1,))
    headers, kind, width = _lone_ring_headers(data[: ends[0]])
    rows = np.flatnonzero(ends - starts >= len(headers) + width)
    for position in {*range(0, len(headers) - 4, 4), len(headers) - 4}:
        rows = rows[counts[starts[rows] + position] == _read_count(headers, position)[0]]
    firsts = starts[rows] + len(headers) + 4 * (kind != POINT)
    sizes = np.ones(len(rows), np.intp) if kind == POINT else counts[firsts - 4].astype(np.intp)
    is_lone = (firsts + sizes * width == ends[rows]) & (kind != COLLECTION)
    lone = np.column_stack(np.broadcast_arrays(firsts, sizes, width, kind))[is_lone]
    is_other = np.ones(len(starts), bool)
    is_other[rows[is_lone]] = False
    walked: list[int] = []
    for start, end in zip(starts[is_other].tolist(), ends[is_other].tolist()):
        _walk(data, start, end, walked)
    rings = np.vstack([lone, np.array(walked, np.intp).reshape(-1, 4)])
    return rings[np.argsort(rings[:, 0], kind="stable")]


def _lone_ring_headers(blob: bytes) -> tuple[bytes, int, int]:
    """What comes before the ring in a geometry of this type that has only one; its kind and bytes per vertex."""
    one, outer = (1).to_bytes(4, "little"), b""
    if _layout(blob[:5])[0] == COLLECTION and len(blob) > 9:
        outer, blob = blob[:5] + one, blob[9:]
    kind, width = _layout(blob[:5])
    return outer + blob[:5] + one * (kind == POLYGON), kind, width


def _walk(data: bytes, position: int, end: int, found: list[int]) -> None:
    """Add the four numbers of each ring between two positions."""
    while position < end:
        kind, width = _layout(data[position : position + 5])
        if kind == COLLECTION:
            position += 9
            continue
        position += 5
        if kind == POINT:
            found += (position, 1, width, kind)
            position += width
            continue
        rings = 1
        if kind == POLYGON:
            (rings,) = _read_count(data, position)
            position += 4
        for _ in range(rings):
            (size,) = _read_count(data, position)
            if size:
                found += (position + 4, size, width, kind)
                kind = HOLE
            position += 4 + size * width


@cache
def _layout(header: bytes) -> tuple[int, int]:
    """The kind of geometry that a header announces, and its bytes per vertex."""
    (code,) = _read_count(header, 1)
    thousands, base = divmod(code & ~(Z_FLAG | M_FLAG), 1000)
    if header[0] != 1 or base not in KINDS or thousands > 3:
        raise ClusteringError(
            f"A geometry (WKB header {header.hex()}) is not little-endian WKB of points, straight lines or polygons. "
            "Convert the layer with the Segmentize tool."
        )
    return KINDS[base], 8 * (2 + (0, 1, 1, 2)[thousands] + bool(code & Z_FLAG) + bool(code & M_FLAG))
