"""Fills a new GeoPackage with plain SQL, twice as fast as feature by feature.

QGIS has made the empty table, and GDAL adds the spatial index. It takes only what QGIS would store as it is: numbers,
text, and geometries of the layer's own type. The format is that of the GeoPackage standard, section 2.1.3.
"""

from __future__ import annotations

import sqlite3
from contextlib import closing
from math import nan
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsField, QgsWkbTypes

from ...core.arrays import Floats
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import are_all_of_type
from ...core.progress import Progress
from ..compat import FIELD_TYPES, LONG_TYPE
from ..layers.cells import Cells, value_types
from ..layers.records import as_geometry
from .content import Content
from .servers import quoted_name

_HEADER = np.dtype([("magic", "S3"), ("flags", "u1"), ("srs_id", "<i4"), ("envelope", "<f8", 4)])
_LITTLE_ENDIAN, _HAS_ENVELOPE, _IS_EMPTY, _BARE_HEADER_BYTES = 1, 2, 16, 8
# The most values that every SQLite takes in one statement.
_MOST_VALUES = 999


def can_insert(content: Content) -> bool:
    return (
        0 < len(content.columns) < _MOST_VALUES
        and all(map(_is_plain, content.fields, content.columns))
        and are_all_of_type(content.wkbs, int(content.wkb_type))
    )


def _is_plain(field: QgsField, cells: Cells) -> bool:
    types = value_types(cells)
    if field.type() == FIELD_TYPES[int]:
        return not types or (cells.dtype.kind == "i" and cells.min() >= -(2**31) and cells.max() < 2**31)
    if field.type() == LONG_TYPE:
        return not types or cells.dtype.kind == "i"
    return any(field.type() == FIELD_TYPES[kind] and types <= {kind} for kind in (float, str))


def insert(draft: Path, content: Content, progress: Progress) -> None:
    """Fill the draft's one table, which has no spatial index yet. A failure is a `RuntimeError`, as GDAL's are."""
    try:
        table, geometry = _fill(draft, content, progress)
    except (sqlite3.Error, UnicodeEncodeError) as error:
        raise RuntimeError(str(error)) from error
    if geometry:
        progress(1.0)
        _index(draft, table, geometry)


def _fill(draft: Path, content: Content, progress: Progress) -> tuple[str, str | None]:
    """Returns the names of the table and of its geometry."""
    with closing(sqlite3.connect(draft)) as package, package:
        table, geometry, srs_id = package.execute(
            "SELECT table_name, column_name, gpkg_contents.srs_id "
            "FROM gpkg_contents LEFT JOIN gpkg_geometry_columns USING (table_name)"
        ).fetchone()
        names = [*content.fields.names(), *([geometry] if geometry else [])]
        lows, highs = np.full(2, nan), np.full(2, nan)
        for block in content.blocks(progress):
            rows = np.empty((block.stop - block.start, len(names)), object)
            for index, column in enumerate(content.columns):
                rows[:, index] = column.data[block]
                rows[np.ma.getmaskarray(column[block]), index] = nan  # is stored as NULL, and binds faster than None
            if geometry:
                boxes = Shapes.from_wkb(content.wkbs[block]).boxes()
                rows[:, -1] = _blobs(content.wkbs[block], boxes, srs_id, _are_points(content))
                lows, highs = np.fmin(lows, np.fmin.reduce(boxes[:, :2])), np.fmax(highs, np.fmax.reduce(boxes[:, 2:]))
            _insert_rows(package, table, names, rows)
        extent = [*lows.tolist(), *highs.tolist()]
        package.execute("UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ?", extent)
    return table, geometry


def _are_points(content: Content) -> bool:
    return QgsWkbTypes.flatType(content.wkb_type) == QgsWkbTypes.Type.Point


def _blobs(wkbs: list[bytes], boxes: Floats, srs_id: int, are_points: bool) -> list[bytearray | None]:
    """Each geometry behind its header. Points go without an envelope. A bytearray binds faster than bytes."""
    headers = np.empty(len(wkbs), _HEADER)
    headers["magic"], headers["srs_id"], headers["envelope"] = b"GP", srs_id, boxes[:, [0, 2, 1, 3]]
    is_bare = np.isnan(boxes[:, 0])
    headers["flags"] = np.where(is_bare | are_points, _LITTLE_ENDIAN, _LITTLE_ENDIAN | _HAS_ENVELOPE)
    for row in np.flatnonzero(is_bare).tolist():
        headers["flags"][row] |= _IS_EMPTY * as_geometry(wkbs[row]).isEmpty()
    sizes = np.where(is_bare | are_points, _BARE_HEADER_BYTES, _HEADER.itemsize).tolist()
    return [
        bytearray(header[:size] + wkb) if wkb else None
        for header, size, wkb in zip(headers.view(f"V{_HEADER.itemsize}").tolist(), sizes, wkbs)
    ]


def _insert_rows(package: sqlite3.Connection, table: str, names: list[str], rows: np.ndarray) -> None:
    """Many rows to a statement, since each statement also updates the table's counter."""
    start = f"INSERT INTO {quoted_name(table)} ({', '.join(map(quoted_name, names))}) VALUES "  # nosec B608
    marks, step = f"({', '.join('?' * len(names))})", _MOST_VALUES // len(names)
    for first in range(0, len(rows), step):
        some = rows[first : first + step]
        package.execute(start + ", ".join([marks] * len(some)), some.ravel().tolist())


def _index(draft: Path, table: str, geometry: str) -> None:
    package = gdal.OpenEx(str(draft), gdal.OF_VECTOR | gdal.OF_UPDATE)
    arguments = ", ".join("'" + name.replace("'", "''") + "'" for name in (table, geometry))
    answer = package and package.ExecuteSQL(f"SELECT CreateSpatialIndex({arguments})")
    is_made = answer and answer.GetNextFeature()[0]
    if answer:
        package.ReleaseResultSet(answer)
    if not is_made:
        raise RuntimeError("its spatial index could not be made")
