import pytest

from spatial_clustering import classFactory
from spatial_clustering.provider.standalone import close_layers


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    loaded.unload()
    close_layers()  # QGIS keeps the exceptions that it catches, and with them the layers of refused runs
