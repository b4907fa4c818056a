"""The dock: chooses a layer, opens its tree, keeps a cut, and lets go when the layer changes or goes."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDockWidget,
    QFrame,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ...algorithms.layers.hierarchies import clustered_layer, holds_tree, layers_that
from ...algorithms.pipeline.exploring import Exploration, TypedNames
from ...algorithms.reporter import Reporter
from ...algorithms.sources import describe_source
from .job import JobBar
from .view import TreeView, plain_label

PROCESSING_DOCKS = ("ProcessingToolbox", "ResultsViewer")
NO_LAYER = (
    "Run “Spatial hierarchical clustering”, “Hierarchical clustering” or “Divisive clustering” from the Processing "
    "Toolbox, or add a layer that one of them has made. You can then try other numbers of clusters here."
)


class Explorer(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("Explore a hierarchy", iface.mainWindow())
        self._iface = iface
        self.setObjectName("spatialClusteringExplorer")
        self.layer: QgsVectorLayer | None = None
        self.view: TreeView | None = None
        self._is_open = False
        self._left_at: dict[str, tuple[int, TypedNames]] = {}  # the count and names of each layer, by its id
        self._kept: list[str] = []  # the ids of new layers that still cover the explored one
        # Layers come and go in batches, and are listed only after the project has announced them.
        self._listing = QTimer(self, singleShot=True, timeout=self._list_layers)

        self.layers = QComboBox(accessibleName="Clustered layer")
        self.layers.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.message, self.job, self.retry_button = plain_label(), JobBar(), QPushButton("&Read the layer again")
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # On a small screen the panel scrolls, and does not push the window beyond the edge.
        self.setWidget(QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame))
        self.widget().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.widget().setWidget(QWidget())
        self._column = QVBoxLayout(self.widget().widget())
        self._column.setContentsMargins(6, 4, 6, 6)
        for widget in (self.layers, self.message, self.retry_button, self.job):
            self._column.addWidget(widget)
        self._column.addStretch()
        self.widget().setMinimumWidth(20 * self.fontMetrics().height())

        project = QgsProject.instance()
        self.layers.activated.connect(self._choose)
        self.retry_button.clicked.connect(lambda: self._explore(self.layer))
        self.job.failed.connect(self._say)
        self.job.cancelled.connect(lambda: self._say("Cancelled."))
        project.layersWillBeRemoved.connect(self._before_removal)
        root = project.layerTreeRoot()
        for changed in (root.addedChildren, root.removedChildren, root.nameChanged):
            changed.connect(self._list_soon)
        self._dock()

    def open(self) -> None:
        """On the active layer, if that came from a hierarchy; otherwise on the topmost layer that did."""
        active = self._iface.activeLayer()
        self._is_open, layer = True, clustered_layer(QgsProject.instance(), active)
        self.setUserVisible(True)
        if self.layer is None or (layer is active and layer is not self.layer):
            self._explore(layer)

    def showEvent(self, event: object) -> None:
        """View > Panels shows the dock too."""
        super().showEvent(event)
        if not self._is_open:
            self.open()

    def closeEvent(self, event: object) -> None:
        self._is_open = False
        self._explore(None)
        super().closeEvent(event)

    def _dock(self) -> None:
        """As a tab beside Processing's two panels, which are open after a run and would leave too little room."""
        window, line = self._iface.mainWindow(), self.fontMetrics().height()
        right = Qt.DockWidgetArea.RightDockWidgetArea
        self._iface.addDockWidget(right, self)
        for dock in window.findChildren(QDockWidget):
            if dock.objectName() in PROCESSING_DOCKS and window.dockWidgetArea(dock) == right and not dock.isFloating():
                window.tabifyDockWidget(self, dock)
        window.resizeDocks([self], [min(36 * line, 2 * window.width() // 5)], Qt.Orientation.Horizontal)
        window.resizeDocks([self], [window.height()], Qt.Orientation.Vertical)

    def _choose(self) -> None:
        if (layer := QgsProject.instance().mapLayer(self.layers.currentData())) is not self.layer:
            self._explore(layer)

    def _list_soon(self) -> None:
        if self._is_open:
            self._listing.start()

    def _list_layers(self) -> None:
        layers = layers_that(holds_tree, QgsProject.instance())
        self.layers.clear()
        for layer in layers if self.layer is None or self.layer in layers else [self.layer, *layers]:
            self.layers.addItem(layer.name(), layer.id())
        self.layers.setCurrentIndex(self.layers.findData(self.layer.id()) if self.layer is not None else -1)
        self.layers.setVisible(self.layers.count() > 0)
        if self.layer is None:
            self._say("Choose a layer in the list above." if layers else NO_LAYER)

    def _before_removal(self, removed: list[str | QgsMapLayer]) -> None:
        if self.layer is not None and (self.layer.id() in removed or self.layer in removed):
            self._explore(None)

    def _explore(self, layer: QgsVectorLayer | None) -> None:
        self._end_view()
        for signal in self._changes():
            signal.disconnect(self._on_change)
        self.layer, self._kept = layer, []
        for signal in self._changes():
            signal.connect(self._on_change)
        self._list_layers()
        if layer is not None:
            self._read(layer)

    def _changes(self) -> list[Any]:
        names = ("dataChanged", "layerModified", "subsetStringChanged", "dataSourceChanged", "updatedFields")
        return [getattr(self.layer, name) for name in names] if self.layer is not None else []

    def _on_change(self) -> None:
        """What was read may no longer hold, and a large layer is too slow to read after every edit."""
        self._end_view()
        self._say("The layer has changed.")

    def _read(self, layer: QgsVectorLayer) -> None:
        if not layer.isValid():
            self._say(f"The data of “{layer.name()}” cannot be found. Repair its data source.")
            return
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback(False)
        context.setProject(QgsProject.instance())
        source = describe_source(QgsProcessingFeatureSource(layer, context), layer, layer, context)
        self.job.start("Reading the layer", partial(Exploration, source, Reporter(feedback, {})), feedback, self._show)
        self._say("")

    def _show(self, exploration: Exploration) -> None:
        layer: QgsVectorLayer = self.layer
        count, names = self._left_at.get(layer.id(), (exploration.first_count, {}))
        exploration.typed_names.update(names)
        self.view = TreeView(layer, exploration, min(max(count, exploration.cuts.fewest), exploration.cuts.most))
        self.view.used.connect(self._uncover)
        self.view.keep_button.clicked.connect(self._keep)
        self._column.insertWidget(1, self.view, 1)
        self.layers.setToolTip(exploration.method)
        self._iface.setActiveLayer(layer)  # the map's tools select in the active one, which after a run is the grey one
        self._say("")
        if self.isActiveWindow():
            self.view.dendrogram.setFocus()

    def _end_view(self) -> None:
        self.job.stop()
        if (view := self.view) is not None:
            self.view = None
            self._left_at[view.layer.id()] = view.cut.result.count, view.exploration.typed_names
            view.end()
            view.hide()
            view.deleteLater()

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.message.setVisible(bool(text))
        self.retry_button.setVisible(bool(text) and self.view is None and self.layer is not None)
        if self.view is not None:
            self.view.keep_button.setEnabled(not self.job.is_busy)

    def _keep(self) -> None:
        from .keeping import Keeping  # it needs the Processing plugin, which exploring does not

        if self.view is not None:
            self.view.settle()
            keeping = Keeping(self.view.layer, self.view.cut)
            self.job.start("Keeping the cut", keeping.run, keeping.feedback, lambda _: self._add(keeping.finish()))
            self._say("")

    def _add(self, kept: QgsVectorLayer) -> None:
        self.raise_()  # over the Results Viewer, which a new report brings up
        self._kept.append(kept.id())
        self._say(f"Kept as the temporary layer “{kept.name()}”, with a report in Processing > Results Viewer.")

    def _uncover(self) -> None:
        """A kept cut lies over the explored layer, and would hide the next cut."""
        root = QgsProject.instance().layerTreeRoot()
        for node in filter(None, map(root.findLayer, self._kept)):
            node.setItemVisibilityChecked(False)
        if self.layer is not None and (node := root.findLayer(self.layer)) is not None:
            node.setItemVisibilityCheckedParentRecursive(True)
        self._kept = []
        self._say("")
