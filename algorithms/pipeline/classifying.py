"""Reads a layer as a saved model needs it, and gives each feature its class."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsWkbTypes

from ...core.arrays import Bools, Floats, Ints
from ...core.choices import Method
from ...core.errors import ClusteringError, FeatureError
from ...core.model import Model, ModelField
from ...core.preparation import Prepared, settle_gaps, with_directions, with_gaps_filled
from ...core.table import Table, Variable
from ...core.wording import counted, listed
from ..layers.features import HEADER_HINT, Features, field_index, read_features
from ..layers.ground import is_known, metres_in
from ..layers.places import Places
from ..layers.variables import read_categories, read_measurements, with_weights, without_totals
from ..reporter import Reporter
from ..results.clustering import Clustering
from ..results.study import Study
from ..settings import CellSettings, ValueSettings
from ..sources import Source
from .reading import with_places


def layer_fields(model: Model, source: Source, field_map: Mapping[str, str]) -> list[str]:
    """The layer's field for each of the model's. Either side of a pair may be the model's, if only one can be."""
    own = {field.name.strip().lower(): field.name for field in model.fields}
    names = {field.name: field.name for field in model.fields}
    is_swapped = not all(name.lower() in own for name in field_map)
    for pair in field_map.items():
        in_model, in_layer = pair[::-1] if is_swapped else pair
        if in_model.lower() not in own:
            stray = next(name for name in field_map if name.lower() not in own)
            raise ClusteringError(
                f"The field map names “{stray}”, which is no field of the model ({listed(list(names), 20)}). Write "
                "the model's field, = and the layer's, with semicolons between the pairs."
            )
        names[in_model if in_model in names else own[in_model.lower()]] = in_layer
    fields, found = source.features.fields(), []
    for in_model, in_layer in names.items():
        hint = f" Say in “Field map” (FIELD_MAP) which of them stands for the model's field: {in_model}=..."
        hint += HEADER_HINT * (source.features.wkbType() == QgsWkbTypes.Type.NoGeometry)
        found.append(fields.at(field_index(fields, in_layer, hint)).name())
    for twice in (name for name in found if found.count(name) > 1):
        raise ClusteringError(f"The layer's field “{twice}” stands for two of the model's. Correct the field map.")
    return found


def read_for_model(
    source: Source,
    model: Model,
    field_map: Mapping[str, str],
    cells: CellSettings,
    weight_field: str,
    earlier_field: str,
    reporter: Reporter,
) -> Study:
    """Nothing is fitted to the layer, so a feature's class does not depend on the other features."""
    names, fitted = layer_fields(model, source, field_map), model.preprocessor
    for field, name in zip(model.fields, names):
        if field.name != name:
            reporter.log(f"The layer's “{name}” stands for the model's “{field.name}”.")
    codes = filter(None, map(str.strip, model.reading.no_data.split(";")))
    cells = cells._replace(no_data=(*cells.no_data, *codes))
    kinds = [transform.kind for transform in fitted.transforms if transform.kind != "none"]
    transform = "none" if not kinds else "ranks" if "ranks" in kinds else "log"
    method = Method(model.reading.missing, fitted.scaling, fitted.embedding.distance, fitted.embedding.power, transform)
    values = ValueSettings(dict.fromkeys(names, 1.0), frozenset(), cells, method, weight_field)

    features = read_features(source, reporter, 0.3, [weight_field, earlier_field])
    places, progress = Places(features, reporter.check_cancelled), reporter.stage("Reading values", 0.1)
    table = Table.of([_read_field(features, *pair, cells, reporter) for pair in zip(names, model.fields)])
    if fitted.location:
        table = with_places(table, places, reporter, partial(_places_as_fitted, model, places))
    table = with_weights(without_totals(table, features, cells, reporter), features, values, reporter)
    try:
        table = settle_gaps(table, method.missing, reporter.warn)
    except FeatureError as error:
        raise ClusteringError(
            f"The model was made to stop at missing values, and {features.mention(error.row)} has one. Fill it in, or "
            "make the model again with another setting for “Missing values”."
        ) from error
    if not len(table):
        raise ClusteringError("No feature has all the values that the model needs. The log names the empty fields.")
    if table.weights is not None and not table.weights.any():
        raise ClusteringError(f"The weight field “{weight_field}” is 0 for every feature. Choose another, or none.")
    table = with_directions(with_gaps_filled(table, fitted, progress), fitted, reporter.warn, least=1)
    return Study(features, places, values, Prepared.of(table, method, fitted), reporter)


def classify(study: Study, model: Model) -> tuple[Clustering, Bools]:
    """The classes, and which features are unusual."""
    labels = model.labels(study.space, study.reporter.stage("Classifying", 0.1))
    result = Clustering(
        study,
        f"Classes of a saved model ({model.method})" if model.method else "Classes of a saved model",
        labels,
        short_method="saved model",
        own_noun="class",
        centres=model.centres,
        classes=[each.number for each in model.classes],
        given_names=[each.name for each in model.classes],
        given_colours=[each.colour for each in model.classes],
    )
    is_unusual = model.is_unusual(labels, result.margins.own_distance)
    for variable, field in zip(study.table.variables, model.fields):
        if field.categories:
            is_unusual |= variable.values >= len(field.categories)
    if is_unusual.mean() > 0.5:
        study.reporter.warn(
            f"{is_unusual.mean():.0%} of the features are unlike any that the model was made from. Check that the "
            "fields are the right ones, and in the same units."
        )
    return result, is_unusual


def _read_field(features: Features, name: str, field: ModelField, cells: CellSettings, reporter: Reporter) -> Variable:
    if field.categories is None:
        return Variable(name, 1.0, read_measurements(features, name, cells, reporter))
    codes, found = read_categories(features, name, cells)
    if new := [category for category in found if category not in field.categories]:
        reporter.warn(
            f"“{name}” has {counted(len(new), 'value')} that the model does not know: {listed(new)}. Those features "
            "are classed by their other fields, and have UNUSUAL = 1."
        )
    categories = [*field.categories, *new]
    positions = {category: position for position, category in enumerate(categories)}
    return Variable(name, 1.0, np.array([*map(positions.get, found), np.nan])[codes], categories)


def _places_as_fitted(model: Model, places: Places, rows: Ints) -> Floats:
    features, anchors = places.features, places.anchors()[rows]
    if not model.reading.crs:
        return anchors
    crs, context = QgsCoordinateReferenceSystem.fromWkt(model.reading.crs), features.source.transform_context
    if not is_known(features.crs) or not crs.isValid():
        raise ClusteringError(
            "The model gives location a weight, so it and the layer both need a CRS. Give the layer its true one with "
            "Assign Projection, or make the model again."
        )
    dimensions = len(model.preprocessor.location.origin) if model.preprocessor.location else 2
    metres = metres_in(anchors, QgsCoordinateTransform(features.crs, crs, context), context, dimensions)
    for row in rows[~np.isfinite(metres).all(axis=1)][:1]:
        raise ClusteringError(f"The model's CRS has no place for {features.mention(row)}. Check the layer's CRS.")
    return metres
