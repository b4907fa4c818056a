"""A layer to write, as columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFields

from ...core.arrays import batches
from ...core.geometry.shapes import BATCH_BYTES
from ...core.progress import Progress
from ..layers.cells import Cells
from ..layers.features import Features
from ..layers.records import PROGRESS_EVERY


@dataclass(frozen=True)
class Content:
    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    wkbs: list[bytes]  # empty for a feature without geometry
    columns: list[Cells]
    source: Features | None = None

    def __len__(self) -> int:
        return len(self.wkbs)

    def mention(self, row: int) -> str:
        return self.source.mention(row) if self.source else f"row {row + 1}"

    def blocks(self, progress: Progress) -> Iterator[slice]:
        """The more detailed the geometries, the fewer to a block."""
        sizes = np.fromiter(map(len, self.wkbs), np.intp, len(self))
        for block in batches(np.maximum(sizes, BATCH_BYTES // PROGRESS_EVERY), BATCH_BYTES):
            progress(block.start / len(self))
            yield block

    def rows(self, progress: Progress) -> Iterator[tuple[bytes, list[Any]]]:
        """Each feature's geometry and values. These are plain Python: a sink drops a feature with a numpy scalar."""
        for block in self.blocks(progress):
            values = zip(*(column[block].tolist() for column in self.columns)) if self.columns else repeat(())
            yield from zip(self.wkbs[block], map(list, values))
