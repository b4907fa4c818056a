"""The input features, read once and held, so that every output has exactly the features that were clustered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingFeatureSource,
    QgsWkbTypes,
)

from ...core.errors import ClusteringError
from ...core.progress import Progress
from ..call import Call
from ..compat import is_null
from ..parameters.kinds import Source
from ..parameters.outputs import LABEL_FIELD
from ..wording import listed

PROGRESS_EVERY = 2048
POINTS, LINES, POLYGONS, NO_GEOMETRY = "point", "line", "area", "row"
HEADER_HINT = (
    " If these are not the headings of your text file or spreadsheet, remove any title or empty lines above them, or "
    "add the file with Layer > Add Delimited Text Layer, where you can set the separator, encoding and lines to skip."
)
_KINDS = {
    QgsWkbTypes.GeometryType.PointGeometry: POINTS,
    QgsWkbTypes.GeometryType.LineGeometry: LINES,
    QgsWkbTypes.GeometryType.PolygonGeometry: POLYGONS,
}


@dataclass(frozen=True)
class Features:
    items: list[QgsFeature]
    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    layer_name: str
    label_field: str

    def __len__(self) -> int:
        return len(self.items)

    @property
    def kind(self) -> str:
        """What one feature is called: point, line, area or row."""
        wkb_type = self.wkb_type
        if wkb_type == QgsWkbTypes.Type.Unknown:
            wkb_type = next((item.geometry().wkbType() for item in self.items if item.hasGeometry()), wkb_type)
        return _KINDS.get(QgsWkbTypes.geometryType(wkb_type), NO_GEOMETRY)

    def column(self, name: str) -> list[Any]:
        """A field's values, with None for NULL."""
        index = field_index(self.fields, name)
        return [None if is_null(value := item.attribute(index)) else value for item in self.items]

    def label(self, row: int) -> str:
        """The feature's name, or else its id."""
        item = self.items[row]
        name = item.attribute(field_index(self.fields, self.label_field)) if self.label_field else None
        return str(item.id() if is_null(name) else name)

    def mention(self, row: int) -> str:
        """The feature as a message names it."""
        return f"feature “{self.label(row)}”" if self.label_field else f"feature {self.label(row)}"


def read_features(call: Call, parameter: Source, progress: Progress, needed: list[str] | None = None) -> Features:
    """All features of a source in the order of their ids. Fails at once if a `needed` field is absent."""
    source = call[parameter]
    label_field = call[LABEL_FIELD] if parameter.name == "INPUT" else ""
    for name in filter(None, [*(needed or []), label_field]):
        field_index(source.fields(), name, HEADER_HINT if source.wkbType() == QgsWkbTypes.Type.NoGeometry else "")
    expected = max(source.featureCount(), 1)
    items = []
    # Real boundary files are often invalid, and the check would abort the run.
    for item in source.getFeatures(QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks):
        items.append(item)
        if len(items) % PROGRESS_EVERY == 0:
            progress(min(len(items) / expected, 1.0))
    if not items:
        raise ClusteringError(
            f"The layer “{source.sourceName()}” has no features. Check its filter, and “Selected features only”."
        )
    # A selection arrives in any order. Unsaved features have ids -1, -2, ... and belong at the end.
    items.sort(key=lambda item: fid if (fid := item.id()) >= 0 else 2**63 - fid)
    return Features(items, source.fields(), source.wkbType(), source.sourceCrs(), source.sourceName(), label_field)


def field_index(fields: QgsFields, name: str, hint: str = "") -> int:
    index = fields.lookupField(name)
    if index >= 0:
        return index
    names = fields.names()
    alike = [index for index, other in enumerate(names) if other.strip().lower() == name.strip().lower()]
    if len(alike) == 1:
        return alike[0]
    raise ClusteringError(f"The layer has no field “{name}”. Its fields are: {listed(names, 20)}.{hint}")
