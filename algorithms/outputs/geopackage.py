"""Fills a new GeoPackage with plain SQL, twice as fast as feature by feature.

QGIS has made the empty table and its empty spatial index. Only what QGIS would store as it is can be written so:
numbers, text, dates and booleans, and geometries of the layer's own type.
"""

from __future__ import annotations

import sqlite3
from contextlib import closing
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsField, QgsWkbTypes
from qgis.PyQt.QtCore import QDate

from ...core.arrays import Floats, Ints, blocks
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import are_all_of_type
from ...core.progress import Progress, stage
from ..compat import FIELD_TYPES, LONG_TYPE
from ..layers.cells import Cells, value_types
from ..layers.columns import as_text
from ..layers.records import as_geometry
from ..sql import quoted_name
from .content import Content
from .rtree import packed_levels

# What the GeoPackage standard puts before a geometry's WKB.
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
    return any(field.type() == FIELD_TYPES[kind] and types <= {kind} for kind in (float, str, bool, QDate))


def insert(draft: Path, content: Content, progress: Progress) -> None:
    """Fill the draft's one table. A failure is a `RuntimeError`, as GDAL's are."""
    try:
        with closing(sqlite3.connect(draft)) as package, package:
            package.execute("BEGIN")
            # They keep the index and the count row by row, with functions that only GDAL has.
            triggers = package.execute(
                "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' ORDER BY rowid"
            ).fetchall()
            for name, _ in triggers:
                package.execute(f"DROP TRIGGER {quoted_name(name)}")
            _fill(package, content, progress)
            for _, definition in triggers:
                package.execute(definition)
    except (sqlite3.Error, UnicodeEncodeError) as error:
        raise RuntimeError(str(error)) from error


def _fill(package: sqlite3.Connection, content: Content, progress: Progress) -> None:
    table, geometry, srs_id = package.execute(
        "SELECT table_name, column_name, gpkg_contents.srs_id "
        "FROM gpkg_contents LEFT JOIN gpkg_geometry_columns USING (table_name)"
    ).fetchone()
    names, boxes = content.fields.names(), np.empty((len(content), 4))
    for block in content.blocks(stage(progress, 0, 0.8)):
        columns = {field.name(): _values(field, cells[block]) for field, cells in zip(content.fields, content.columns)}
        if geometry:
            boxes[block] = Shapes.from_wkb(content.wkbs[block]).boxes()[:, [0, 2, 1, 3]]
            columns[geometry] = _blobs(content.wkbs[block], boxes[block], srs_id, _are_points(content))
        _insert_rows(package, table, columns)
    package.execute("UPDATE gpkg_ogr_contents SET feature_count = ?", [len(content)])
    if geometry and len(located := np.flatnonzero(~np.isnan(boxes[:, 0]))):
        (key,) = package.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table]).fetchone()
        given = [cells.data for name, cells in zip(names, content.columns) if name.lower() == key.lower()]
        boxes = boxes[located]
        extent = [*boxes[:, ::2].min(axis=0).tolist(), *boxes[:, 1::2].max(axis=0).tolist()]
        package.execute("UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ?", extent)
        ids = given[0][located] if given else located + 1
        _fill_index(package, f"rtree_{table}_{geometry}", ids, boxes, stage(progress, 0.8, 1))


def _values(field: QgsField, cells: Cells) -> list[Any]:
    """With NaN for NULL, which SQLite stores as NULL, and which binds faster than None."""
    if field.type() == FIELD_TYPES[QDate]:
        return [as_text(date) or nan for date in cells.tolist()]
    return (np.where(cells.mask, nan, cells.data.astype(object)) if cells.mask.any() else cells.data).tolist()


def _are_points(content: Content) -> bool:
    return QgsWkbTypes.flatType(content.wkb_type) == QgsWkbTypes.Type.Point


def _blobs(wkbs: list[bytes], boxes: Floats, srs_id: int, are_points: bool) -> list[bytearray | None]:
    """Each geometry behind its header. Points go without an envelope. A bytearray binds faster than bytes."""
    headers = np.empty(len(wkbs), _HEADER)
    headers["magic"], headers["srs_id"], headers["envelope"] = b"GP", srs_id, boxes
    is_bare = np.isnan(boxes[:, 0])
    headers["flags"] = np.where(is_bare | are_points, _LITTLE_ENDIAN, _LITTLE_ENDIAN | _HAS_ENVELOPE)
    for row in np.flatnonzero(is_bare).tolist():
        headers["flags"][row] |= _IS_EMPTY * as_geometry(wkbs[row]).isEmpty()
    sizes = np.where(is_bare | are_points, _BARE_HEADER_BYTES, _HEADER.itemsize).tolist()
    return [
        bytearray(header[:size] + wkb) if wkb else None
        for header, size, wkb in zip(headers.view(f"V{_HEADER.itemsize}").tolist(), sizes, wkbs)
    ]


def _fill_index(package: sqlite3.Connection, index: str, ids: Ints, boxes: Floats, progress: Progress) -> None:
    nodes = quoted_name(f"{index}_node")
    (node_bytes,) = package.execute(f"SELECT length(data) FROM {nodes}").fetchone()  # nosec B608
    package.execute(f"DELETE FROM {nodes}")  # nosec B608
    for depth, level in enumerate(packed_levels(ids, boxes, node_bytes)):
        _insert_rows(package, f"{index}_node", {"nodeno": level.numbers.tolist(), "data": level.nodes})
        table, member, holder = ("parent", "nodeno", "parentnode") if depth else ("rowid", "rowid", "nodeno")
        for block in blocks(len(level.members), 2):
            progress(1.0 if depth else block.start / len(ids))
            columns = {member: level.members[block].tolist(), holder: level.holders[block].tolist()}
            _insert_rows(package, f"{index}_{table}", columns)


def _insert_rows(package: sqlite3.Connection, table: str, columns: dict[str, list[Any]]) -> None:
    """As many rows to a statement as it takes, which is much faster than one to each."""
    start = f"INSERT INTO {quoted_name(table)} ({', '.join(map(quoted_name, columns))}) VALUES "  # nosec B608
    width = len(columns)
    values: list[Any] = [None] * sum(map(len, columns.values()))
    for position, column in enumerate(columns.values()):
        values[position::width] = column
    marks, step = f"({', '.join('?' * width)})", _MOST_VALUES // width * width
    for first in range(0, len(values), step):
        some = values[first : first + step]
        package.execute(start + ", ".join([marks] * (len(some) // width)), some)
