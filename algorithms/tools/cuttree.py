"""The `cuttree` tool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from qgis.core import QgsProject

from ..parameters.arguments import Arguments
from ..parameters.hierarchy import CUT, THRESHOLD, cut_settings
from ..parameters.layers import ANY_LAYER, OptionalInput
from ..parameters.names import COLOURS, NAMES, given_colours, given_names
from ..parameters.outputs import (
    CLUSTER_RESULTS,
    OUTPUT_REPORT,
    REGION_OUTPUTS,
    output_settings,
)
from ..parameters.values import (
    CLUSTERS,
    INPUT,
    input_layer,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

CLUSTERED = replace(
    INPUT, label="Clustered layer", help="The Clusters output of a hierarchical tool, with all its features and fields."
)
TREE = OptionalInput(
    "TREE",
    "Its tree, if the layer is from version 0.1.0",
    "The Tree output of the same run. Without it, the tree comes from the layer's own fields: that of its latest run.",
    kinds=(ANY_LAYER,),
)


class CutTree(Tool):
    """Cuts a hierarchy again in another place, without clustering again.

    Give it the clustered layer of a hierarchical tool, which may have been saved and reopened. The clusters are the
    same as those of a fresh run with this cut, and go into new fields beside the earlier ones.

    To see each cut on the map before you keep one, choose Plugins > Spatial Clustering > Explore a hierarchy.
    """

    key = "cuttree"
    title = "Cut a saved tree"
    group_key = "results"
    icon_name = "cut"
    keywords = "dendrogram, recut, hierarchy"
    parameters = (CLUSTERED, TREE, CUT, CLUSTERS, THRESHOLD, NAMES, COLOURS, *REGION_OUTPUTS, OUTPUT_REPORT)
    results = CLUSTER_RESULTS
    checks = (cut_settings, given_names, given_colours, output_settings)

    def createCustomParametersWidget(self, parent: object = None) -> None:
        """QGIS asks just before it opens the usual dialog, which would start with the active layer, whatever it is."""
        from qgis.utils import iface

        from ..layers.hierarchies import clustered_layer, has, holds_tree, layers_that

        project, active = QgsProject.instance(), iface and iface.activeLayer()
        if (layer := clustered_layer(project, active)) is None:
            return
        self.parameterDefinition(CLUSTERED.name).setGuiDefaultValueOverride(layer.id())
        if not holds_tree(layer.fields()) and (trees := layers_that(has("RECIPE"), project, active)):
            self.parameterDefinition(TREE.name).setGuiDefaultValueOverride(trees[0].id())

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from .. import pipeline

        study, tree, linkage, *_ = pipeline.reopen_tree(input_layer(given), given[TREE], reporter)
        cut, output = cut_settings(given), output_settings(given)
        pipeline.check_cut(study, cut, output)
        result = pipeline.cut_tree(study, tree, linkage, cut)
        pipeline.publish(pipeline.with_names(result, given_names(given), given_colours(given)), output, outputs)
