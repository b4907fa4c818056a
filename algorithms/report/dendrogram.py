"""The dendrogram: the last merges of a tree at their true heights, in the clusters' colours."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.hierarchy.tree import Tree
from ...core.wording import counted
from ..results.clustering import Clustering
from . import charts
from .names import FeatureNames
from .page import Chart, Section

WHOLE_TREE, FEWEST_MERGES, MOST_MERGES = 68, 60, 300
# In pixels, so that the names of the tips do not print over each other.
TIP_WIDTH, AXIS_WIDTH = 13, 70


def dendrogram_section(result: Clustering, tree: Tree, names: FeatureNames) -> Section:
    undone = result.count - tree.n_parts
    shown = len(tree.merges)
    if tree.n_leaves > WHOLE_TREE:
        shown = min(shown, MOST_MERGES, max(FEWEST_MERGES, undone * 3 // 2))
    tips, crown = tree.crown(tree.n_parts + shown)
    clusters = _clusters_of_nodes(crown, tips, result.labels)
    heights = np.concatenate([np.zeros(crown.n_leaves), crown.heights])
    cut = _cut_height(tree, result)

    about = "Each fork is a merge. Its height is the lexical distance between its sides: how much their values differ."
    if shown < len(tree.merges):
        about += f" The last {shown} merges are drawn; a tip stands for a whole branch."
    if (clusters >= 0).any():
        about += f" A diamond marks where a {result.noun} is cut off."
    if undone > shown:
        about += " The cut lies below most of the merges that are drawn."
    if (heights[crown.parents] < heights).any():
        about += " A branch that runs downward is a merge that came later than a higher one; the cut follows the order."
    if tree.n_parts > 1:
        about += f" The {tree.n_parts:,} detached parts never join; small ones may not be drawn."
    return Section("The tree", [about, _chart(result, crown, tips, clusters, heights, cut, names)])


def _clusters_of_nodes(crown: Tree, tips: Ints, labels: Ints) -> Ints:
    """The cluster that holds all of each node; -1 if it spans several."""
    of_tips = np.zeros(crown.n_leaves, np.intp)
    of_tips[tips] = labels
    of_tips[tips[of_tips[tips] != labels]] = -1
    clusters = of_tips.tolist()
    for left, right in crown.children.tolist():
        clusters.append(clusters[left] if clusters[left] == clusters[right] else -1)
    return np.array(clusters)


def _cut_height(tree: Tree, result: Clustering) -> float | None:
    """The height of a level line that makes the cut, if there is one."""
    by_position = result.labels[np.argsort(tree.starts[: tree.n_leaves])]
    starts, sizes = tree.starts[tree.n_leaves :], tree.sizes[tree.n_leaves :]
    kept = by_position[starts] == by_position[starts + sizes - 1]
    if kept.all():
        return None
    below, above = tree.heights[kept].max(initial=0.0), tree.heights[~kept].min()
    return float(below + above) / 2 if below < above else None


def _chart(
    result: Clustering, crown: Tree, tips: Ints, clusters: Ints, heights: Floats, cut: float | None, names: FeatureNames
) -> Chart:
    drawn = np.argsort(crown.starts[: crown.n_leaves])
    if crown.n_leaves > WHOLE_TREE:
        drawn = drawn[crown.parents[drawn] != drawn]
    xs = np.zeros(crown.n_nodes)
    xs[drawn] = np.arange(len(drawn))
    lines: dict[str, list[tuple[float, float]]] = defaultdict(list)
    marks = []
    for node, pair in enumerate(crown.children.tolist(), crown.n_leaves):
        xs[node] = xs[pair].mean()
        for child in pair:
            cluster = int(clusters[child])
            colour = charts.GREY if cluster < 0 else result.legend.colours[cluster]
            corner = (xs[child], heights[node])
            lines[colour] += [(xs[child], heights[child]), corner, (np.nan, np.nan)]
            lines[colour if clusters[node] >= 0 else charts.GREY] += [
                corner,
                (xs[node], heights[node]),
                (np.nan, np.nan),
            ]
            if cluster >= 0 > clusters[node]:
                marks.append((xs[child], (heights[child] + heights[node]) / 2 if cut is None else cut, cluster))
    marks += [
        (xs[root], heights[root], clusters[root])
        for root in crown.roots.tolist()
        if clusters[root] >= 0 and (root >= crown.n_leaves or root in drawn)
    ]
    data: list[dict[str, Any]] = [
        {
            "x": charts.numbers(x for x, _ in points),
            "y": charts.numbers(y for _, y in points),
            "mode": "lines",
            "line": {"color": colour, "width": 1.8 if len(drawn) <= WHOLE_TREE else 1.1},
            "hoverinfo": "y",
        }
        for colour, points in lines.items()
    ]
    data.append(_marks(marks, result))
    level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": cut, "y1": cut, "layer": "below"}
    shapes = [] if cut is None else [{**level, "line": {"color": charts.MARK, "dash": "dot", "width": 1.5}}]
    x = {**_tip_names(result, tips, drawn, names), "showgrid": False, "range": [-1, len(drawn)]}
    chart = charts.chart(data, 460, x, {"title": "Height", "rangemode": "tozero", "zeroline": False}, shapes=shapes)
    return replace(chart, least_width=AXIS_WIDTH + TIP_WIDTH * min(len(drawn), WHOLE_TREE))


def _marks(marks: list[tuple[Any, Any, Any]], result: Clustering) -> dict[str, Any]:
    is_few = len(marks) <= 25
    return {
        "x": charts.numbers(x for x, _, _ in marks),
        "y": charts.numbers(y for _, y, _ in marks),
        "text": [str(cluster + 1) for _, _, cluster in marks],
        "mode": "markers+text" if is_few else "markers",
        "textposition": "top right",
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "symbol": "diamond",
            "size": 11 if is_few else 5,
            "color": [result.legend.colours[cluster] for _, _, cluster in marks],
            "line": {"color": "#1f2933", "width": 1 if is_few else 0.4},
        },
    }


def _tip_names(result: Clustering, tips: Ints, drawn: Ints, names: FeatureNames) -> dict[str, Any]:
    if len(drawn) > WHOLE_TREE:
        return {"showticklabels": False, "zeroline": False}
    study, sizes = result.study, np.bincount(tips)
    member = np.zeros(len(sizes), np.intp)
    member[tips] = study.table.rows
    texts = [names.of(member[tip]) if sizes[tip] == 1 else counted(sizes[tip], study.features.kind) for tip in drawn]
    return {**charts.named_ticks(texts, 22), "tickangle": -90, "tickfont": {"size": 10}}
