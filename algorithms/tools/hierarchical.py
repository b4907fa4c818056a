"""The `hierarchical` tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters.arguments import Arguments
from ..parameters.hierarchy import CUTTING, LINKAGE, check_linkage, cut_settings
from ..parameters.outputs import (
    CLUSTER_OUTPUTS,
    CLUSTER_RESULTS,
    OUTPUT_MODEL,
    OUTPUT_REPORT,
    OUTPUT_TREE,
    output_settings,
)
from ..parameters.values import (
    CLUSTERS,
    FIELDS,
    INPUT,
    MEASURE,
    PREPARATION,
    input_layer,
    value_settings,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs


class Hierarchical(Tool):
    """Groups features with similar values, wherever they lie, by merging from the bottom up.

    Each feature starts as a cluster of its own. The two clusters that are most alike merge, again and again, and the
    resulting tree is cut. The report draws the dendrogram. Tables without geometry work too.

    For clusters that are connected on the map, use “Spatial hierarchical clustering”.
    """

    key = "hierarchical"
    title = "Hierarchical clustering"
    group_key = "classes"
    icon_name = "tree"
    keywords = "agglomerative, dendrogram, ward, linkage"
    parameters = (
        INPUT,
        FIELDS,
        CLUSTERS,
        LINKAGE,
        *CUTTING,
        *MEASURE,
        *PREPARATION,
        *CLUSTER_OUTPUTS,
        OUTPUT_TREE,
        OUTPUT_MODEL,
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, check_linkage, cut_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        study = pipeline.read_study(input_layer(given), value_settings(given), reporter)
        cut, output = cut_settings(given), output_settings(given)
        pipeline.check_cut(study, cut, output)
        tree = pipeline.grow_tree(study, given[LINKAGE])
        pipeline.publish(pipeline.cut_tree(study, tree, given[LINKAGE], cut), output, outputs)
