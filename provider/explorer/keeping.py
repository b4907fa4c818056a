"""Runs `cuttree` on a cut as its dialog would: with an entry in the history, and the report in the Results Viewer."""

from __future__ import annotations

import time
from importlib import import_module
from typing import Any

from processing.core.ProcessingResults import resultsList
from processing.tools.dataobjects import createContext
from qgis import gui
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessing,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)

from ...algorithms.parameters.names import as_list
from ...algorithms.pipeline.exploring import Cut


class Keeping:
    """Only `run` is for another thread."""

    def __init__(self, layer: QgsVectorLayer, cut: Cut) -> None:
        self._layer, self.feedback = layer, QgsProcessingFeedback(False)
        self._context = createContext(self.feedback)
        self._tool = QgsApplication.processingRegistry().createAlgorithmById("spatialclustering:cuttree")
        self._parameters = {
            "INPUT": layer.id(),
            "CLUSTERS": cut.result.count,
            "NAMES": as_list(cut.typed_names),
            "COLOURS": as_list(cut.result.legend.colours),
            "OUTPUT": QgsProcessing.TEMPORARY_OUTPUT,
            "OUTPUT_REPORT": QgsProcessing.TEMPORARY_OUTPUT,
        }
        self._tool.prepare(self._parameters, self._context, self.feedback)

    def run(self) -> dict[str, Any]:
        return self._tool.runPrepared(self._parameters, self._context, self.feedback)

    def finish(self) -> QgsVectorLayer:
        """Adds the new layer to the project, just above the explored one, and returns it."""
        self._add_to_history()
        results = self._tool.postProcess(self._context, self.feedback)
        project = QgsProject.instance()
        layer = project.addMapLayer(self._context.takeResultLayer(results["OUTPUT"]), False)
        explored = project.layerTreeRoot().findLayer(self._layer)
        group = project.layerTreeRoot() if explored is None else explored.parent()
        group.insertLayer(0 if explored is None else group.children().index(explored), layer)
        if report := results.get("OUTPUT_REPORT"):
            resultsList.addResult(icon=self._tool.icon(), name="Report", timestamp=time.localtime(), result=report)
        return layer

    def _add_to_history(self) -> None:
        command = self._tool.asPythonCommand(self._parameters, self._context)
        if Qgis.QGIS_VERSION_INT < 32400:
            import_module("processing.core.ProcessingLog").ProcessingLog.addToLog(command)
            return
        parameters = self._tool.asMap(self._parameters, self._context)
        entry = {"python_command": command, "algorithm_id": self._tool.id(), "parameters": parameters}
        gui.QgsGui.historyProviderRegistry().addEntry("processing", entry)
