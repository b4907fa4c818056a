"""Puts styles on layers, and stores them with files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsFeatureRenderer, QgsVectorLayer
from qgis.PyQt.QtGui import QPainter

from ..compat import save_style_in_database
from ..layers.destinations import DATABASE_FILES


@dataclass(frozen=True)
class Style:
    name: str
    renderer: QgsFeatureRenderer
    multiplies: bool = False

    def apply(self, layer: QgsVectorLayer) -> None:
        modes = QPainter.CompositionMode
        layer.setRenderer(self.renderer.clone())
        layer.setBlendMode(modes.CompositionMode_Multiply if self.multiplies else modes.CompositionMode_SourceOver)


def set_styles(layer: QgsVectorLayer | None, styles: Sequence[Style]) -> None:
    """Show the first style, and offer the others in the layer's Styles menu."""
    if layer is None or not layer.isSpatial():
        return
    manager = layer.styleManager()
    if len(styles) > 1:
        manager.renameStyle(manager.currentStyle(), styles[0].name)
    for style in styles[1:]:
        style.apply(layer)
        manager.addStyleFromLayer(style.name)
    styles[0].apply(layer)
    layer.triggerRepaint()


def store_styles(uri: str, path: Path, styles: Sequence[Style]) -> str:
    """Store the styles in a GeoPackage, or beside any other file, the first as the default. Returns any error."""
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(uri, "", "ogr", options)
    if not layer.isValid() or not layer.isSpatial():
        return ""
    for style in styles:
        style.apply(layer)
        is_default = style is styles[0]
        if path.suffix.lower() in DATABASE_FILES:
            problem = _store_in_database(layer, style.name, is_default)
        else:
            suffix = "" if is_default else "_" + style.name.lower()
            message, saved = layer.saveNamedStyle(str(path.with_name(f"{path.stem}{suffix}.qml")))
            problem = "" if saved else message
        if problem:
            return problem
    return ""


def _store_in_database(layer: QgsVectorLayer, name: str, is_default: bool) -> str:
    # QGIS 3.22 asks in a dialog before it replaces a style.
    own_count, ids, names, *_ = layer.listStylesInDatabase()
    for style_id, stored_name in list(zip(ids, names))[: max(own_count, 0)]:
        if stored_name == name:
            layer.deleteStyleFromDatabase(style_id)
    return save_style_in_database(layer, name, is_default)
