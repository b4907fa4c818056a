import pytest

from running import run
from spatial_clustering import classFactory
from spatial_clustering.provider.standalone import close_layers


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    loaded.unload()
    close_layers()  # QGIS keeps the exceptions that it catches, and with them the layers of refused runs


@pytest.fixture
def report(tmp_path):
    """Runs a tool with its report in `tmp_path`, and gives the page and the results."""

    def make(tool, layer, fields=None, **settings):
        result = run(tool, layer, fields, OUTPUT_REPORT=tmp_path / "report.html", **settings)
        return (tmp_path / "report.html").read_text(encoding="utf-8"), result

    return make
