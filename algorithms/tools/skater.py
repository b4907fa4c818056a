"""The `skater` tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.choices import SKATER_METHODS
from ..parameters.arguments import Arguments
from ..parameters.kinds import Choice
from ..parameters.neighbours import FOLDED_NEIGHBOURHOOD, neighbour_settings
from ..parameters.outputs import (
    CLUSTER_RESULTS,
    OUTPUT_REPORT,
    REGION_OUTPUTS,
    output_settings,
)
from ..parameters.regions import MIN_SIZE, SIZE_FIELD
from ..parameters.values import (
    CLUSTERS,
    FIELDS,
    PREPARATION,
    SPATIAL_INPUT,
    input_layer,
    value_settings,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

METHOD = Choice(
    "METHOD",
    "Method",
    "SKATER cuts the minimum spanning tree of the links. REDCAP cuts the tree of a full-order hierarchy.",
    options=SKATER_METHODS,
)


class Skater(Tool):
    """Makes connected regions by SKATER or REDCAP, exactly as published.

    Both join the neighbours in a tree, and then remove, one after another, the link whose removal makes the regions
    most alike inside. Use them for work that must cite a method: Assunção and others (2006) for SKATER; Guo (2008),
    and Guo and Wang (2011), for REDCAP.

    “Regionalize” usually fits better, with tidier shapes.
    """

    key = "skater"
    title = "SKATER and REDCAP"
    group_key = "regions"
    icon_name = "skater"
    keywords = "regions, spanning tree, geoda, spatially constrained multivariate"
    parameters = (
        SPATIAL_INPUT,
        FIELDS,
        CLUSTERS,
        METHOD,
        SIZE_FIELD,
        MIN_SIZE,
        *FOLDED_NEIGHBOURHOOD,
        *PREPARATION,
        *REGION_OUTPUTS,
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, neighbour_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        size_field, output = given[SIZE_FIELD], output_settings(given)
        study = pipeline.read_study(
            input_layer(given), value_settings(given), reporter, neighbour_settings(given), [size_field]
        )
        pipeline.check_count(study, given[CLUSTERS], output)
        sizes = pipeline.read_sizes(study, [size_field])
        result = pipeline.cut_spanning_tree(study, given[METHOD], given[CLUSTERS], sizes, given[MIN_SIZE])
        pipeline.publish(result, output, outputs)
