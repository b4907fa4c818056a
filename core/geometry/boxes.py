"""A bounding volume hierarchy: a binary tree of boxes, searched for many pairs at a time.

The leaves are sorted along a Z-order (Morton) curve within their group, and joined two by two until each group has one
root. A search replaces the larger node of every surviving pair by its children. It goes depth first in batches, so its
memory does not depend on how many pairs there are. Coordinates come first in all arrays: they are 2 x n or 3 x n.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Callable, TypeVar

import numpy as np

from ..arrays import Bools, Floats, Ints, group_starts, members, ranges
from ..components import components
from ..progress import Progress, silent

# Enough pairs to hide the cost of a numpy call, and few enough to stay in the cache.
BATCH_PAIRS = 2**15
Values = TypeVar("Values", bound="Floats | Ints")


class BoxTree:
    """Nodes 0..n-1 are the given boxes. `groups` numbers them 0, 1, ... in ascending order; `roots` follows suit."""

    def __init__(self, lows: Floats, highs: Floats, groups: Ints | None = None, progress: Progress = silent) -> None:
        self.leaf_count = count = lows.shape[1]
        groups = np.zeros(count, np.intp) if groups is None else groups
        sizes = np.bincount(groups)
        self.left, self.right = np.tile(np.arange(2 * count - len(sizes)), (2, 1))
        self.levels: list[slice] = []
        nodes = np.arange(count) if len(sizes) == count else _z_order(lows + highs, groups)
        progress(0.5)
        made = count
        while len(nodes) > len(sizes):
            ranks = ranges(np.zeros_like(sizes), sizes)
            seconds = np.flatnonzero(ranks & 1)
            level = slice(made, made + len(seconds))
            self.left[level], self.right[level] = nodes[seconds - 1], nodes[seconds]
            nodes[seconds - 1] = np.arange(level.start, level.stop)
            nodes, sizes, made = nodes[ranks & 1 == 0], (sizes + 1) // 2, level.stop
            self.levels.append(level)
        self.roots = nodes
        progress(0.7)
        self.lows = np.array([self.gather(row, np.minimum) for row in lows])
        self.highs = np.array([self.gather(row, np.maximum) for row in highs])
        self._spans = (self.highs - self.lows).sum(axis=0)
        self._spans[:count] = -1

    def gather(self, leaf_values: Values, combine: Callable[[Values, Values], Values]) -> Values:
        """A value for every node, combined from its children's."""
        values: Any = np.resize(leaf_values, len(self.left))
        for level in self.levels:
            values[level] = combine(values[self.left[level]], values[self.right[level]])
        return values

    def overlap(self, left: Ints, right: Ints, boxes: tuple[Floats, Floats] | None = None) -> Bools:
        """Whether pairs of nodes overlap. With `boxes` (lows, highs), `right` numbers boxes instead of nodes."""
        result = np.ones(len(left), bool)
        for lows, highs, other_lows, other_highs in zip(self.lows, self.highs, *(boxes or (self.lows, self.highs))):
            result &= (lows[left] <= other_highs[right]) & (other_lows[right] <= highs[left])
        return result

    def separation(self, left: Ints, right: Ints) -> Floats:
        squares = np.zeros(len(left))
        for lows, highs in zip(self.lows, self.highs):
            squares += np.maximum(np.maximum(lows[left] - highs[right], lows[right] - highs[left]), 0) ** 2
        return np.sqrt(squares)

    def siblings(self) -> tuple[Ints, Ints]:
        """Pairs of nodes under which every pair of leaves of one group lies exactly once."""
        return self.left[self.leaf_count :], self.right[self.leaf_count :]

    def search(
        self, left: Ints, right: Ints, keep: Callable[[Ints, Ints], Bools], progress: Progress, queries: bool = False
    ) -> Iterator[tuple[Ints, Ints]]:
        """Batches of the pairs of leaves under the given pairs of nodes that `keep` lets through at every level.

        With `queries`, `right` holds numbers of the caller's own, which are passed down unchanged.
        """
        stack = [(left, right, 0.0, 1.0)]
        while stack:
            left, right, start, end = stack.pop()
            if len(left) > BATCH_PAIRS:
                half, middle = len(left) // 2, (start + end) / 2
                stack += [(left[half:], right[half:], middle, end), (left[:half], right[:half], start, middle)]
                continue
            progress(start)
            kept = np.flatnonzero(keep(left, right))
            left, right = left[kept], right[kept]
            larger = left if queries else np.where(self._spans[left] >= self._spans[right], left, right)
            others = left + right - larger
            is_done = larger < self.leaf_count
            if is_done.any():
                yield left[is_done], right[is_done]
                larger, others = larger[~is_done], others[~is_done]
            if len(larger):
                children = np.column_stack([self.left[larger], self.right[larger]]).ravel()
                stack.append((children, np.repeat(others, 2), start, end))

    def meeting(self, nodes: Ints, lows: Floats, highs: Floats, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        """Batches of the leaves under each node that overlap its given box, and the numbers of their boxes."""
        keep = partial(self.overlap, boxes=(lows, highs))
        return self.search(nodes, np.arange(len(nodes)), keep, progress, queries=True)


def overlapping_groups(boxes: Floats) -> list[Ints]:
    """The sets of boxes (west, south, east, north) that overlap or touch, directly or through others."""
    tree = BoxTree(boxes.T[:2], boxes.T[2:])
    ends = np.hstack([np.empty((2, 0), np.intp), *tree.search(*tree.siblings(), tree.overlap, silent)])
    labels = components(len(boxes), *ends)
    return members(labels, int(labels.max()) + 1)


def _z_order(centres: Floats, groups: Ints) -> Ints:
    """The order by group, and within each group along a Z curve through its own extent."""
    axes = len(centres)
    starts = group_starts(groups)
    bits = min(30, (62 - len(starts).bit_length()) // axes)
    centres = centres - np.minimum.reduceat(centres, starts, axis=1)[:, groups]
    spans = np.maximum.reduceat(centres.max(axis=0), starts)
    cells = (centres / np.where(spans > 0, spans, 1)[groups] * (2**bits - 1)).astype(np.int64)
    spread = sum(((np.arange(1024, dtype=np.int64) >> bit) & 1) << (bit * axes) for bit in range(10))
    codes = groups.astype(np.int64) << (bits * axes)
    for axis, row in enumerate(cells):
        for shift in range(0, bits, 10):
            codes |= np.take(spread, (row >> shift) & 1023) << (shift * axes + axis)
    return np.argsort(codes, kind="stable")
