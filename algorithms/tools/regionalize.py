"""The `regionalize` tool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import ClusteringError
from ..parameters.arguments import Arguments
from ..parameters.kinds import Number
from ..parameters.neighbours import (
    FOLDED_NEIGHBOURHOOD,
    neighbour_settings,
)
from ..parameters.outputs import (
    CLUSTER_RESULTS,
    OUTPUT_REPORT,
    REGION_OUTPUTS,
    output_settings,
)
from ..parameters.regions import COMPACTNESS, MIN_SIZE, SIZE_FIELD
from ..parameters.values import (
    CLUSTERS,
    FIELDS,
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

REGIONS = replace(
    CLUSTERS,
    label="Number of regions (0 chooses it)",
    help="With 0: as many as the minimum size allows, else as few as the maximum allows, else the number that fits "
    "best.",
)
MAX_SIZE = Number("MAX_SIZE", "Maximum size (0 for none)", "No region is larger than this.", default=0.0)


def check_bounds(given: Arguments) -> None:
    if 0 < given[MAX_SIZE] < given[MIN_SIZE]:
        raise ClusteringError(
            f"The minimum size, {given[MIN_SIZE]:,.15g}, is above the maximum, {given[MAX_SIZE]:,.15g}. Swap or change "
            "them."
        )


class Regionalize(Tool):
    """Finds connected regions that are alike inside and tidy in shape, within a minimum and a maximum size.

    It starts from spatial hierarchical clustering and moves the borders, weighing how well the regions fit the values
    against how long their borders are. The compactness sets that balance.

    Size is the number of features, or the sum of a field such as population. The bounds are met, or the run stops
    and says why.

    With 0 regions and a minimum size you get as many regions as fit; with only a maximum, as few; with neither, the
    number that separates them best.
    """

    key = "regionalize"
    title = "Regionalize"
    group_key = "regions"
    icon_name = "bounds"
    keywords = "regions, districts, zones, max-p, azp, compact, population"
    parameters = (
        SPATIAL_INPUT,
        FIELDS,
        REGIONS,
        COMPACTNESS,
        SIZE_FIELD,
        MIN_SIZE,
        MAX_SIZE,
        *FOLDED_NEIGHBOURHOOD,
        *PREPARATION,
        SEED,
        *REGION_OUTPUTS,
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, check_bounds, neighbour_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        size_field, bounds, output = given[SIZE_FIELD], (given[MIN_SIZE], given[MAX_SIZE]), output_settings(given)
        study = pipeline.read_study(
            input_layer(given), value_settings(given), reporter, neighbour_settings(given), [size_field]
        )
        pipeline.check_count(study, given[REGIONS], output)
        sizes = pipeline.read_sizes(study, [size_field])
        result = pipeline.search_regions(study, given[REGIONS], sizes, bounds, given[COMPACTNESS], given[SEED])
        pipeline.publish(result, output, outputs)
