"""The weighted sum of the distances between two large sets of points, in linear memory."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...arrays import BLOCK_CELLS, Floats, blocks
from ...distances import Space
from ..members import Tick

# From so many points on the shorter side, sorting beats measuring.
FEWEST_SORTED = 32
CACHED_POINTS = 4096
THREADS = min(4, os.cpu_count() or 1)
TILES_PER_TICK = 32


def summed_norms(space: Space, these: Floats, here: Floats, those: Floats, there: Floats, tick: Tick) -> float:
    """`here` and `there` are the weights of `these` points and of `those`, which should be the longer side."""
    if (space.order == 1 or these.shape[1] == 1) and len(these) >= FEWEST_SORTED:
        total = 0.0
        for one, other in zip(these.T, those.T):
            tick()
            total += _summed_on_line(one, here, other, there)
        return total

    def summed(tile: tuple[slice, slice]) -> float:
        rows, columns = tile
        norms = space.cross_norms(these[rows], those[columns])
        # Unlike a BLAS product, einsum starts no threads of its own.
        return float(np.einsum("ij,j->i", norms, there[columns]).dot(here[rows]))

    bands = list(blocks(len(these), min(len(those), CACHED_POINTS), BLOCK_CELLS))
    tiles = [(rows, columns) for columns in blocks(len(those), 1, CACHED_POINTS) for rows in bands]
    if len(bands) == 1:
        return sum(map(summed, tiles))
    # `cdist` releases the GIL. The tiles are added in order, so the threads cannot change the sum.
    total = 0.0
    with ThreadPoolExecutor(THREADS) as pool:
        for batch in blocks(len(tiles), 1, TILES_PER_TICK):
            tick()
            total += sum(pool.map(summed, tiles[batch]))
    return total


def _summed_on_line(these: Floats, here: Floats, those: Floats, there: Floats) -> float:
    """On a line, the distances from a point follow from the weight and the sum of the points on each side of it."""
    order = np.argsort(these, kind="stable")
    middle = these[order[len(order) // 2]]
    these, here, those = these[order] - middle, here[order], those - middle
    weights, sums = np.append(0, np.cumsum(here)), np.append(0, np.cumsum(here * these))
    below = np.searchsorted(these, those)
    return float(there.dot(those * (2 * weights[below] - weights[-1]) - (2 * sums[below] - sums[-1])))
