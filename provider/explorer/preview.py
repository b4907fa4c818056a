"""Shows a cut on the user's layer, without ever letting it take the place of the layer's own style."""

from __future__ import annotations

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeatureRenderer,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsProject,
    QgsReadWriteContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtXml import QDomDocument, QDomElement

RENDERER = "renderer-v2"


class Preview(QObject):
    """Only the renderer is swapped, so that the legend follows too, and labels and the like can be edited meanwhile."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        super().__init__()
        self._layer = layer
        self._own: QgsFeatureRenderer | None = None
        self._expression = self._style_name = ""
        QgsProject.instance().writeMapLayer.connect(self._keep_out_of_project)
        layer.styleManager().currentStyleChanged.connect(self._keep_out_of_last_style)
        layer.styleManager().styleRenamed.connect(self._follow_name)

    def show(self, renderer: QgsCategorizedSymbolRenderer) -> None:
        layer = self._layer
        if layer.renderer() is None:  # a table
            return
        if not self._is_shown():
            self._own, self._style_name = layer.renderer().clone(), layer.styleManager().currentStyle()
        self._expression = renderer.classAttribute()
        self._set(renderer)

    def end(self) -> None:
        """A style that the user has chosen meanwhile stays."""
        QgsProject.instance().writeMapLayer.disconnect(self._keep_out_of_project)
        self._layer.styleManager().currentStyleChanged.disconnect(self._keep_out_of_last_style)
        self._layer.styleManager().styleRenamed.disconnect(self._follow_name)
        if self._is_shown():
            self._set(self._own)

    def _set(self, renderer: QgsFeatureRenderer) -> None:
        node = QgsProject.instance().layerTreeRoot().findLayer(self._layer)
        was_expanded = node is not None and node.isExpanded()
        self._layer.setRenderer(renderer)
        if was_expanded:  # QGIS folds a new legend that has ten entries or more
            node.setExpanded(True)
        self._layer.triggerRepaint()

    def _is_shown(self) -> bool:
        renderer = self._layer.renderer()
        is_categorized = isinstance(renderer, QgsCategorizedSymbolRenderer)
        return self._own is not None and is_categorized and renderer.classAttribute() == self._expression

    def _follow_name(self, old: str, new: str) -> None:
        if old == self._style_name:
            self._style_name = new

    def _keep_out_of_project(self, layer: QgsMapLayer, element: QDomElement, document: QDomDocument) -> None:
        if layer is self._layer:
            self._put_own_into(element, document)

    def _keep_out_of_last_style(self, current: str) -> None:
        """On a switch, QGIS stores what was shown under the name of the style that it leaves."""
        manager, document = self._layer.styleManager(), QDomDocument()
        if self._style_name == current or self._style_name not in manager.styles():
            return
        document.setContent(manager.style(self._style_name).xmlData())
        if self._put_own_into(document.documentElement(), document):
            manager.removeStyle(self._style_name)
            manager.addStyle(self._style_name, QgsMapLayerStyle(document.toString()))

    def _put_own_into(self, element: QDomElement, document: QDomDocument) -> bool:
        """Returns whether the element held the preview."""
        written = element.firstChildElement(RENDERER)
        if self._own is None or written.attribute("attr") != self._expression:
            return False
        context = QgsReadWriteContext()
        context.setPathResolver(QgsProject.instance().pathResolver())
        element.replaceChild(self._own.save(document, context), written)
        return True
