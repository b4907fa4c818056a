"""Starts QGIS for a script that runs outside the desktop."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from qgis.core import QgsApplication, QgsMapLayer, QgsProject
from qgis.PyQt import sip

from .plugin import Plugin


@contextmanager
def qgis_running() -> Iterator[None]:
    """Inside this block, `import processing` works and offers QGIS's tools and ours. It needs no screen.

    Layers are closed when the block ends.
    """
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
        close_layers()
        application.exitQgis()


def close_layers() -> None:
    """QGIS crashes if a layer is freed after it has shut down, as one in a script's variable would be."""
    QgsProject.instance().clear()
    gc.collect()
    for item in gc.get_objects():
        if issubclass(type(item), QgsMapLayer) and not sip.isdeleted(item) and sip.ispyowned(item):
            sip.delete(item)
