"""Agglomerative clustering, classic or with only neighbours merging."""

from __future__ import annotations

from ..arrays import ArrayLike
from ..checks import check_choice
from ..choices import LINKAGES, SPATIAL_LINKAGES, check_linkage_fits
from ..distances import Space, as_space
from ..neighbours.graph import Graph, as_graph, between_groups
from ..progress import Progress, stage
from .classic import classic_merges
from .constrained import constrained_merges
from .touching import touching_merges
from .tree import Tree
from .weightless import Followers, has_weightless


def agglomerate(
    values: ArrayLike | Space,
    linkage: str = "ward",
    distance: str = "euclidean",
    neighbours: Graph | ArrayLike | None = None,
    *,
    power: float = 2.0,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Tree:
    """Merge the two closest clusters again and again, and return the exact tree.

    Parameters
    ----------
    values : array of shape (n, p), or Space
        One row per feature, used as given: scale the fields first.
    linkage : {"ward", "complete", "average", "single", "centroid", "median", "touching"}
        The distance between two clusters, taken over all pairs of their members. Heights are on SciPy's scale.
        "touching" needs `neighbours`, and takes the least distance between two members that are linked.
    distance : str
        One of `choices.DISTANCES`. Ward, centroid and median linkage refuse Manhattan, Minkowski and Gower distance.
    neighbours : sparse matrix or array of shape (n, n), optional
        A non-zero entry links two features, and only linked clusters merge. Detached parts give a forest.
    power : float
        The power of Minkowski distance.
    sample_weight : array of shape (n,), optional
        How many features each row counts as. A row of weight 0 first joins the one most like it, at height 0.
    progress : callable, optional
        Gets the share done, from 0 to 1, and cancels by raising.

    Returns
    -------
    Tree
        Its `merges` are a SciPy linkage matrix, and its cuts give labels.

    References
    ----------
    Müllner (2011). Modern hierarchical, agglomerative clustering algorithms. arXiv:1109.2378.
    Murtagh (1985). A survey of algorithms for contiguity-constrained clustering and related problems. The Computer
    Journal 28(1).

    Examples
    --------
    >>> agglomerate([0, 9, 1, 7], "complete").cut(2).tolist()
    [0, 1, 0, 1]
    >>> in_a_row = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    >>> agglomerate([0, 9, 1, 7], "complete", neighbours=in_a_row).cut(2).tolist()
    [1, 0, 0, 0]
    """
    check_choice("linkage", linkage, LINKAGES if neighbours is None else SPATIAL_LINKAGES)
    space = as_space(values, distance, power, sample_weight)
    check_linkage_fits(linkage, space.is_euclidean)
    graph, report = None if neighbours is None else as_graph(neighbours, len(space)), stage(progress)
    report(0.0)
    if not has_weightless(space.weights):
        return _tree(space, linkage, graph, report)
    followers = Followers(space, graph, lambda: report(0.0))
    graph = None if graph is None else between_groups(graph, followers.host_of, len(followers.hosts))
    of_hosts = _tree(followers.host_space(), linkage, graph, stage(report, 0, 0.95))
    return followers.tree(of_hosts, stage(report, 0.95))


def _tree(space: Space, linkage: str, graph: Graph | None, progress: Progress) -> Tree:
    if graph is None:
        merges = classic_merges(space, linkage, progress)
    elif linkage == "touching":
        merges = touching_merges(space, graph, progress)
    else:
        merges = constrained_merges(space, linkage, graph, progress)
    return Tree(merges, len(space), space.weights)
