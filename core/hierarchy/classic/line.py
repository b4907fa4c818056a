"""Any linkage on a single field, in n log n time.

On a line the closest two clusters always lie side by side, so every cluster is a run of the sorted values, and merging
never brings a run closer to the next. So all pairs that are cheaper than the pairs on either side merge at once. Where
the costs rise along the line, every second pair follows, for as long as the union before it has moved far enough away.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...progress import Progress
from ..formulas import union_spread, ward_factor
from .record import Record
from .single import merge_along

BACKWARD = slice(None, None, -1)


class _Runs(NamedTuple):
    lows: Floats
    highs: Floats
    sizes: Floats
    centres: Floats
    spreads: Floats

    def at(self, places: Ints | slice) -> _Runs:
        return _Runs(*(column[places] for column in self))

    def costs(self, others: _Runs, rule: str) -> Floats:
        if rule == "complete":
            return np.maximum(self.highs - others.lows, others.highs - self.lows)
        # For two runs, the distance of the centres is also the mean distance.
        apart = np.abs(others.centres - self.centres)
        if rule == "mean square":
            return np.sqrt(apart**2 + self.spreads + others.spreads)
        return apart * np.sqrt(ward_factor(self.sizes, others.sizes)) if rule == "ward" else apart

    def unions(self, others: _Runs, rule: str) -> _Runs:
        sizes, apart = self.sizes + others.sizes, others.centres - self.centres
        share = np.full(len(sizes), 0.5) if rule == "median" else others.sizes / sizes
        spreads = union_spread(self.spreads, others.spreads, apart**2, share)
        lows, highs = np.minimum(self.lows, others.lows), np.maximum(self.highs, others.highs)
        return _Runs(lows, highs, sizes, self.centres + share * apart, spreads)


def line_merges(values: Floats, weights: Floats, rule: str, progress: Progress) -> tuple[Ints, Floats]:
    """The merges in order. `rule` is a linkage, or "mean square" for average linkage on squared distances."""
    count, nodes = len(values), np.argsort(values)
    if rule == "single":
        return merge_along(nodes[:-1], nodes[1:], np.diff(values[nodes]), count, progress)
    runs = _Runs(values[nodes], values[nodes], weights[nodes], values[nodes], np.zeros(count))
    record = Record(count)
    while len(nodes) > 1:
        progress(1 - len(nodes) / count)
        costs = runs.at(slice(-1)).costs(runs.at(slice(1, None)), rule)
        rises = costs[:-1] <= costs[1:]
        is_free = _free_behind(runs, costs, rises, rule)
        is_free &= _free_behind(runs.at(BACKWARD), costs[BACKWARD], ~rises[BACKWARD], rule)[BACKWARD]
        left = np.flatnonzero(is_free)
        progress(1 - len(nodes) / count)
        nodes[left] = record.add(nodes[left], nodes[left + 1], costs[left])
        for column, merged in zip(runs, runs.at(left).unions(runs.at(left + 1), rule)):
            column[left] = merged
        kept = np.flatnonzero(np.append(True, ~is_free))
        runs, nodes = runs.at(kept), nodes[kept]
    return record.in_order()


def _free_behind(runs: _Runs, costs: Floats, rises: Bools, rule: str) -> Bools:
    """Whether each pair's first run is, by its turn, not drawn more strongly to whatever lies behind it."""
    places = np.arange(len(costs))
    troughs = np.maximum.accumulate(np.where(np.append(False, rises), 0, places))
    is_even = (places - troughs) % 2 == 0
    later = np.flatnonzero(is_even & (places > troughs))
    behind = runs.at(later - 2).unions(runs.at(later - 1), rule)
    failures = np.full(len(costs), -1)
    failures[later] = np.where(behind.costs(runs.at(later), rule) < costs[later], later, -1)
    return is_even & (np.maximum.accumulate(failures) < troughs)
