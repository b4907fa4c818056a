"""Runs `cuttree`."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import ClusteringError
from ...core.hierarchy.tree import Tree
from ..call import Call
from ..cuttree import CLUSTERED, TREE
from ..layers.columns import version_beside, versions
from ..layers.features import Features, read_features
from ..layers.numbers import read_numbers
from ..layers.outputs import Outputs
from ..parameters.neighbours import NEIGHBOURS
from .hierarchies import check_cut_fits, cut_tree
from .publish import finish, write_layers
from .recipe import Recipe
from .study import Study, prepare_study
from .treelayer import read_merges, read_recipe

REMEDY = "Choose the Clusters and Tree outputs of one run, without a filter or selection, or cluster again."


def run_cuttree(call: Call, outputs: Outputs) -> None:
    saved = read_features(call, TREE, call.stage("Reading the tree", 0.1))
    recipe = read_recipe(saved)
    merges = read_merges(saved, recipe)
    features = read_features(call, CLUSTERED, call.stage("Reading features", 0.15))
    if not versions(features.fields, "TREE_LEAF"):
        raise _foreign("the layer has no field TREE_LEAF")
    call = call.changed(recipe.parameter_values(features.fields))
    study, tree = _attach(call, features, recipe, merges)
    if recipe.contiguous and (problem := _link_again(study, tree)):
        study.neighbourhood = None
        call.warn(f"The cut is not affected, but RUNNER_UP may name a cluster that is not adjacent. {problem}")
    check_cut_fits(study)
    result = cut_tree(study, tree)
    write_layers(outputs, result)
    finish(outputs, result)


def _attach(call: Call, features: Features, recipe: Recipe, merges: Floats) -> tuple[Study, Tree]:
    """The tree with the layer's features as its leaves. The layer may hold the leaves of several runs."""
    reason = f"its {recipe.leaves:,} leaves are not those in TREE_LEAF"
    heights = [read_numbers(features, name, "point") for name in versions(features.fields, "LEX_DIST")]
    for leaf_field in versions(features.fields, "TREE_LEAF"):
        leaves = read_numbers(features, leaf_field, "point")
        rows = np.flatnonzero(~np.isnan(leaves))
        if not np.array_equal(np.sort(leaves[rows]), np.arange(1, recipe.leaves + 1)):
            continue
        positions = leaves[rows].astype(np.intp) - 1
        nodes = np.concatenate([np.argsort(positions), np.arange(len(rows), len(rows) + len(merges))])
        tree = Tree(np.hstack([nodes[merges[:, :2].astype(np.intp)], merges[:, 2:]]), len(rows))
        if heights and not any(np.allclose(tree.join_heights(), height[rows], 1e-6, 1e-12, True) for height in heights):
            reason = "its heights are not those in LEX_DIST"
            continue
        study = prepare_study(call, features, _left_out(features, leaf_field, np.flatnonzero(np.isnan(leaves))))
        changed = recipe.changed_field(study, positions) if len(study) == len(rows) else "its fields"
        if not changed:
            return study, tree
        reason = f"the values of {changed} have changed since it was made"
    raise _foreign(reason)


def _left_out(features: Features, leaf_field: str, rows: Ints) -> dict[int, str]:
    field = version_beside(features.fields, "LEFT_OUT", leaf_field)
    reasons = features.column(field) if field and len(rows) else [None] * len(features)
    return {row: str(reasons[row] or "not in the tree") for row in rows.tolist()}


def _link_again(study: Study, tree: Tree) -> str:
    """Find the neighbours that the tree was made with. Returns why that failed, if it did."""
    if study.call[NEIGHBOURS] != "file" and not study.places.located[study.table.rows].all():
        return "Some of the features have lost their geometry."
    try:
        study.link()
    except ClusteringError as error:
        return str(error)
    pairs = tree.children[tree.children.max(axis=1) < tree.n_leaves]
    if study.call[NEIGHBOURS] == "file" and study.graph is not None and not study.graph[pairs[:, 0], pairs[:, 1]].all():
        return "The weights file no longer fits the layer, perhaps because the features are in another order."
    return ""


def _foreign(reason: str) -> ClusteringError:
    return ClusteringError(f"The tree does not belong to this layer: {reason}. {REMEDY}")
