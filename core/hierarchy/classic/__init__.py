"""Exact agglomerative clustering in which any two clusters may merge."""

from __future__ import annotations

from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from ...arrays import Floats
from ...choices import CENTRE_LINKAGES
from ...distances import Space
from ...progress import Progress


def classic_merges(space: Space, linkage: str, progress: Progress) -> Floats:
    """A SciPy linkage matrix in the order of greedy merging."""
    norms = pdist(space.points, "minkowski", p=space.order)
    if linkage in CENTRE_LINKAGES:
        merges = hierarchy.linkage(norms, linkage)
        merges[:, 2] = space.from_norm(merges[:, 2])
    else:
        merges = hierarchy.linkage(space.from_norm(norms), linkage)
    progress(1.0)
    return merges
