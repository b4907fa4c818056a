"""Agglomerative clustering, classic or with only neighbours merging."""

from __future__ import annotations

from ..checks import check_choice
from ..choices import LINKAGES, check_linkage_fits
from ..distances import as_space
from ..neighbours.graph import as_graph
from ..progress import Progress, stage
from .classic import classic_merges
from .constrained import constrained_merges
from .tree import Tree


def agglomerate(
    values: object,
    linkage: str = "ward",
    distance: str = "euclidean",
    neighbours: object = None,
    *,
    power: float = 2.0,
    progress: Progress | None = None,
) -> Tree:
    """Merge the two closest clusters again and again, and return the exact tree.

    `values` is an n x p array, used as given. With `neighbours`, a sparse adjacency matrix, only neighbouring
    clusters merge; the linkage is still taken over all pairs of members. `power` is the Minkowski power.
    """
    check_choice("linkage", linkage, LINKAGES)
    space = as_space(values, distance, power)
    check_linkage_fits(linkage, space.is_euclidean)
    if neighbours is None:
        merges = classic_merges(space, linkage, stage(progress))
    else:
        merges = constrained_merges(space, linkage, as_graph(neighbours, len(space)), stage(progress))
    return Tree(merges, len(space))
