"""The differences between QGIS 3.22 and later versions."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsField, QgsProcessingParameters
from qgis.PyQt.QtCore import QMetaType, QVariant

_VERSION = Qgis.QGIS_VERSION_INT
_PARAMETERS: Any = QgsProcessingParameters

parameter_as_fields = _PARAMETERS.parameterAsStrings if _VERSION >= 33200 else _PARAMETERS.parameterAsFields

if _VERSION >= 33800:
    _FIELD_TYPES: dict[type, Any] = {int: QMetaType.Type.Int, float: QMetaType.Type.Double, str: QMetaType.Type.QString}
else:
    _FIELD_TYPES = {int: QVariant.Int, float: QVariant.Double, str: QVariant.String}


def new_field(name: str, kind: type, length: int = 0) -> QgsField:
    return QgsField(name, _FIELD_TYPES[kind], len=length)


def is_null(value: object) -> bool:
    """NULL is a QVariant under Qt 5, and None under Qt 6."""
    return value is None or isinstance(value, QVariant)


def without_null_variants(values: list[Any]) -> list[Any]:
    """The values with None for NULL."""
    return [None if is_null(value) else value for value in values] if QVariant in set(map(type, values)) else values


def load_above(details: Any, level: int) -> None:
    """Order the layers that a run adds to the project. Before 3.32 they are stacked by name."""
    if _VERSION >= 33200:
        details.layerSortKey = level


def save_style_in_database(layer: Any, name: str, is_default: bool) -> str:
    """Returns any error."""
    if _VERSION >= 34400:
        return layer.saveStyleToDatabaseV2(name, "", is_default, "")[1] or ""
    return layer.saveStyleToDatabase(name, "", is_default, "") or ""
