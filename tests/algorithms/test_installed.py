"""The plugin installed outside the checkout, and run in processes of its own."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from datasets import ROOT, dataset
from layers import drawn_colours, planted
from running import reopen, save

LOAD_AS_QGIS_DOES = """
import sys
from qgis import utils
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
sys.modules.update(dict.fromkeys(sys.argv[2:]))
utils.plugin_paths[:] = [sys.argv[1]]
sys.path.insert(0, sys.argv[1])
utils.updateAvailablePlugins()
before = set(sys.modules)
(name,) = utils.available_plugins
assert utils.loadPlugin(name) and utils.startProcessingPlugin(name)
print(len(application.processingRegistry().providerById("spatialclustering").algorithms()), "tools")
print("heavy:", sorted({"numpy", "scipy", "plotly", "jinja2"} & (set(sys.modules) - before)))
from qgis.core import QgsProcessingContext, QgsVectorLayer
given = {"INPUT": QgsVectorLayer("Point?field=v:double", "", "memory"), "FIELDS": ["v"], "OUTPUT": "memory:"}
tool = application.processingRegistry().algorithmById("spatialclustering:kmeans")
print(tool.checkParameterValues(given, QgsProcessingContext()))
"""


def execute(*command, cwd, path=(), check=True, **variables):
    """Run a command that can import only what is in `path`, besides QGIS and the installed packages."""
    inherited = [
        entry
        for entry in sys.path
        if entry and not entry.startswith(str(ROOT)) and not os.path.exists(os.path.join(entry, "spatial_clustering"))
    ]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [*path, *inherited])), **variables}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository with the working tree's files, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in execute("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in ("init -q", "add -A", "-c user.name=test -c user.email= commit -qm test"):
        execute("git", *step.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def unzipped(repository, tmp_path_factory):
    plugins = tmp_path_factory.mktemp("plugins")
    execute("make", "zip", cwd=repository)
    with zipfile.ZipFile(repository / "dist" / "spatial_clustering.zip") as archive:
        archive.extractall(plugins)
    assert (plugins / "spatial_clustering" / "examples" / "regions.model3").exists()
    assert not (plugins / "spatial_clustering" / "tests").exists()
    return plugins


@pytest.mark.parametrize("route", ["zip", "clone"])
def test_qgis_process(route, repository, unzipped, tmp_path):
    plugins, name = unzipped, "spatial_clustering"
    if route == "clone":
        plugins, name = tmp_path / "plugins", "spatial-clustering"
        execute("git", "clone", "-q", repository, plugins / name, cwd=tmp_path)
    # Debian's wrapper script is broken, and the program behind it works.
    wrapper = shutil.which("qgis_process")
    program = shutil.which(f"{wrapper}.bin") or wrapper
    profile = {"QGIS_PLUGINPATH": str(plugins), "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "profile"), "LANG": "C"}
    execute(program, "plugins", "enable", name, cwd=tmp_path, **profile)
    given = [f"INPUT={dataset('boston_tracts.gpkg')}", "FIELDS=CMEDV", "FIELDS=AGE", "CLUSTERS=6"]
    outputs = [f"OUTPUT={tmp_path / 'out.gpkg'}", f"OUTPUT_REPORT={tmp_path / 'report.html'}"]
    log = execute(
        program, "run", "spatialclustering:spatialhierarchical", "--", *given, *outputs, cwd=tmp_path, **profile
    )
    assert "6 regions of 506 areas" in log
    assert len(set(drawn_colours(reopen(tmp_path / "out.gpkg")))) == 6
    assert "Fields: CMEDV, AGE." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_loading_imports_nothing_heavy_and_survives_without_scipy(unzipped, tmp_path):
    assert "17 tools\nheavy: []\n(True, '')" in execute(sys.executable, "-c", LOAD_AS_QGIS_DOES, unzipped, cwd=tmp_path)
    without = execute(sys.executable, "-c", LOAD_AS_QGIS_DOES, unzipped, "scipy", cwd=tmp_path)
    assert "17 tools" in without
    assert "apt install python3-scipy" in without


@pytest.fixture(scope="module")
def site(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile", "--target", folder]
    execute(sys.executable, "-m", "pip", "install", *options, f"git+{repository.as_uri()}", cwd=folder)
    return folder


def test_pip_installs_every_file_of_the_plugin(site, unzipped):
    def files(root):
        folders = (root / "spatial_clustering" / name for name in ("algorithms", "core", "icons", "provider"))
        found = (path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
        return {path.relative_to(root) for path in found}

    assert files(site) == files(unzipped)


def test_core_runs_without_qgis(site, tmp_path):
    script = (
        "import sys; sys.modules['qgis'] = None\n"
        "from spatial_clustering.core import agglomerate, kmeans, pam, regionalize, som\n"
        "print(agglomerate([[0], [2], [5]], 'complete', neighbours=[[0, 1, 0], [1, 0, 1], [0, 1, 0]]).merges[:, 2])"
    )
    assert execute(sys.executable, "-c", script, cwd=tmp_path, path=[site]).strip() == "[2. 5.]"


def test_folder_script(site, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("one.gpkg", "two.shp"):
        save(planted()[0], tmp_path / "in" / name)
    shutil.copy(dataset("columbus.gpkg"), tmp_path / "in")
    script = dataset("cluster_folder.py")
    log = execute(sys.executable, script, "in", "out", "--fields", *"abc", cwd=tmp_path, path=[site], check=False)
    assert "columbus.gpkg: The layer has no field “a”" in log
    results = sorted((tmp_path / "out").glob("*.gpkg"))
    assert [len(set(drawn_colours(reopen(path)))) for path in results] == [4, 4]


def test_demo(site, tmp_path):
    assert "8 regions explain 59.3%" in execute(sys.executable, dataset("demo.py"), ".", cwd=tmp_path, path=[site])
    assert (tmp_path / "map.png").stat().st_size > 50_000
