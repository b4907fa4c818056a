"""Where the regions' numbers go on a map, so that they hide neither a city, a small region nor each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt, uniform_filter

from ...core.arrays import Floats, Ints

# A badge's width: as a share of the map's side, and in the cells in which places are tried.
WIDTH, CELLS = 0.052, 9
# What a place costs: for lying wholly outside the region; for each badge's width from the region, and from its middle;
# for each further time that it hides the usual number of features, past two; and for hiding a whole region.
OUTSIDE, APART, OFF_MIDDLE, CROWDED, HIDING = 1.0, 1.0, 0.15, 0.5, 4.0


class Badge(NamedTuple):
    """In pixels. A line leads from the badge to its target, which is elsewhere if the region has no room for it."""

    text: str
    x: float
    y: float
    target_x: float
    target_y: float
    radius: float
    colour: str  # of its ring


def place_badges(texts: Sequence[str], colours: Sequence[str], image: Ints, spots: Floats, labels: Ints) -> list[Badge]:
    """A badge for each of the first labels. `image` has each pixel's label, and `spots` each feature's pixel."""
    step = max(round(WIDTH * np.sqrt(image.size) / CELLS), 1)
    cells = image[step // 2 :: step, step // 2 :: step]
    homes = np.minimum(spots[:, ::-1] // step, np.array(cells.shape) - 1).astype(np.intp).T
    sizes = np.bincount(labels + 1)[labels + 1]

    def under_badge(weights: Floats | None) -> Floats:
        counts = np.bincount(np.ravel_multi_index(tuple(homes), cells.shape), weights, cells.size)
        return uniform_filter(counts.reshape(cells.shape) * 1.0, CELLS, mode="constant") * CELLS**2

    hidden = under_badge(None)
    usual = max(float(np.median(hidden[hidden > 0.5])), 2.0)
    costs = CROWDED * np.maximum(hidden / usual - 2, 0) + HIDING * under_badge((labels < len(texts)) / sizes)
    rows, columns = np.indices(cells.shape)
    costs[uniform_filter(np.ones(cells.shape), CELLS, mode="constant") < 0.999] = np.inf  # over the rim
    badges = []
    for label in range(len(texts))[::-1]:  # the small regions have the fewest good places
        members = homes[:, labels == label]
        if not members.size or np.isinf(costs).all():
            continue
        is_own = cells == label
        if not is_own.any():
            is_own[tuple(members)] = True
        gaps, nearest = distance_transform_edt(~is_own, return_indices=True)
        middle = np.median(np.nonzero(is_own), axis=1)
        remoteness = (APART * gaps + OFF_MIDDLE * np.hypot(rows - middle[0], columns - middle[1])) / CELLS
        best = np.argmin(costs + remoteness + OUTSIDE * (1 - uniform_filter(is_own * 1.0, CELLS)))
        row, column = np.unravel_index(best, cells.shape)
        costs[np.hypot(rows - row, columns - column) < CELLS + 1] = np.inf
        pixels = (np.array([column, row, *nearest[::-1, row, column]]) + 0.5) * step
        badges.append(Badge._make([texts[label], *pixels.tolist(), CELLS * step / 2, colours[label]]))
    return badges[::-1]
