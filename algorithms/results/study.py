"""The input made ready for clustering: read, cleaned, scaled and, for regions, linked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from scipy.sparse import csr_matrix

from ...core.arrays import Floats
from ...core.distances import Space
from ...core.errors import ClusteringError, FeatureError
from ...core.neighbours.graph import Graph
from ...core.preparation import Prepared
from ...core.table import Table
from ...core.wording import counted, listed
from ..layers.features import Features
from ..layers.places import Places
from ..reporter import Reporter
from ..settings import ValueSettings
from .neighbourhood import Neighbourhood


@dataclass(frozen=True)
class Study:
    """Its arrays have a row for each of `table.rows`, which are in canonical order and not in that of the layer."""

    features: Features
    places: Places
    settings: ValueSettings
    prepared: Prepared
    reporter: Reporter
    neighbourhood: Neighbourhood | None = None

    def __len__(self) -> int:
        return len(self.table)

    @property
    def table(self) -> Table:
        return self.prepared.table

    @property
    def space(self) -> Space:
        return self.prepared.space

    @property
    def weights(self) -> Floats | None:
        """With a mean of 1, so that the unit of the weight field changes nothing."""
        return self.prepared.space.weights

    @property
    def titles(self) -> list[str]:
        """The fields' aliases, or else their names."""
        return [self.title_of(variable.name) for variable in self.table.variables]

    def title_of(self, name: str) -> str:
        return self.features.field(name).alias() or name

    @property
    def graph(self) -> Graph | None:
        return self.neighbourhood.graph if self.neighbourhood else None

    def border_lengths(self, of_cells_too: bool = False) -> csr_matrix | None:
        return self.neighbourhood.border_lengths(of_cells_too) if self.neighbourhood else None

    def preparation(self) -> list[str]:
        """Sentences on the settings that change what the figures mean."""
        method, remarks = self.settings.method, []
        if self.settings.weight_field:
            title = self.title_of(self.settings.weight_field)
            remarks.append(f"Each {self.features.kind} counts by its {title}, in the means and in the fit.")
        if names := list(map(self.title_of, self.prepared.transformed_fields)):
            transform = "ranks" if method.transform == "ranks" else "logarithm"
            remarks.append(f"Compared by their {transform}: {listed(names, 30)}. Means are in the fields' own units.")
        if share := method.location_weight:
            remarks.append(f"Location has {share:.0%} of the weight. The fit and the means are about the fields alone.")
        if method.missing == "estimate" and (count := int(self.table.is_filled().sum())):
            remarks.append(f"Values are estimated for {counted(count, self.features.kind)}, with ESTIMATED = 1.")
        return remarks

    @contextmanager
    def naming_features(self) -> Iterator[None]:
        """An error about one of the study's rows leaves this block with the feature's name in it."""
        try:
            yield
        except FeatureError as error:
            district = self.neighbourhood.district_of(error.row) if self.neighbourhood else ""
            feature = self.features.mention(self.table.rows[error.row])
            raise ClusteringError(error.naming(feature + district)) from error
