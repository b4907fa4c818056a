"""What all tools share: the declaration, the checks before a run, and turning our errors into QGIS's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtGui import QIcon

from ..core.errors import ClusteringError
from .call import Call
from .parameters.kinds import Given, Parameter, Result
from .parameters.outputs import OUTPUT_REPORT

if TYPE_CHECKING:
    from .layers.outputs import Outputs

ICONS = Path(__file__).resolve().parents[1] / "icons"
GROUPS = {"regions": "Connected regions", "classes": "Unconstrained clusters", "results": "Work with results"}
NO_SCIPY = (
    "Spatial Clustering needs the Python package SciPy, which this QGIS lacks. Install it and restart QGIS. "
    "Windows: add python3-scipy in the OSGeo4W setup. Debian and Ubuntu: apt install python3-scipy. "
    "Conda: conda install scipy. Flatpak: flatpak run --command=pip3 org.qgis.qgis install --user scipy."
)


class Tool(QgsProcessingAlgorithm):
    """A subclass sets the attributes below and defines `work`. Its docstring is its help."""

    key: str
    title: str
    group_key: str
    icon_name: str
    keywords: str
    parameters: Sequence[Parameter[Any]]
    results: Sequence[Result] = ()
    checks: Sequence[Callable[[Call], None]] = ()

    def work(self, call: Call, outputs: Outputs) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return self.title

    def groupId(self) -> str:
        return self.group_key

    def group(self) -> str:
        return GROUPS[self.group_key]

    def tags(self) -> list[str]:
        return ["cluster", *self.keywords.split(", ")]

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.icon_name}.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def shortDescription(self) -> str:
        return self.shortHelpString().partition("\n")[0]

    def shortHelpString(self) -> str:
        return "\n".join(" ".join(paragraph.split()) for paragraph in (self.__doc__ or "").split("\n\n"))

    def createInstance(self) -> Tool:
        return type(self)()

    def initAlgorithm(self, configuration: object = None) -> None:
        for parameter in self.parameters:
            self.addParameter(parameter.declare())
        for result in self.results:
            self.addOutput(result.declare())

    def checkParameterValues(self, parameters: Given, context: QgsProcessingContext) -> tuple[bool, str]:
        accepted, message = super().checkParameterValues(parameters, context)
        if accepted:
            try:
                self._check(Call(self, parameters, context))
            except ClusteringError as error:
                return False, str(error)
        return accepted, message

    def processAlgorithm(
        self, parameters: Given, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        try:
            return self._run(Call(self, parameters, context, feedback))
        except (ClusteringError, QgsProcessingException) as error:
            message = str(error)
        except MemoryError:
            message = (
                "There is not enough free memory for this run. Close other programs, or use fewer features or fields."
            )
        # QGIS never frees an exception that it catches, so this one must not lead to the features that were read.
        raise QgsProcessingException(message)

    def _run(self, call: Call) -> dict[str, Any]:
        self._check(call)  # models run their steps without checkParameterValues
        from .layers.outputs import Outputs

        with Outputs(call, self.parameters) as outputs:
            self.work(call, outputs)
        call.feedback.setProgress(100)
        self._outputs = outputs
        return outputs.results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        # Layers may be styled only here, on the thread that owns them.
        return self._outputs.apply_styles(context, feedback)

    def _check(self, call: Call) -> None:
        if find_spec("scipy") is None:
            raise ClusteringError(NO_SCIPY)
        for package in ("jinja2", "plotly") if OUTPUT_REPORT in self.parameters and call[OUTPUT_REPORT] else ():
            if find_spec(package) is None:
                raise ClusteringError(
                    f"The report needs the Python package {package}, which this QGIS lacks. Install it, or skip the "
                    "report."
                )
        for check in self.checks:
            check(call)
