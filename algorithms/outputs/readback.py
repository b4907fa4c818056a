"""Reads a file back. GDAL and QGIS drop, cut and round in silence, and may not notice a full disk."""

from __future__ import annotations

from decimal import Decimal, InvalidOperation
from itertools import islice, repeat
from math import isclose, isfinite
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from ...core.progress import Progress
from ..gdal_errors import gdal_failures
from ..layers.cells import Cells
from ..layers.records import as_geometry
from ..sql import quoted_name
from .content import Content
from .drafts import FULL_DISK

OTHER_FORMAT = "Choose a GeoPackage, which holds everything. If the format is not the cause, the disk may be full."
# The share by which a number may differ.
ROUNDING = 1e-12
# By the kind of a column's array. `GetField` takes six times as long.
_QUICK_READERS = {
    "f": ogr.Feature.GetFieldAsDouble,
    "i": ogr.Feature.GetFieldAsInteger64,
    "O": ogr.Feature.GetFieldAsString,
}


def count_problem(path: Path, count: int) -> str:
    """The check for a GeoPackage, which holds any value and is written in one transaction."""
    with gdal_failures() as failures:
        if package := gdal.OpenEx(str(path), gdal.OF_VECTOR):
            rows = package.ExecuteSQL(f"SELECT count(*) FROM {quoted_name(package.GetLayer(0).GetName())}")  # nosec B608
            found = rows.GetNextFeature()[0] if rows else -1
            package.ReleaseResultSet(rows)
            if found == count and not failures:
                return ""
    return f"the file cannot be read back whole. {FULL_DISK}"


def content_problem(path: Path, content: Content, progress: Progress) -> str:
    """The first way in which the file differs from what was written, with the remedy; "" if there is none."""
    with gdal_failures() as failures:
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        if dataset and dataset.GetLayerCount():
            if difference := _first_difference(dataset.GetLayer(0), content, progress):
                return f"{difference}. {OTHER_FORMAT}"
            if not failures:
                return ""
    return f"the file cannot be read back. {OTHER_FORMAT}"


def _first_difference(layer: ogr.Layer, content: Content, progress: Progress) -> str:
    names, mention = content.fields.names(), content.mention
    stored = [field.name.lower() for field in layer.schema]
    # Some formats add fields of their own. Others shorten names, but keep the order.
    places = range(len(names)) if len(stored) == len(names) else [_find(stored, name) for name in names]
    is_spatial, stream = layer.GetGeomType() != ogr.wkbNone, iter(layer)
    for block in content.blocks(progress):
        features = list(islice(stream, block.stop - block.start))
        if len(features) < block.stop - block.start:
            return "the file has lost features"
        for row, feature in enumerate(features if is_spatial else (), block.start):
            geometry, has_geometry = feature.GetGeometryRef(), not as_geometry(content.wkbs[row]).isEmpty()
            if has_geometry != (geometry is not None and not geometry.IsEmpty()):
                return f"the format cannot hold {mention(row)}, which has {'this' if has_geometry else 'no'} geometry"
        for name, place, cells in zip(names, places, content.columns):
            values = cells[block].tolist()
            for row in _doubtful_rows(cells[block], features, place):
                value, found = values[row], None if place < 0 else features[row].GetField(place)
                if found != value and not _is_same(value, found):
                    where = mention(block.start + row)
                    return f"the format cannot hold the value of “{name}” in {where}, {str(value)[:40]!r}"
    return "" if next(stream, None) is None else "the file has too many features"


def _doubtful_rows(cells: Cells, features: list[ogr.Feature], place: int) -> list[int]:
    """The rows with a value that a quick look does not confirm. It cannot tell 0 from NULL."""
    is_doubtful, kind = ~np.ma.getmaskarray(cells), cells.dtype.kind
    if place >= 0 and kind in _QUICK_READERS and is_doubtful.any():
        found = np.array(list(map(_QUICK_READERS[kind], features, repeat(place))), cells.dtype)
        with np.errstate(all="ignore"):
            is_same = np.abs(found - cells.data) < ROUNDING * np.abs(found) if kind == "f" else found == cells.data
        is_doubtful &= ~is_same | (found == 0)
    return np.flatnonzero(is_doubtful).tolist()


def _find(stored: list[str], name: str) -> int:
    return stored.index(name.lower()) if name.lower() in stored else -1


def _is_same(value: object, found: object) -> bool:
    """Text formats give numbers back as text, and keep 15 digits or 15 decimals."""
    text = "" if found is None else str(found)
    try:
        if type(value) is float and isfinite(value):
            return isclose(value, float(text), rel_tol=ROUNDING, abs_tol=1e-15)
        if type(value) is int:
            return value == Decimal(found if isinstance(found, float) else text)
    except (ValueError, InvalidOperation):
        return False
    if type(value) is not str or value.split() == text.split():
        return True
    # Text that looks like a date or a list comes back spelt GDAL's way, so only cuts and lost letters count.
    return not value.startswith(text[:-1]) and text.count("?") <= value.count("?")
