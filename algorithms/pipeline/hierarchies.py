"""Grows a tree, and cuts it."""

from __future__ import annotations

from ...core.arrays import Ints
from ...core.chance import Refit
from ...core.distances import Space
from ...core.errors import ClusteringError
from ...core.hierarchy.agglomerative import agglomerate
from ...core.hierarchy.divisive import divide, divisive_coefficient
from ...core.hierarchy.tree import Tree
from ...core.neighbours.graph import Graph
from ...core.progress import Progress
from ...core.selection import Trials
from ..results.clustering import Clustering
from ..results.study import Study
from ..settings import CutSettings, OutputSettings
from .counting import check_count, chosen_count
from .linking import relinking

_COUNT_REASONS = {
    "count": "",
    "height": "the tree was cut at a height of {:g}",
    "means": "the tree was cut wherever means differ by more than {:g}",
    "depth": "the tree was cut {:g} levels from its top",
}


def check_cut(study: Study, cut: CutSettings, output: OutputSettings) -> None:
    """Refuse, before the tree is grown, a cut that cannot be made."""
    if cut.by == "count":
        check_count(study, cut.clusters, output)
    elif cut.by == "means" and not study.table.numeric:
        raise ClusteringError("Categories have no means to cut by. Add a numeric field, or choose another cut.")


def grow_tree(study: Study, linkage: str | None, share_of_time: float = 0.4) -> Tree:
    """Merge with a linkage, or split without one."""
    study.places.forget_shapes()
    if linkage:
        progress = study.reporter.stage("Merging", share_of_time)
        return agglomerate(study.space, linkage, neighbours=study.graph, progress=progress)
    tree = divide(study.space, progress=study.reporter.stage("Splitting", 0.7))
    study.reporter.log(f"Divisive coefficient: {divisive_coefficient(tree):.4f}.")
    return tree


def cut_tree(study: Study, tree: Tree, linkage: str | None, cut: CutSettings) -> Clustering:
    trials = Trials.of_tree(study.space, tree)
    if cut.by == "count":
        labels = tree.cut(chosen_count(study, cut.clusters, trials))
    elif cut.by == "height":
        labels = tree.cut_at_height(cut.threshold)
    elif cut.by == "means":
        labels = tree.cut_at_gap(study.table.numbers(), cut.threshold)
    else:
        labels = tree.cut_at_depth(int(cut.threshold))
    study.reporter.idle("THRESHOLD" if cut.by == "count" else "CLUSTERS", "it is for another way to cut the tree")
    reason = _COUNT_REASONS[cut.by].format(cut.threshold)
    if not linkage:
        method = "Divisive clustering (DIANA)"
        return Clustering(study, method, labels, lambda: trials, tree, short_method="DIANA", count_reason=reason)

    free_linkage = "single" if linkage == "touching" else linkage  # without neighbours, all pairs touch

    def fit_freely(space: Space, count: int, progress: Progress) -> Ints:
        return agglomerate(space, free_linkage, progress=progress).cut(count)

    def fit_again(space: Space, graph: Graph, count: int, progress: Progress) -> Ints:
        return agglomerate(space, linkage, neighbours=graph, progress=progress).cut(count)

    names = {"ward": "Ward linkage", "touching": "linkage by touching pairs"}
    name, free_name = (names.get(key, f"{key} linkage") for key in (linkage, free_linkage))
    return Clustering(
        study,
        f"{'Spatial hierarchical' if study.neighbourhood else 'Hierarchical'} clustering, {name}",
        labels,
        lambda: trials,
        tree,
        linkage,
        short_method={"ward": "Ward", "touching": "touching pairs"}.get(linkage, name),
        count_reason=reason,
        unconstrained=(free_name, fit_freely) if study.neighbourhood else None,
        refit=Refit(fit_again, shuffles=9, relink=relinking(study.neighbourhood)) if study.neighbourhood else None,
    )
