"""Drafts: outputs written beside their destinations, and put in place together once all of them are whole.

`Drafts.commit` has three steps, from the slowest and safest to the one that cannot be undone:

1. Tables are copied into their GeoPackages, inside transactions that stay open.
2. Files are renamed into place. The earlier ones are moved aside, so this can be undone.
3. The transactions, those on servers too, are committed.
"""

from __future__ import annotations

import glob
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from osgeo import gdal, ogr
from qgis.core import QgsDataSourceUri

from ...core.progress import Tick
from ..gdal_errors import gdal_failures
from ..sql import quoted_name
from .destinations import Destination, dataset_files
from .servers import SERVER_ERRORS, connect

FULL_DISK = "The disk may be full. Free some space, or choose another place."
IN_USE = (
    "Another program or a layer in QGIS may have it open. Close it or remove that layer, or choose another name. "
    "Nothing was replaced."
)


class Drafts:
    """Leaving the `with` block removes every draft that was not committed."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._folders: dict[str, Path] = {}
        self._files: list[tuple[Destination, Path]] = []
        self._package_tables: dict[Path, list[Destination]] = defaultdict(list)
        self._server_tables: dict[str, tuple[Destination, QgsDataSourceUri]] = {}

    def __enter__(self) -> Drafts:
        return self

    def __exit__(self, *failure: object) -> None:
        self._cleanup.close()

    def reserve(self, destination: Destination) -> None:
        """Make room for a draft. This comes before the work, so that a bad place is refused at once."""
        try:
            if destination.path:
                self._reserve_file(destination, Path(os.path.realpath(destination.path)))
            elif destination.table:
                self._reserve_on_server(destination)
        except OSError as error:
            raise destination.refusal(f"{error.strerror}. Choose another place.") from error
        except SERVER_ERRORS as error:
            raise destination.refusal("its database does not answer. Check the connection.") from error

    def path(self, destination: Destination) -> Path:
        """The file to write for a destination on a disk. Files written beside it go with it."""
        folder = self._folders[destination.name] / "new"
        return folder / ("table.gpkg" if destination.table else Path(os.path.realpath(str(destination.path))).name)

    def uri(self, destination: Destination) -> QgsDataSourceUri:
        """The table to write for a destination on a server."""
        return self._server_tables[destination.name][1]

    def commit(self, tick: Tick) -> None:
        with ExitStack() as undo:
            with ExitStack() as transactions:
                for path, tables in self._package_tables.items():
                    if path.exists():
                        transactions.enter_context(self._copying_into(path, tables, tick))
                    else:
                        self._create_package(path, tables, tick)
                tick()
                for destination, path in self._files:
                    self._move_into_place(destination, path, undo)
                self._swap_server_tables()
            undo.pop_all()

    def _reserve_file(self, destination: Destination, path: Path) -> None:
        home = next((folder for folder in path.parents if os.path.exists(folder)), None)
        if home is None or not home.is_dir():
            problem = f"{home} is a file" if home else "there is no such drive"
            raise destination.refusal(f"{problem}. Choose another place.")
        if path.is_dir() and destination.suffix != ".gdb":
            raise destination.refusal("that is a folder. Choose another name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise destination.refusal("that file is read-only. Choose another name.")
        for earlier in filter(Path.exists, [] if destination.table else dataset_files(path)):
            with _refusing_if_open(destination):
                os.rename(earlier, earlier)  # Windows refuses even this for an open file
        # GDAL would take a folder with .xlsx in its name for the archive itself.
        prefix = f".unfinished-{path.name[:80].replace('.', '_')}-{destination.name}-"
        if not destination.table:
            # What a killed run left, unless it was killed with earlier files in hand.
            for left in home.glob(f"{glob.escape(prefix)}*"):
                if not (left / "earlier").exists():
                    shutil.rmtree(left, ignore_errors=True)
        folder = self._folders[destination.name] = home / f"{prefix}{uuid4().hex[:8]}"
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        (folder / "new").mkdir(parents=True)
        if destination.table:
            self._package_tables[path].append(destination)
        else:
            self._files.append((destination, path))

    def _move_into_place(self, destination: Destination, path: Path, undo: ExitStack) -> None:
        folder = self._folders[destination.name]
        new_files = list((folder / "new").iterdir())
        replaced = dict.fromkeys([*dataset_files(path), *(path.with_name(file.name) for file in new_files)])
        moves = [(file, folder / "earlier" / file.name) for file in replaced if os.path.lexists(file)]
        with _refusing_if_open(destination):
            for source, target in [*moves, *((file, path.with_name(file.name)) for file in new_files)]:
                target.parent.mkdir(parents=True, exist_ok=True)
                os.rename(source, target)
                undo.callback(self._move_back, target, source)

    def _move_back(self, source: Path, target: Path) -> None:
        try:
            os.rename(source, target)
        except OSError:
            self._cleanup.pop_all()  # an earlier file may be left in its draft's folder, which must then stay
            raise

    def _create_package(self, path: Path, tables: list[Destination], tick: Tick) -> None:
        """A package that does not exist yet is one more file to move into place."""
        first = tables[0]
        draft = self._folders[first.name] / path.name
        is_spatialite = first.suffix != ".gpkg"
        with gdal_failures():
            driver = gdal.GetDriverByName("SQLite" if is_spatialite else "GPKG")
            driver.Create(str(draft), 0, 0, 0, gdal.GDT_Unknown, ["SPATIALITE=YES"] if is_spatialite else [])
        with self._copying_into(draft, tables, tick):
            pass
        self.path(first).unlink()
        draft.rename(self.path(first).with_name(path.name))
        self._files.append((first, path))

    @contextmanager
    def _copying_into(self, path: Path, tables: list[Destination], tick: Tick) -> Iterator[None]:
        """Copy the drafts into a package, in one transaction that is committed if the block succeeds."""
        package = None
        try:
            with gdal_failures() as failures, _index_in_transaction():
                package = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, ["GPKG", "SQLite"])
                if package and not package.StartTransaction():
                    failures.clear()  # about other tables
                    for table in tables:
                        _copy_table(self.path(table), package, table.table, tick)
                    package.FlushCache()
            if package and not failures:
                yield
                with gdal_failures() as failures:
                    package.CommitTransaction()
            if failures or not package:
                problem = next(iter(failures), "that is no GeoPackage or SQLite file")
                raise tables[0].refusal(f"{problem}. The disk may be full, or another program may be writing to it.")
        finally:
            with gdal_failures():
                if package:
                    package.RollbackTransaction()  # does nothing after a commit
                package = None

    def _reserve_on_server(self, destination: Destination) -> None:
        uri = QgsDataSourceUri(destination.uri)
        connection = connect(destination.provider, uri)
        if destination.provider == "postgres":
            uri.setSchema(uri.schema() or connection.executeSql("SELECT current_schema()::text")[0][0])
            uri.setTable(f"{destination.table[:10]}_{uuid4().hex[:8]}")
        elif connection.tableExists(uri.schema(), uri.table()):
            raise destination.refusal("this kind of database cannot replace a table safely. Choose a new name.")
        self._server_tables[destination.name] = destination, uri
        self._cleanup.callback(self._drop_server_draft, destination.name)

    def _drop_server_draft(self, name: str) -> None:
        if name in self._server_tables:
            destination, uri = self._server_tables[name]
            with suppress(*SERVER_ERRORS):  # it may not have been made yet
                connect(destination.provider, uri).dropVectorTable(uri.schema(), uri.table())

    def _swap_server_tables(self) -> None:
        by_database = defaultdict(list)
        for destination, uri in self._server_tables.values():
            if destination.provider == "postgres":
                by_database[uri.connectionInfo(False)].append((destination, uri))
        for drafts in by_database.values():
            # Statements that are sent together are one transaction.
            statements = [
                f"DROP TABLE IF EXISTS {quoted_name(uri.schema(), destination.table)}; "
                f"ALTER TABLE {quoted_name(uri.schema(), uri.table())} RENAME TO {quoted_name(destination.table)}"
                for destination, uri in drafts
            ]
            try:
                connect("postgres", drafts[0][1]).executeSql("; ".join(["SET LOCAL lock_timeout = '30s'", *statements]))
            except SERVER_ERRORS as error:
                reason = str(error).rpartition("ERROR:")[2].strip().partition("\n")[0]
                raise drafts[0][0].refusal(f"{reason}. Choose another name. Nothing was replaced.") from error
        self._server_tables.clear()


@contextmanager
def _index_in_transaction() -> Iterator[None]:
    """GDAL would build a large table's spatial index in a second database, which an open transaction cannot release."""
    gdal.SetThreadLocalConfigOption("OGR_GPKG_ALLOW_THREADED_RTREE", "NO")
    try:
        yield
    finally:
        gdal.SetThreadLocalConfigOption("OGR_GPKG_ALLOW_THREADED_RTREE", None)


