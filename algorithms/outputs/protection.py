"""Refuses an output that would, or might, replace an input or another output."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ...core.errors import ClusteringError
from ..gdal_errors import gdal_failures
from .destinations import Destination, dataset_files
from .servers import SERVER_ERRORS, PostgresTable, find_postgres_table

_QUERY = re.compile(r"\b(select|table)\b|\bin\s*[^\s(]", re.IGNORECASE)  # SQL's ways to name another table
_DRIVER_PREFIX = re.compile(r"[A-Za-z]{2,}\w*:")


@dataclass(frozen=True)
class Storage:
    """What holds an input's data: a file or a folder, or else a server. Without a table, any table there may."""

    path: Path | None = None
    table: str = ""
    on_server: PostgresTable | None = None


def check_destinations(
    destinations: Sequence[Destination], inputs: Mapping[str, QgsVectorLayer | Path], context: QgsProcessingContext
) -> None:
    """`inputs` has everything that the run reads, by the label of its parameter."""
    stored = [destination for destination in destinations if destination.path or destination.table]
    claimed = [
        (label, storage)
        for label, source in (inputs.items() if stored else ())
        for storage in ([Storage(source)] if isinstance(source, Path) else _behind_layer(source, context))
    ]
    for index, destination in enumerate(stored):
        for label, storage in claimed:
            _check(destination, label, storage)
        for other in stored[:index]:
            if _is_same_place(destination, other):
                raise _overwriting(destination, other.label)


def _check(destination: Destination, label: str, storage: Storage) -> None:
    if destination.path is None:
        if storage.path is None and destination.provider == "postgres":
            replaced = _find(destination.uri)
            if replaced and replaced == storage.on_server:
                raise _overwriting(destination, label)
            if replaced and not storage.on_server:
                raise _perhaps_overwriting(destination, label)
    elif storage.path and _share_a_file(destination.path, storage.path):
        if not destination.table or destination.table.lower() == storage.table.lower():
            raise _overwriting(destination, label)
        if not storage.table and destination.table.lower() in _tables(storage.path, "table", "view"):
            raise _perhaps_overwriting(destination, label)


def _overwriting(destination: Destination, label: str) -> ClusteringError:
    return ClusteringError(
        f"The output “{destination.label}” would overwrite “{label}”: both use "
        f"{destination.table or destination.path}. Choose another name for the output."
    )


def _perhaps_overwriting(destination: Destination, label: str) -> ClusteringError:
    return ClusteringError(
        f"The output “{destination.label}” would overwrite the table {destination.table}, on which “{label}”, being a "
        "view or a query, may draw. Choose a name that no table has yet."
    )


def _is_same_place(one: Destination, other: Destination) -> bool:
    if one.path and other.path:
        is_apart = one.table and other.table and one.table.lower() != other.table.lower()
        return not is_apart and _share_a_file(one.path, other.path)
    addresses = [QgsDataSourceUri(destination.uri) for destination in (one, other)]
    return len({(uri.database(), uri.schema() or "public", uri.table()) for uri in addresses}) == 1


def _behind_layer(layer: QgsVectorLayer, context: QgsProcessingContext) -> Iterator[Storage]:
    """A layer's own data, and those of the layers that it is joined to or made from."""
    yield from _behind_source(layer.providerType(), layer.source(), layer.subsetString())
    others = [join.joinLayer() for join in layer.vectorJoins()]
    if layer.providerType() == "virtual":
        others += [context.getMapLayer(source.layerId()) for source in layer.dataProvider().dependencies()]
        for source in QgsVirtualLayerDefinition.fromUrl(QUrl(layer.source())).sourceLayers():
            yield from _behind_source(source.provider(), source.source(), "")
    for other in others:
        yield from _behind_layer(other, context) if other is not None else ()


def _behind_source(provider: str, source: str, subset: str) -> Iterator[Storage]:
    if provider == "postgres":
        uri = QgsDataSourceUri(source)
        found = None if uri.table().startswith("(") or _QUERY.search(subset or uri.sql()) else _find(source)
        yield Storage(on_server=found if found and found.holds_its_own_rows else None)
        return
    parts = QgsProviderRegistry.instance().decodeUri(provider, source) if provider else {}
    name, table = parts.get("path") or "", parts.get("layerName") or ""
    is_query = bool(_QUERY.search(subset or parts.get("subset") or ""))
    if _DRIVER_PREFIX.match(name) or name.lower().endswith(".vrt"):
        yield from map(Storage, _files_read_by_gdal(name))
        yield Storage()  # it may lead to a server too
    elif os.path.isdir(name) and table and not is_query:
        yield from (Storage(path) for path in Path(name).iterdir() if path.stem.lower() == table.lower())
    elif name:
        plain = _tables(Path(name), "table")
        if plain and not table and not parts.get("layerId"):
            table = next((found.name() for found in QgsProviderRegistry.instance().querySublayers(source)), "")
        yield Storage(Path(name), table if table.lower() in plain and not is_query else "")


def _files_read_by_gdal(name: str) -> list[Path]:
    names = [name, *name.split(":")[1:], name.partition(":")[2]]
    with gdal_failures():
        dataset = gdal.OpenEx(name, gdal.OF_VECTOR)
        names += (dataset and dataset.GetFileList()) or []
    return [Path(name) for name in names if os.path.exists(name)]


def _tables(path: Path, *kinds: str) -> list[str]:
    """The tables or views of an SQLite file, in lower case; none for any other file."""
    found = []
    with gdal_failures():
        if package := gdal.OpenEx(str(path), gdal.OF_VECTOR, ["GPKG", "SQLite"]):
            rows = package.ExecuteSQL("SELECT lower(name), type, sql LIKE 'CREATE VIRTUAL%' FROM sqlite_master")
            found = [row[0] for row in rows if ("view" if row[2] else row[1]) in kinds]
            package.ReleaseResultSet(rows)
    return found


def _find(uri: str) -> PostgresTable | None:
    try:
        return find_postgres_table(QgsDataSourceUri(uri))
    except SERVER_ERRORS as error:
        name = QgsDataSourceUri(uri).table()
        raise ClusteringError(f"The database of the table {name} does not answer. Check the connection.") from error


def _share_a_file(destination: Path, other: Path) -> bool:
    """Either may be a folder that holds the other."""
    one, another = (Path(os.path.realpath(path)) for path in (destination, other))
    if one in another.parents or (another == one.parent and os.path.exists(one)):
        return True
    return any(_is_same_file(own, foreign) for own in dataset_files(one) for foreign in dataset_files(another))


def _is_same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if os.path.exists(one) and os.path.exists(other) else one == other
