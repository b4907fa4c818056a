"""Named fields for the features that take part, and why each of the others does not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Variable:
    name: str
    weight: float
    values: Floats  # NaN where missing; for categories, their positions in `categories`
    categories: list[str] | None = None
    is_filled: Bools | None = None  # where a value stands in for a gap

    def with_gaps(self) -> Floats:
        """The values as they were before any gap was filled."""
        return self.values if self.is_filled is None else np.where(self.is_filled, np.nan, self.values)

    def take(self, positions: Ints | Bools) -> Variable:
        is_filled = None if self.is_filled is None else self.is_filled[positions]
        return replace(self, values=self.values[positions], is_filled=is_filled)


@dataclass(frozen=True)
class Table:
    variables: list[Variable]  # only for `rows`
    rows: Ints  # the features that take part, in any order
    reasons: dict[int, str]  # why each of the others does not
    weights: Floats | None = None  # for `rows`, in the unit of the weight field
    places: Floats | None = None  # for `rows`, if location has a weight

    @classmethod
    def of(cls, variables: Sequence[Variable]) -> Table:
        return cls(list(variables), np.arange(len(variables[0].values)), {})

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def numeric(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.categories is None]

    def values(self) -> Floats:
        return np.column_stack([variable.values for variable in self.variables])

    def numbers(self) -> Floats:
        """The numeric fields alone."""
        return np.column_stack([np.empty((len(self), 0)), *(variable.values for variable in self.numeric)])

    def is_filled(self) -> Bools:
        """The features in which a gap was filled."""
        flags = [variable.is_filled for variable in self.variables if variable.is_filled is not None]
        return np.any([np.zeros(len(self), bool), *flags], axis=0)

    def take(self, positions: Ints | Bools) -> Table:
        variables = [variable.take(positions) for variable in self.variables]
        weights, places = (None if each is None else each[positions] for each in (self.weights, self.places))
        return Table(variables, self.rows[positions], self.reasons, weights, places)

    def without(self, unwanted: Bools, reason: Callable[[int], str]) -> Table:
        """`reason` gets the position of each unwanted row."""
        reasons = {int(self.rows[position]): reason(position) for position in np.flatnonzero(unwanted).tolist()}
        return replace(self.take(~unwanted), reasons={**self.reasons, **reasons}) if reasons else self
