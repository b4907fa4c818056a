"""Writes a run's outputs, checking every write, and takes them away again if the run fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProviderConnectionException,
    QgsWkbTypes,
)

from ...core.arrays import blocks
from ...core.errors import ClusteringError
from ...core.progress import Progress
from ..call import Call
from ..compat import load_above
from ..parameters.kinds import FileSink, Parameter, Result, Sink
from ..styles.storage import Style, set_styles, store_styles
from .columns import Column, free_names
from .destinations import (
    DATABASE_FILES,
    SHAPEFILE_PARTS,
    Location,
    check_destinations,
    destination_location,
    input_locations,
)
from .features import PROGRESS_EVERY, Features

# Formats with a key column of their own, and what they call it and the geometry.
_OWN_COLUMNS = {".gpkg": ("fid", "geom"), ".sqlite": ("ogc_fid", "GEOMETRY")}
_FAITHFUL_OPTIONS = {".sqlite": ["LAUNDER=NO"], ".fgb": ["SPATIAL_INDEX=NO"]}


class Outputs:
    def __init__(self, call: Call, parameters: Sequence[Parameter[Any]]) -> None:
        self._inputs = input_locations(call, parameters)
        check_destinations(call, parameters, self._inputs)
        self.results: dict[str, Any] = {}
        self._call = call
        self._written: dict[str, Location] = {}
        self._styles: dict[str, list[Style]] = {}
        self._last_steps: list[Callable[[], None]] = []

    def __enter__(self) -> Outputs:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure is not None:
            self._discard()

    def set(self, result: Result, value: object) -> None:
        self.results[result.name] = value

    def extend(self, sink: Sink, features: Features, columns: Sequence[Column]) -> list[str]:
        """Write every input feature with our columns after its own. Returns the name that each column got."""
        progress = self._call.stage(f"Writing {sink.label.lower()}", 0.4)
        fields, names = self._fields(sink, features.fields, columns)
        added = range(features.fields.count(), fields.count())

        def extended() -> Iterator[QgsFeature]:
            for item, cells in zip(features.items, _rows(columns, len(features), progress)):
                feature = QgsFeature(item)
                feature.resizeAttributes(added.stop)
                for index, cell in zip(added, cells):
                    if cell is not None:
                        feature[index] = cell
                yield feature

        self._write(sink, fields, features.wkb_type, features.crs, extended(), features)
        return names

    def create(
        self,
        sink: Sink,
        wkb_type: Any,
        crs: QgsCoordinateReferenceSystem,
        geometries: Iterable[QgsGeometry | None],
        columns: Sequence[Column],
    ) -> list[str]:
        """Write new features. Returns the name that each column got."""
        progress = self._call.stage(f"Writing {sink.label.lower()}", 0.4)
        fields, names = self._fields(sink, QgsFields(), columns)
        shapes = repeat(None) if wkb_type == QgsWkbTypes.Type.NoGeometry else geometries

        def created() -> Iterator[QgsFeature]:
            for cells, geometry in zip(_rows(columns, len(columns[0].values), progress), shapes):
                feature = QgsFeature(fields)
                feature.setAttributes(list(cells))
                if geometry is not None:
                    feature.setGeometry(geometry)
                yield feature

        self._write(sink, fields, wkb_type, crs, created(), None)
        return names

    def save(self, sink: FileSink, write: Callable[[Path], object]) -> None:
        path = Path(self._call.tool.parameterAsFileOutput(self._call.given, sink.name, self._call.context))
        # The file gets its name only once it is whole.
        draft = path.with_name(f"{path.name}.part")
        self._written[str(draft)] = Location(draft)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write(draft)
            draft.replace(path)
        except OSError as error:
            raise ClusteringError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error
        self._written[str(path)] = Location(path)
        self.results[sink.name] = str(path)

    def style(self, sink: Sink, *styles: Style) -> None:
        """The first style is the one shown; the others are stored beside it."""
        self._styles[self.results[sink.name]] = list(styles)

    def at_end(self, step: Callable[[], None]) -> None:
        """Run a step on the thread that owns the layers."""
        self._last_steps.append(step)

    def apply_styles(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None) -> dict[str, Any]:
        for level, (destination, styles) in enumerate(self._styles.items()):
            location = self._written[destination]
            if (problem := self._store(destination, location, styles)) and feedback:
                feedback.pushWarning(f"The style could not be stored with {destination}: {problem}")
            will_load = context.willLoadLayerOnCompletion(destination)
            if will_load:
                load_above(context.layerToLoadOnCompletionDetails(destination), level)
            if will_load or location == Location():
                set_styles(QgsProcessingUtils.mapLayerFromString(destination, context), styles)
        for step in self._last_steps:
            step()
        results = self.results
        self.__dict__.clear()  # the dialog keeps the tool, which must not keep the source open
        return results

    def _store(self, destination: str, location: Location, styles: list[Style]) -> str:
        if location.path is None:
            return ""
        shares_a_name = any(other.style_file == location.style_file for _, other in self._inputs)
        if shares_a_name and location.suffix not in DATABASE_FILES:
            return f"{location.style_file} would be the input's style too. Give the output another name."
        return store_styles(destination, location.path, styles)

    def _fields(self, sink: Sink, own: QgsFields, columns: Sequence[Column]) -> tuple[QgsFields, list[str]]:
        short = destination_location(self._call, sink).suffix in SHAPEFILE_PARTS
        fields = QgsFields()
        for index in range(own.count()):
            field = QgsField(own.at(index))
            # Databases cannot hold two names that differ only in case.
            if field.name().lower() in map(str.lower, fields.names()):
                field.setName(free_names([field.name()], [*own.names(), *fields.names()])[0])
            fields.append(field)
        names = free_names([column.name for column in columns], fields.names(), short)
        for column, name in zip(columns, names):
            fields.append(column.field(name))
        return fields, names

    def _write(
        self,
        parameter: Sink,
        fields: QgsFields,
        wkb_type: Any,
        crs: QgsCoordinateReferenceSystem,
        features: Iterator[QgsFeature],
        source: Features | None,
    ) -> None:
        call = self._call
        location = destination_location(call, parameter)
        if location.path and not location.path.exists():
            with suppress(OSError):  # the sink's own error says more
                location.path.parent.mkdir(parents=True, exist_ok=True)
            location = replace(location, table="")  # we make the file, so all of it is ours to remove
        given = {**call.given, parameter.name: call.given.get(parameter.name) or call[parameter]}
        options = _layer_options(location, fields, source)
        sink, destination = call.tool.parameterAsSink(
            given, parameter.name, call.context, fields, wkb_type, crs, QgsFeatureSink.SinkFlags(), {}, [], options
        )
        if location.path:  # some formats add an ending of their own
            location = replace(location, path=Path(destination.partition("|")[0]))
        self._written[destination] = location
        self.results[parameter.name] = destination
        try:
            for row, feature in enumerate(features):
                if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                    which = source.mention(row) if source else f"row {row + 1}"
                    raise ClusteringError(
                        f"“{parameter.label}” could not take {which}: {sink.lastError()} Correct or remove that "
                        "feature, drop the field at fault, or try another format. The disk may also be full."
                    )
            if not sink.flushBuffer():
                raise ClusteringError(f"“{parameter.label}” could not be written: {sink.lastError()}")
        finally:
            del sink  # closes the file, even while a traceback holds this frame

    def _discard(self) -> None:
        context = self._call.context
        to_load = context.layersToLoadOnCompletion()
        context.setLayersToLoadOnCompletion({key: to_load[key] for key in to_load if key not in self._written})
        for destination, location in self._written.items():
            context.temporaryLayerStore().removeMapLayer(destination)
            with suppress(OSError, QgsProviderConnectionException):  # the first error is the one to show
                location.remove()


def _rows(columns: Sequence[Column], count: int, progress: Progress) -> Iterator[tuple[Any, ...]]:
    for block in blocks(count, 1, PROGRESS_EVERY):
        progress(block.start / count)
        yield from zip(*(column.cells(block) for column in columns)) if columns else repeat((), PROGRESS_EVERY)


def _layer_options(location: Location, fields: QgsFields, source: Features | None) -> list[str]:
    """What a format needs to keep the features' order and the fields' names and values."""
    options = list(_FAITHFUL_OPTIONS.get(location.suffix, ()))
    if location.suffix not in _OWN_COLUMNS:
        return options
    key, geometry = _OWN_COLUMNS[location.suffix]
    free_key, free_geometry = free_names([key, geometry], fields.names())
    options += [f"GEOMETRY_NAME={free_geometry}"] if free_geometry != geometry else []
    if free_key != key and not (source and source.fields.lookupField(key) >= 0 and _can_be_key(source.column(key))):
        options.append(f"FID={free_key}")
    return options


def _can_be_key(values: list[Any]) -> bool:
    """Rows are stored in the order of their key, so it must rise to keep the order of the input."""
    return set(map(type, values)) == {int} and values[0] >= 0 and all(map(int.__lt__, values, values[1:]))
