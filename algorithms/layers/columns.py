"""The fields that we add, and the names they get beside the input's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from qgis.core import QgsField, QgsFields
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core.arrays import Floats, Ints
from ..compat import new_field
from .cells import Cells, as_cells

SHORT_NAME = 10  # the longest that a shapefile holds, in bytes
_SERIES = re.compile(r"(MATCHED|DIST)_\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """`values` is a list with None for NULL, or an array of floats with NaN for NULL."""

    name: str
    kind: type
    values: Sequence[Any] | Floats | Ints

    def field(self, name: str) -> QgsField:
        longest = max(map(len, map(str.encode, filter(None, self.values))), default=1) if self.kind is str else 0
        return new_field(name, self.kind, longest)

    def cells(self) -> Cells:
        if not isinstance(self.values, np.ndarray):
            return as_cells(self.values)
        missing = np.isnan(self.values)
        return np.ma.array(
            np.where(missing, 0, self.values).astype(np.int64 if self.kind is int else self.kind), mask=missing
        )


def spread(column: Column, rows: Ints, total: int) -> Column:
    """A column for some features as a column for all, with NULL for the rest."""
    everyone: Any = np.full(total, None if column.kind is str else np.nan)
    everyone[rows] = column.values
    return Column(column.name, column.kind, everyone.tolist() if column.kind is str else everyone)


def from_one(labels: Ints) -> Floats:
    """Labels as users see them: from 1, and NULL for -1."""
    return np.where(labels < 0, np.nan, labels + 1)


def label_column(name: str, values: Sequence[Any], picks: Ints) -> Column:
    """Ids or class names picked from a list, -1 for NULL: as integers if they all are, and otherwise as text."""
    is_small_integer = all(value is None or (type(value) is int and abs(value) < 2**31) for value in values)
    cells = [value if value is None or is_small_integer else as_text(value) for value in values]
    return Column(name, int if is_small_integer else str, np.array([*cells, None], object)[picks].tolist())


def as_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if np.isfinite(value) else ""
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return "" if value is None else str(value).strip()


def numbered(name: str, number: int) -> str:
    """The name with a number, within the length that a shapefile holds. Number 1 is the name itself."""
    if number == 1:
        return name
    # A member of a series keeps its own number, which says what it holds.
    stem = series[1] if (series := _SERIES.fullmatch(name)) else name
    suffix = f"{name[len(stem) :]}_{number}"
    return _clipped(stem, max(SHORT_NAME - len(suffix), 1)).rstrip("_") + suffix


def free_names(wanted: Sequence[str], taken: Iterable[str], short: bool = False) -> list[str]:
    """Names that clash neither with those taken nor with each other, ignoring case.

    The names that clash get the same number where they can, so that one run's fields are seen to belong together.
    A series is numbered as a whole, so that it never seems to continue that of another run.
    """

    def stored(name: str) -> str:
        return _clipped(name, SHORT_NAME) if short else name

    used = {stored(name).lower() for name in taken}

    def first_free(name: str, start: int) -> int:
        return next(number for number in count(start) if stored(numbered(name, number)).lower() not in used)

    shared = max([2, *(first_free(name, 1) for name in wanted)])
    series_taken = {series[1].upper() for name in used if (series := _SERIES.fullmatch(name))}
    names = []
    for name in wanted:
        series = _SERIES.fullmatch(name)
        number = (
            first_free(name, shared) if stored(name).lower() in used or (series and series[1] in series_taken) else 1
        )
        names.append(stored(numbered(name, number)))
        used.add(names[-1].lower())
    return names


def versions(fields: QgsFields, name: str) -> list[str]:
    """The fields that runs have written under this name or a numbered form of it, the latest first."""
    forms = {numbered(name, number).lower() for number in range(1, fields.count() + 100)}
    return [other for other in reversed(fields.names()) if other.lower() in forms]


def version_beside(fields: QgsFields, name: str, other_field: str) -> str:
    """The version of `name` from the run that wrote `other_field`, which comes before it; "" if there is none."""
    found = versions(fields, name)
    later = [field for field in found if fields.indexOf(field) > fields.indexOf(other_field)]
    return later[-1] if later else next(iter(found), "")


def _clipped(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")
