"""Chooses the steps for a linkage, and runs them. The package's docstring lists them."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...checks import MAX_QUADRATIC_ROWS
from ...choices import CENTRE_LINKAGES
from ...distances import Space
from ...errors import ClusteringError
from ...neighbours.graph import Graph, parts
from ...progress import Progress, stage
from ...sample_weights import or_ones
from ..merges import Merges
from .centres import CentreLinkage, Centres
from .clusters import ClusterGraph
from .equals import merge_equals
from .greedy import merge_one_by_one
from .pairs import AverageLinkage, CompleteLinkage
from .rounds import merge_in_rounds
from .single import SingleLinkage
from .windows import merge_in_windows


def constrained_merges(space: Space, linkage: str, graph: Graph, progress: Progress) -> Floats:
    """A SciPy linkage matrix in the order of greedy merging: n - p rows, for n features in p detached parts."""
    if linkage in ("average", "single") and (largest := np.bincount(parts(graph)[1]).max()) > MAX_QUADRATIC_ROWS:
        raise ClusteringError(
            f"{linkage.capitalize()} linkage compares nearly all pairs of features, and takes up to "
            f"{MAX_QUADRATIC_ROWS:,} in one connected part, not {largest:,}. Use Ward or complete linkage."
        )
    merges = merge_neighbours(space, or_ones(space.weights, len(space)), linkage, graph, stage(progress, 0, 0.9))
    matrix = merges.matrix(len(space), stage(progress, 0.9, 1))
    progress(1.0)
    return matrix


def merge_neighbours(space: Space, weights: Floats, linkage: str, graph: Graph, progress: Progress) -> Merges:
    """The merges of weighted points, in order."""
    clusters = ClusterGraph(graph, weights, progress)
    merge_equals(clusters, space.points)
    # Only average linkage must square the distances before merging. The others square their heights afterwards.
    is_squared = space.squared and linkage == "average"
    points = Space(space.points.take(clusters.rows, axis=0), space.order, is_squared)
    if linkage in CENTRE_LINKAGES:
        centres = Centres(linkage, points.points, clusters.weights)
        if linkage == "ward":
            centres = merge_in_windows(clusters, centres)
        heights = np.sqrt(clusters.over_links(centres.costs))
        merge_one_by_one(clusters, CentreLinkage(centres, clusters.report), heights)
    elif linkage == "complete":
        members, heights = merge_in_rounds(clusters, points)
        merge_one_by_one(clusters, CompleteLinkage(members, clusters.report), heights)
    else:
        kind = AverageLinkage if linkage == "average" else SingleLinkage
        heights = points.from_norm(clusters.link_norms(points))
        merge_one_by_one(clusters, kind(points, clusters.weights, clusters.report), heights)
    merges = Merges.concatenated(clusters.merges)
    merges = merges.by_height() if linkage == "complete" else merges
    return merges if is_squared else merges._replace(heights=space.from_norm(merges.heights))
