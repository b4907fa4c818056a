"""Stores styles with the data: inside a database or a GeoPackage, and beside any other file."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsFields, QgsVectorFileWriter, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ..compat import save_style_in_database
from ..styles.style import Style
from .destinations import PACKAGES, Destination, dataset_files
from .drafts import FULL_DISK
from .formats import set_aliases
from .servers import SERVER_ERRORS, connect

# Ends each style file of ours. QGIS drops it when the user saves a style of their own there.
SIGNATURE = "<!-- Spatial Clustering -->\n"
_OTHER_LAYERS = ("vrt", "tif", "tiff", "asc", "img")


def open_layer(uri: str, provider: str, written: QgsFields | None = None) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(uri, "", provider, options)
    set_aliases(layer, written or QgsFields())
    return layer


def store_in_database(layer: QgsVectorLayer, styles: Sequence[Style]) -> str:
    """The first style becomes the default. Returns any error."""
    for style in styles if layer.isSpatial() else ():
        style.apply(layer)
        for style_id in _stored_ids(layer, style.name):
            if layer.providerType() == "spatialite":  # which cannot delete a style itself
                with suppress(*SERVER_ERRORS):
                    connection = connect("spatialite", QgsDataSourceUri(layer.source()))
                    connection.executeSql(f"DELETE FROM layer_styles WHERE id = {int(style_id)}")  # nosec B608
            else:
                layer.deleteStyleFromDatabase(style_id)
        if _stored_ids(layer, style.name):  # QGIS 3.22 would ask in a dialog before it replaces it
            return f"the earlier style “{style.name}” cannot be removed."
        if problem := save_style_in_database(layer, style.name, style is styles[0]):
            return problem
    return ""


def _stored_ids(layer: QgsVectorLayer, name: str) -> list[str]:
    own_count, ids, names, *_ = layer.listStylesInDatabase()
    return [style_id for style_id, stored in list(zip(ids, names))[: max(own_count, 0)] if stored == name]


def store_with_file(
    destination: Destination, draft: Path, fields: QgsFields, styles: Sequence[Style], outputs: Sequence[Path]
) -> str:
    """Store the styles in or beside the draft of a file. `outputs` are all the run's files. Returns any warning."""
    layer = open_layer(str(draft), "ogr", fields)
    try:
        if destination.path is None or not layer.isValid() or not layer.isSpatial():
            return ""
        if destination.suffix in PACKAGES:
            if problem := store_in_database(layer, styles):
                raise destination.refusal(f"its style could not be stored ({problem}). {FULL_DISK}")
            layer = None
            if draft.with_name(f"{draft.name}-wal").exists():  # SQLite leaves its log if it cannot write it back
                raise destination.refusal(f"its style could not be stored. {FULL_DISK}")
            return ""
        return store_beside(layer, destination.path, draft.parent, styles, outputs)
    except OSError as error:
        raise destination.refusal(f"{error.strerror}. {FULL_DISK}") from error
    finally:
        del layer  # Windows cannot move the draft while it is open


def store_beside(
    layer: QgsVectorLayer, path: Path, folder: Path, styles: Sequence[Style], outputs: Sequence[Path] = ()
) -> str:
    """Write the style files of `path` into `folder`, unless they belong to something else. Returns any warning."""
    endings = {*QgsVectorFileWriter.supportedFormatExtensions(), *_OTHER_LAYERS} - {"txt", "xml", "sql"}
    for style in styles:
        name = path.stem + ("" if style is styles[0] else f"_{style.name.lower()}")
        file = path.with_name(f"{name}.qml")
        namesakes = [*path.parent.glob(f"{glob.escape(name)}.*"), *outputs]
        for other in set(namesakes) - set(dataset_files(path)):
            if other.with_suffix(".qml") == file and other.suffix[1:].lower() in endings:
                return f"No style is stored in {file}, because {other.name} would get it too. Choose another name."
        if file.exists() and not path.exists() and not file.read_bytes().endswith(SIGNATURE.encode()):
            return f"No style is stored in {file}, because that holds another style. Choose another name."
        style.apply(layer)
        document = QDomDocument()
        layer.exportNamedStyle(document)
        (folder / file.name).write_bytes((document.toString(1) + SIGNATURE).encode())
    return ""
