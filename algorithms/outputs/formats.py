"""What a format needs in order to keep the features' order, and the fields' names and values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsDataSourceUri, QgsField, QgsFields, QgsVectorLayer

from ..layers.cells import Cells, value_types
from ..layers.columns import Column, free_names
from ..layers.features import Features
from .content import Content
from .destinations import Destination

# Formats with a key column of their own, and what they call it and the geometry.
_OWN_COLUMNS = {".gpkg": ("fid", "geom"), ".sqlite": ("ogc_fid", "GEOMETRY")}
_FAITHFUL_OPTIONS = {".sqlite": ["LAUNDER=NO"], ".fgb": ["SPATIAL_INDEX=NO"]}
# GDAL reads a wider whole number in a shapefile as a float.
_WIDEST_INTEGER = 18


def output_fields(destination: Destination, source: Features | None, columns: Sequence[Column]) -> QgsFields:
    """The source's fields, and then our columns under names that are free."""
    fields = _kept_fields(destination, source) if source else QgsFields()
    names = free_names([column.name for column in columns], fields.names(), destination.is_shapefile)
    for column, name in zip(columns, names):
        fields.append(column.field(name))
    return fields


def _kept_fields(destination: Destination, source: Features) -> QgsFields:
    fields = QgsFields()
    for index, original in enumerate(source.fields):
        source.tick()
        field = _wide_enough(QgsField(original), source.columns[index], destination.is_shapefile)
        # Databases cannot hold two names that differ only in case.
        if field.name().lower() in map(str.lower, fields.names()):
            field.setName(free_names([field.name()], [*source.fields.names(), *fields.names()])[0])
        fields.append(field)
    return fields


def _wide_enough(field: QgsField, cells: Cells, in_shapefile: bool) -> QgsField:
    """A field can hold more than it declares, as a calculated one often does, and QGIS would write only that much."""
    if field.length() <= 0 and field.precision() <= 0 and not in_shapefile:
        return field
    values, kinds = cells.compressed(), value_types(cells)
    if kinds == {str}:
        field.setLength(max(field.length(), max(map(len, map(str.encode, values.tolist())))))
    elif kinds == {int}:
        digits = max(len(str(values.min())), len(str(values.max())))
        field.setLength(max(digits, min(field.length() or _WIDEST_INTEGER, _WIDEST_INTEGER)))
    elif kinds == {float}:
        sizes, scale = np.minimum(np.abs(np.nan_to_num(values)), 1e30), 10.0 ** min(field.precision(), 30)
        is_too_long = sizes.max() >= 10.0 ** min(field.length() - field.precision() - 2, 40)
        # QGIS rounds in this way, which can change the last digit even of a number that fits.
        if is_too_long or (np.floor(sizes * scale + 0.5) / scale != sizes).any():
            field.setLength(0)
            field.setPrecision(0)
    return field


def set_aliases(layer: QgsVectorLayer, written: QgsFields) -> None:
    """Few formats hold aliases themselves, but a layer and its stored styles do."""
    # Some formats add fields of their own. Others shorten names, but keep the order.
    is_in_order = layer.fields().count() == written.count()
    for index, field in enumerate(written):
        if field.alias():
            layer.setFieldAlias(index if is_in_order else layer.fields().indexOf(field.name()), field.alias())


def layer_options(destination: Destination, suffix: str, content: Content) -> list[str]:
    """GDAL's options for a file that ends in `suffix`."""
    options = list(_FAITHFUL_OPTIONS.get(suffix, ()))
    if suffix not in _OWN_COLUMNS:
        return options
    key, geometry = _OWN_COLUMNS[suffix]
    geometry = QgsDataSourceUri(destination.uri).geometryColumn() or geometry
    names = content.fields.names()
    free_key, free_geometry = free_names([key, geometry], names)
    options.append(f"GEOMETRY_NAME={free_geometry}")
    if not all(_can_be_key(cells) for name, cells in zip(names, content.columns) if name.lower() == key):
        options.append(f"FID={free_key}")
    return options


def _can_be_key(cells: Cells) -> bool:
    """Rows are stored in the order of their key, so it must rise to keep the order of the input."""
    keys = cells.compressed()
    return keys.dtype.kind == "i" and len(keys) == len(cells) and bool(np.all(keys > np.append(-1, keys[:-1])))
