"""Sparser links for crowded spots, such as the flats of a tall building, where all pairs would be far too many.

Where a spot holds over `CROWD` features, each is linked to the few most alike there, and between that spot and a
neighbouring one, each feature is linked to the most alike on the other. The features of the spot also form a chain, so
the graph has the parts that all pairs would give it. All this is done within each district, and so holds for each.

The links are some of those that all pairs would make, so a connected cluster is connected on the map too.
"""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, blocks, group_starts, offsets, ranges
from ..geometry.nearest import kd_tree, nearest_rows
from ..progress import Progress, stage
from ..reproducible import cross_squares
from .graph import Graph
from .limits import LinkCollector

CROWD = 20
# With so many links on their own spot, features merge with their like nearly as they do among all pairs.
MOST_ALIKE = 4
# The order decides between features that are equally alike, by a difference of this share of the values' range.
TIE_WEIGHT = 1e-5
# Its multiples, less their whole part, lie evenly between 0 and 1, and far from those before and after.
GOLDEN_RATIO = 0.618033988749895
# Among more features, a k-d tree finds the most alike sooner than measuring them all does.
TREE_FEATURES = 1_500


class Traits(NamedTuple):
    """What tells features on one spot apart, with a row for each."""

    ranks: Ints  # their order
    values: Floats | None = None  # without these, all are equally alike
    districts: Ints | None = None


# Gives the traits of some features. It is called only if a spot is crowded.
FindTraits = Callable[[Ints], Traits]


def link_crowds(reach: Graph, spots: Ints, find_traits: FindTraits, found: LinkCollector, progress: Progress) -> None:
    """Adds the links for the pairs of spots in `reach`, whose diagonal marks the crowded ones."""
    rows = np.flatnonzero(np.diff(reach.indptr)[spots])
    traits = find_traits(rows)
    districts = np.zeros(len(rows), np.intp) if traits.districts is None else traits.districts
    order = np.lexsort((traits.ranks, districts, spots[rows]))
    rows, districts = rows[order], districts[order]
    spots = spots[rows]
    starts = group_starts(spots.astype(np.int64) << 32 | districts)
    sizes = np.diff(starts, append=len(rows))
    at_home, away = _without_ties(np.zeros((len(rows), 1)) if traits.values is None else traits.values[order], sizes)
    on_spot = np.bincount(spots, minlength=reach.shape[0])
    spot_starts, is_crowded = offsets(on_spot), reach.diagonal()
    for start, stop in zip(starts.tolist(), (starts + sizes).tolist()):
        tick = stage(progress, start / len(rows), start / len(rows))
        spot, own, members = spots[start], at_home[start:stop], rows[start:stop]
        around = reach.indices[reach.indptr[spot] : reach.indptr[spot + 1]]
        others = ranges(spot_starts[around], on_spot[around] * (around != spot))
        others = others[districts[others] == districts[start]]
        found.add(rows[others], members[_nearest(own, away.take(others, axis=0), 1, tick)[:, 0]])
        if is_crowded[spot]:
            alike = members[_nearest(own, own, min(MOST_ALIKE + 1, len(own)), tick)]  # each finds itself too
            found.add(np.repeat(members, alike.shape[1]), alike.ravel())
            found.add(members[:-1], members[1:])


def _without_ties(values: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """The values with a faint column for the place in each group, or one feature would get the links of all its equals.

    In the second table, for looking at other spots, the places are shuffled. If the first on one spot were linked to
    the first on the next, cutting few links would slice all spots into storeys, and territories would do so.
    """
    places, unit = ranges(np.zeros_like(sizes), sizes) + 0.5, TIE_WEIGHT * (np.ptp(values, axis=0).max() or 1.0)
    in_order, shuffled = places / np.repeat(sizes, sizes), places * GOLDEN_RATIO % 1
    return np.column_stack([values, in_order * unit]), np.column_stack([values, shuffled * unit])


def _nearest(candidates: Floats, points: Floats, count: int, tick: Progress) -> Ints:
    """For each of the points, the rows of its nearest candidates."""
    found = np.empty((len(points), count), np.intp)
    if len(candidates) > TREE_FEATURES:
        tree = kd_tree(candidates)
        for block in blocks(len(points), candidates.size, 2**27):  # on many fields, a tree rules little out
            found[block] = nearest_rows(tree, points[block], count, 0.0, tick)
        return found
    for block in blocks(len(points), len(candidates)):
        tick(0.0)
        squares = cross_squares(points[block], candidates)
        for column in found[block].T:
            column[:] = squares.argmin(axis=1)
            squares[np.arange(len(column)), column] = np.inf
    return found
