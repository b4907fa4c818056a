"""The `profile` tool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..parameters.arguments import Arguments
from ..parameters.neighbours import NEIGHBOURHOOD, neighbour_settings
from ..parameters.outputs import CLUSTER_RESULTS, OUTPUT, OUTPUT_REPORT, REGION_OUTPUTS, output_settings
from ..parameters.regions import SIZE_FIELD
from ..parameters.values import FIELDS, GROUP_FIELD, INPUT, MEASURE, PREPARATION, input_layer, value_settings
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

GROUPED = replace(INPUT, help="The features with their groups: any layer, or a table. It is never changed.")
GROUPS = replace(
    GROUP_FIELD, label="Field with the groups", help="Numbers or names: districts, or another program's clusters."
)
DESCRIBING = replace(FIELDS, label="Fields to judge them by", help="Good groups are alike inside in these fields.")
GROUP_SIZE = replace(SIZE_FIELD, help="A field to add up for each group, such as population.")
OUTPUT_GROUPS = replace(
    OUTPUT, label="Groups", help="Every input feature with its group, its runner-up group and its margin."
)


class Profile(Tool):
    """Describes and scores groups that exist already, such as districts or another program's clusters.

    You get the same layers and report as from a clustering tool: what each group is like, how much of the variance
    the groups explain, their shapes, and which features would fit another group better.

    The report sets the groups beside as many of our regions, or of our clusters if the groups are not connected.
    """

    key = "profile"
    title = "Profile existing groups"
    group_key = "results"
    icon_name = "profile"
    keywords = "describe, evaluate, score, districts, zones, fit, compactness"
    parameters = (
        GROUPED,
        GROUPS,
        DESCRIBING,
        GROUP_SIZE,
        *(replace(parameter, advanced=True) for parameter in NEIGHBOURHOOD),
        *MEASURE,
        *PREPARATION,
        *(OUTPUT_GROUPS if output is OUTPUT else output for output in REGION_OUTPUTS),
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, neighbour_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        size_field, neighbours = given[GROUP_SIZE], neighbour_settings(given)
        study = pipeline.read_study(
            input_layer(given), value_settings(given), reporter, None, [size_field, neighbours.within], given[GROUPS]
        )
        result = pipeline.existing_groups(study, given[GROUPS], neighbours, pipeline.read_sizes(study, [size_field]))
        pipeline.publish_groups(result, output_settings(given), outputs)
