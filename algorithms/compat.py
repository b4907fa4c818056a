"""The differences between QGIS 3.22 and later versions."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsField, QgsProcessingParameters
from qgis.PyQt.QtCore import QDate, QMetaType, QVariant

_VERSION = Qgis.QGIS_VERSION_INT
_PARAMETERS: Any = QgsProcessingParameters

parameter_as_fields = _PARAMETERS.parameterAsStrings if _VERSION >= 33200 else _PARAMETERS.parameterAsFields

_TYPES: Any = QMetaType.Type if _VERSION >= 33800 else QVariant
_TEXT_TYPE, _DATE_TYPE = (_TYPES.QString, _TYPES.QDate) if _VERSION >= 33800 else (_TYPES.String, _TYPES.Date)
FIELD_TYPES = {int: _TYPES.Int, float: _TYPES.Double, str: _TEXT_TYPE, bool: _TYPES.Bool, QDate: _DATE_TYPE}
LONG_TYPE = _TYPES.LongLong

# NULL is a QVariant under Qt 5, and None under Qt 6.
NULL_TYPES = frozenset({QVariant, type(None)})


def new_field(name: str, kind: type, length: int = 0) -> QgsField:
    return QgsField(name, FIELD_TYPES[kind], len=length)


def is_null(value: object) -> bool:
    return type(value) in NULL_TYPES


def load_above(details: Any, level: int) -> None:
    """Order the layers that a run adds to the project. Before 3.32 they are stacked by name."""
    if _VERSION >= 33200:
        details.layerSortKey = level


def save_style_in_database(layer: Any, name: str, is_default: bool) -> str:
    """Returns any error."""
    if _VERSION >= 34400:
        return layer.saveStyleToDatabaseV2(name, "", is_default, "")[1] or ""
    return layer.saveStyleToDatabase(name, "", is_default, "") or ""
