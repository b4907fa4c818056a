"""The variants of a spatial hierarchy that test its stability. Each changes one thing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Ints
from .choices import CENTRE_LINKAGES, DISTANCES, LINKAGES
from .hierarchy.agglomerative import agglomerate
from .neighbours.graph import Graph
from .preparation import Prepared, fit_preprocessor
from .profiles import spread_of
from .progress import Progress, stage

# The other linkages peel off outliers one by one, which says little about the borders between regions.
VARIED_LINKAGES = ("ward", "complete", "average")
VARIED_DISTANCES = ("euclidean", "manhattan", "mahalanobis")
MOST_FIELDS_LEFT_OUT = 30

FindGraph = Callable[[Progress], Graph]


@dataclass(frozen=True)
class Variant:
    kind: str  # one of `choices.VARIATIONS`
    title: str
    linkage: str
    distance: str
    find_graph: FindGraph
    dropped: int | None = None
    noise: float = 0.0
    noise_seed: tuple[int, int] = (0, 0)

    def labels(self, prepared: Prepared, count: int, progress: Progress) -> Ints:
        graph, random = self.find_graph(stage(progress, 0, 0.3)), np.random.default_rng(self.noise_seed)
        table, weights = prepared.transformed, prepared.space.weights
        variables = [
            replace(variable, values=random.normal(variable.values, self.noise * spread_of(variable.values, weights)))
            if self.noise and variable.categories is None
            else variable
            for index, variable in enumerate(table.variables)
            if index != self.dropped
        ]
        table = replace(table, variables=variables)
        method = prepared.method._replace(missing="omit", distance=self.distance, transform="none")
        space = Prepared.of(table, method, fit_preprocessor(table, method)).space
        return agglomerate(space, self.linkage, neighbours=graph, progress=stage(progress, 0.3)).cut(count)


def list_variants(
    prepared: Prepared,
    linkage: str,
    graph: Graph,
    other_graphs: Mapping[str, FindGraph],
    noise: float = 0.1,
    noise_runs: int = 10,
    seed: int = 0,
) -> Iterator[Variant]:
    """`other_graphs` has other neighbours, by title. `noise` is a share of each field's standard deviation."""
    table = prepared.table
    main = Variant("", "", linkage, prepared.preprocessor.embedding.distance, lambda progress: graph)
    for other in VARIED_LINKAGES:
        if other != linkage and (prepared.space.is_euclidean or other not in CENTRE_LINKAGES):
            yield replace(main, kind="linkage", title=f"{LINKAGES[other]} linkage", linkage=other)
    # With one field these distances agree, and with categories there is only Gower's.
    for other in VARIED_DISTANCES if len(table.numeric) == len(table.variables) > 1 else ():
        variant = replace(main, kind="distance", title=f"{DISTANCES[other]} distance", distance=other)
        if other == "manhattan" and linkage in CENTRE_LINKAGES:
            yield replace(variant, title=f"{variant.title}, with complete linkage", linkage="complete")
        elif other != main.distance:
            yield variant
    for title, find_graph in other_graphs.items():
        yield replace(main, kind="neighbours", title=title, find_graph=find_graph)
    for index, variable in enumerate(table.variables[:MOST_FIELDS_LEFT_OUT] if len(table.variables) > 1 else []):
        yield replace(main, kind="fields", title=f"Without {variable.name}", dropped=index)
    for run in range(noise_runs if noise and table.numeric else 0):
        yield replace(main, kind="noise", title=f"Noise, run {run + 1}", noise=noise, noise_seed=(seed, run))
