"""A layer to write, as columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFields

from ...core.arrays import blocks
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
        for block in blocks(len(self), 1, PROGRESS_EVERY):
            progress(block.start / len(self))
            yield block

    def rows(self, progress: Progress) -> Iterator[tuple[bytes, list[Any]]]:
        """Each feature's geometry and values. These are plain Python: a sink drops a feature with a numpy scalar."""
        for block in self.blocks(progress):
            values = zip(*(column[block].tolist() for column in self.columns)) if self.columns else repeat(())
            yield from zip(self.wkbs[block], map(list, values))
