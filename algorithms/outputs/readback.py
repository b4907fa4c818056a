"""Reads a file back. GDAL and QGIS drop, cut and round in silence, and may not notice a full disk."""

from __future__ import annotations

from decimal import Decimal, InvalidOperation
from itertools import zip_longest
from math import isclose, isfinite
from pathlib import Path

from osgeo import gdal, ogr

from ...core.progress import Progress
from ..gdal_errors import gdal_failures
from ..layers.records import as_geometry
from ..sql import quoted_name
from .content import Content
from .drafts import FULL_DISK

OTHER_FORMAT = "Choose a GeoPackage, which holds everything. If the format is not the cause, the disk may be full."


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
    problem = f"the file cannot be read back. {OTHER_FORMAT}"
    with gdal_failures() as failures:
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        if dataset and dataset.GetLayerCount():
            difference = _first_difference(dataset.GetLayer(0), content, progress)
            problem = f"{difference}. {OTHER_FORMAT}" if difference else problem * bool(failures)
    return problem


def _first_difference(layer: ogr.Layer, content: Content, progress: Progress) -> str:
    names, mention = content.fields.names(), content.mention
    stored = [field.name.lower() for field in layer.schema]
    # Some formats add fields of their own. Others shorten names, but keep the order.
    places = range(len(names)) if len(stored) == len(names) else [_find(stored, name) for name in names]
    is_spatial = layer.GetGeomType() != ogr.wkbNone
    for row, (expected, feature) in enumerate(zip_longest(content.rows(progress), layer)):
        if expected is None or feature is None:
            return "the file has lost features"
        wkb, values = expected
        has_geometry = not as_geometry(wkb).isEmpty()
        geometry = feature.GetGeometryRef()
        if is_spatial and has_geometry != (geometry is not None and not geometry.IsEmpty()):
            return f"the format cannot hold {mention(row)}, which has {'this' if has_geometry else 'no'} geometry"
        for name, place, value in zip(names, places, values):
            found = None if place < 0 else feature.GetField(place)
            if found != value and not _is_same(value, found):
                return f"the format cannot hold the value of “{name}” in {mention(row)}, {str(value)[:40]!r}"
    return ""


def _find(stored: list[str], name: str) -> int:
    return stored.index(name.lower()) if name.lower() in stored else -1


def _is_same(value: object, found: object) -> bool:
    """Text formats give numbers back as text, and keep 15 digits or 15 decimals."""
    text = "" if found is None else str(found)
    try:
        if type(value) is float and isfinite(value):
            return isclose(value, float(text), rel_tol=1e-12, abs_tol=1e-15)
        if type(value) is int:
            return value == Decimal(found if isinstance(found, float) else text)
    except (ValueError, InvalidOperation):
        return False
    if type(value) is not str or value.split() == text.split():
        return True
    # Text that looks like a date or a list comes back spelt GDAL's way, so only cuts and lost letters count.
    return not value.startswith(text[:-1]) and text.count("?") <= value.count("?")
