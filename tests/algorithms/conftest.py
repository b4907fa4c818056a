import pytest

from spatial_clustering import classFactory


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    loaded.unload()
