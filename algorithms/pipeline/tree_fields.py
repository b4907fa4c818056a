"""A tree in the fields of the clustered layer, so that it goes wherever the features go.

Each merge joins two runs of leaves that lie side by side in the dendrogram. The first leaf of the right-hand run holds
the merge's step and height, and no leaf holds two. The recipe is compressed and spread over the first leaves.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, group_starts
from ...core.errors import ClusteringError
from ...core.hierarchy.merges import Merges
from ...core.hierarchy.tree import Tree
from ..layers.columns import Column, spread, versions
from ..layers.features import Features
from ..layers.hierarchies import HEIGHT, INFO, LEAF, STEP, holds_tree
from ..layers.numbers import read_own_numbers
from ..results.clustering import Clustering
from .recipe import PIECE_LENGTH, MismatchError, Recipe, checksum, fits_checksum, from_pieces, in_pieces
from .weights_paths import with_path, without_path

# Some formats pad every row to the longest text, so pieces are longer only if there are too few leaves.
SHORT_PIECE = 32
# With very few leaves the pieces run on in TREE_I2, TREE_I3 and so on. TREE_INF_2 would be that of a second run.
MORE_INFO = "TREE_I"


class SavedCut(NamedTuple):
    """The cut that the run made, with any names and colours that it was given, in the order of the dendrogram."""

    clusters: int
    names: Sequence[str] | None = None
    colours: Sequence[str] | None = None
    reason: str = ""  # for a cut that is not by number, which the number alone may not give again


class OwnTree(NamedTuple):
    recipe: Recipe
    merges: Floats  # the linkage matrix, with the leaves numbered by their positions in the dendrogram
    cut: SavedCut
    leaf_field: str
    positions: Floats  # of each feature; NaN if it is not in the tree


def tree_columns(result: Clustering) -> list[Column]:
    study, tree = result.study, result.tree
    if tree is None:
        return []
    leaves, holders = tree.n_leaves, tree.starts[tree.children[:, 1]]
    steps, heights = np.full((2, leaves), np.nan)
    steps[holders], heights[holders] = np.arange(1, len(holders) + 1), tree.heights
    stored = {
        "recipe": asdict(without_path(Recipe.of(study, tree, result.linkage))),
        "cut": _saved_cut(result, tree),
        "steps": _digest(steps),
        "heights": checksum(np.nan_to_num(heights), np.arange(leaves)),
    }
    text = b64encode(zlib.compress(json.dumps(stored, separators=(",", ":")).encode())).decode()
    pieces = in_pieces(text, min(max(SHORT_PIECE, -(-len(text) // leaves)), PIECE_LENGTH))
    rows, total = study.table.rows[np.argsort(tree.starts[:leaves])], len(study.features)
    columns = [spread(Column(STEP, int, steps), rows, total), spread(Column(HEIGHT, float, heights), rows, total)]
    for number, start in enumerate(range(0, len(pieces), leaves), 1):
        own = pieces[start : start + leaves]
        name = INFO if number == 1 else f"{MORE_INFO}{number}"
        columns.append(spread(Column(name, str, own), rows[: len(own)], total))
    return columns


def _saved_cut(result: Clustering, tree: Tree) -> SavedCut:
    given = (result.given_names, result.given_colours)
    if result.count_reason or not any(given):
        return SavedCut(result.count, reason=result.count_reason)
    labels = result.labels[np.argsort(tree.starts[: tree.n_leaves])]
    order = labels[group_starts(labels)].tolist()
    names, colours = (each and [each[label] for label in order] for each in given)
    return SavedCut(result.count, names, colours)


def read_own_tree(features: Features) -> OwnTree:
    """The tree of the latest run that wrote to this layer."""
    leaf_field, step_field, height_field, info_field = _latest_fields(features)
    positions = _counting_numbers(features, leaf_field) - 1
    rows = np.argsort(positions)[: np.count_nonzero(~np.isnan(positions))]
    if not len(rows) or not np.array_equal(positions[rows], np.arange(len(rows))):
        raise MismatchError(f"features are missing or repeated, or {leaf_field} has been edited")
    later = features.fields.names()[features.fields.indexOf(step_field) :]
    holders = [info_field, *(name for name in later if name.upper().startswith(MORE_INFO) and name != info_field)]
    cells = [cell for name in holders for cell in np.array(features.column(name), object)[rows]]
    try:
        stored = json.loads(zlib.decompress(b64decode(from_pieces(cells))))
        recipe, cut = Recipe(**stored["recipe"]), SavedCut(*stored["cut"])
    except ClusteringError:
        raise
    except (ValueError, TypeError, KeyError, zlib.error) as error:
        raise MismatchError(f"features are missing, or {INFO} has been edited") from error
    if len(rows) != recipe.leaves:
        raise MismatchError(f"it has {len(rows):,} of the {recipe.leaves:,} features that were clustered")
    steps, heights = _counting_numbers(features, step_field)[rows], read_own_numbers(features, height_field)[rows]
    if _digest(steps) != stored["steps"]:
        raise MismatchError(f"{step_field} no longer fits {leaf_field}")
    right = np.argsort(steps)[: recipe.merges]
    is_intact = fits_checksum(stored["heights"], np.nan_to_num(heights), np.arange(len(rows)), may_be_rounded=False)
    if not is_intact or np.isnan(heights[right]).any():
        raise MismatchError(f"{height_field} has been edited or rounded")
    merges = Merges(right - 1, right, heights[right]).matrix(len(rows), lambda share: features.tick())
    return OwnTree(with_path(recipe, features.source.file), merges, cut, leaf_field, positions)


def _latest_fields(features: Features) -> list[str]:
    if not holds_tree(features.fields):
        raise ClusteringError(
            f"“{features.layer_name}” holds no tree. Choose the Clusters output of a hierarchical tool, with all its "
            "fields. A layer from version 0.1.0 needs “Cut a saved tree” with its Tree output; the result holds one."
        )
    found = {name: versions(features.fields, name) for name in (LEAF, STEP, HEIGHT, INFO)}
    for absent in (name for name in found if not found[name]):
        raise MismatchError(f"it has no field {absent}")
    return [names[0] for names in found.values()]


def _counting_numbers(features: Features, name: str) -> Floats:
    """Some formats and programs write 0 for NULL."""
    numbers = read_own_numbers(features, name)
    return np.where(numbers == 0, np.nan, numbers)


def _digest(steps: Floats) -> int:
    return zlib.crc32(np.nan_to_num(steps).astype("<f8").tobytes())
