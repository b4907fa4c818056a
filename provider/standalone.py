"""Starts QGIS for a script that runs outside the desktop."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from qgis.core import QgsApplication, QgsProject

from .plugin import Plugin


@contextmanager
def qgis_running() -> Iterator[None]:
    """Inside this block, `import processing` works and offers QGIS's tools and ours. It needs no screen."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(os.path.join(application.pkgDataPath(), "python", "plugins"))
    import_module("processing.core.Processing").Processing.initialize()
    plugin = Plugin()
    plugin.initProcessing()
    try:
        yield
    finally:
        plugin.unload()
        QgsProject.instance().clear()
        # QGIS stays loaded until the script ends: a layer that outlives it would crash the interpreter.
        _running.append(application)


_running: list[QgsApplication] = []
