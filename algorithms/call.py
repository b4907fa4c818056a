"""One run of a tool: its parameter values, its log and its progress."""

from __future__ import annotations

from copy import copy
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsVectorLayer,
)

from ..core.progress import Progress
from .parameters.kinds import Given, Parameter, Source, Value


class Call:
    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        given: Given,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None = None,
    ) -> None:
        self.tool, self.given, self.context = tool, given, context
        self.feedback = feedback or QgsProcessingFeedback()
        self.warnings: list[str] = []
        self._values: dict[str, Any] = {}
        self._claimed = [0.0]  # in a list, so that copies share it

    def __getitem__(self, parameter: Parameter[Value]) -> Value:
        """The parameter's value; its default if this tool does not have it."""
        if parameter.name not in self._values:
            definition = self.tool.parameterDefinition(parameter.name)
            if definition is None:
                return parameter.default
            self._values[parameter.name] = parameter.read(definition, self.given, self.context)
        return self._values[parameter.name]

    def changed(self, values: dict[str, Any]) -> Call:
        """The same run with other values for some parameters, by name."""
        other = copy(self)
        other._values = {**self._values, **values}
        return other

    def layer(self, source: Source) -> QgsVectorLayer | None:
        """The whole layer behind a source, which may be a selection of it."""
        value = self.given.get(source.name)
        definition = self.tool.parameterDefinition(source.name)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        return QgsProcessingParameters.parameterAsVectorLayer(definition, {source.name: value}, self.context)

    def stage(self, title: str, share: float) -> Progress:
        """Start a stage that takes this share of the time that is left. Its callback raises on cancel."""
        start = self._claimed[0]
        length = (100 - start) * share
        self._claimed[0] += length
        self.feedback.setProgressText(title)

        def progress(done: float) -> None:
            self.check_cancelled()
            self.feedback.setProgress(max(start + length * done, self.feedback.progress()))

        progress(0.0)
        return progress

    def check_cancelled(self, done: float = 0.0) -> None:
        """A progress callback for work that has no place on the bar."""
        if self.feedback.isCanceled():
            raise QgsProcessingException("Cancelled. No output was kept.")

    def log(self, message: str) -> None:
        self.feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        """Tell the user in the log now, and again in the report."""
        if message not in self.warnings:
            self.warnings.append(message)
            self.feedback.pushWarning(message)
