"""The methods that make regions under size bounds."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.chance import Refit
from ...core.choices import SKATER_METHODS
from ...core.distances import Space
from ...core.hierarchy.tree import Tree
from ...core.neighbours.graph import Graph
from ...core.progress import Progress
from ...core.regions.search import regionalize
from ...core.selection import Trials, candidate_counts, fit_kmeans
from ...core.spanning_regions import TreeCuts, spanning_tree
from ..results.clustering import Clustering
from ..results.study import Study
from .counting import chosen_count
from .hierarchies import grow_tree
from .linking import relinking


def search_regions(
    study: Study, asked: int, sizes: dict[str, Floats], bounds: tuple[float, float], compactness: float, seed: int
) -> Clustering:
    # With bounds the tree waits, so that bounds that cannot be met are refused at once.
    ward_tree = cache(lambda: grow_tree(study, "ward", 0.1))
    source = "cuts of the Ward tree, before borders move and without size bounds"
    trials = cache(lambda: Trials.of_tree(study.space, ward_tree(), source))
    border_lengths = cache(lambda: study.border_lengths(of_cells_too=True))

    def search(space: Space, graph: Graph, count: int, progress: Progress, tree: Tree | None = None) -> Ints:
        is_whole = len(space) == len(study)  # bounds do not apply to a patch of the map
        least, most = bounds if is_whole else (0.0, 0.0)
        return regionalize(
            space.points,
            graph,
            count,
            next(iter(sizes.values()), None) if is_whole else None,
            least,
            most,
            seed,
            compactness=compactness,
            border_lengths=border_lengths() if graph is study.graph else None,
            sample_weight=space.weights,
            progress=progress,
            tree=tree,
        ).labels

    count = asked if any(bounds) else chosen_count(study, asked, trials())
    tree = None if any(bounds) else ward_tree()
    with study.naming_features():
        labels = search(study.space, study.graph, count, study.reporter.stage("Moving borders", 0.6), tree)
    by_bounds = (
        "that is as many as the minimum size allows" if bounds[0] else "that is as few as the maximum size allows"
    )
    return Clustering(
        study,
        "Regionalization",
        labels,
        trials,
        short_method="regionalized",
        count_reason="" if count else by_bounds,
        unconstrained=("k-means", fit_kmeans),
        refit=Refit(search, shuffles=1, relink=relinking(study.neighbourhood)),
        size_fields=sizes,
        bounds=bounds,
    )


def cut_spanning_tree(study: Study, method: str, asked: int, sizes: dict[str, Floats], least: float) -> Clustering:
    reporter = study.reporter

    def build(space: Space, graph: Graph, progress: Progress) -> TreeCuts:
        own_sizes, floor = (next(iter(sizes.values()), None), least) if len(space) == len(study) else (None, 0.0)
        return spanning_tree(space, graph, method, own_sizes, floor, progress)

    def fit_again(space: Space, graph: Graph, count: int, progress: Progress) -> Ints:
        return build(space, graph, progress).labels(count, reporter.check_cancelled)

    with study.naming_features():
        tree = build(study.space, study.graph, reporter.stage("Building the spanning tree", 0.4))
    usual = candidate_counts(len(study), len(tree.regions))

    @cache
    def trials() -> Trials:
        most = tree.cut_up_to(usual[-1], reporter.check_cancelled)
        counts, rows = range(min(usual[0], most), most + 1), np.arange(len(study))
        return Trials(study.space, rows, counts, lambda _, *cut: tree.labels(*cut), "cuts of the same tree")

    count = asked or chosen_count(study, 0, trials())
    return Clustering(
        study,
        SKATER_METHODS[method],
        tree.labels(count, reporter.stage("Cutting the tree", 0.2)),
        trials,
        short_method=SKATER_METHODS[method].replace(", full-order", ""),
        unconstrained=("k-means", fit_kmeans),
        refit=Refit(fit_again, shuffles=9, relink=relinking(study.neighbourhood)),
        size_fields=sizes,
        bounds=(least, 0.0),
    )
