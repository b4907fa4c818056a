"""The `smooth` tool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ... import core
from ..parameters.arguments import Arguments
from ..parameters.neighbours import FOLDED_NEIGHBOURHOOD, neighbour_settings
from ..parameters.outputs import (
    CHANGED_COUNT,
    CLUSTER_RESULTS,
    OUTPUT,
    OUTPUT_REPORT,
    REGION_OUTPUTS,
    output_settings,
)
from ..parameters.regions import COMPACTNESS, MIN_SIZE, SIZE_FIELD
from ..parameters.values import (
    FIELDS,
    GROUP_FIELD,
    PREPARATION,
    SEED,
    SPATIAL_INPUT,
    input_layer,
    value_settings,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

VALUES = replace(
    FIELDS, label="Fields that the classes were made from", help="Features move where that costs least fit."
)
LEAST_PATCH = replace(MIN_SIZE, label="Smallest patch (0 for none)", help="No connected patch of a class is smaller.")
PATCH_SIZE = replace(SIZE_FIELD, help="A patch's size is the sum of this field. Without it, each feature counts as 1.")
OUTPUT_SMOOTHED = replace(
    OUTPUT, label="Smoothed classes", help="Every input feature with its new class, and CHANGED = 1 if that differs."
)


class Smooth(Tool):
    """Removes the speckle from a classification, at the least loss of fit.

    A feature joins its neighbours' class where the shorter border is worth more than the difference in its values. A
    class may still occur in several patches, such as the management zones of a field, and no patch is smaller than
    the size that you set.

    Run “K-means clustering” or any other classification first.
    """

    key = "smooth"
    title = "Smooth classes"
    group_key = "results"
    icon_name = "smooth"
    keywords = "speckle, sieve, majority, management zones, patches, minimum mapping unit"
    parameters = (
        SPATIAL_INPUT,
        GROUP_FIELD,
        VALUES,
        COMPACTNESS,
        LEAST_PATCH,
        PATCH_SIZE,
        *FOLDED_NEIGHBOURHOOD,
        *PREPARATION,
        SEED,
        *(OUTPUT_SMOOTHED if output is OUTPUT else output for output in REGION_OUTPUTS),
        OUTPUT_REPORT,
    )
    results = (*CLUSTER_RESULTS, CHANGED_COUNT)
    checks = (value_settings, neighbour_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        size_field, group_field = given[PATCH_SIZE], given[GROUP_FIELD]
        study = pipeline.read_study(
            input_layer(given), value_settings(given), reporter, neighbour_settings(given), [size_field], group_field
        )
        before, classes = pipeline.read_classes(study, group_field)
        sizes = pipeline.read_sizes(study, [size_field])
        with study.naming_features():
            after = core.smooth(
                study.space.points,
                study.graph,
                before,
                compactness=given[COMPACTNESS],
                min_size=given[LEAST_PATCH],
                sizes=sizes.get(size_field),
                border_lengths=study.border_lengths(of_cells_too=True),
                sample_weight=study.weights,
                seed=given[SEED],
                progress=reporter.stage("Smoothing", 0.6),
            ).labels
        result = pipeline.Clustering(
            study,
            f"Classes of {study.title_of(group_field)}, smoothed",
            after,
            short_method="smoothed",
            own_noun="class",
            size_fields=sizes,
            bounds=(given[LEAST_PATCH], 0.0),
            classes=classes,
            is_connected=False,
        )
        pipeline.publish_smoothing(result, before, after, output_settings(given), outputs)
