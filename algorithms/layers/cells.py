"""The values of one field as a masked array, in which the mask stands for NULL.

Numbers of one type are held as such, and anything else as the objects that QGIS gave. `tolist` gives plain Python
values back, with None for NULL.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compat import NULL_TYPES

if TYPE_CHECKING:
    Cells = np.ma.MaskedArray[Any, np.dtype[Any]]
else:
    Cells = np.ma.MaskedArray

_DTYPES = {frozenset({float}): np.float64, frozenset({int}): np.int64, frozenset({bool}): np.bool_}


def as_cells(values: Sequence[Any]) -> Cells:
    types = frozenset(map(type, values))
    array = np.empty(len(values), object)
    is_null: Any = np.ma.nomask
    array[:] = values
    if types & NULL_TYPES:
        is_null = np.fromiter(map(NULL_TYPES.__contains__, map(type, values)), bool, len(values))
        array[is_null] = 0
    with suppress(OverflowError):
        array = array.astype(_DTYPES.get(types - NULL_TYPES, object), copy=False)
    return np.ma.array(array, mask=is_null)


def joined(parts: Sequence[Cells]) -> Cells:
    """The parts end to end. No value changes its type."""
    dtypes = {part.dtype for part in parts if part.count()}
    dtype = dtypes.pop() if len(dtypes) == 1 else object
    return np.ma.concatenate([part.astype(dtype, copy=False) for part in parts])


def value_types(cells: Cells) -> set[type]:
    """The Python types of the values that are not NULL."""
    values = cells.compressed()
    return set(map(type, (values if values.dtype == object else values[:1]).tolist()))
