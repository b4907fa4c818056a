"""Where outputs go: never over an input or each other, and removed again if the run fails."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ...core.errors import ClusteringError
from ..call import Call
from ..parameters.kinds import Destination, File, Parameter, Sink, Source

SHAPEFILE_PARTS = (".shp", ".dbf", ".shx", ".prj", ".cpg")
DATABASE_FILES = (".gpkg", ".sqlite")
_PROVIDER_PREFIX = re.compile(r"(\w{3,}):(.*)", re.DOTALL)


@dataclass(frozen=True)
class Location:
    """A file, a table in a file, or a table in a database."""

    path: Path | None = None
    database: str = ""
    table: str = ""

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @property
    def files(self) -> list[Path]:
        if self.path is None:
            return []
        parts = SHAPEFILE_PARTS if self.suffix in SHAPEFILE_PARTS else ()
        return [self.path, *(self.path.with_suffix(part) for part in parts)]

    def overlaps(self, other: Location) -> bool:
        if self.table and other.table and self.table.lower() != other.table.lower():
            return False
        if self.database:
            return self.database == other.database
        return any(_same_file(one, another) for one in self.files for another in other.files)

    @property
    def style_file(self) -> Path | None:
        """The file from which QGIS takes the default style."""
        return self.path.with_suffix(".qml").resolve() if self.path else None

    def remove(self) -> None:
        if self.path and self.table:
            metadata = QgsProviderRegistry.instance().providerMetadata("ogr")
            metadata.createConnection(str(self.path), {}).dropVectorTable("", self.table)
        else:
            for path in self.files:
                path.unlink(missing_ok=True)


def destination_location(call: Call, parameter: Destination) -> Location:
    text = call[parameter]
    if not text or text == QgsProcessing.TEMPORARY_OUTPUT or text.startswith("memory:"):
        return Location()
    if prefixed := _PROVIDER_PREFIX.fullmatch(text):
        uri = QgsDataSourceUri(prefixed[2])
        if prefixed[1] != "ogr":
            return _in_database(uri)
        if uri.database():
            return Location(Path(uri.database()), table=uri.table())
        text = prefixed[2]
    path = Path(text)
    if not path.suffix and isinstance(parameter, Sink):
        path = path.with_suffix("." + call.context.preferredVectorFormat())
    return Location(path)


def layer_location(provider: str, source: str) -> Location:
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri(provider, source)
    if not parts.get("path"):
        return _in_database(QgsDataSourceUri(source))
    location = Location(Path(parts["path"]), table=parts.get("layerName") or "")
    if location.suffix in DATABASE_FILES and not location.table and not parts.get("layerId"):
        return replace(location, table=next((table.name() for table in registry.querySublayers(source)), ""))
    return location


def input_locations(call: Call, parameters: Sequence[Parameter[Any]]) -> list[tuple[str, Location]]:
    """Everything that the run reads, each with the label of its parameter."""
    found = []
    for parameter in parameters:
        if isinstance(parameter, Source):
            found += [(parameter.label, location) for location in _data_behind(call.layer(parameter), call)]
        elif isinstance(parameter, File) and call[parameter]:
            found.append((parameter.label, Location(Path(call[parameter]))))
    return found


def check_destinations(call: Call, parameters: Sequence[Parameter[Any]], inputs: list[tuple[str, Location]]) -> None:
    claimed = list(inputs)
    for parameter in parameters:
        if isinstance(parameter, Destination):
            location = destination_location(call, parameter)
            for label, other in claimed:
                if location.overlaps(other):
                    raise ClusteringError(
                        f"The output “{parameter.label}” would overwrite “{label}”: both use "
                        f"{location.path or location.table}. Choose another name for the output."
                    )
            if location.path and (problem := _why_unwritable(location.path, isinstance(parameter, Sink))):
                raise ClusteringError(f"The output “{parameter.label}” cannot be written to {location.path}: {problem}")
            claimed.append((parameter.label, location))


def _why_unwritable(path: Path, is_layer: bool) -> str:
    # QGIS would write such a layer under another name, which the checks here would not cover.
    if is_layer and (
        "|" in path.name or path.suffix[1:].lower() not in QgsVectorFileWriter.supportedFormatExtensions()
    ):
        return "QGIS knows no format with that ending. End the name in .gpkg, .shp, .geojson, .csv or .xlsx."
    if str(path).startswith("/vsi"):  # one of GDAL's virtual files
        return ""
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    if existing.is_dir() == (existing == path) and path.suffix.lower() != ".gdb":
        return f"{existing} is a {'folder' if existing.is_dir() else 'file'}. Choose another name."
    return "" if os.access(existing, os.W_OK) else f"{existing} is read-only. Choose another place."


def _data_behind(layer: QgsVectorLayer | None, call: Call) -> Iterator[Location]:
    """A layer's own data, and those of the layers that it is joined to or made from."""
    if layer is None:
        return
    location = layer_location(layer.providerType(), layer.source())
    yield location
    others = [join.joinLayer() for join in layer.vectorJoins()]
    if layer.providerType() == "virtual":
        others += [call.context.getMapLayer(source.layerId()) for source in layer.dataProvider().dependencies()]
        for source in QgsVirtualLayerDefinition.fromUrl(QUrl(layer.source())).sourceLayers():
            yield layer_location(source.provider(), source.source())
    if location.suffix == ".vrt":
        from osgeo import gdal

        yield from (Location(Path(name)) for name in gdal.OpenEx(str(location.path)).GetFileList())
    for other in others:
        yield from _data_behind(other, call)


def _in_database(uri: QgsDataSourceUri) -> Location:
    database = f"{uri.service()}/{uri.host()}/{uri.database()}/{uri.schema()}"
    return Location(database=database, table=uri.table()) if uri.table() else Location()


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
