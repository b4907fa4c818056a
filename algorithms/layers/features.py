"""The input features, read once and held, so that every output has exactly the features that were clustered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeatureRequest, QgsField, QgsFields, QgsGeometry, QgsWkbTypes

from ...core.arrays import Floats, Ints, blocks
from ...core.errors import ClusteringError
from ...core.geometry.shapes import Shapes
from ...core.progress import Progress, Tick
from ...core.wording import listed
from ..reporter import Reporter
from ..sources import Source
from .cells import Cells
from .columns import as_text
from .geopackage import read_package
from .records import PROGRESS_EVERY, Records, as_geometry, as_wkb, read_records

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


@dataclass(frozen=True, eq=False)
class Features:
    ids: Ints
    wkbs: list[bytes]  # empty for a feature without geometry
    columns: list[Cells]
    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    layer_name: str
    source: Source
    tick: Tick  # long passes over the features call it, and it raises on cancel

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def kind(self) -> str:
        """What one feature is called: point, line, area or row."""
        wkb_type = self.wkb_type
        if wkb_type == QgsWkbTypes.Type.Unknown:
            wkb_type = as_geometry(next(filter(None, self.wkbs), b"")).wkbType()
        return _KINDS.get(QgsWkbTypes.geometryType(wkb_type), NO_GEOMETRY)

    def field(self, name: str) -> QgsField:
        return self.fields.at(field_index(self.fields, name))

    def cells(self, name: str) -> Cells:
        return self.columns[field_index(self.fields, name)]

    def column(self, name: str) -> list[Any]:
        """A field's values, with None for NULL."""
        self.tick()
        return self.cells(name).tolist()

    def geometry(self, row: int) -> QgsGeometry:
        return as_geometry(self.wkbs[row])

    def geometries(self, rows: Ints) -> Iterator[tuple[int, QgsGeometry]]:
        """Those of the rows that have a geometry, each with it."""
        for block in self._blocks(rows):
            for row in block.tolist():
                if not (geometry := self.geometry(row)).isEmpty():
                    yield row, geometry

    def shapes(self, rows: Ints) -> Shapes:
        """The geometries of these features as arrays, with any curves straightened."""
        types = QgsWkbTypes.Type
        is_mixed = QgsWkbTypes.flatType(self.wkb_type) in (types.Unknown, types.GeometryCollection)
        may_curve = is_mixed or QgsWkbTypes.isCurvedType(self.wkb_type)
        wkbs: list[bytes] = []
        for block in self._blocks(rows):
            stored = map(self.wkbs.__getitem__, block.tolist())
            wkbs += [wkb and as_wkb(straightened(as_geometry(wkb))) for wkb in stored] if may_curve else stored
        return Shapes.from_wkb(wkbs, lambda _: self.tick())

    def boxes(self, rows: Ints) -> Floats:
        """The west, south, east and north of these features; zeros for one without geometry."""
        boxes = [self.shapes(block).boxes() for block in self._blocks(rows)]
        return np.nan_to_num(np.vstack([np.empty((0, 4)), *boxes]))

    def content_ranks(self, rows: Ints) -> Floats:
        """A column that sorts these features by all that they hold, but for their keys."""
        kept = [cells for cells, name in zip(self.columns, self.fields.names()) if name not in self.source.key_fields]
        contents: list[tuple[Any, ...]] = []
        for block in self._blocks(rows):
            texts = (map(as_text, cells[block].tolist()) for cells in kept)
            contents += zip(map(self.wkbs.__getitem__, block.tolist()), *texts)
        return np.argsort(sorted(range(len(rows)), key=contents.__getitem__))[:, None] * 1.0

    def label(self, row: int) -> str:
        """The feature's name, or else its id."""
        name = self.cells(self.source.label_field)[row : row + 1].tolist()[0] if self.source.label_field else None
        return as_text(int(self.ids[row]) if name is None else name)

    def mention(self, row: int) -> str:
        """The feature as a message names it."""
        return f"feature “{self.label(row)}”" if self.source.label_field else f"feature {self.label(row)}"

    def _blocks(self, rows: Ints) -> Iterator[Ints]:
        for block in blocks(len(rows), 1, PROGRESS_EVERY):
            self.tick()
            yield rows[block]


def straightened(geometry: QgsGeometry) -> QgsGeometry:
    """A copy with any curves turned into short straight segments."""
    return QgsGeometry(geometry.constGet().segmentize())


def read_features(
    source: Source,
    reporter: Reporter,
    share_of_time: float,
    needed: Sequence[str] = (),
    title: str = "Reading features",
) -> Features:
    """All features of a source, in the layer's order. Fails at once if a `needed` field is absent."""
    given, progress = source.features, reporter.stage(title, share_of_time)
    fields = given.fields()
    for name in filter(None, [*needed, source.label_field]):
        field_index(fields, name, HEADER_HINT if given.wkbType() == QgsWkbTypes.Type.NoGeometry else "")
    parts = _read_blocks(source, progress)
    if not parts:
        raise ClusteringError(
            f"The layer “{given.sourceName()}” has no features. Check its filter, and “Selected features only”."
        )
    records = _sorted_as_in_file(Records.concatenated(parts), source)
    return Features(
        *records, fields, given.wkbType(), given.sourceCrs(), given.sourceName(), source, reporter.check_cancelled
    )


def _read_blocks(source: Source, progress: Progress) -> list[Records]:
    parts = read_package(source.package_table, source.features, progress) if source.package_table else []
    if not parts:
        expected = max(source.features.featureCount(), 1)
        for part in read_records(source.features):
            parts.append(part)
            progress(min(len(parts) * PROGRESS_EVERY / expected, 1.0))
    return parts


def _sorted_as_in_file(records: Records, source: Source) -> Records:
    """Row numbers in a weights file need the order in which other programs read. A selection arrives in any order.

    Unsaved features have the ids -1, -2, ... and belong at the end.
    """
    places = records.ids if source.ids_give_order else np.arange(len(records.ids))
    if source.whole is not None:
        whole = source.whole.getFeatures(QgsFeatureRequest().setNoAttributes())
        positions = {feature.id(): position for position, feature in enumerate(whole)}
        places = np.array([positions.get(fid, len(positions)) for fid in records.ids.tolist()])
    is_unsaved = records.ids < 0
    order = np.lexsort((np.where(is_unsaved, -records.ids, places), is_unsaved))
    return records if (np.diff(order) > 0).all() else records.take(order)


def field_index(fields: QgsFields, name: str, hint: str = "") -> int:
    index = fields.lookupField(name)
    if index >= 0:
        return index
    names = fields.names()
    alike = [index for index, other in enumerate(names) if other.strip().lower() == name.strip().lower()]
    if len(alike) == 1:
        return alike[0]
    raise ClusteringError(f"The layer has no field “{name}”. Its fields are: {listed(names, 20)}.{hint}")
