"""How large and how compact the regions are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_matrix

from ...core.arrays import Floats, Ints, group_means
from ...core.geometry.measures import areas, perimeters, polsby_popper
from ...core.profiles import count_pieces
from ...core.wording import figure
from ..results.clustering import Clustering
from ..results.study import Study
from .page import Section
from .tables import MOST_ROWS, Cell, Entry, cluster_table, number, whole


@dataclass(frozen=True)
class ShapeMeasures:
    """Measures any regions of a study, in `unit`. Without polygons that touch, there is only the radius."""

    study: Study

    @classmethod
    def of(cls, study: Study) -> ShapeMeasures | None:
        return cls(study) if study.neighbourhood and study.places.located[study.table.rows].all() else None

    @property
    def unit(self) -> str:
        return "km" if self.study.places.has_metres else "layer units"

    @property
    def has_outlines(self) -> bool:
        return self.study.neighbourhood is not None and self.study.neighbourhood.shared_borders is not None

    def radii(self, labels: Ints) -> Floats:
        places = self.study.places.anchors_in_metres(self.study.table.rows) / self._scale
        offsets = places - group_means(places, labels, labels.max() + 1)[labels]
        return np.sqrt(np.bincount(labels, (offsets**2).sum(axis=1)) / np.bincount(labels))

    def areas(self, labels: Ints) -> Floats:
        return np.bincount(labels, self._of_features[0]).astype(float)

    def compactness(self, labels: Ints) -> Floats:
        """The Polsby-Popper scores."""
        tails, heads, lengths = self._borders
        inner = np.bincount(labels[tails], lengths * (labels[tails] == labels[heads]), labels.max() + 1)
        return polsby_popper(self.areas(labels), np.bincount(labels, self._of_features[1]) - 2.0 * inner)

    def border(self, labels: Ints) -> float:
        """The length of all borders between the regions."""
        tails, heads, lengths = self._borders
        return float(lengths[labels[tails] != labels[heads]].sum())

    @property
    def _scale(self) -> float:
        return 1000.0 if self.study.places.has_metres else 1.0

    @cached_property
    def _borders(self) -> tuple[Ints, Ints, Floats]:
        pairs = coo_matrix(self.study.neighbourhood and self.study.neighbourhood.shared_borders)
        return pairs.row, pairs.col, pairs.data / self._scale

    @cached_property
    def _of_features(self) -> tuple[Floats, Floats]:
        places = self.study.places
        shapes, ground = places.of(self.study.table.rows), places.ground.or_plane()
        return areas(shapes, ground, places.tick) / self._scale**2, perimeters(
            shapes, ground, places.tick
        ) / self._scale


POLSBY_POPPER = (
    "The Polsby-Popper score is 1 for a disc, 0.79 for a square and near 0 for a thread. A coast lowers it too."
)


def shape_sections(result: Clustering) -> list[Section]:
    measures, labels, noun = ShapeMeasures.of(result.study), result.labels, result.noun
    if measures is None or not (result.is_connected or result.classes):
        return []
    unit = measures.unit
    cells: dict[str, Sequence[Entry]] = {f"Radius, {unit}": list(map(number, measures.radii(labels)[:MOST_ROWS]))}
    about = f"The radius is the root mean square distance of a {noun}'s members from its middle."
    if (pieces := count_pieces(result.study.graph, labels)[0] if result.classes else np.ones(1)).max() > 1:
        cells["Pieces"] = list(map(whole, pieces[:MOST_ROWS]))
        about += " A piece is a set of its members that neighbours connect."
    if measures.has_outlines:
        scores = measures.compactness(labels)[:MOST_ROWS].tolist()
        cells[f"Area, {unit}²"] = list(map(number, measures.areas(labels)[:MOST_ROWS]))
        cells["Polsby-Popper"] = [Cell(f"{score:.2f}", score) if score > 0 else "" for score in scores]
        about += f" {POLSBY_POPPER} The borders between them are {figure(measures.border(labels))} {unit} long in all."
    return [Section("Shapes", [about, cluster_table(result.legend, cells.items())])]
