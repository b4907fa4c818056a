"""Dissolves polygons that meet along identical edges, as those of most maps do. Time is linear but for sorts.

With every ring turned so that its inside is on the left, an edge between two members of a group occurs once in each
direction. Such pairs are dropped. The pieces that they joined become one polygon, and the edges that remain are
followed round to give its rings.

Where polygons overlap, or meet without having the same vertices, the outcome is not a valid geometry. The caller must
check that. If it is valid, it is the union.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from ..arrays import Bools, Floats, Ints, blocks, group_starts
from ..components import components
from ..duplicates import row_hashes
from ..progress import Tick
from .measures import signed_areas
from .shapes import Shapes
from .wkb import COUNT, HEADER, MULTIPOLYGON_CODE, POLYGON, POLYGON_CODE


def dissolve_coverage(shapes: Shapes, labels: Ints, tick: Tick) -> dict[int, bytes]:
    """The polygons of the features with each label, as the WKB of one multipolygon. Some labels may get none."""
    tails, heads, rings = _edges(shapes)
    ring_labels, pieces = labels[shapes.ring_features], shapes.ring_pieces[rings]
    ones, others = _opposite_edges(shapes.xy, tails, heads, ring_labels[rings], tick)
    is_kept = np.ones(len(tails), bool)
    is_kept[ones] = is_kept[others] = False
    if not is_kept.any():
        return {}
    polygons = components(pieces[-1] + 1, pieces[ones], pieces[others])[pieces[is_kept]]
    tick()
    corners, next_corners = shapes.xy[tails[is_kept]], shapes.xy[heads[is_kept]]
    edges, sizes = _cycles(_successors(corners, next_corners, polygons, tick), tick)
    outlines = Shapes.simple(corners[edges], POLYGON, sizes)
    firsts = edges[outlines.ring_starts[:-1]]
    return dict(_multipolygons(outlines, polygons[firsts], ring_labels[rings[is_kept][firsts]], tick))


def _edges(shapes: Shapes) -> tuple[Ints, Ints, Ints]:
    """The polygons' edges that have a length: the vertices that they run from and to, and their rings."""
    rings = np.repeat(np.arange(len(shapes.ring_kinds)), np.diff(shapes.ring_starts))
    starts = np.flatnonzero(shapes.steps().any(axis=1) & (shapes.ring_dimensions == POLYGON)[rings])
    is_reversed = ((signed_areas(shapes) > 0) != (shapes.ring_kinds == POLYGON))[rings[starts]]
    return starts + is_reversed, starts + ~is_reversed, rings[starts]


def _opposite_edges(xy: Floats, tails: Ints, heads: Ints, labels: Ints, tick: Tick) -> tuple[Ints, Ints]:
    """Pairs of edges with one label that are each other's reverse. No edge is in two."""
    points, keys = xy.view(complex).ravel(), np.empty(len(tails), np.uint64)
    for block in blocks(len(keys), 3):
        middles = points[tails[block]] + points[heads[block]]
        keys[block] = row_hashes(np.column_stack([middles.real, middles.imag, labels[block]]), tick)
    order = np.argsort(keys)
    tick()
    places = np.flatnonzero(np.diff(keys[order]) == 0)
    places = places[np.diff(places, prepend=-2) > 1]
    ones, others = order[places], order[places + 1]
    tick()
    is_pair: Bools = (points[tails[ones]] == points[heads[others]]) & (points[heads[ones]] == points[tails[others]])
    is_pair &= labels[ones] == labels[others]
    return ones[is_pair], others[is_pair]


def _successors(tails: Floats, heads: Floats, polygons: Ints, tick: Tick) -> Ints:
    """The edge that follows each. Where a polygon touches itself, it is the one that turns farthest to the right.

    That keeps to the same patch of outside, so a hole that touches the shell becomes a ring of its own.
    """
    leaving, out_angles = _round_vertices(tails, heads, polygons, tick)
    arriving, in_angles = _round_vertices(heads, tails, polygons, tick)
    # As many edges leave a vertex as arrive, by turns, so the two orders match but for a shift of one.
    vertices = np.column_stack([tails[leaving], polygons[leaving]])
    starts = group_starts(np.append(0, np.cumsum((vertices[1:] != vertices[:-1]).any(axis=1))))
    sizes = np.diff(starts, append=len(tails))
    firsts, shifts = np.repeat(starts, sizes), np.repeat(out_angles[starts] < in_angles[starts], sizes)
    successors = np.empty(len(tails), np.intp)
    successors[arriving] = leaving[firsts + (np.arange(len(tails)) - firsts + shifts) % np.repeat(sizes, sizes)]
    return successors


def _round_vertices(ends: Floats, far_ends: Floats, polygons: Ints, tick: Tick) -> tuple[Ints, Floats]:
    """The edges by their polygon and one end, and anticlockwise round that; and their directions from it."""
    angles = np.arctan2(*(far_ends - ends + 0.0).T[::-1])
    order = np.argsort(angles)
    for key in (*ends.T, polygons):
        tick()
        order = order[np.argsort(key[order], kind="stable")]
    return order, angles[order]


def _cycles(successors: Ints, tick: Tick) -> tuple[Ints, Ints]:
    """The cycles of a permutation end to end, each closed by its first member; and their lengths."""
    following, walk, stops = successors.tolist(), [], [0]
    for block in blocks(len(following), 4):
        tick()
        for first in range(block.start, block.stop):
            edge = first
            if following[edge] >= 0:
                while (successor := following[edge]) >= 0:
                    walk.append(edge)
                    following[edge], edge = -1, successor
                walk.append(first)
                stops.append(len(walk))
    return np.array(walk), np.diff(stops)


def _multipolygons(rings: Shapes, polygons: Ints, labels: Ints, tick: Tick) -> Iterator[tuple[int, bytes]]:
    """A polygon's shell runs anticlockwise. A label is passed over unless each of its polygons has just one."""
    areas = signed_areas(rings)
    order = np.lexsort((-areas, polygons, labels))
    is_shell, labels = np.diff(polygons[order], prepend=-1) != 0, labels[order]
    shells = np.flatnonzero(is_shell)
    ring_counts = np.zeros(len(order), np.intp)
    ring_counts[shells] = np.diff(shells, append=len(order))
    flawed, polygon_counts = set(labels[is_shell != (areas[order] > 0)].tolist()), np.bincount(labels[shells]).tolist()
    data, places = rings.xy.astype("<f8").tobytes(), (rings.ring_starts[order], rings.ring_starts[order + 1])
    for label, own in groupby(zip(*(column.tolist() for column in (labels, ring_counts, *places))), itemgetter(0)):
        tick()
        chunks = [HEADER.pack(1, MULTIPOLYGON_CODE, polygon_counts[label])]
        for _, count, start, stop in own:
            header = HEADER.pack(1, POLYGON_CODE, count) if count else b""
            chunks += (header, COUNT.pack(stop - start), data[16 * start : 16 * stop])
        if label not in flawed:
            yield label, b"".join(chunks)
