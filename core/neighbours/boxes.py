"""Trees of bounding boxes, searched for many pairs at a time.

Leaves are ordered along a Z curve within their group, and joined two by two until each group has one root. A search
replaces the larger node of every surviving pair by its children. It goes depth first in batches, so its memory does not
depend on how many pairs there are. Coordinates come first in all arrays: they are 2 x n or 3 x n.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, TypeVar

import numpy as np

from ..arrays import Bools, Floats, Ints, group_starts, ranges
from ..progress import Progress, silent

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

    def overlap(self, these: Ints, those: Ints) -> Bools:
        result = np.ones(len(these), bool)
        for lows, highs in zip(self.lows, self.highs):
            result &= (lows[these] <= highs[those]) & (lows[those] <= highs[these])
        return result

    def separation(self, these: Ints, those: Ints) -> Floats:
        squares = np.zeros(len(these))
        for lows, highs in zip(self.lows, self.highs):
            squares += np.maximum(np.maximum(lows[these] - highs[those], lows[those] - highs[these]), 0) ** 2
        return np.sqrt(squares)

    def siblings(self) -> tuple[Ints, Ints]:
        """Pairs of nodes under which every pair of leaves of one group lies exactly once."""
        return self.left[self.leaf_count :], self.right[self.leaf_count :]

    def leaf_pairs(
        self, these: Ints, those: Ints, keep: Callable[[Ints, Ints], Bools], progress: Progress = silent
    ) -> Iterator[tuple[Ints, Ints]]:
        """Batches of the pairs of leaves under the given pairs of nodes that `keep` lets through at every level."""
        stack = [(these, those, 0.0, 1.0)]
        while stack:
            these, those, start, end = stack.pop()
            if len(these) > BATCH_PAIRS:
                half, middle = len(these) // 2, (start + end) / 2
                stack += [(these[half:], those[half:], middle, end), (these[:half], those[:half], start, middle)]
                continue
            progress(start)
            kept = np.flatnonzero(keep(these, those))
            these, those = these[kept], those[kept]
            is_larger = self._spans[these] >= self._spans[those]
            larger = np.where(is_larger, these, those)
            smaller = these + those - larger
            is_done = larger < self.leaf_count
            if is_done.any():
                yield these[is_done], those[is_done]
                larger, smaller = larger[~is_done], smaller[~is_done]
            if len(larger):
                children = np.column_stack([self.left[larger], self.right[larger]]).ravel()
                stack.append((children, np.repeat(smaller, 2), start, end))

    def leaves_meeting(self, nodes: Ints, lows: Floats, highs: Floats) -> Iterator[tuple[Ints, Ints]]:
        """In batches, the leaves under each node that overlap its given box: the boxes' numbers, and the leaves."""
        stack = [(np.arange(len(nodes)), nodes)]
        while stack:
            boxes, nodes = stack.pop()
            if len(boxes) > BATCH_PAIRS:
                stack += zip(np.array_split(boxes, 2), np.array_split(nodes, 2))
                continue
            meets = np.ones(len(boxes), bool)
            for own_lows, own_highs, low, high in zip(self.lows, self.highs, lows, highs):
                meets &= (own_lows[nodes] <= high[boxes]) & (low[boxes] <= own_highs[nodes])
            done, inner = meets & (nodes < self.leaf_count), meets & (nodes >= self.leaf_count)
            if done.any():
                yield boxes[done], nodes[done]
            if inner.any():
                children = np.concatenate([self.left[nodes[inner]], self.right[nodes[inner]]])
                stack.append((np.tile(boxes[inner], 2), children))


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
