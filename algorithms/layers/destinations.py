"""Where outputs go: never over an input or each other, and removed again if the run fails."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProcessing, QgsProviderRegistry, QgsVectorLayer

from ...core.errors import ClusteringError
from ..call import Call
from ..parameters.kinds import Destination, File, Parameter, Sink, Source

SHAPEFILE_PARTS = (".shp", ".dbf", ".shx", ".prj", ".cpg")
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
    path = Path(text.partition("|")[0])
    if not path.suffix and isinstance(parameter, Sink):
        path = path.with_suffix("." + call.context.preferredVectorFormat())
    return Location(path)


def layer_location(layer: QgsVectorLayer) -> Location:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if not parts.get("path"):
        return _in_database(QgsDataSourceUri(layer.source()))
    return Location(Path(parts["path"]), table=parts.get("layerName") or "")


def check_destinations(call: Call, parameters: Sequence[Parameter[Any]]) -> None:
    claimed: list[tuple[Parameter[Any], Location]] = []
    for parameter in parameters:
        if isinstance(parameter, Source) and (layer := call.layer(parameter)) is not None:
            claimed.append((parameter, layer_location(layer)))
        elif isinstance(parameter, File) and call[parameter]:
            claimed.append((parameter, Location(Path(call[parameter]))))
    for parameter in parameters:
        if isinstance(parameter, Destination):
            location = destination_location(call, parameter)
            for other, other_location in claimed:
                if location.overlaps(other_location):
                    raise ClusteringError(
                        f"The output “{parameter.label}” would overwrite “{other.label}”: both are "
                        f"{location.path or location.table}. Choose another name for the output."
                    )
            if location.path and location.path.is_dir() and location.suffix != ".gdb":
                raise ClusteringError(f"The output “{parameter.label}” is the folder {location.path}. Name a file.")
            claimed.append((parameter, location))


def _in_database(uri: QgsDataSourceUri) -> Location:
    database = f"{uri.service()}/{uri.host()}/{uri.database()}/{uri.schema()}"
    return Location(database=database, table=uri.table()) if uri.table() else Location()


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
