"""The `divisive` tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters.arguments import Arguments
from ..parameters.hierarchy import CUTTING, cut_settings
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


class Divisive(Tool):
    """Groups features with similar values by splitting from the top down.

    All features start in one cluster. The cluster with the largest diameter is split round its most deviant member,
    again and again. The first splits follow the broad structure of the data. A height in the tree is the diameter of
    the cluster that was split.

    The time grows with the square of the number of features, so large layers are refused: use “Hierarchical
    clustering” for them.
    """

    key = "divisive"
    title = "Divisive clustering (DIANA)"
    group_key = "classes"
    icon_name = "tree"
    keywords = "top-down, dendrogram, diana"
    parameters = (
        INPUT,
        FIELDS,
        CLUSTERS,
        *CUTTING,
        *MEASURE,
        *PREPARATION,
        *CLUSTER_OUTPUTS,
        OUTPUT_TREE,
        OUTPUT_MODEL,
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, cut_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        study = pipeline.read_study(input_layer(given), value_settings(given), reporter)
        cut, output = cut_settings(given), output_settings(given)
        pipeline.check_cut(study, cut, output)
        tree = pipeline.grow_tree(study, linkage=None)
        pipeline.publish(pipeline.cut_tree(study, tree, None, cut), output, outputs)
