"""The outputs of one run. Nothing reaches its destination until the `with` block has ended well."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFields,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsWkbTypes,
)

from ...core.progress import Progress, stage
from ..compat import load_above
from ..layers.columns import Column
from ..layers.features import Features
from ..layers.records import PROGRESS_EVERY, as_wkb
from ..reporter import Reporter
from ..styles.style import Style, set_styles
from .content import Content
from .destinations import Destination
from .drafts import FULL_DISK, Drafts
from .formats import output_fields
from .sinks import clone_memory, write_file, write_memory, write_on_server
from .stored_styles import open_layer, store_in_database, store_with_file


class Outputs:
    """Each output goes by the name of its parameter. `name in outputs` says whether the user wants it."""

    def __init__(self, destinations: Sequence[Destination], context: QgsProcessingContext, reporter: Reporter) -> None:
        self.results: dict[str, Any] = {}
        self.title = ""  # of the run, such as "tracts, Ward, 8 regions", which names the temporary layers
        self._destinations = {destination.name: destination for destination in destinations}
        self._context, self._reporter = context, reporter
        self._drafts = Drafts()
        self._undo = ExitStack()
        self._styles: dict[str, Sequence[Style]] = {}
        self._fields: dict[str, QgsFields] = {}
        self._last_temporary: tuple[Sequence[object], str] = (), ""  # its makings and its id
        self._last_steps: dict[str, Callable[[QgsProcessingContext], object]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._destinations

    def __enter__(self) -> Outputs:
        with ExitStack() as undo:
            undo.enter_context(self._drafts)
            for destination in self._destinations.values():
                self._drafts.reserve(destination)
            undo.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self._last_temporary = (), ""  # the dialog keeps us, and must not keep the features
        with self._drafts, self._undo:
            if failure is None:
                self._drafts.commit(self._reporter.check_cancelled)
                self._undo.pop_all()

    def extend(self, name: str, features: Features, columns: Sequence[Column]) -> list[str]:
        """Write every input feature with our columns after its own. Returns the name that each column got."""
        destination = self._destinations[name]
        progress = self._reporter.stage(f"Writing {destination.label.lower()}", 0.4)
        fields = output_fields(destination, features, columns)
        cells = list(features.columns)
        for column in columns:
            features.tick()
            cells.append(column.cells())
        content = Content(fields, features.wkb_type, features.crs, features.wkbs, cells, features)
        self._write(destination, content, progress, [features, *columns])
        return fields.names()[features.fields.count() :]

    def create(
        self,
        name: str,
        wkb_type: Any,
        crs: QgsCoordinateReferenceSystem,
        geometries: Iterable[QgsGeometry | bytes | None],
        columns: Sequence[Column],
    ) -> list[str]:
        """Write new features, whose geometries may be given as WKB. Returns the name that each column got."""
        destination, count = self._destinations[name], len(columns[0].values)
        progress = self._reporter.stage(f"Writing {destination.label.lower()}", 0.4)
        fields = output_fields(destination, None, columns)
        wkbs = [b""] * count
        if wkb_type != QgsWkbTypes.Type.NoGeometry:
            for row, geometry in zip(range(count), geometries):
                if row % PROGRESS_EVERY == 0:
                    progress(row / count / 2)
                wkbs[row] = geometry if isinstance(geometry, bytes) else as_wkb(geometry)
        cells = [column.cells()[:count] for column in columns]
        self._write(destination, Content(fields, wkb_type, crs, wkbs, cells), stage(progress, 0.5, 1))
        return fields.names()

    def save(self, name: str, write: Callable[[Path], object]) -> None:
        """Write a file that is not a layer."""
        destination = self._destinations[name]
        try:
            write(self._drafts.path(destination))
        except OSError as error:
            raise destination.refusal(f"{error.strerror}. {FULL_DISK}") from error
        self.results[name] = str(destination.path)

    def style(self, name: str, *styles: Style) -> None:
        """The first style is the one shown; the others are stored beside it."""
        destination = self._destinations[name]
        self._styles[name] = styles
        if destination.path and not destination.table:
            others = [other.path for other in self._destinations.values() if other.path and not other.table]
            if kept := store_with_file(destination, self._drafts.path(destination), self._fields[name], styles, others):
                self._reporter.warn(kept)

    def at_end(self, name: str, step: Callable[[QgsProcessingContext], object]) -> None:
        """Run a step in `finish`, which gives the result of this name."""
        self._last_steps[name] = step

    def finish(self, context: QgsProcessingContext) -> dict[str, Any]:
        """Style the layers and hand them to the project. This is for the thread that owns them."""
        for level, (name, styles) in enumerate(self._styles.items()):
            self._hand_over(self._destinations[name], styles, level, context)
        for name, step in self._last_steps.items():
            self.results[name] = step(context)
        return self.results

    def _write(
        self, destination: Destination, content: Content, progress: Progress, makings: Sequence[object] = ()
    ) -> None:
        """Temporary layers of the same `makings` share their features, which saves the time and the memory."""
        self._fields[destination.name] = content.fields
        if destination.path:
            written = write_file(destination, self._drafts.path(destination), content, self._context, progress)
            if not destination.table:
                result = str(destination.path.with_suffix(written.suffix))
            elif destination.provider == "ogr":
                result = f"{destination.path}|layername={destination.table}"
            else:
                result = destination.text
        elif destination.table:
            write_on_server(destination, self._drafts.uri(destination), content, self._context, progress)
            result = destination.text
        else:
            earlier, twin = self._last_temporary
            is_twin = makings and list(map(id, makings)) == list(map(id, earlier))
            result = (
                clone_memory(twin, self._context)
                if is_twin
                else write_memory(destination, content, self._context, progress)
            )
            if makings:
                self._last_temporary = makings, result
            self._undo.callback(self._context.temporaryLayerStore().removeMapLayer, result)
        self.results[destination.name] = result

    def _hand_over(
        self, destination: Destination, styles: Sequence[Style], level: int, context: QgsProcessingContext
    ) -> None:
        key = self.results[destination.name]
        source = (
            key if destination.provider == "ogr" else destination.uri,
            destination.provider,
            self._fields[destination.name],
        )
        if destination.table and (problem := store_in_database(open_layer(*source), styles)):
            self._reporter.warn(f"The style could not be stored with the table {destination.table}: {problem}")
        if not destination.provider:
            set_styles(context.getMapLayer(key), styles)
            context.getMapLayer(key).setName(self._layer_name(destination))
        elif destination.project:
            layer = context.temporaryLayerStore().addMapLayer(open_layer(*source))
            set_styles(layer, styles)
            key = key if destination.provider == "ogr" else layer.id()
        if destination.project:
            hint = QgsProcessingUtils.LayerHint.Vector
            details = context.LayerDetails(self._layer_name(destination), destination.project, destination.name, hint)
            load_above(details, level)
            context.addLayerToLoadOnCompletion(key, details)

    def _layer_name(self, destination: Destination) -> str:
        """A name that the user or a model gave comes first."""
        given = destination.layer_name or ("" if destination.provider else destination.text.partition(":")[2])
        if given and given != destination.label:
            return given
        if not self.title:
            return destination.label
        return self.title if destination.name == "OUTPUT" else f"{self.title}: {destination.label.lower()}"
