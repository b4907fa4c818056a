"""Features as columns, and reading them from any source through QGIS."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry, QgsProcessingFeatureSource

from ...core.arrays import Ints
from .cells import Cells, as_cells, joined

# Features are read and written so many at a time, and the user can cancel in between.
PROGRESS_EVERY = 4096


class Records(NamedTuple):
    ids: Ints
    wkbs: list[bytes]  # empty for a feature without geometry
    columns: list[Cells]

    @classmethod
    def concatenated(cls, parts: Sequence[Records]) -> Records:
        ids, wkbs, columns = zip(*parts)
        return cls(np.concatenate(ids), [wkb for part in wkbs for wkb in part], list(map(joined, zip(*columns))))

    def take(self, rows: Ints) -> Records:
        wkbs = list(map(self.wkbs.__getitem__, rows.tolist()))
        return Records(self.ids[rows], wkbs, [column[rows] for column in self.columns])


def as_wkb(geometry: QgsGeometry | None) -> bytes:
    return b"" if geometry is None or geometry.isEmpty() else geometry.asWkb().data()


def as_geometry(wkb: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    if wkb:
        geometry.fromWkb(wkb)
    return geometry


def read_records(source: QgsProcessingFeatureSource) -> Iterator[Records]:
    """Blocks of features, in the order in which they come."""
    # Real boundary files are often invalid, and the check would abort the run.
    features = source.getFeatures(QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
    fields, feature, has_more = source.fields(), QgsFeature(), True
    numeric = [index for index, field in enumerate(fields) if field.isNumeric()]
    while has_more:
        ids: list[int] = []
        wkbs, rows = [], []
        while len(ids) < PROGRESS_EVERY and (has_more := features.nextFeature(feature)):
            ids.append(feature.id())
            wkbs.append(feature.geometry().asWkb().data())
            rows.append(feature.attributes())
            for index in numeric if ids[-1] < 0 else ():
                if isinstance(rows[-1][index], str):
                    rows[-1][index] = None  # "Autogenerate", where the key of an unsaved feature will be
        if ids:
            yield Records(np.array(ids, np.int64), wkbs, list(map(as_cells, zip(*rows))))
