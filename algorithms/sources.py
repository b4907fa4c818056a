"""What a run needs to know of an input layer, gathered on the thread that owns it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

_FILE_PROVIDERS = ("ogr", "delimitedtext", "spatialite")
_USUAL_KEYS = ("fid", "ogc_fid", "objectid")


class PackageTable(NamedTuple):
    path: str
    layer: str | int  # its name or its position


@dataclass(frozen=True)
class Source:
    features: QgsProcessingFeatureSource
    layer: QgsVectorLayer | None  # the whole layer, for its own thread only
    transform_context: QgsCoordinateTransformContext
    key_fields: list[str]  # those that only number the rows
    # A GeoJSON file's ids are whatever its `id` field holds, so they do not give the order of the file.
    ids_give_order: bool
    whole: QgsVectorLayerFeatureSource | None  # gives that order where `features` is a selection of such a file
    code: str  # how a script names it
    label_field: str = ""
    package_table: PackageTable | None = None  # if `features` is just what a GeoPackage stores
    file: str = ""


def describe_source(
    features: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, given: object, context: QgsProcessingContext
) -> Source:
    """`given` is the parameter's value, which may ask for a selection, a limit or a filter."""
    names = features.fields().names()
    keys = [name for name in names if name.lower() in _USUAL_KEYS]
    if layer is None:
        return Source(features, None, context.transformContext(), keys, True, None, repr(features.sourceName()))
    keys += [names[index] for index in layer.primaryKeyAttributes()]
    is_json, is_selection = "json" in layer.storageType().lower(), getattr(given, "selectedFeaturesOnly", False)
    whole = QgsVectorLayerFeatureSource(layer) if is_json and is_selection else None
    code, table = _as_code(layer, given, context), None if _options(given) else _package_table(layer)
    return Source(
        features,
        layer,
        context.transformContext(),
        keys,
        not is_json,
        whole,
        code,
        package_table=table,
        file=file_of(layer),
    )


def _package_table(layer: QgsVectorLayer) -> PackageTable | None:
    """Where the layer is stored, if it shows a table of a GeoPackage with nothing changed, added or left out."""
    if layer.providerType() != "ogr" or layer.storageType() != "GPKG" or layer.isEditable() or layer.subsetString():
        return None
    parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    has_options = any(value for name, value in parts.items() if name not in ("path", "layerName", "layerId"))
    if has_options or layer.fields().count() != layer.dataProvider().fields().count():
        return None
    return PackageTable(parts["path"], parts.get("layerName") or parts.get("layerId") or 0)


def file_of(layer: QgsVectorLayer) -> str:
    """The file that holds a layer; "" if there is none."""
    path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path") or ""
    return path if layer.providerType() in _FILE_PROVIDERS and os.path.exists(path) else ""


def _options(given: object) -> dict[str, Any]:
    """What the parameter's value asks for beyond the layer."""
    unset = {"selectedFeaturesOnly": False, "featureLimit": -1, "filterExpression": ""}
    return {name: value for name, usual in unset.items() if (value := getattr(given, name, usual)) != usual}


def _as_code(layer: QgsVectorLayer, given: object, context: QgsProcessingContext) -> str:
    """A file goes by its path. Any other layer goes by its name, because its address may hold a password."""
    options = _options(given)
    project = context.project()
    name = layer.id() if project and len(project.mapLayersByName(layer.name())) > 1 else layer.name()
    if file_of(layer) and "selectedFeaturesOnly" not in options and not layer.isModified():
        name = layer.source() if layer.providerType() == "ogr" else f"{layer.providerType()}://{layer.source()}"
    keywords = "".join(f", {option}={value!r}" for option, value in options.items())
    return f"QgsProcessingFeatureSourceDefinition({name!r}{keywords})" if options else repr(name)
