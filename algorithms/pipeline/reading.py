"""From a layer to a study."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core.arrays import Bools, Floats, Ints
from ...core.errors import ClusteringError, FeatureError
from ...core.preparation import prepare
from ...core.table import Table
from ...core.wording import counted
from ..layers.features import read_features
from ..layers.places import Places
from ..layers.restrictions import read_restrictions
from ..layers.variables import read_categories, read_measurements, read_table, with_weights, without_totals
from ..reporter import Reporter
from ..results.study import Study
from ..settings import NeighbourSettings, ValueSettings
from ..sources import Source
from .linking import check_slivers, link_features, linkable, report_neighbours


def read_study(
    source: Source,
    values: ValueSettings,
    reporter: Reporter,
    neighbours: NeighbourSettings | None = None,
    other_fields: Sequence[str] = (),
    class_field: str = "",
) -> Study:
    """`other_fields` are read later, and checked now. Features without a value in `class_field` are left out."""
    needed = [
        *values.field_weights,
        values.weight_field,
        *other_fields,
        class_field,
        neighbours.within if neighbours else "",
    ]
    features = read_features(source, reporter, 0.15, needed)
    places, table = Places(features, reporter.check_cancelled), read_table(features, values, reporter)
    if neighbours:
        table = without_unplaced(table, linkable(places, neighbours), reporter)
    if values.method.location_weight:
        table = with_places(table, places, reporter)
    if class_field:
        is_classless = read_categories(features, class_field, values.cells)[0][table.rows] < 0
        if is_classless.all():
            raise ClusteringError(f"The field “{class_field}” is empty. Choose the field that holds the classes.")
        table = table.without(is_classless, lambda row: f"no class in {class_field}")
    table = with_weights(without_totals(table, features, values.cells, reporter), features, values, reporter)
    study = prepare_study(places, table, values, reporter, neighbours)
    del table  # the study has its own, sorted
    return linked(study, neighbours) if neighbours else study


def without_unplaced(table: Table, is_placed: Bools, reporter: Reporter) -> Table:
    is_lost = ~is_placed[table.rows]
    if is_lost.any():
        reporter.warn(f"Left out for having no geometry: {counted(int(is_lost.sum()), 'feature')}.")
    return table.without(is_lost, lambda row: "no geometry")


def with_places(
    table: Table, places: Places, reporter: Reporter, in_metres: Callable[[Ints], Floats] | None = None
) -> Table:
    if not places.located.any():
        raise ClusteringError(
            f"The layer “{places.features.layer_name}” has no geometry, so location cannot have a weight. Choose a "
            "layer with geometry, or cluster without that weight (LOCATION_WEIGHT)."
        )
    table = without_unplaced(table, places.located, reporter)
    return replace(table, places=(in_metres or places.anchors_in_metres)(table.rows))


def prepare_study(
    places: Places, table: Table, values: ValueSettings, reporter: Reporter, neighbours: NeighbourSettings | None
) -> Study:
    features, method = places.features, values.method
    if method.distance != "minkowski":
        reporter.idle("POWER", "it is for Minkowski distance")
    if method.distance in ("gower", "mahalanobis"):
        names = "SCALING" if method.distance == "gower" else "SCALING FIELD_WEIGHTS"
        reporter.idle(names, f"{method.distance.capitalize()} distance scales the fields itself")
    # Features alike in values and place may still differ in their links or sizes.
    tie_breakers = [features.boxes, features.content_ranks] if neighbours else [features.boxes]
    try:
        prepared = prepare(table, method, tie_breakers, reporter.warn, reporter.check_cancelled)
    except FeatureError as error:
        raise ClusteringError(error.naming(features.mention(error.row))) from error
    study = Study(features, places, values, prepared, reporter)
    if method.transform == "none":
        reporter.idle("TRANSFORM_FIELDS", "no transform is chosen")
    elif not prepared.transformed_fields:
        reporter.warn("No field is transformed, since none is strongly skewed to the right. Name them to insist.")
    for remark in study.preparation():
        reporter.log(remark)
    return study


def linked(study: Study, settings: NeighbourSettings) -> Study:
    restrictions = read_restrictions(study.places, settings, study.reporter)
    progress = study.reporter.stage("Finding neighbours", 0.15)
    neighbourhood = link_features(study.places, study.table.rows, settings, restrictions, progress, study.space.points)
    check_slivers(neighbourhood)
    report_neighbours(neighbourhood, study.reporter)
    if neighbourhood.settings.rule != "file":
        study.reporter.idle("ID_FIELD", "it is for a weights file")
    return replace(study, neighbourhood=neighbourhood)


def read_sizes(study: Study, names: Sequence[str]) -> dict[str, Floats]:
    """What each feature adds to the size of a region, for each of the fields that is set."""
    sizes = {}
    for name in filter(None, names):
        sizes[name] = read_measurements(study.features, name, study.settings.cells, study.reporter)[study.table.rows]
        if len(unusable := study.table.rows[~(sizes[name] >= 0)]):
            raise ClusteringError(
                f"The size field “{name}” is empty or negative in {len(unusable):,} of the features, first in "
                f"{study.features.mention(int(unusable.min()))}. Fill it in, with 0 where there is nothing."
            )
    return sizes


def read_classes(study: Study, name: str) -> tuple[Ints, list[int] | list[str]]:
    """Each feature's position in the list of classes, and that list: whole numbers if the field holds such."""
    codes, classes = read_categories(study.features, name, study.settings.cells)
    is_whole = study.features.field(name).isNumeric() and all(text.lstrip("-").isdigit() for text in classes)
    return codes[study.table.rows], list(map(int, classes)) if is_whole else classes
