"""Makes a table fit to cluster: settles its gaps and constant fields, sorts it, and fits the preprocessor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .arrays import Bools, Floats
from .choices import USUAL_METHOD, Method
from .distances import Space, dependent_columns, directionless_rows
from .errors import ClusteringError, FeatureError
from .ordering import TieBreaker, canonical_order
from .preprocessing import Preprocessor, known_values
from .progress import Progress, silent
from .sample_weights import relative, weighted_rows
from .table import Table
from .transforms import FEW, dominance, needs_logarithm, skewness
from .wording import counted, listed

# Below this, the squares of a field's differences vanish.
LEAST_SPREAD = 1e-50
# Two long tails dominate a field too, but no transform is advised unless the skewness is above this.
ADVISED_SKEW = 2.0
NO_VALUE = "no value in "
_FILLED = {
    "omit": "left out",
    "mean": "given the mean of the field, or its commonest category",
    "estimate": "estimated from their other fields",
}

Warn = Callable[[str], object]


@dataclass(frozen=True)
class Prepared:
    table: Table  # without gaps or constant fields
    method: Method
    preprocessor: Preprocessor
    scaled: Floats  # on which the variance explained is measured
    field_space: Space
    space: Space  # with location, if that has a weight

    @classmethod
    def of(cls, table: Table, method: Method, preprocessor: Preprocessor) -> Prepared:
        scaled = preprocessor.scale(table.values())
        space = replace(preprocessor.embedding.space(scaled), weights=relative(table.weights))
        has_categories = len(table.numeric) < len(table.variables)  # which have no scale but Gower's
        located = preprocessor.locate(space, table.places)
        return cls(table, method, preprocessor, space.points if has_categories else scaled, space, located)

    @cached_property
    def transformed(self) -> Table:
        """The table with the logarithms or ranks in place of the values."""
        pairs = zip(self.table.variables, self.preprocessor.transforms)
        return replace(self.table, variables=[replace(each, values=by.forward(each.values)) for each, by in pairs])

    @property
    def transformed_fields(self) -> list[str]:
        return [each.name for each, by in zip(self.table.variables, self.preprocessor.transforms) if by.kind != "none"]


def prepare(
    table: Table,
    method: Method = USUAL_METHOD,
    tie_breakers: Sequence[TieBreaker] = (),
    warn: Warn = len,
    progress: Progress = silent,
) -> Prepared:
    """`warn` hears of each field and feature that is dropped or filled.

    The features come out in canonical order. The `tie_breakers` get some of `table.rows`.
    """
    # A constant field is ignored, and so are its gaps. Leaving features out can make another field constant.
    table = _without_constants(settle_gaps(_without_constants(table, warn), method.missing, warn), warn)
    table = _sorted(table, tie_breakers)
    preprocessor = fit_preprocessor(table, method, progress)
    filled = with_gaps_filled(table, preprocessor, progress)
    directed = with_directions(filled, preprocessor, warn, least=2)
    if len(directed) < len(table):
        kept = replace(table.take(np.isin(table.rows, directed.rows)), reasons=directed.reasons)
        return prepare(kept, method, tie_breakers, warn, progress)
    prepared = Prepared.of(table if filled is table else _sorted(filled, tie_breakers), method, preprocessor)
    _warn_of_fields(prepared, warn)
    return prepared


def fit_preprocessor(table: Table, method: Method, progress: Progress = silent) -> Preprocessor:
    named = method.transform_fields
    return Preprocessor.fit(
        table.values(),
        method.scaling,
        method.distance,
        power=method.power,
        field_weights=[variable.weight for variable in table.variables],
        categorical=[variable.categories is not None for variable in table.variables],
        sample_weight=relative(table.weights),
        missing="estimate" if method.missing == "estimate" else "mean",
        transform=method.transform,
        transformed=None if named is None else [variable.name in named for variable in table.variables],
        places=table.places,
        location_weight=method.location_weight,
        progress=progress,
    )


def settle_gaps(table: Table, missing: str, warn: Warn) -> Table:
    """Leaves out the features that cannot be filled, or refuses them. The other gaps stay."""
    gaps, names = np.isnan(table.values()), np.array([variable.name for variable in table.variables])
    is_blank: Bools = (gaps.sum(axis=1) == len(names)) & (missing == "estimate")
    if is_blank.any():
        warn(f"Left out: {counted(int(is_blank.sum()), 'feature')} with no value in any field to estimate from.")
    for name, gap in zip(names, gaps.T & ~is_blank):
        found = f"The field “{name}” has no value in {counted(int(gap.sum()), 'feature')}"
        if gap.any() and missing == "stop":
            raise FeatureError(
                f"{found}, first in {{feature}}. Fill in the values, or set “Missing values” to leave such features "
                "out or to estimate them.",
                int(table.rows[gap].min()),
            )
        if gap.any():
            warn(f"{found}: {_FILLED[missing]}.")
    unwanted = gaps.sum(axis=1) > 0 if missing == "omit" else is_blank
    return table.without(unwanted, lambda position: NO_VALUE + listed(names[gaps[position]].tolist(), 3))


def with_gaps_filled(table: Table, preprocessor: Preprocessor, progress: Progress) -> Table:
    values = table.values()
    gaps = np.isnan(values)
    if not gaps.any():
        return table
    columns = zip(table.variables, preprocessor.fill(values, progress).T, gaps.T)
    return replace(table, variables=[replace(each, values=own, is_filled=gap) for each, own, gap in columns])


def with_directions(table: Table, preprocessor: Preprocessor, warn: Warn, least: int) -> Table:
    """Leaves out the features for which the distance is undefined, unless fewer than `least` would remain."""
    distance = preprocessor.embedding.distance
    undefined = directionless_rows(preprocessor.scale(table.values()), distance)
    reason = f"{distance.capitalize()} distance is undefined, because its scaled values are all the same"
    if (~undefined).sum() < least:
        raise ClusteringError(f"For nearly every feature, {reason}. Add fields that vary, or choose another distance.")
    if undefined.any():
        warn(f"Left out: {counted(int(undefined.sum()), 'feature')} for each of which {reason}.")
    return table.without(undefined, lambda position: reason)


def _sorted(table: Table, tie_breakers: Sequence[TieBreaker]) -> Table:
    values = table.values()
    values[np.isnan(values)] = np.inf
    if table.weights is not None:
        by_row = np.zeros((table.rows.max() + 1, 1))
        by_row[table.rows, 0] = table.weights
        tie_breakers = [*tie_breakers[:1], by_row.__getitem__, *tie_breakers[1:]]
    return table.take(canonical_order(values, tie_breakers, table.rows))


def _warn_of_fields(prepared: Prepared, warn: Warn) -> None:
    table, distance, weights = prepared.table, prepared.method.distance, prepared.space.weights
    if distance in ("pearson", "spearman") and len(table.variables) == 2:
        warn("Over two fields a correlation is only ever 1 or -1. Add fields, or choose another distance.")
    if distance == "mahalanobis":
        scaled = prepared.scaled[weighted_rows(weights, len(table))]
        if dependent := [table.variables[index].name for index in np.flatnonzero(dependent_columns(scaled))]:
            warn(
                f"The fields {listed(dependent, 10)} are linearly dependent, as shares that sum to 100 are. "
                "Mahalanobis distance ignores the direction in which they do not vary."
            )
    for variable in table.numeric:
        if variable.name not in prepared.transformed_fields and (advice := _advice(variable.values, weights)):
            warn(f"The field “{variable.name}” is so skewed that a few features dominate it: {advice}")


def _advice(values: Floats, weights: Floats | None) -> str:
    """The transform that would help a field; "" if it needs none."""
    known = known_values(values, weights)
    if abs(skewness(*known)) <= ADVISED_SKEW or len(np.unique(known[0])) <= 2 or (share := dominance(*known)) <= 0.5:
        return ""
    helpful = "logarithm" if needs_logarithm(*known) else "ranks"
    return (
        f"{FEW:.0%} of them hold {share:.0%} of its variance. Under the advanced parameters, set “Transform” "
        f"(TRANSFORM) to {helpful}. The report stays in the field's own units."
    )


def _without_constants(table: Table, warn: Warn) -> Table:
    if len(table) < 2:
        remedy = " The log says why the others are left out." if table.reasons else ""
        raise ClusteringError(
            f"Clustering needs at least 2 features, but only {len(table)} of {len(table) + len(table.reasons):,} can "
            f"take part.{remedy} Add features, check the selection, or choose fields with fewer missing values."
        )
    if table.weights is not None and np.count_nonzero(table.weights) < 2:
        raise ClusteringError("Fewer than 2 of the features have a weight above 0. Choose another weight field.")
    varying = []
    for variable in table.variables:
        known = known_values(variable.values, table.weights)[0]
        if not len(known):
            raise ClusteringError(f"The field “{variable.name}” has no values at all. Leave it out, or fill it in.")
        # A computed constant, such as a sum of shares, differs in its last digits; scaling would blow that up.
        if np.ptp(known) <= 4 * np.finfo(float).eps * np.abs(known).max():
            warn(f"The field “{variable.name}” is constant, so it is ignored.")
        elif np.ptp(known) < LEAST_SPREAD:
            raise ClusteringError(
                f"The values of the field “{variable.name}” differ by at most {np.ptp(known):.2g}, which is too "
                "little to work with. Multiply the field by a constant, or take its logarithm."
            )
        else:
            varying.append(variable)
    if not varying:
        names = listed([variable.name for variable in table.variables])
        raise ClusteringError(f"Every chosen field is constant ({names}). Choose a field in which the features differ.")
    return replace(table, variables=varying)
