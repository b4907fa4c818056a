"""Tells by their fields which layers of a project came from a hierarchy."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsFields, QgsMapLayer, QgsProject, QgsVectorLayer

from .columns import versions

LEAF, STEP, HEIGHT, INFO = "TREE_LEAF", "TREE_STEP", "TREE_DIST", "TREE_INFO"


def holds_tree(fields: QgsFields) -> bool:
    """A run's grey layer has its leaves without its steps, and may have inherited those of an earlier run."""
    leaves, steps = versions(fields, LEAF), versions(fields, STEP)
    return bool(steps) and (len(leaves) < 2 or fields.indexOf(steps[0]) > fields.indexOf(leaves[0]))


def has(field: str) -> Callable[[QgsFields], bool]:
    return lambda fields: bool(versions(fields, field))


def layers_that(
    fits: Callable[[QgsFields], bool], project: QgsProject, active: QgsMapLayer | None = None
) -> list[QgsVectorLayer]:
    """The active one first, and then the others as the Layers panel lists them."""
    listed = [node.layer() for node in project.layerTreeRoot().findLayers()]
    found = [layer for layer in listed if isinstance(layer, QgsVectorLayer) and fits(layer.fields())]
    return sorted(found, key=lambda layer: layer is not active)


def clustered_layer(project: QgsProject, active: QgsMapLayer | None) -> QgsVectorLayer | None:
    """The hierarchy's result that the user most likely means. One that holds its own tree goes before others."""
    return next(iter(layers_that(holds_tree, project, active) or layers_that(has(LEAF), project, active)), None)
