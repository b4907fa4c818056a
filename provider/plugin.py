"""Adds our tools to Processing and the explorer to the desktop, and takes them out again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..algorithms.packages import require_scipy
from ..algorithms.tools.base import ICONS
from ..core.errors import ClusteringError
from .tools import Provider

if TYPE_CHECKING:
    from .explorer.panel import Explorer

MENU = "&Spatial Clustering"


class Plugin:
    def __init__(self, iface: Any = None) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self._action: QAction | None = None
        self._report_namer: QObject | None = None
        self.explorer: Explorer | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        from .results_viewer import ReportNamer  # only the desktop has the Processing plugin on its path by now

        self.initProcessing()
        self._report_namer = ReportNamer()
        self._action = QAction(QIcon(str(ICONS / "explore.svg")), "&Explore a hierarchy", self._iface.mainWindow())
        self._action.setObjectName("spatialClusteringExplore")
        self._action.setStatusTip("Try other numbers of clusters on the map")
        self._action.triggered.connect(lambda: self.explore())
        self._iface.addPluginToMenu(MENU, self._action)
        self._iface.addToolBarIcon(self._action)

    def explore(self) -> None:
        """The panel is imported only now, so that QGIS starts without numpy and SciPy."""
        try:
            require_scipy()
        except ClusteringError as error:
            self._iface.messageBar().pushCritical("Spatial Clustering", str(error))
            return
        if self.explorer is None:
            from .explorer.panel import Explorer

            self.explorer = Explorer(self._iface)
        self.explorer.open()

    def unload(self) -> None:
        if self.explorer is not None:
            self.explorer.close()
            self._iface.removeDockWidget(self.explorer)
            sip.delete(self.explorer)
            self.explorer = None
        if self._action is not None:
            self._iface.removePluginMenu(MENU, self._action)
            self._iface.removeToolBarIcon(self._action)
            sip.delete(self._action)
            self._action = None
        if self._report_namer is not None:
            sip.delete(self._report_namer)
            self._report_namer = None
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
