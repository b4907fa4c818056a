"""Joins a saved tree to its layer again."""

from __future__ import annotations

from dataclasses import replace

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
from .recipe import Recipe, fits_checksum, plainly_filled
from .tree_layer import read_merges, read_recipe


def reopen_tree(layer: Source, tree_layer: Source, reporter: Reporter) -> tuple[Study, Tree, str | None]:
    """The study that a tree was made from, the tree and its linkage. The layer may hold the leaves of several runs."""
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
                study, tree = _attach(features, leaf_field, positions, recipe, merges, reporter)
            except _MismatchError as error:
                problem = str(error)
            else:
                neighbours = recipe.neighbour_settings()
                if recipe.settings.get("HAD_BARRIERS"):
                    reporter.warn("The cut keeps to the barriers, but RUNNER_UP may name a cluster beyond one.")
                return _link_again(study, tree, neighbours) if neighbours else study, tree, recipe.linkage
    raise ClusteringError(
        f"The tree does not belong to this layer: {problem}. Choose the Clusters and Tree outputs of one run, without "
        "a filter or selection, or cluster again."
    )


class _MismatchError(Exception):
    """The leaves in one field are not those of this tree."""


def _attach(
    features: Features, leaf_field: str, positions: Floats, recipe: Recipe, merges: Floats, reporter: Reporter
) -> tuple[Study, Tree]:
    rows = np.flatnonzero(~np.isnan(positions))

    values, weights = recipe.value_settings(features.fields), None
    if values.weight_field:
        checksum = recipe.settings["WEIGHT_FIELD"]["checksum"]
        weights = _read_as_saved(features, values.weight_field, values, checksum, positions, reporter, True).values

    def tree_over(leaves: Ints) -> Tree:
        nodes = np.concatenate([np.argsort(positions[leaves]), len(leaves) + np.arange(len(merges))])
        matrix = np.hstack([nodes[merges[:, :2].astype(np.intp)], merges[:, 2:]])
        return Tree(matrix, len(leaves), None if weights is None else relative(weights[leaves]))

    heights = tree_over(rows).join_heights()
    stored = [read_own_numbers(features, name)[rows] for name in versions(features.fields, "LEX_DIST")]
    if stored and not any(np.allclose(heights, other, 1e-6, 1e-9, equal_nan=True) for other in stored):
        raise _MismatchError("its heights are not those in LEX_DIST")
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
    study = prepare_study(places, table, values, reporter, recipe.neighbour_settings())
    if len(study) < len(rows):
        raise _MismatchError("some of its values have been removed since it was made")
    return study, tree_over(study.table.rows)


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
    raise _MismatchError(f"the values of “{name}” have changed since it was made")


def _link_again(study: Study, tree: Tree, settings: NeighbourSettings) -> Study:
    """The study with the neighbours that the tree was made with, if they can still be found."""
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
