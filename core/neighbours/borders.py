"""Tells polygons that share a border, or overlap, from those that meet at a corner only.

A border is where two outlines run side by side within the tolerance, for more than twice the tolerance in all: a corner
that is misplaced by the tolerance cannot reach that length. Likewise an overlap counts when one outline passes through
the other polygon deeper than the tolerance. Between two of its contacts a segment is wholly inside or outside, so it is
enough to try one point there. What is shared exactly is a border at any tolerance.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..progress import Progress
from .batches import pair_keys
from .outlines import Contacts, Outlines
from .segments import Segments, dot, ratio

# Edges run side by side if this share of their facing length is within the tolerance; the sides of a wedge do not.
LEAST_CLOSE_SHARE = 0.25
# However large the tolerance, a border along this share of the smaller polygon's span is enough.
ENOUGH_OF_SPAN = 0.25


def bordering(outlines: Outlines, pairs: Ints, progress: Progress) -> Ints:
    """Those of the pairs (2 x n) of pieces that are rook neighbours. For a line or a point, touching is enough."""
    pairs = pairs[:, np.argsort(pair_keys(pairs))]
    keys = pair_keys(pairs)
    needed = np.minimum(2 * outlines.reach, ENOUGH_OF_SPAN * np.minimum(*map(outlines.spans, pairs)))
    lengths = np.zeros(len(keys))
    is_link = np.zeros(len(keys), bool)
    are_areas = outlines.is_area[pairs].all(axis=0)
    undecided = []
    for contacts in outlines.contacts(pairs, progress):
        rows = np.searchsorted(keys, pair_keys(contacts.pieces))
        close, exact = _side_by_side(*outlines.measured(*contacts.numbers), (outlines.reach, outlines.rounding))
        lengths += np.bincount(rows, close, len(keys))
        is_link[rows[(exact > 2 * outlines.rounding) | ~are_areas[rows]]] = True
        is_link |= lengths > np.maximum(needed, 2 * outlines.rounding)
        undecided.append(_select(contacts, ~is_link[rows]))

    inner, outer = np.hstack([pairs, pairs[::-1]])
    probes = [(inner, outer, outlines.runs.vertices.take(outlines.first_vertices[inner], axis=1))]
    if undecided:
        contacts = Contacts(*map(np.hstack, zip(*undecided)))
        probes.append(_probes(outlines, _select(contacts, ~is_link[np.searchsorted(keys, pair_keys(contacts.pieces))])))
    for inner, outer, points in probes:
        inside = np.flatnonzero(outlines.contains(outer, points, progress))
        deep = inside[outlines.is_clear_of(outer[inside], points[:, inside], progress)]
        is_link[np.searchsorted(keys, pair_keys(np.array([inner[deep], outer[deep]])))] = True
    return pairs[:, is_link]


def _select(contacts: Contacts, kept: Bools) -> Contacts:
    return Contacts(*(values[..., kept] for values in contacts))


def _side_by_side(these: Segments, those: Segments, reaches: tuple[float, ...]) -> list[Floats]:
    """For each reach, the length over which two segments face each other across no more than that."""
    is_longer = dot(these.steps, these.steps) >= dot(those.steps, those.steps)
    base, step = np.where(is_longer, these.steps, those.steps), np.where(is_longer, those.steps, these.steps)
    start = (those.starts - these.starts) * np.where(is_longer, 1, -1)
    length = np.sqrt(dot(base, base))
    along = ratio(base, length)
    across = np.array([-along[1], along[0]])
    # The shorter segment as a height over the longer one, where it faces it.
    x, dx = dot(start, along), dot(step, along)
    ends = np.clip([x, x + dx], 0, length)
    heights = dot(start, across) + np.clip(ratio(ends - x, dx), 0, 1) * dot(step, across)
    low, high = np.minimum(*heights), np.maximum(*heights)
    lengths = []
    for reach in reaches:
        shares = ratio(np.minimum(high, reach) - np.maximum(low, -reach), high - low)
        shares[(-reach <= low) & (high <= reach)] = 1
        lengths.append(np.where(shares >= LEAST_CLOSE_SHARE, shares * np.abs(ends[1] - ends[0]), 0))
    return lengths


def _probes(outlines: Outlines, contacts: Contacts) -> tuple[Ints, Ints, Floats]:
    """The ends of the segments in contact, and the middles between contacts: own piece, other piece, place."""
    numbers, shares, outer = contacts.numbers.ravel(), contacts.shares.ravel(), contacts.pieces[::-1].ravel()
    order = np.lexsort((shares, numbers, outer))
    numbers, shares, outer, inner = numbers[order], shares[order], outer[order], contacts.pieces.ravel()[order]
    is_first = (np.diff(numbers, prepend=-1) != 0) | (np.diff(outer, prepend=-1) != 0)
    earlier = np.roll(shares, 1)
    # An end that is itself a contact is not deep.
    firsts = np.flatnonzero(is_first & (shares > 0))
    lasts = np.flatnonzero(np.roll(is_first, -1) & (shares < 1))
    middles = np.flatnonzero(~is_first & (shares > earlier))
    rows = np.concatenate([firsts, lasts, middles])
    at = np.concatenate([np.zeros(len(firsts)), np.ones(len(lasts)), (shares + earlier)[middles] / 2])
    return inner[rows], outer[rows], outlines.runs.segments(numbers[rows]).at(at)