def _copy_table(draft: Path, package: gdal.Dataset, name: str, tick: Tick) -> None:
    """`gdal.VectorTranslate` would do, but in GDAL 3.6 it commits the transaction that it finds."""
    source = gdal.OpenEx(str(draft), gdal.OF_VECTOR)
    layer = source.GetLayer(0)
    options = [
        f"FID={layer.GetFIDColumn()}",
        f"GEOMETRY_NAME={layer.GetGeometryColumn()}",
        "OVERWRITE=YES",
        "LAUNDER=NO",
    ]
    if package.GetDriver().ShortName == "SQLite":
        _drop_spatialite_table(package, name, layer.GetGeometryColumn())
    with gdal_failures() as remarks:  # such as about a view on the table that is replaced
        table = None
        table = package.CreateLayer(name, layer.GetSpatialRef(), layer.GetGeomType(), options)
    if table is None:
        raise RuntimeError(remarks[-1])
    table.CreateFields(layer.schema)
    copy = ogr.Feature(table.GetLayerDefn())
    for row, feature in enumerate(layer):
        tick()
        copy.SetFrom(feature)
        copy.SetFID(feature.GetFID())
        if table.CreateFeature(copy) != ogr.OGRERR_NONE:
            raise RuntimeError(f"row {row + 1} was not taken")


def _drop_spatialite_table(package: gdal.Dataset, name: str, geometry: str) -> None:
    """GDAL forgets the metadata of a table with capitals in its name, and the new table would get no geometry."""
    text = name.replace("'", "''")
    for statement in (
        f"DELLAYER:{name}",
        f"DELETE FROM geometry_columns WHERE lower(f_table_name) = lower('{text}')",  # nosec B608
        f"DROP TABLE IF EXISTS {quoted_name(f'idx_{name}_{geometry}')}",
    ):
        with gdal_failures():  # there may be no such table
            package.ExecuteSQL(statement)


@contextmanager
def _refusing_if_open(destination: Destination) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise destination.refusal(f"{error.strerror}. {IN_USE}") from error
