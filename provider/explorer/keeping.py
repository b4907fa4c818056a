"""Runs `cuttree` on a cut as its dialog would: with an entry in the history, and the report in the Results Viewer."""

from __future__ import annotations

import time
from importlib import import_module
from typing import Any

from processing.core.ProcessingResults import resultsList
from processing.gui.Postprocessing import handleAlgorithmResults
from processing.tools.dataobjects import createContext
from qgis import gui
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessing,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)

from ...algorithms.parameters.names import as_list
from ...algorithms.pipeline.exploring import Cut


class Keeping:
    """Only `run` is for another thread."""

    def __init__(self, layer: QgsVectorLayer, cut: Cut) -> None:
        self.feedback = QgsProcessingFeedback(False)
        self._context = createContext(self.feedback)
        self._tool = QgsApplication.processingRegistry().createAlgorithmById("spatialclustering:cuttree")
        self._parameters = {
            "INPUT": layer.id(),
            "CLUSTERS": cut.result.count,
            "NAMES": as_list(cut.typed_names),
            "COLOURS": as_list(cut.result.legend.colours),
            "OUTPUT": QgsProcessingOutputLayerDefinition(QgsProcessing.TEMPORARY_OUTPUT, QgsProject.instance()),
            "OUTPUT_REPORT": QgsProcessing.TEMPORARY_OUTPUT,
        }
        self._tool.prepare(self._parameters, self._context, self.feedback)

    def run(self) -> dict[str, Any]:
        return self._tool.runPrepared(self._parameters, self._context, self.feedback)

    def finish(self) -> QgsVectorLayer:
        """Adds the new layer to the project, and returns it."""
        self._add_to_history()
        results = self._tool.postProcess(self._context, self.feedback)
        layer = self._context.getMapLayer(results["OUTPUT"])
        handleAlgorithmResults(self._tool, self._context, self.feedback)
        if report := results.get("OUTPUT_REPORT"):
            resultsList.addResult(icon=self._tool.icon(), name=layer.name(), timestamp=time.localtime(), result=report)
        return layer

    def _add_to_history(self) -> None:
        command = self._tool.asPythonCommand(self._parameters, self._context)
        if Qgis.QGIS_VERSION_INT < 32400:
            import_module("processing.core.ProcessingLog").ProcessingLog.addToLog(command)
            return
        parameters = self._tool.asMap(self._parameters, self._context)
        entry = {"python_command": command, "algorithm_id": self._tool.id(), "parameters": parameters}
        gui.QgsGui.historyProviderRegistry().addEntry("processing", entry)
