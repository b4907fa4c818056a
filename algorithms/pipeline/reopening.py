"""Joins a saved tree to its layer again."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import ClusteringError
from ...core.hierarchy.tree import Tree
from ...core.sample_weights import relative
from ...core.table import Table, Variable
from ..layers.columns import version_beside, versions
from ..layers.features import Features, read_features
from ..layers.numbers import read_numbers, read_own_numbers
from ..layers.places import Places
from ..layers.variables import read_variable
from ..reporter import Reporter
from ..results.study import Study
from ..settings import NeighbourSettings, ValueSettings
from ..sources import Source
from .reading import linked, prepare_study, with_places
from .recipe import MismatchError, Recipe, fits_checksum, plainly_filled
from .tree_fields import SavedCut, read_own_tree
from .tree_layer import read_merges, read_recipe


class Reopened(NamedTuple):
    study: Study
    tree: Tree
    linkage: str | None
    leaf_field: str
    positions: Ints  # of the study's rows in the dendrogram: the leaf field less 1


def reopen_own_tree(layer: Source, reporter: Reporter) -> tuple[Reopened, SavedCut]:
    """The tree that the layer holds in its fields, and the cut that the run made of it."""
    features = read_features(layer, reporter, 0.4)
    try:
        own = read_own_tree(features)
        return _attach(features, own.leaf_field, own.positions, own.recipe, own.merges, reporter), own.cut
    except MismatchError as error:
        raise ClusteringError(
            f"“{features.layer_name}” no longer fits its tree: {error}. Use the whole layer, without a filter, and "
            "undo any edits; or cluster again."
        ) from None


def reopen_tree(layer: Source, tree_layer: Source | None, reporter: Reporter) -> Reopened:
    """Without a tree layer, the layer's own tree. With one, the layer may hold the leaves of several runs."""
    if tree_layer is None:
        return reopen_own_tree(layer, reporter)[0]
    saved = read_features(tree_layer, reporter, 0.1, title="Reading the tree")
    recipe = read_recipe(saved)
    merges = read_merges(saved, recipe)
    features = read_features(layer, reporter, 0.15)
    leaves = {name: read_own_numbers(features, name) - 1 for name in versions(features.fields, "TREE_LEAF")}
    problem = (
        f"its {recipe.leaves:,} leaves are not those in TREE_LEAF" if leaves else "the layer has no field TREE_LEAF"
    )
    for leaf_field, positions in leaves.items():
        if np.array_equal(np.sort(positions[~np.isnan(positions)]), np.arange(recipe.leaves)):
            try:
                return _with_checked_heights(_attach(features, leaf_field, positions, recipe, merges, reporter))
            except MismatchError as error:
                problem = str(error)
    raise ClusteringError(
        f"The tree does not belong to this layer: {problem}. Choose the Clusters and Tree outputs of one run, without "
        "a filter or selection, or cluster again."
    )


def _with_checked_heights(reopened: Reopened) -> Reopened:
    """Two runs on the same values may have the same leaves, but hardly the same heights too."""
    features, rows, heights = reopened.study.features, reopened.study.table.rows, reopened.tree.join_heights()
    stored = [read_own_numbers(features, name)[rows] for name in versions(features.fields, "LEX_DIST")]
    if stored and not any(np.allclose(heights, other, 1e-6, 1e-9, equal_nan=True) for other in stored):
        raise MismatchError("its heights are not those in LEX_DIST")
    return reopened


def _attach(
    features: Features, leaf_field: str, positions: Floats, recipe: Recipe, merges: Floats, reporter: Reporter
) -> Reopened:
    rows = np.flatnonzero(~np.isnan(positions))
    values, weights = recipe.value_settings(features.fields), None
    if values.weight_field:
        checksum = recipe.settings["WEIGHT_FIELD"]["checksum"]
        weights = _read_as_saved(features, values.weight_field, values, checksum, positions, reporter, True).values

    variables = [
        _read_as_saved(features, name, values, field["checksum"], positions, reporter)
        for name, field in zip(values.field_weights, recipe.fields)
    ]
    reason_field = version_beside(features.fields, "LEFT_OUT", leaf_field)
    reasons = features.column(reason_field) if reason_field else [None] * len(features)
    table = replace(Table.of(variables), weights=weights)
    table = table.without(np.isnan(positions), lambda row: str(reasons[row] or "not in the tree"))
    places = Places(features, reporter.check_cancelled)
    if values.method.location_weight and places.located[rows].all():
        table = with_places(table, places, reporter)
    elif values.method.location_weight:
        reporter.warn("The cut is not affected, but the margins leave out location: features have lost their geometry.")
        values = values._replace(method=values.method._replace(location_weight=0.0))
    neighbours = recipe.neighbour_settings()
    study = prepare_study(places, table, values, reporter, neighbours)
    if len(study) < len(rows):
        raise MismatchError("some of its values have been removed since it was made")
    leaves = study.table.rows
    nodes = np.concatenate([np.argsort(positions[leaves]), len(leaves) + np.arange(len(merges))])
    matrix = np.hstack([nodes[merges[:, :2].astype(np.intp)], merges[:, 2:]])
    tree = Tree(matrix, len(leaves), None if weights is None else relative(weights[leaves]))
    study = _link_again(study, tree, neighbours) if neighbours else study
    return Reopened(study, tree, recipe.linkage, leaf_field, positions[leaves].astype(np.intp))


def _read_as_saved(
    features: Features,
    name: str,
    values: ValueSettings,
    checksum: float,
    positions: Floats,
    reporter: Reporter,
    is_weight: bool = False,
) -> Variable:
    """The field, read in the way that gives the values of the tree. Saving may have changed its decimal mark."""
    is_leaf, is_category = ~np.isnan(positions), name in values.category_fields and not is_weight
    may_be_rounded = not is_category and not set(map(type, features.column(name))) <= {int, type(None)}
    for mark in ("point", "comma"):
        try:
            if is_category:
                variable = read_variable(features, name, values, reporter)
            else:
                numbers = read_numbers(features, name, values.cells._replace(decimal_mark=mark), has_no_categories=True)
                variable = Variable(
                    name, values.field_weights.get(name, 1.0), np.nan_to_num(numbers) if is_weight else numbers
                )
            leaves = plainly_filled(variable.take(is_leaf))
        except ClusteringError:
            continue
        if fits_checksum(checksum, leaves, positions[is_leaf].astype(np.intp), may_be_rounded):
            return variable
    raise MismatchError(f"the values of “{name}” have changed since it was made")


def _link_again(study: Study, tree: Tree, settings: NeighbourSettings) -> Study:
    """The study with the neighbours that the tree was made with, if they can still be found."""
    if settings.had_barriers:
        study.reporter.warn("The cut keeps to the barriers, but RUNNER_UP may name a cluster beyond one.")
    try:
        if settings.rule != "file" and not study.places.located[study.table.rows].all():
            raise ClusteringError("Some of the features have lost their geometry.")
        again = linked(study, settings)
        pairs = tree.children[tree.children.max(axis=1) < tree.n_leaves]
        if settings.rule == "file" and again.graph is not None and not again.graph[pairs[:, 0], pairs[:, 1]].all():
            raise ClusteringError(
                "The weights file no longer fits the layer, perhaps because the features are in another order."
            )
    except ClusteringError as error:
        study.reporter.warn(f"The cut is not affected, but RUNNER_UP may name a cluster that is not adjacent. {error}")
        return study
    return again
