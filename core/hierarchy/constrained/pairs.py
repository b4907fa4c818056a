"""Linkages that are the least, the greatest or the sum of the distances between two clusters' members.

The total for two clusters is remembered with how many members of each it covers. Members are only added, so bringing
it up to date takes just the pairs that are new. Memory is linear in the features and links.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from ...arrays import Floats, Ints
from ...distances import Space
from ...progress import Tick
from .linkage import Linkage, Nearest

# So few distances cost less than a call does. They are computed afresh, for many neighbours at once.
FEW_CELLS = 1500
MOST_AT_ONCE = 1000
CELLS_PER_TICK = 200_000


class Piles:
    """The rows of a table for each cluster's members, side by side. A new member costs constant time."""

    def __init__(self, table: Floats, members: list[list[int]]) -> None:
        self.table, self._members = table, members
        # The rows gathered so far, and the longer array that they begin.
        self._piles: dict[int, tuple[Floats, Floats]] = {}

    def of(self, cluster: int) -> Floats:
        members = self._members[cluster]
        count = len(members)
        if count == 1:
            return self.table[cluster : cluster + 1]
        rows, store = self._piles.get(cluster) or (self.table[:0],) * 2
        if len(rows) < count:
            new = self.table.take(members[len(rows) :], 0)
            if count > len(store):
                store = np.concatenate([rows, new, rows])
            else:
                store[len(rows) : count] = new
            rows = store[:count]
            self._piles[cluster] = rows, store
        return rows

    def drop(self, cluster: int) -> None:
        self._piles.pop(cluster, None)


class PairLinkage(Linkage):
    """Member i is point i of the space."""

    hub_degree = 50

    def __init__(self, space: Space, sizes: Floats, tick: Tick) -> None:
        super().__init__(sizes, tick)
        self.space = space
        self._piles = Piles(space.points, self.members)
        self.points = self._piles.of
        self._unreported = 0
        self._totals: defaultdict[int, dict[int, tuple[float, int, int]]] = defaultdict(dict)

    @abstractmethod
    def join(self, one: float, other: float, /) -> float:
        """The total of two totals."""

    @abstractmethod
    def _block(self, one: int, rows: slice, other: int, columns: slice) -> float:
        """The total between some members of one cluster and as many or more of another."""

    @abstractmethod
    def _small_heights(self, cluster: int, columns: Ints, starts: list[int]) -> Floats:
        """The height to each cluster whose members are the run of `columns` from one of `starts`."""

    def height(self, one: int, other: int) -> float:
        return self.total(one, other)

    def merge(self, kept: int, gone: int) -> None:
        totals, members = self._totals, self.members
        count = len(members[gone])
        for other in list(totals[gone]):
            # A total with the cluster that goes is of no use alone. Add it to the union's if it took long to get.
            if other != kept and count * len(members[other]) > 2 * FEW_CELLS:
                total = self.join(self.total(kept, other), self.total(gone, other))
                self._remember(kept, other, total, len(members[kept]) + count, len(members[other]))
            del totals[other][gone]
        del totals[gone]
        self._piles.drop(gone)
        super().merge(kept, gone)

    def heights(self, cluster: int, others: Collection[int]) -> list[Nearest]:
        members = self.members
        most = FEW_CELLS // len(members[cluster]) if len(others) > 1 else 0
        found, small, starts = [], [], []
        columns: list[int] = []
        for other in others:
            if len(members[other]) > most or len(columns) > most * MOST_AT_ONCE:
                found.append((self.height(cluster, other), other))
            else:
                small.append(other)
                starts.append(len(columns))
                columns += members[other]
        if small:
            found += zip(self._small_heights(cluster, np.array(columns), starts).tolist(), small)
        return found

    def total(self, one: int, other: int) -> float:
        rows, columns = len(self.members[one]), len(self.members[other])
        known = self._totals[one].get(other)
        if known is None:
            total = self._measure(one, slice(0, rows), other, slice(0, columns))
        else:
            total, old_rows, old_columns = known
            if old_rows < rows:
                total = self.join(total, self._measure(one, slice(old_rows, rows), other, slice(0, columns)))
            if old_columns < columns:
                total = self.join(total, self._measure(one, slice(0, old_rows), other, slice(old_columns, columns)))
        self._remember(one, other, total, rows, columns)
        return total

    def _measure(self, one: int, rows: slice, other: int, columns: slice) -> float:
        height, width = rows.stop - rows.start, columns.stop - columns.start
        self._unreported += FEW_CELLS + height * width
        if self._unreported > CELLS_PER_TICK:
            self._unreported = 0
            self.tick()
        # `cdist` is up to ten times faster with the short side first.
        if height > width:
            return self._block(other, columns, one, rows)
        return self._block(one, rows, other, columns)

    def _remember(self, one: int, other: int, total: float, rows: int, columns: int) -> None:
        self._totals[one][other] = total, rows, columns
        self._totals[other][one] = total, columns, rows
