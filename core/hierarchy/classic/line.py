"""Any linkage on a single field.

On a line the closest two clusters always lie side by side, so every cluster is a run of the sorted values and a heap
of the gaps between runs finds the merges in n log n time.
"""

from __future__ import annotations

import heapq

import numpy as np

from ...arrays import Floats, Ints
from ...progress import Progress

STEPS_BETWEEN_REPORTS = 4096


def line_merges(values: Floats, weights: Floats, rule: str, progress: Progress) -> tuple[Ints, Floats]:
    """The merges in order. `rule` is a linkage, or "mean square" for average linkage on squared distances."""
    count = len(values)
    order = np.argsort(values)
    runs = _Runs(values[order], weights[order], is_midway=rule == "median")
    cost = {
        "ward": runs.ward,
        "complete": runs.span,
        "single": runs.gap,
        "mean square": runs.root_mean_square,
    }.get(rule, runs.apart)
    # A run goes by its first place. An entry is out of date once either of its nodes is.
    nodes, before, after = order.tolist(), list(range(-1, count - 1)), runs.after
    heap = []
    for left in range(count - 1):
        if left % STEPS_BETWEEN_REPORTS == 0:
            progress(0.1 * left / count)
        heap.append((cost(left, left + 1), left, left + 1, nodes[left], nodes[left + 1]))
    heapq.heapify(heap)
    sides, heights = [], []
    for union in range(count, 2 * count - 1):
        if union % STEPS_BETWEEN_REPORTS == 0:
            progress(0.1 + 0.9 * len(heights) / count)
        height, left, right, one, other = heapq.heappop(heap)
        while nodes[left] != one or nodes[right] != other:
            height, left, right, one, other = heapq.heappop(heap)
        sides += one, other
        heights.append(height)
        runs.merge(left, right)
        nodes[left], nodes[right] = union, -1
        if (previous := before[left]) >= 0:
            heapq.heappush(heap, (cost(previous, left), previous, left, nodes[previous], union))
        if (following := after[left]) < count:
            before[following] = left
            heapq.heappush(heap, (cost(left, following), left, following, union, nodes[following]))
    return np.array(sides).reshape(-1, 2), np.array(heights)


class _Runs:
    def __init__(self, values: Floats, weights: Floats, is_midway: bool) -> None:
        self.values, self.centres, self.sizes = values.tolist(), values.tolist(), weights.tolist()
        self.spreads = [0.0] * len(values)
        self.after = list(range(1, len(values) + 1))
        self.is_midway = is_midway

    def merge(self, left: int, right: int) -> None:
        self.sizes[left] += self.sizes[right]
        share = 0.5 if self.is_midway else self.sizes[right] / self.sizes[left]
        apart = self.centres[right] - self.centres[left]
        self.centres[left] += share * apart
        self.spreads[left] = (1 - share) * (self.spreads[left] + share * apart * apart) + share * self.spreads[right]
        self.after[left] = self.after[right]

    def apart(self, left: int, right: int) -> float:
        """The distance of the centres, which is also the mean distance of two runs."""
        return self.centres[right] - self.centres[left]

    def ward(self, left: int, right: int) -> float:
        one, other = self.sizes[left], self.sizes[right]
        return (self.centres[right] - self.centres[left]) * (2 * one * other / (one + other)) ** 0.5

    def span(self, left: int, right: int) -> float:
        return self.values[self.after[right] - 1] - self.values[left]

    def gap(self, left: int, right: int) -> float:
        return self.values[right] - self.values[right - 1]

    def root_mean_square(self, left: int, right: int) -> float:
        return (self.apart(left, right) ** 2 + self.spreads[left] + self.spreads[right]) ** 0.5
