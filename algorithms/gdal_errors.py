"""Hears of GDAL's failures, which QGIS drops when it closes a file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from osgeo import gdal


@contextmanager
def gdal_failures() -> Iterator[list[str]]:
    """The failures that GDAL reports on this thread during the block, whether or not its exceptions are on."""
    failures: list[str] = []

    def note(level: int, number: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    # GDAL 3.7 and later print a warning unless they are told.
    with gdal.ExceptionMgr(useExceptions=False) if hasattr(gdal, "ExceptionMgr") else nullcontext():
        gdal.PushErrorHandler(note)
        try:
            yield failures
        except RuntimeError as error:
            failures.append(str(error))
        finally:
            gdal.PopErrorHandler()
