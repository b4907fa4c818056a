"""Packs boxes into the nodes of an SQLite R*Tree, which is ten times as fast as inserting them one by one.

The method is sort-tile-recursive (Leutenegger, Lopez and Edgington, 1997). The layout of a node is part of SQLite's
file format: two bytes for the depth of the tree, which only the root fills in, two for the number of its cells, and
then the cells. A cell holds the id of a row or of a lower node, and a box in single precision. The root is node 1.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints

_CELL = np.dtype([("id", ">i8"), ("box", ">f4", 4)])


class Level(NamedTuple):
    numbers: Ints  # of its nodes
    nodes: list[bytes]
    members: Ints  # the ids of the rows, or the numbers of the nodes one level down
    holders: Ints  # the node that each member is in


def packed_levels(ids: Ints, boxes: Floats, node_bytes: int) -> Iterator[Level]:
    """From the leaves to the root. There must be a box, as west, east, south and north."""
    capacity, boxes = (node_bytes - 4) // _CELL.itemsize, _rounded_outward(boxes)
    layout: Any = {
        "names": ["depth", "count", "cells"],
        "formats": [">u2", ">u2", (_CELL, capacity)],
        "itemsize": node_bytes,
    }
    depth, free, is_root = 0, 2, False
    while not is_root:
        order, starts = _tiled(boxes, capacity), np.arange(0, len(ids), capacity)
        is_root, boxes = len(starts) == 1, boxes[order]
        numbers = np.arange(len(starts)) + (1 if is_root else free)
        cells = np.zeros(len(starts) * capacity, _CELL)
        nodes: Any = np.zeros(len(starts), np.dtype(layout))
        cells["id"][: len(ids)], cells["box"][: len(ids)] = ids[order], boxes
        nodes["depth"], nodes["count"] = depth * is_root, np.diff(starts, append=len(ids))
        nodes["cells"] = cells.reshape(-1, capacity)
        holders = np.empty(len(ids), np.int64)
        holders[order] = numbers[np.arange(len(ids)) // capacity]
        yield Level(numbers, nodes.view(f"V{node_bytes}").tolist(), ids, holders)
        extremes = (np.minimum, np.maximum) * 2
        boxes = np.column_stack([extreme.reduceat(side, starts) for extreme, side in zip(extremes, boxes.T)])
        ids, depth, free = numbers, depth + 1, free + len(starts)


def _rounded_outward(boxes: Floats) -> Floats:
    with np.errstate(over="ignore"):
        single, outward = boxes.astype(np.float32), np.array([-np.inf, np.inf] * 2, np.float32)
        return np.where(np.where(outward < 0, single > boxes, single < boxes), np.nextafter(single, outward), single)


def _tiled(boxes: Floats, capacity: int) -> Ints:
    """An order in which each `capacity` boxes lie close: strips from west to east, each from south to north."""
    strip = capacity * int(np.ceil(np.sqrt(len(boxes) / capacity)))
    strips = np.split(np.argsort(boxes[:, 0]), np.arange(strip, len(boxes), strip))
    return np.concatenate([rows[np.argsort(boxes[rows, 2])] for rows in strips])
