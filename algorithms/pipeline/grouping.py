"""Groups that exist already, such as districts, as a clustering."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ClusteringError
from ...core.profiles import count_pieces
from ..layers.features import NO_GEOMETRY
from ..outputs.outputs import Outputs
from ..report.groups import group_findings
from ..results.clustering import Clustering
from ..results.study import Study
from ..settings import NeighbourSettings, OutputSettings
from .comparing import check_class_count
from .publishing import write_layers, write_report
from .reading import linked, read_classes

# Groups are regions if this share of the features lies in their largest pieces. Districts have exclaves and islands.
CONNECTED_SHARE = 0.9


def existing_groups(study: Study, name: str, neighbours: NeighbourSettings, sizes: dict[str, Floats]) -> Clustering:
    labels, classes = read_classes(study, name)
    present, labels = np.unique(labels, return_inverse=True)
    check_class_count(name, len(present))
    study = _linked_if_possible(study, neighbours)
    is_connected = study.graph is not None and count_pieces(study.graph, labels)[1].sum() >= CONNECTED_SHARE * len(
        study
    )
    return Clustering(
        study,
        f"The groups of {study.title_of(name)}",
        labels,
        short_method=study.title_of(name),
        own_noun="group",
        size_fields=sizes,
        classes=[classes[position] for position in present.tolist()],
        is_connected=bool(is_connected),
    )


def publish_groups(result: Clustering, settings: OutputSettings, outputs: Outputs) -> None:
    write_layers(result, settings, outputs)
    write_report(result, settings, outputs, lambda base_map: group_findings(result))


def _linked_if_possible(study: Study, settings: NeighbourSettings) -> Study:
    """The fit needs no neighbours, so a map that gives none is no reason to stop, unless the user chose a rule."""
    if settings.rule == "automatic" and study.features.kind == NO_GEOMETRY:
        return study
    try:
        if settings.rule != "file" and not study.places.located[study.table.rows].all():
            raise ClusteringError("Some of the features have no geometry. Select those that have one.")
        return linked(study, settings)
    except ClusteringError as error:
        if settings.rule != "automatic":
            raise
        study.reporter.warn(f"The shapes of the groups are not measured. {error}")
        return study
