"""From values in their own units to the points that the methods cluster, and back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import ArrayLike, Bools, Floats
from .checks import as_table, check_choice
from .choices import DISTANCES, TRANSFORMS
from .distances import Embedding, Space
from .errors import ClusteringError
from .imputation import Imputer
from .location import Location
from .plain import from_plain, to_plain
from .progress import Progress, silent
from .reproducible import column_means
from .sample_weights import as_weights, relative, weighted_rows
from .scaling import fit_scaling
from .transforms import KINDS, Transform, needs_logarithm


@dataclass(frozen=True)
class Preprocessor:
    """Fills gaps, transforms, scales, weights and embeds the fields, and remembers how, so that other data can follow.

    Examples
    --------
    >>> fitted = Preprocessor.fit([[1, 10], [2, 30], [3, 50]], field_weights=[2, 1])
    >>> space = fitted.transform([[4, float("nan")]])
    >>> space.points.tolist()
    [[4.0, 0.0]]
    >>> Preprocessor.from_dict(fitted.to_dict()).inverse(space.points).tolist()
    [[4.0, 30.0]]
    """

    scaling: str
    fills: Floats  # what stands in for a missing value in each field, without an `imputer`
    imputer: Imputer | None  # works on the transformed values
    transforms: list[Transform]
    centres: Floats
    spreads: Floats
    field_weights: Floats
    embedding: Embedding
    location: Location | None

    @classmethod
    def fit(
        cls,
        values: ArrayLike,
        scaling: str = "zscore",
        distance: str = "euclidean",
        *,
        power: float = 2.0,
        field_weights: ArrayLike | None = None,
        categorical: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        missing: str = "mean",
        transform: str = "none",
        transformed: ArrayLike | None = None,
        places: ArrayLike | None = None,
        location_weight: float = 0.0,
        progress: Progress | None = None,
    ) -> Preprocessor:
        """Learn the steps from some values.

        Parameters
        ----------
        values : array of shape (n, p)
            NaN marks a missing value.
        scaling, distance : str
            Names from `choices.SCALINGS` and `choices.DISTANCES`. `power` is the Minkowski power.
        field_weights : array of shape (p,), optional
            Each field is multiplied by its weight, which is above 0, after scaling.
        categorical : array of bool of shape (p,), optional
            For Gower distance, the fields that hold the codes of categories.
        sample_weight : array of shape (n,), optional
            How many features each row counts as.
        missing : {"mean", "estimate"}
            A gap gets its field's mean or commonest category, or an estimate from the row's other fields.
        transform : {"none", "log", "ranks"}
            Comes before scaling.
        transformed : array of bool of shape (p,), optional
            The fields to transform. By default the strongly right-skewed ones for "log", and all for "ranks".
        places : array of shape (n, 2) or (n, 3), optional
            Ground coordinates, which get the share `location_weight` of the total variance.
        """
        check_choice("way to fill gaps", missing, ("mean", "estimate"))
        check_choice("transform", transform, TRANSFORMS)
        table, report = as_table(values, with_gaps=True), progress or silent
        factors, is_category = _field_options(table.shape[1], field_weights, categorical, distance)
        weights = as_weights(sample_weight, len(table))
        rows = weighted_rows(weights, len(table))
        ground = _as_places(places, len(table), location_weight)
        if weights is not None:
            table, weights, ground = table[rows], relative(weights[rows]), None if ground is None else ground[rows]
        fills = np.array([usual_value(column, flag, weights) for column, flag in zip(table.T, is_category)])
        transforms = _fit_transforms(table, weights, transform, transformed, is_category, report)
        imputer = None
        if missing == "estimate":
            imputer = Imputer.fit(_forward(transforms, table), is_category, weights, lambda: report(0.0))
        table = _forward(transforms, _filled(table, fills, imputer, transforms, report))
        centres, spreads = fit_scaling(table, scaling, weights)
        scaled = (table - centres) / spreads * factors
        embedding = Embedding.fit(scaled, distance, power, is_category, factors, weights)
        location = None
        if ground is not None:
            location = Location.fit(replace(embedding.space(scaled), weights=weights), ground, location_weight)
        return cls(scaling, fills, imputer, transforms, centres, spreads, factors, embedding, location)

    def fill(self, values: ArrayLike, progress: Progress | None = None) -> Floats:
        """Values of shape (m, p) without their gaps, in their own units."""
        table = as_table(values, with_gaps=True, least_rows=1)
        if table.shape[1] != len(self.fills):
            raise ClusteringError(
                f"The values have {table.shape[1]} fields, not the {len(self.fills)} that were fitted."
            )
        return _filled(table, self.fills, self.imputer, self.transforms, progress or silent)

    def scale(self, values: ArrayLike) -> Floats:
        """Values of shape (m, p), filled, transformed, scaled and weighted."""
        return (_forward(self.transforms, self.fill(values)) - self.centres) / self.spreads * self.field_weights

    def transform(self, values: ArrayLike, places: ArrayLike | None = None) -> Space:
        """Values of shape (m, p) as a `Space`. The methods take it, or its `points` if it is Euclidean."""
        return self.locate(self.embedding.space(self.scale(values)), places)

    def locate(self, space: Space, places: ArrayLike | None) -> Space:
        """The space of the fields, with the places if they were fitted too."""
        if self.location is None:
            return space
        ground = as_table([] if places is None else places, least_rows=0)
        if ground.shape != (shape := (len(space), len(self.location.origin))):
            raise ClusteringError(f"Location was fitted too, so give the places as an array of shape {shape}.")
        return self.location.added(space, ground)

    def inverse(self, points: ArrayLike) -> Floats:
        """The values, in their own units, of points such as the centres of clusters."""
        table = np.asarray(points, float)
        table = self.embedding.inverse(self.location.removed(table) if self.location else table)
        table = table / self.field_weights * self.spreads + self.centres
        return np.column_stack([transform.inverse(column) for transform, column in zip(self.transforms, table.T)])

    def to_dict(self) -> dict[str, Any]:
        """Plain lists, numbers and text, fit for JSON."""
        return to_plain(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Preprocessor:
        try:
            fitted = from_plain(cls, saved)
            fitted.check()
        except ValueError as error:
            raise ClusteringError(f"This is not a saved preprocessor: {error}. Fit it again.") from error
        return fitted

    def check(self) -> int:
        """Raises `ValueError` unless the parts fit together. Returns the number of columns of its points."""
        embedding, width = self.embedding, len(self.transforms)
        by_field = (self.fills, self.centres, self.spreads, self.field_weights, embedding.origin, embedding.factors)
        if not width or any(part.shape != (width,) for part in by_field) or len(embedding.categories) != width:
            raise ValueError("its lists do not have one entry for each field")
        if embedding.distance not in DISTANCES or any(transform.kind not in KINDS for transform in self.transforms):
            raise ValueError("it names an unknown distance or transform")
        sizes = [self.spreads, self.field_weights, embedding.factors, np.array([each.unit for each in self.transforms])]
        if embedding.power < 1 or any(np.min(size) <= 0 for size in sizes):
            raise ValueError("a spread, weight or power is too small")
        if any((np.diff(each.quantiles) <= 0).any() for each in self.transforms):
            raise ValueError("its quantiles do not rise")
        try:  # any other fault shows when it is used
            self.fill(np.full((1, width), np.nan))
            self.scale(self.fills[None])
            space = embedding.space(np.arange(1.0, width + 1)[None]) if width > 1 else embedding.space(np.ones((1, 1)))
            return self.locate(space, self.location.origin[None] if self.location else None).points.shape[1]
        except (ValueError, IndexError, TypeError) as error:
            raise ValueError("its parts do not fit together") from error


def usual_value(values: Floats, is_category: bool, weights: Floats | None = None) -> float:
    """The mean of the known values, or the commonest of the known codes."""
    known, weights = known_values(values, weights)
    if not len(known):
        raise ClusteringError("A field has no values at all. Leave it out, or fill it in.")
    if not is_category:
        return float(column_means(known[:, None], weights)[0])
    codes, places = np.unique(known, return_inverse=True)
    return float(codes[np.bincount(places, weights).argmax()])


def known_values(values: Floats, weights: Floats | None) -> tuple[Floats, Floats | None]:
    """The values that are not missing and have a weight, with their weights."""
    is_known = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    return values[is_known], None if weights is None else weights[is_known]


def _field_options(
    width: int, field_weights: ArrayLike | None, categorical: ArrayLike | None, distance: str
) -> tuple[Floats, Bools]:
    factors = np.ones(width) if field_weights is None else np.asarray(field_weights, float)
    is_category = np.zeros(width, bool) if categorical is None else np.asarray(categorical, bool)
    if factors.shape != (width,) or is_category.shape != (width,) or not (np.isfinite(factors) & (factors > 0)).all():
        raise ClusteringError(f"Give each of the {width} fields one weight above 0, and say once if it is categorical.")
    if is_category.any() and distance != "gower":
        raise ClusteringError("Only Gower distance takes categories. Choose it, or leave those fields out.")
    return factors, is_category


def _as_places(places: ArrayLike | None, count: int, share: float) -> Floats | None:
    if not 0 <= share <= 1:
        raise ClusteringError(f"The location weight must lie between 0 and 1, not {share:g}.")
    if not share:
        return None
    ground = as_table([] if places is None else places, least_rows=0)
    if len(ground) != count or ground.shape[1] > 3:
        raise ClusteringError(f"A location weight needs `places`: 2 or 3 coordinates for each of the {count:,} rows.")
    return ground


def _fit_transforms(
    table: Floats,
    weights: Floats | None,
    transform: str,
    transformed: ArrayLike | None,
    is_category: Bools,
    progress: Progress,
) -> list[Transform]:
    is_chosen = ~is_category if transformed is None else np.asarray(transformed, bool)
    if is_chosen.shape != is_category.shape or (is_chosen & is_category).any():
        raise ClusteringError("Say once for each field whether to transform it. Categories cannot be transformed.")
    transforms = [Transform()] * len(is_chosen)
    for column in np.flatnonzero(is_chosen & (transform != "none")):
        progress(0.0)
        known = known_values(table[:, column], weights)
        if transform == "ranks" or transformed is not None or needs_logarithm(*known):
            transforms[column] = Transform.fit(transform, *known)
    return transforms


def _forward(transforms: list[Transform], table: Floats) -> Floats:
    if all(transform.kind == "none" for transform in transforms):
        return table
    return np.column_stack([transform.forward(column) for transform, column in zip(transforms, table.T)])


def _filled(
    table: Floats, fills: Floats, imputer: Imputer | None, transforms: list[Transform], progress: Progress
) -> Floats:
    is_gap = np.isnan(table)
    if not is_gap.any():
        return table
    filled = np.where(is_gap, fills, table)
    if imputer is not None:
        rows = np.flatnonzero(is_gap.any(axis=1))
        estimates = imputer.estimates(_forward(transforms, table[rows]), lambda: progress(0.0))
        own_units = np.column_stack([transform.inverse(column) for transform, column in zip(transforms, estimates.T)])
        filled[rows] = np.where(is_gap[rows], own_units, table[rows])
    return filled
