import gc

import pytest

from spatial_clustering import classFactory


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    loaded.unload()
    gc.collect()  # caught exceptions hold layers, and QGIS 3.22 crashes if one is freed after it has shut down
