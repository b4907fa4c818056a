"""What the groups of any grouping are like, field by field, and how well they fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import ArrayLike, Floats, Ints, effective_weights, group_means
from .distances import as_space
from .errors import ClusteringError
from .margins import measure_margins
from .neighbours.graph import as_graph, between_groups, parts
from .neighbours.restrictions import within_districts
from .progress import Progress, stage
from .quality import explained, pseudo_f, silhouette
from .sample_weights import or_ones
from .table import Variable


@dataclass(frozen=True)
class FieldProfile:
    """One field across k groups. A field of numbers has one column, and a field of categories a share for each."""

    variable: Variable
    means: Floats  # k x columns, in the field's own unit
    overall: Floats  # the same for all features
    spread: float  # the standard deviation, in the field's own unit
    marked: Ints  # for each group, the column in which it stands out most
    deviations: Floats  # by how many standard deviations it does, after any transform
    separation: float  # the share of the field's variance that lies between the groups


def field_profile(variable: Variable, transformed: Floats, labels: Ints, weights: Floats | None) -> FieldProfile:
    count, values = int(labels.max()) + 1, variable.values
    if variable.categories is not None:
        return _category_profile(variable, labels, count, weights)
    means, mean = field_means(variable, labels, count, weights), float(np.average(values, weights=weights))
    deviations = group_means(standardised(transformed, weights)[:, None], labels, count, weights)[:, 0]
    # A group can be high in logarithms and still have a low mean. It then stands out in neither way.
    deviations[deviations * (means[:, 0] - mean) < 0] = 0.0
    spread, separation = spread_of(values, weights), explained(transformed[:, None], labels, weights)
    return FieldProfile(variable, means, np.array([mean]), spread, np.zeros(count, np.intp), deviations, separation)


def field_means(variable: Variable, labels: Ints, count: int, weights: Floats | None) -> Floats:
    """For each of `count` groups, the mean of a field of numbers, or the share of each category."""
    if variable.categories is None:
        return group_means(variable.values[:, None], labels, count, weights)
    width, own = len(variable.categories), None if weights is None else effective_weights(labels, weights)
    table = np.bincount(labels * width + variable.values.astype(np.intp), own, count * width).reshape(count, width)
    return table / table.sum(axis=1, keepdims=True)


def spread_of(values: Floats, weights: Floats | None) -> float:
    """The standard deviation, with n."""
    return float(np.sqrt(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)))


def standardised(values: Floats, weights: Floats | None) -> Floats:
    return (values - np.average(values, weights=weights)) / (spread_of(values, weights) or 1.0)


def _category_profile(variable: Variable, labels: Ints, count: int, weights: Floats | None) -> FieldProfile:
    shares, usual = field_means(variable, labels, count, weights), field_means(variable, 0 * labels, 1, weights)[0]
    weights = or_ones(weights, len(labels))
    excess = (shares - usual) / np.sqrt(np.maximum(usual * (1 - usual), 0.01))
    # The sums of squares of one column of 0 and 1 for each category.
    between = np.bincount(labels, weights) @ ((shares - usual) ** 2).sum(axis=1) / weights.sum()
    separation = float(between / (1 - usual @ usual or 1.0))
    return FieldProfile(variable, shares, usual, 0.0, excess.argmax(axis=1), excess.max(axis=1), separation)


@dataclass(frozen=True)
class Profile:
    """The result of `profile`, for n rows, p fields and k groups."""

    groups: Any  # (k,), the different labels, sorted
    sizes: Floats  # (k,), the rows in each, or their weight
    means: Floats  # (k, p)
    explained: float
    pseudo_f: float
    silhouette: float
    runner_up: Ints  # (n,), the place in `groups` of each row's next best; -1 for none
    margin: Floats  # (n,)
    pieces: Ints | None  # (k,), the connected pieces of each group, if there are neighbours


def profile(
    values: ArrayLike,
    labels: ArrayLike,
    neighbours: object = None,
    *,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Profile:
    """Score groups that exist already, such as districts or another program's clusters.

    Parameters
    ----------
    values : array of shape (n, p)
        One row per feature, used as given: scale the fields first.
    labels : array of shape (n,)
        Each feature's group, as a number or a name.
    neighbours : sparse matrix of shape (n, n), optional
        With it, a feature's runner-up and silhouette go by the groups that adjoin its own.
    sample_weight : array of shape (n,), optional
        How many features each row counts as.

    Examples
    --------
    >>> result = profile([1, 3, 11, 13], ["west", "west", "east", "east"])
    >>> result.groups.tolist(), result.means.tolist(), round(result.explained, 3)
    (['east', 'west'], [[12.0], [2.0]], 0.962)
    """
    space, table = as_space(values, sample_weight=sample_weight), np.asarray(values, float)
    if np.shape(labels) != (len(space),):
        raise ClusteringError(f"Give one label for each of the {len(space):,} features.")
    groups, places = np.unique(np.asarray(labels), return_inverse=True)
    graph = None if neighbours is None else as_graph(neighbours, len(space))
    touching = None if graph is None else between_groups(graph, places, len(groups))
    margins = measure_margins(
        space, places, group_means(space.points, places, len(groups), space.weights), touching, stage(progress, 0, 0.5)
    )
    return Profile(
        groups,
        np.bincount(places, space.weights).astype(float),
        group_means(table.reshape(len(space), -1), places, len(groups), space.weights),
        explained(space.points, places, space.weights),
        pseudo_f(space.points, places, space.weights),
        silhouette(space, places, touching),
        margins.runner_up,
        margins.margin,
        None if graph is None else count_pieces(graph, places)[0],
    )


def count_pieces(graph: Any, labels: Ints) -> tuple[Ints, Ints]:
    """For each group, its connected pieces, and the features in the largest."""
    patches = parts(within_districts(graph, labels))[1]
    owners, largest = labels[np.unique(patches, return_index=True)[1]], np.zeros(labels.max() + 1, np.intp)
    np.maximum.at(largest, owners, np.bincount(patches))
    return np.bincount(owners), largest
