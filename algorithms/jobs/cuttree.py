"""Runs `cuttree`."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ClusteringError
from ...core.hierarchy.tree import Tree
from ..call import Call
from ..cuttree import CLUSTERED, TREE
from ..layers.columns import versions
from ..layers.features import NO_GEOMETRY, read_features
from ..layers.numbers import read_numbers
from ..layers.outputs import Outputs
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
    study = prepare_study(call, features, recipe.contiguous and features.kind != NO_GEOMETRY)
    tree = _attach(study, recipe, merges)
    if recipe.contiguous:
        try:
            study.link()
        except ClusteringError as error:
            call.warn(f"The cut is not affected, but RUNNER_UP may name a cluster that is not adjacent. {error}")
    check_cut_fits(study)
    result = cut_tree(study, tree)
    write_layers(outputs, result)
    finish(outputs, result)


def _attach(study: Study, recipe: Recipe, merges: Floats) -> Tree:
    """The tree with the layer's features as its leaves. The layer may hold the leaves of several runs."""
    if len(study) != recipe.leaves:
        raise _foreign(f"the tree has {recipe.leaves:,} leaves, and the layer {len(study):,} features to cluster")

    def written(name: str) -> list[Floats]:
        fields = versions(study.features.fields, name)
        return [read_numbers(study.features, field, "point")[study.table.rows] for field in fields]

    reason = "its leaves are not those in TREE_LEAF"
    heights = written("LEX_DIST")
    for leaves in written("TREE_LEAF"):
        if not np.array_equal(np.sort(leaves), np.arange(1, len(study) + 1)):
            continue
        positions = leaves.astype(np.intp) - 1
        if changed := recipe.changed_field(study, positions):
            reason = f"it was made in another run, or the values of “{changed}” have changed since"
            continue
        nodes = np.concatenate([np.argsort(positions), np.arange(len(study), len(study) + len(merges))])
        tree = Tree(np.hstack([nodes[merges[:, :2].astype(np.intp)], merges[:, 2:]]), len(study))
        if not heights or any(np.allclose(tree.join_heights(), height, 1e-6, 1e-12, True) for height in heights):
            return tree
        reason = "its heights are not those in LEX_DIST"
    raise _foreign(reason)


def _foreign(reason: str) -> ClusteringError:
    return ClusteringError(f"The tree does not belong to this layer: {reason}. {REMEDY}")
