"""A tree as a layer: one point per merge, with the recipe that made it in the first row."""

from __future__ import annotations

from dataclasses import replace
from math import isnan

import numpy as np
from qgis.core import QgsGeometry, QgsGraduatedSymbolRenderer, QgsPoint, QgsRendererRange, QgsWkbTypes

from ...core.arrays import Floats
from ...core.errors import ClusteringError
from ...core.hierarchy.tree import Tree
from ...core.wording import counted
from ..layers.columns import Column, numbered, versions
from ..layers.features import NO_GEOMETRY, POINTS, Features
from ..layers.numbers import read_own_numbers
from ..layers.places import beside
from ..outputs.outputs import Outputs
from ..results.study import Study
from ..styles.style import Style
from ..styles.symbols import CROWDED, Symbols
from .recipe import Recipe

MERGE_FIELDS = ("STEP", "LEFT_ID", "RIGHT_ID", "HEIGHT", "SIZE")
DRAWN_MERGES = 10


def write_tree(study: Study, tree: Tree, linkage: str | None, outputs: Outputs) -> None:
    if not len(tree.merges):
        study.reporter.warn("No feature has a neighbour, so nothing merged and the tree is empty.")
    leaves, steps = tree.n_leaves, len(tree.merges)
    ids = np.concatenate([tree.starts[:leaves], np.arange(leaves, tree.n_nodes)]) + 1
    numbers = (np.arange(1, steps + 1), *ids[tree.children].T, tree.heights, tree.sizes[leaves:])
    centres = _centres(study, tree)
    study.reporter.check_cancelled()
    means = tree.node_means(study.table.numbers())[leaves:]
    study.reporter.check_cancelled()
    pieces = Recipe.of(study, tree, linkage).pieces()
    columns = [
        *(Column(name, float if name == "HEIGHT" else int, values) for name, values in zip(MERGE_FIELDS, numbers)),
        Column("TREE_CODE", str, tree.codes_of(np.arange(leaves, tree.n_nodes))),
        *(Column(numbered("RECIPE", n), str, [piece, *[None] * (steps - 1)]) for n, piece in enumerate(pieces, 1)),
        *(Column(variable.name, float, mean) for variable, mean in zip(study.table.numeric, means.T)),
    ]
    points = (None if isnan(x) else QgsGeometry(QgsPoint(x, y)) for x, y in centres.tolist())
    wkb_type = QgsWkbTypes.Type.NoGeometry if study.features.kind == NO_GEOMETRY else QgsWkbTypes.Type.Point
    outputs.create("OUTPUT_TREE", wkb_type, study.features.crs, points, columns)
    outputs.style("OUTPUT_TREE", _last_merges(steps))


def _last_merges(steps: int) -> Style:
    """There is a point for nearly every feature, which would cover the map. The legend can turn the others on."""
    hidden = max(steps - DRAWN_MERGES, 0)
    symbols = Symbols(POINTS, max(steps, CROWDED))
    ranges = [QgsRendererRange(hidden + 1, steps, symbols.plain("#333333"), f"Last {counted(steps - hidden, 'merge')}")]
    if hidden:
        ranges.append(QgsRendererRange(1, hidden, symbols.ring(), counted(hidden, "earlier merge"), render=False))
    return Style("Last merges", QgsGraduatedSymbolRenderer("STEP", ranges))


def _centres(study: Study, tree: Tree) -> Floats:
    """The mean place of each merge's members; NaN if none has a geometry."""
    anchors, period = study.places.anchors()[study.table.rows], study.places.ground.period
    if period:
        # A layer that straddles the antimeridian is averaged as one piece.
        middle = np.angle(np.nansum(np.exp(2j * np.pi * anchors[:, 0] / period))) * period / (2 * np.pi)
        moved = beside(anchors, np.array([middle, 0.0]), period)
        anchors = moved if np.nanmax(np.abs(moved[:, 0] - middle), initial=0.0) < period / 4 else anchors
    means = replace(tree, weights=None).node_means(np.column_stack([np.nan_to_num(anchors), ~np.isnan(anchors[:, 0])]))[
        tree.n_leaves :
    ]
    return means[:, :2] / np.where(means[:, 2:] > 0, means[:, 2:], np.nan)


def read_recipe(saved: Features) -> Recipe:
    names = versions(saved.fields, "RECIPE")[::-1]
    absent = [name for name in (*MERGE_FIELDS, "RECIPE") if saved.fields.lookupField(name) < 0]
    if absent:
        raise ClusteringError(
            f"“{saved.layer_name}” is not a tree: it has no field {absent[0]}. Choose the Tree output of a "
            "hierarchical tool, with all its fields."
        )
    first_merge = int(np.argmin(np.nan_to_num(read_own_numbers(saved, "STEP"), nan=np.inf)))
    return Recipe.from_pieces(saved.column(name)[first_merge] for name in names)


def read_merges(saved: Features, recipe: Recipe) -> Floats:
    """The linkage matrix, with the leaves numbered by their positions in the dendrogram."""
    table = np.column_stack([read_own_numbers(saved, name) for name in MERGE_FIELDS])
    steps, merges = np.split(table[np.argsort(table[:, 0])], [1], axis=1)
    merges[:, :2] -= 1
    nodes = merges[:, :2]
    is_whole = (
        len(merges) == recipe.merges
        and np.isfinite(table).all()
        and (steps[:, 0] == np.arange(1, len(merges) + 1)).all()
        and ((nodes >= 0) & (nodes < recipe.leaves + steps - 1)).all()
        and len(np.unique(nodes.astype(np.intp))) == nodes.size
        and (Tree(merges, recipe.leaves).sizes[nodes.astype(np.intp)].sum(axis=1) == merges[:, 3]).all()
    )
    if not is_whole:
        raise ClusteringError(
            f"The tree “{saved.layer_name}” is damaged: it should have {recipe.merges:,} merges that fit together, and "
            f"has {len(merges):,} rows. Remove any filter or selection, or make the tree again."
        )
    return merges
