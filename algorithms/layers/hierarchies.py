"""Tells by their fields which layers of a project came from a hierarchy."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer

from .columns import versions

LEAF, STEP, HEIGHT, INFO = "TREE_LEAF", "TREE_STEP", "TREE_DIST", "TREE_INFO"


def layers_with(field: str, project: QgsProject, active: QgsMapLayer | None = None) -> list[QgsVectorLayer]:
    """The layers with a version of the field: the active one, and then the others as the Layers panel lists them."""
    listed = [node.layer() for node in project.layerTreeRoot().findLayers()]
    found = [layer for layer in listed if isinstance(layer, QgsVectorLayer) and versions(layer.fields(), field)]
    return sorted(found, key=lambda layer: layer is not active)


def clustered_layer(project: QgsProject, active: QgsMapLayer | None) -> QgsVectorLayer | None:
    """The hierarchy's result that the user most likely means. One that holds its own tree goes before others."""
    return next(iter(layers_with(STEP, project, active) or layers_with(LEAF, project, active)), None)
