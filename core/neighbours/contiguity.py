"""Queen and rook neighbours: features that touch or overlap, or come within a tolerance of it.

This is a spatial join by filter and refinement. Only pieces whose boxes meet can be neighbours. On a clean map most
of them share a vertex or an edge exactly, which one sort reveals. The others are measured segment against segment and
tested for lying inside each other, so the map need not be clean. Time is n log n plus the pairs of boxes that meet.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ..arrays import Bools, Ints, blocks
from ..duplicates import row_hashes
from ..geometry.ground import Ground
from ..geometry.nearest import kd_tree
from ..geometry.outlines import Outlines
from ..geometry.shapes import Shapes
from ..geometry.wkb import POLYGON
from ..progress import Progress, rising, stage
from .borders import share_border
from .graph import Graph
from .limits import LinkCollector, check_link_count
from .points import estimate_degrees

# Of detailed outlines, a sample of about this many vertices a ring finds nearly all neighbours.
SAMPLED_VERTICES = 48


def touching(shapes: Shapes, ground: Ground, is_rook: bool, tolerance: float, progress: Progress) -> Graph:
    remedy = "Choose a smaller tolerance" if tolerance else "Delete duplicate geometries, or choose nearest neighbours"
    found = LinkCollector(len(shapes), remedy + ".")
    _refuse_piles(shapes, ground, tolerance, found.remedy, stage(progress, 0, 0.05))
    found.add(*_exact_matches(shapes, is_rook, stage(progress, 0.05, 0.2)))
    known = found.graph()
    outlines = Outlines(shapes, ground, tolerance, stage(progress, 0.2, 0.35))
    are_linked = share_border if is_rook else _touch
    report = rising(stage(progress, 0.35, 0.95))
    for pairs in outlines.candidates(lambda tails, heads: ~np.asarray(known[tails, heads]).ravel(), report):
        found.add(*outlines.features[pairs[:, are_linked(outlines, pairs, report)]])
    return found.graph()


def _touch(outlines: Outlines, pairs: Ints, progress: Progress) -> Bools:
    """Which of the pairs (2 x n) of pieces are queen neighbours."""
    corners = outlines.corners(pairs[0]), outlines.corners(pairs[1])
    is_link = (corners[0] == corners[1]).all(axis=0)
    for points, pieces in zip(corners, pairs[::-1]):
        rows = np.flatnonzero(~is_link)
        is_link[rows] = outlines.contains(pieces[rows], points.take(rows, axis=1), progress)
    for contacts in outlines.contacts(pairs, is_link, progress):
        is_link[contacts.rows] = True
    return is_link


def _refuse_piles(shapes: Shapes, ground: Ground, tolerance: float, remedy: str, progress: Progress) -> None:
    """Features whose first vertices lie within the tolerance are neighbours, and may be too many already."""
    corners = shapes.xy[shapes.vertex_starts[:-1]]
    if tolerance:
        estimate_degrees(kd_tree(ground.places(corners)), ground.chord(tolerance), remedy, progress)
    else:
        _, sizes = np.unique(row_hashes(corners, lambda: progress(0)), return_counts=True)
        check_link_count(float(sizes @ (sizes - 1.0)) / 2, remedy)


def _exact_matches(shapes: Shapes, is_rook: bool, progress: Progress) -> Ints:
    """Pairs (2 x n) of features with a vertex, or for rook an edge, in common. A short cut only: it may miss some."""
    xy = shapes.xy
    share = min(1.0, SAMPLED_VERTICES * len(shapes.ring_features) / len(xy))
    is_wanted = shapes.has_next | (shapes.dimension < POLYGON)
    # The number of a vertex goes in the low bits of its hash, since sorting values is much quicker than ranking them.
    number_bits = np.uint64(len(xy).bit_length())
    sampled = []
    for block in blocks(len(xy), 4):
        hashes = row_hashes(xy[block.start : block.stop + 1], partial(progress, 0.5 * block.start / len(xy)))
        if is_rook:
            hashes = hashes + np.roll(hashes, -1)
        hashes = hashes[: block.stop - block.start]
        rows = np.flatnonzero((hashes >> np.uint64(48) < share * 2**16) & is_wanted[block])
        sampled.append((hashes[rows] >> np.uint64(8) << number_bits) | (rows + block.start).astype(np.uint64))
    keys = np.sort(np.concatenate(sampled))
    vertices, keys = (keys - (keys >> number_bits << number_bits)).astype(np.intp), keys >> number_bits
    owners = np.repeat(shapes.ring_features.astype(np.int32), np.diff(shapes.ring_starts))
    points = np.ascontiguousarray(xy).view(complex).ravel()
    found = []
    for distance in (1, 2, 3):
        progress(0.5 + distance / 8)
        rows = np.flatnonzero(keys[distance:] == keys[:-distance])
        tails, heads = vertices[rows], vertices[rows + distance]
        a, c = points[tails], points[heads]
        is_match = a == c
        if is_rook:
            b, d = points.take(tails + 1, mode="clip"), points.take(heads + 1, mode="clip")
            is_match = ((is_match & (b == d)) | ((a == d) & (b == c))) & (np.abs(a - b) > 2 * shapes.rounding)
        found.append(np.array([owners[tails[is_match]], owners[heads[is_match]]]))
    return np.hstack(found)
