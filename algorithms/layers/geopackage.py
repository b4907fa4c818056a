"""Reads a whole GeoPackage table in bulk through GDAL's Arrow stream, several times as fast as feature by feature.

It takes only what is sure to come out as QGIS would give it: numbers, text, dates and booleans, and geometries of the
layer's own type.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsProcessingFeatureSource
from qgis.PyQt.QtCore import QDate

from ...core.geometry.wkb import are_all_of_type
from ...core.progress import Progress
from ..gdal_errors import gdal_failures
from ..sources import PackageTable
from ..sql import quoted_name
from .cells import Cells, as_cells
from .records import PROGRESS_EVERY, Records

Decoder = Callable[[bytes], Any]


def _text(stored: bytes) -> str:
    text = stored.decode()
    if "\0" in text or "\ufeff" in text:  # QGIS stops at the one, and may drop the other
        raise ValueError(text)
    return text


def _date(text: bytes) -> QDate:
    date = QDate(*map(int, text.split(b"-"))) if text.count(b"-") == 2 else QDate()
    if not date.isValid() or len(text) != len("2020-12-31"):
        raise ValueError(text)
    return date


# By GDAL's type and subtype. All but numbers are fetched as bytes, since GDAL crashes on text that is not UTF-8.
_DECODERS: dict[tuple[int, int], Decoder | None] = {
    **{(kind, ogr.OFSTNone): None for kind in (ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal)},
    (ogr.OFTString, ogr.OFSTNone): _text,
    (ogr.OFTDate, ogr.OFSTNone): _date,
    (ogr.OFTInteger, ogr.OFSTBoolean): lambda text: bool((b"0", b"1").index(text)),
}
# GDAL types a calculated column by its first value, so NULL too must come as bytes. These are no UTF-8.
_NULL = b"\xff\xfe\xff"


def read_package(table: PackageTable, source: QgsProcessingFeatureSource, progress: Progress) -> list[Records]:
    """The blocks that `read_records` would give for the source; none if they cannot be read in this way."""
    parts, count = [], source.featureCount()
    # The stream needs GDAL 3.6, its numpy module does not load with every numpy, and a value may not decode.
    with gdal_failures() as failures, suppress(ImportError, ValueError):
        package = gdal.OpenEx(table.path, gdal.OF_VECTOR, ["GPKG"])
        layer = package and package.GetLayer(table.layer)
        if hasattr(layer, "GetArrowStreamAsNumPy") and _has_plain_fields(layer, source.fields().names()):
            parts = _read_layer(package, layer, lambda done: progress(min(done / max(count, 1), 1.0)))
    is_whole = not failures and sum(len(part.ids) for part in parts) == count
    return parts if is_whole and all(are_all_of_type(part.wkbs, int(source.wkbType())) for part in parts) else []


def _has_plain_fields(layer: ogr.Layer, names: list[str]) -> bool:
    is_same = names == [layer.GetFIDColumn(), *(field.name for field in layer.schema)]
    return is_same and all((field.type, field.GetSubType()) in _DECODERS for field in layer.schema)


def _read_layer(package: gdal.Dataset, layer: ogr.Layer, progress: Progress) -> list[Records]:
    key, geometry = layer.GetFIDColumn(), layer.GetGeometryColumn()
    decoders = {field.name: _DECODERS[field.type, field.GetSubType()] for field in layer.schema}
    expected = [(field.name, ogr.OFTBinary if decoders[field.name] else field.type) for field in layer.schema]
    answer, parts = package.ExecuteSQL(_query(layer, decoders)), []
    if answer is None:
        return []
    try:
        found = [(field.name, field.type) for field in answer.schema]
        if (answer.GetFIDColumn(), answer.GetGeometryColumn(), found) != (key, geometry, expected):
            return []
        with answer.GetArrowStreamAsNumPy([f"MAX_FEATURES_IN_BATCH={PROGRESS_EVERY}"]) as stream:
            for batch in stream:
                columns = [_cells(batch[name], decoders.get(name)) for name in (key, *decoders)]
                ids = columns[0].data
                wkbs = [wkb or b"" for wkb in batch[geometry].tolist()] if geometry else [b""] * len(ids)
                parts.append(Records(ids, wkbs, columns))
                progress(len(parts) * PROGRESS_EVERY)
    finally:
        package.ReleaseResultSet(answer)
    return parts


def _query(layer: ogr.Layer, decoders: dict[str, Decoder | None]) -> str:
    terms = [quoted_name(name) for name in (layer.GetFIDColumn(), layer.GetGeometryColumn()) if name]
    for name, decoder in zip(map(quoted_name, decoders), decoders.values()):
        terms.append(f"coalesce(CAST({name} AS BLOB), x'{_NULL.hex()}') AS {name}" if decoder else name)
    # A file in UTF-16 gives no rows.
    return f"SELECT {', '.join(terms)} FROM {quoted_name(layer.GetName())} WHERE CAST('a' AS BLOB) = x'61'"  # nosec B608


def _cells(array: Any, decoder: Decoder | None) -> Cells:
    """A copy that outlives the stream."""
    if decoder is None:
        return np.ma.array(array, np.int64 if array.dtype.kind == "i" else np.float64, copy=True)
    texts = array.tolist()
    values = {text: decoder(text) for text in set(texts) - {_NULL}}
    return as_cells(list(map(values.get, texts)))
