"""Reads a whole GeoPackage table in bulk through GDAL's Arrow stream, ten times as fast as feature by feature.

It takes only what QGIS would pass on as it is stored: numbers, text, and geometries of the layer's own type.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsProcessingFeatureSource

from ...core.geometry.wkb import are_all_of_type
from ...core.progress import Progress
from ..gdal_errors import gdal_failures
from ..sources import PackageTable
from .cells import Cells, as_cells
from .records import PROGRESS_EVERY, Records

_PLAIN_TYPES = (ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString)


def read_package(table: PackageTable, source: QgsProcessingFeatureSource, progress: Progress) -> list[Records]:
    """The blocks that `read_records` would give for the source; none if they cannot be read in this way."""
    parts, count = [], source.featureCount()
    # The stream needs GDAL 3.6, and its numpy module does not load with every numpy.
    with gdal_failures() as failures, suppress(ImportError, UnicodeDecodeError):
        package = gdal.OpenEx(table.path, gdal.OF_VECTOR, ["GPKG"])
        layer = package and package.GetLayer(table.layer)
        if hasattr(layer, "GetArrowStreamAsNumPy") and _has_plain_fields(layer, source.fields().names()):
            parts = _read_layer(layer, lambda done: progress(min(done / max(count, 1), 1.0)))
    is_whole = not failures and sum(len(part.ids) for part in parts) == count
    return parts if is_whole and all(are_all_of_type(part.wkbs, int(source.wkbType())) for part in parts) else []


def _has_plain_fields(layer: ogr.Layer, names: list[str]) -> bool:
    return names == [layer.GetFIDColumn(), *(field.name for field in layer.schema)] and all(
        field.type in _PLAIN_TYPES and field.GetSubType() == ogr.OFSTNone and not field.GetDomainName()
        for field in layer.schema
    )


def _read_layer(layer: ogr.Layer, progress: Progress) -> list[Records]:
    key, geometry, parts, done = layer.GetFIDColumn(), layer.GetGeometryColumn(), [], 0
    names = [key, *(field.name for field in layer.schema)]
    with layer.GetArrowStreamAsNumPy([f"MAX_FEATURES_IN_BATCH={PROGRESS_EVERY}"]) as stream:
        for batch in stream:
            ids = np.array(batch[key], np.int64)
            wkbs = [wkb or b"" for wkb in batch[geometry].tolist()] if geometry else [b""] * len(ids)
            parts.append(Records(ids, wkbs, [_cells(batch[name]) for name in names]))
            progress(done := done + len(ids))
    return parts


def _cells(array: Any) -> Cells:
    """A copy that outlives the stream. Short texts arrive as bytes."""
    if array.dtype.kind in "if":
        return np.ma.array(array, np.int64 if array.dtype.kind == "i" else np.float64, copy=True)
    return as_cells([text.decode() if type(text) is bytes else text for text in array.tolist()])
