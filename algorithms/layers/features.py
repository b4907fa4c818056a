"""The input features, read once and held, so that every output has exactly the features that were clustered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from operator import itemgetter
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsWkbTypes,
)

from ...core.arrays import Floats, Ints, blocks
from ...core.errors import ClusteringError
from ...core.progress import Tick
from ...core.wording import listed
from ..compat import is_null, without_null_variants
from ..reporter import Reporter
from ..sources import Source
from .columns import as_text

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
    source: Source
    tick: Tick  # long passes over the features call it, and it raises on cancel

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def ids(self) -> Ints:
        return np.fromiter(map(QgsFeature.id, self.items), np.int64, len(self))

    @property
    def kind(self) -> str:
        """What one feature is called: point, line, area or row."""
        wkb_type = self.wkb_type
        if wkb_type == QgsWkbTypes.Type.Unknown:
            wkb_type = next((item.geometry().wkbType() for item in self.items if item.hasGeometry()), wkb_type)
        return _KINDS.get(QgsWkbTypes.geometryType(wkb_type), NO_GEOMETRY)

    def field(self, name: str) -> QgsField:
        return self.fields.at(field_index(self.fields, name))

    def column(self, name: str) -> list[Any]:
        """A field's values, with None for NULL."""
        return self.column_at(field_index(self.fields, name))

    def column_at(self, index: int) -> list[Any]:
        cell_of = itemgetter(index)
        column: list[Any] = []
        for block in blocks(len(self), 1, 16 * PROGRESS_EVERY):
            self.tick()
            column += without_null_variants(list(map(cell_of, self.items[block])))
        return column

    def geometries(self, rows: Ints) -> Iterator[tuple[int, QgsGeometry]]:
        """Those of the rows that have a geometry, each with it."""
        for done, row in enumerate(rows.tolist()):
            if done % PROGRESS_EVERY == 0:
                self.tick()
            geometry = self.items[row].geometry()
            if not geometry.isEmpty():
                yield row, geometry

    def boxes(self, rows: Ints) -> Floats:
        """The west, south, east and north of these features; zeros for one without geometry."""
        boxes = np.zeros((len(self), 4))
        for row, geometry in self.geometries(rows) if self.kind != NO_GEOMETRY else ():
            box = geometry.boundingBox()
            boxes[row] = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        return np.nan_to_num(boxes[rows])

    def content_ranks(self, rows: Ints) -> Floats:
        """A column that sorts these features by all that they hold, but for their keys."""
        kept = [index for index, name in enumerate(self.fields.names()) if name not in self.source.key_fields]
        contents = []
        for item in map(self.items.__getitem__, rows.tolist()):
            self.tick()
            contents.append((item.geometry().asWkb().data(), [as_text(item[index]) for index in kept]))
        return np.argsort(sorted(range(len(rows)), key=contents.__getitem__))[:, None] * 1.0

    def label(self, row: int) -> str:
        """The feature's name, or else its id."""
        item, label_field = self.items[row], self.source.label_field
        name = item.attribute(field_index(self.fields, label_field)) if label_field else None
        return as_text(item.id() if is_null(name) else name)

    def labels(self) -> list[str]:
        """The label of every feature."""
        ids, label_field = self.ids.tolist(), self.source.label_field
        if not label_field:
            return list(map(str, ids))
        return [as_text(fid if name is None else name) for fid, name in zip(ids, self.column(label_field))]

    def mention(self, row: int) -> str:
        """The feature as a message names it."""
        return f"feature “{self.label(row)}”" if self.source.label_field else f"feature {self.label(row)}"


def read_features(
    source: Source,
    reporter: Reporter,
    share_of_time: float,
    needed: Sequence[str] = (),
    title: str = "Reading features",
) -> Features:
    """All features of a source, in the layer's order. Fails at once if a `needed` field is absent."""
    given, progress = source.features, reporter.stage(title, share_of_time)
    fields, expected, items = given.fields(), max(given.featureCount(), 1), []
    for name in filter(None, [*needed, source.label_field]):
        field_index(fields, name, HEADER_HINT if given.wkbType() == QgsWkbTypes.Type.NoGeometry else "")
    # Real boundary files are often invalid, and the check would abort the run.
    for item in given.getFeatures(QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks):
        items.append(item)
        if len(items) % PROGRESS_EVERY == 0:
            progress(min(len(items) / expected, 1.0))
    if not items:
        raise ClusteringError(
            f"The layer “{given.sourceName()}” has no features. Check its filter, and “Selected features only”."
        )
    _sort_as_in_file(items, source)
    for item in takewhile(lambda item: item.id() < 0, reversed(items)):
        for index in range(fields.count()):
            if isinstance(item[index], str) and fields.at(index).isNumeric():
                item[index] = None  # "Autogenerate", where the key of an unsaved feature will be
    return Features(
        items, fields, given.wkbType(), given.sourceCrs(), given.sourceName(), source, reporter.check_cancelled
    )


def _sort_as_in_file(items: list[QgsFeature], source: Source) -> None:
    """Row numbers in a weights file need the order in which other programs read. A selection arrives in any order.

    Unsaved features have the ids -1, -2, ... and belong at the end.
    """
    if source.ids_give_order:
        items.sort(key=lambda item: fid if (fid := item.id()) >= 0 else 2**63 - fid)
        return
    whole = items if source.whole is None else source.whole.getFeatures(QgsFeatureRequest().setNoAttributes())
    positions = {item.id(): position for position, item in enumerate(whole) if item.id() >= 0}
    items.sort(key=lambda item: positions.get(item.id(), 2**63 - item.id()))


def field_index(fields: QgsFields, name: str, hint: str = "") -> int:
    index = fields.lookupField(name)
    if index >= 0:
        return index
    names = fields.names()
    alike = [index for index, other in enumerate(names) if other.strip().lower() == name.strip().lower()]
    if len(alike) == 1:
        return alike[0]
    raise ClusteringError(f"The layer has no field “{name}”. Its fields are: {listed(names, 20)}.{hint}")
