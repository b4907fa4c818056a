"""Writes features to a draft or a temporary layer, and checks that they arrived."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureSink,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...core.progress import Progress, stage
from ..gdal_errors import gdal_failures
from ..layers.records import as_geometry
from ..sql import quoted_name
from .content import Content
from .destinations import Destination
from .drafts import FULL_DISK
from .formats import layer_options, set_aliases
from .geopackage import can_insert, insert
from .readback import OTHER_FORMAT, content_problem, count_problem
from .servers import connect


def write_memory(destination: Destination, content: Content, context: QgsProcessingContext, progress: Progress) -> str:
    """Returns the layer's id."""
    sink, layer_id = QgsProcessingUtils.createFeatureSink(
        destination.text, context, content.fields, content.wkb_type, content.crs
    )
    try:
        _fill(sink, destination, content, progress)
    except BaseException:
        context.temporaryLayerStore().removeMapLayer(layer_id)
        raise
    set_aliases(context.getMapLayer(layer_id), content.fields)
    return layer_id


def clone_memory(layer_id: str, context: QgsProcessingContext) -> str:
    """Returns the clone's id. The two share their features until one of them is edited."""
    return context.temporaryLayerStore().addMapLayer(context.getMapLayer(layer_id).clone()).id()


def write_on_server(
    destination: Destination,
    draft: QgsDataSourceUri,
    content: Content,
    context: QgsProcessingContext,
    progress: Progress,
) -> None:
    address = f"{destination.provider}://{draft.uri(False)}"
    try:
        sink, _ = QgsProcessingUtils.createFeatureSink(
            address, context, content.fields, content.wkb_type, content.crs, destination.options
        )
    except QgsProcessingException as error:
        reason = str(error).replace(address, "").replace(draft.uri(False), "")  # it may hold a password
        raise destination.refusal(f"{reason} Check the schema, and your rights in it.") from None
    try:
        _fill(sink, destination, content, progress)
    finally:
        del sink  # sends the last features
    table = quoted_name(draft.schema(), draft.table())
    counted = connect(destination.provider, draft).executeSql(f"SELECT count(*) FROM {table}")  # nosec B608
    if int(counted[0][0]) != len(content):
        raise destination.refusal("the database did not keep every feature. See its log, or choose a GeoPackage.")


def write_file(
    destination: Destination, draft: Path, content: Content, context: QgsProcessingContext, progress: Progress
) -> Path:
    """Returns the file to open, which is a .dbf for a shapefile without geometry."""
    extension = "gpkg" if destination.table else destination.extension.replace(".zip", "")
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(extension)
    options.fileEncoding = destination.options.get("fileEncoding") or "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
    options.layerOptions = layer_options(destination, f".{extension}", content)
    options.layerOptions = options.layerOptions or QgsVectorFileWriter.defaultLayerOptions(options.driverName)
    is_inserted = (destination.extension == "gpkg" or bool(destination.table)) and can_insert(content)
    writing, checking = (
        (progress, progress) if extension == "gpkg" else (stage(progress, 0, 0.5), stage(progress, 0.5, 1))
    )
    with gdal_failures() as failures:
        writer = QgsVectorFileWriter.create(
            str(draft), content.fields, content.wkb_type, content.crs, context.transformContext(), options
        )
        try:
            if writer.hasError():
                raise destination.refusal(f"{writer.errorMessage()} Choose another format or place.")
            failures.clear()  # of attempts that QGIS made and recovered from
            if not is_inserted:
                _fill(writer, destination, content, writing)
        finally:
            del writer  # closes the file, even while a traceback holds this frame
        if is_inserted and not failures:
            insert(draft, content, writing)
    if destination.is_shapefile and content.wkb_type == QgsWkbTypes.Type.NoGeometry:
        draft = draft.with_suffix(".dbf")
    if failures:
        problem = f"{failures[0]}. {OTHER_FORMAT}"
    elif len(content) and any(file.stat().st_size == 0 for file in draft.parent.iterdir() if file.is_file()):
        problem = f"one of its files is empty. {FULL_DISK}"
    elif extension == "gpkg":
        problem = count_problem(draft, len(content))
    else:
        problem = content_problem(draft, content, checking) if len(content) else ""
    if problem:
        raise destination.refusal(problem)
    return draft


def _fill(sink: QgsFeatureSink, destination: Destination, content: Content, progress: Progress) -> None:
    feature = QgsFeature(content.fields)
    try:
        for row, (wkb, values) in enumerate(content.rows(progress)):
            feature.setAttributes(values)
            feature.setGeometry(as_geometry(wkb))
            if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise destination.refusal(
                    f"it could not take {content.mention(row)}: {sink.lastError()} Correct or remove that feature, "
                    "drop the field at fault, or try another format. The disk may also be full."
                )
        if not sink.flushBuffer():
            raise destination.refusal(f"{sink.lastError()} Try another format. The disk may also be full.")
    finally:
        del sink
