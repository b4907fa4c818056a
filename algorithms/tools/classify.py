"""The `classify` tool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ... import core
from ...core.errors import ClusteringError
from ..parameters.arguments import Arguments
from ..parameters.kinds import File, Result, Text
from ..parameters.layers import Sink
from ..parameters.outputs import (
    ALL_DISTANCES,
    CHANGED_COUNT,
    CLUSTER_RESULTS,
    FIELD_NAME,
    OUTPUT,
    OUTPUT_CLUSTERS,
    OUTPUT_DISTANCE,
    OUTPUT_MODEL,
    OUTPUT_REPORT,
    output_settings,
)
from ..parameters.values import (
    DECIMAL_MARK,
    GROUP_FIELD,
    INPUT,
    LABEL_FIELD,
    NO_DATA,
    WEIGHT_FIELD,
    cell_settings,
    input_layer,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

NEW_FEATURES = replace(INPUT, help="The features to class: any layer, or a table. It is never changed.")
MODEL_FILE = File(
    "MODEL_FILE",
    "Model",
    "The Model output of k-means, PAM, a self-organising map, or hierarchical or divisive clustering.",
    file_filter=OUTPUT_MODEL.file_filter,
    optional=False,
)
FIELD_MAP = Text(
    "FIELD_MAP",
    "Field map, such as income16=income20; rent16=rent20",
    "For fields that have another name in this layer: the model's field, = and the layer's. The other way round "
    "works too, if it cannot be mistaken.",
)
EARLIER_CLASS = replace(
    GROUP_FIELD,
    label="Field with an earlier class",
    help="The numbers or names that this model, or the run that made it, gave before. With it you get the table and "
    "the map of who changed class.",
    optional=True,
)
REPORTED_WEIGHT = replace(
    WEIGHT_FIELD, help="A feature counts as this many features in the means and shares. It changes no class."
)
OUTPUT_CLASSES = replace(
    OUTPUT,
    label="Classes",
    help="Every input feature with its class, runner-up and margin, and UNUSUAL = 1 if it is farther from its class "
    "than the features that the class was made from. With an earlier class, CHANGED = 1 if that differs.",
)
OUTPUT_CHANGES = Sink(
    "OUTPUT_CHANGES",
    "Changes",
    "One dissolved feature for each move from an earlier class to a new one, with its size and means. Those that "
    "stayed are pale.",
    default=False,
)
UNUSUAL_COUNT = Result("UNUSUAL_COUNT", "Number of unusual features")


def field_map(given: Arguments) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for entry in filter(str.strip, given[FIELD_MAP].replace("\n", ";").split(";")):
        names = [name.strip().strip('"') for name in entry.split("=")]
        if len(names) != 2 or not all(names) or names[0] in pairs:
            raise ClusteringError(
                f"“{entry.strip()}” in the field map cannot be read. Write each of the model's fields once, then = and "
                "the layer's field, with semicolons between the pairs: income16=income20; rent16=rent20"
            )
        pairs[names[0]] = names[1]
    return pairs


def check_changes(given: Arguments) -> None:
    if given[OUTPUT_CHANGES] and not given[EARLIER_CLASS]:
        raise ClusteringError("The changes need the field with an earlier class. Choose it, or skip that output.")


class Classify(Tool):
    """Puts new features, or another year's values, into the classes of a saved model.

    The classes keep their numbers, names and colours, and the values are scaled as they were then, so two years can
    be compared. Save a model with the Model output of k-means, PAM, a self-organising map, or hierarchical or
    divisive clustering.

    Give a field with an earlier class to see who changed. A feature that is unlike all those that its class was made
    from gets the nearest class and UNUSUAL = 1.
    """

    key = "classify"
    title = "Classify with a saved model"
    group_key = "results"
    icon_name = "classify"
    keywords = "predict, assign, apply, typology, another year, change, transition"
    parameters = (
        NEW_FEATURES,
        MODEL_FILE,
        FIELD_MAP,
        EARLIER_CLASS,
        REPORTED_WEIGHT,
        NO_DATA,
        DECIMAL_MARK,
        FIELD_NAME,
        ALL_DISTANCES,
        LABEL_FIELD,
        OUTPUT_CLASSES,
        OUTPUT_CHANGES,
        replace(OUTPUT_DISTANCE, default=False),
        OUTPUT_CLUSTERS,
        OUTPUT_REPORT,
    )
    results = (*CLUSTER_RESULTS, UNUSUAL_COUNT, CHANGED_COUNT)
    checks = (field_map, check_changes, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        model, earlier_field = core.Model.load(given[MODEL_FILE]), given[EARLIER_CLASS]
        study = pipeline.read_for_model(
            input_layer(given),
            model,
            field_map(given),
            cell_settings(given),
            given[REPORTED_WEIGHT],
            earlier_field,
            reporter,
        )
        result, is_unusual = pipeline.classify(study, model)
        earlier = pipeline.read_earlier(result, earlier_field) if earlier_field else None
        pipeline.publish_classes(result, is_unusual, earlier, output_settings(given), outputs)
