"""The reports: what they say, and that a browser shows them offline."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from datasets import dataset, z_scores
from layers import column, make_layer, planted, squares
from running import CLUSTERING_TOOLS, COMPLETE, GOWER, SINGLE, UNSCALED, reopen, run

ABC = ["a", "b", "c"]
HOSTILE = [
    "</script><script>console.error('ran')</script>",
    "<img src=https://localhost/x onerror=console.error(1)>",
    '<a href="https://localhost">a"b</a>',
    "it's {{7*7}} %{x} &lt;",
    "=1+1",
]


@pytest.fixture
def report(tmp_path):
    def make(tool, layer, fields, **settings):
        result = run(tool, layer, fields, OUTPUT_REPORT=tmp_path / "report.html", **settings)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        return page, result

    return make


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", without_scripts(page))).split())


def without_scripts(page):
    return re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page)


def figures(page):
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', page)]


def open_in_browser(folder):
    """The page after its scripts have run. Its own policy turns any attempt at the network into a console message."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --enable-logging=stderr --dump-dom --host-resolver-rules=MAP%20*%20~NOTFOUND"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [chromium, *(flag.replace("%20", " ") for flag in flags.split()), f"--user-data-dir={folder / 'profile'}"]
    done = subprocess.run([*command, (folder / "report.html").as_uri()], capture_output=True, text=True, timeout=120)
    return without_scripts(done.stdout), [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


@pytest.mark.parametrize("tool", ["stability", "som", "pam", "compare"])
def test_browser_draws_every_chart_and_hostile_text_stays_text(tool, report, tmp_path):
    random = np.random.default_rng(0)
    values = {name: random.integers(0, 4, 25) for name in HOSTILE}
    layer = make_layer(squares(5, 5), name=HOSTILE * 5, gappy=[None, *range(24)], **values)
    layer.setName(HOSTILE[0])
    extra = {"pam": ["name"], "compare": ["name"]}.get(tool, ["gappy"])
    page, _ = report(tool, layer, HOSTILE + extra, LABEL_FIELD="name", DISTANCE=GOWER if tool == "pam" else 0)
    assert "default-src 'none'" in page
    shown, console = open_in_browser(tmp_path)
    assert console == []
    assert shown.count('class="plot-container') == len(figures(page)) > 0
    assert all(name in words(shown) for name in HOSTILE)
    assert not re.search(r"<a[ >]", shown)
    assert set(re.findall(r'<img src="(\w+):', shown)) == {"data"}
    ticks = [html.unescape(tick) for tick in re.findall(r"<text [^>]*>([^<]*)</text>", shown)]
    assert any(tick.startswith("</script><script>") for tick in ticks)


def test_browser_check_notices_errors_and_requests(report, tmp_path):
    page, _ = report("kmeans", planted(4)[0], ABC)
    spoilt = page.replace("<footer>", '<img src="https://localhost/x.png"><script>nonsense()</script><footer>')
    (tmp_path / "report.html").write_text(spoilt, encoding="utf-8")
    console = " ".join(open_in_browser(tmp_path)[1])
    assert "nonsense" in console
    assert "localhost/x.png" in console


def test_sentences_and_indices(report):
    literacy = np.array([20.0, 22, 24, 26, 28, 30, 57, 61])
    page, result = report(
        "spatialhierarchical", make_layer(squares(1, 9), literacy=[*literacy.tolist(), None]), ["literacy"], CLUSTERS=2
    )
    labels, scaled = column(result["OUTPUT"], "CLUSTER_ID")[:8], z_scores(literacy[:, None])
    assert "Cluster 2: 2 areas; literacy very high, 59 against 33.5 overall." in words(page)
    assert f"{silhouette_score(scaled, labels):.2f} silhouette" in words(page)
    assert f"{calinski_harabasz_score(scaled, labels):.3g} pseudo-F" in words(page)
    assert "no value in literacy 9 1" in words(page)
    assert "The price of contiguity" in words(page)


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
def test_planted_is_clear_and_noise_is_weak(tool, report):
    assert "The structure is clear" in words(report(tool, planted()[0], ABC, CLUSTERS=0)[0])
    assert "The structure is weak" in words(report(tool, planted(noise=1000)[0], ABC, CLUSTERS=0)[0])


def test_one_giant_cluster_is_called_out(report):
    page, _ = report("spatialhierarchical", planted(noise=9)[0], ABC, LINKAGE=SINGLE)
    assert "One cluster holds nearly everything" in words(page)


def test_dendrogram_draws_an_inversion_at_its_true_heights(report):
    layer = make_layer(squares(1, 4), v=[0, 10, 1, 30], name=list("wxyz"))
    page, _ = report(
        "spatialhierarchical", layer, ["v"], CLUSTERS=3, LINKAGE=SINGLE, SCALING=UNSCALED, LABEL_FIELD="name"
    )
    (tree,) = (figure for figure in figures(page) if figure["layout"]["yaxis"]["title"]["text"] == "Height")
    assert tree["layout"]["xaxis"]["ticktext"] == list("wxyz")
    assert {y for trace in tree["data"][:-1] for y in trace["y"]} == {None, 0, 9, 1, 20}
    assert sorted(tree["data"][-1]["text"]) == ["1", "2", "3"]
    assert tree["layout"]["shapes"] == []  # no level line makes this cut
    assert "runs downward" in words(page)


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
@pytest.mark.parametrize("is_selection", [False, True])
def test_settings_repeat_the_run(tool, is_selection, report):
    import processing

    layer = QgsProject.instance().addMapLayer(reopen(dataset("nc_sids.gpkg")))
    namesake = QgsProject.instance().addMapLayer(reopen(dataset("columbus.gpkg")))
    layer.selectByIds(list(range(1, 71)))
    source = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=is_selection)
    page, result = report(tool, source, ["SID74", "BIR79"], CLUSTERS=7, LINKAGE=COMPLETE, SCALING=2, SEED=3)
    call = html.unescape(re.search(r"(?s)<pre>(.*?)</pre>", page)[1])
    again = eval(call, {"processing": processing, "QgsProcessingFeatureSourceDefinition": type(source)})
    assert column(again["OUTPUT"], "MARGIN") == column(result["OUTPUT"], "MARGIN")
    QgsProject.instance().removeMapLayers([layer.id(), namesake.id()])


def test_size_is_bounded_with_many_clusters(report):
    layer = make_layer(squares(60, 60), v=np.random.default_rng(0).normal(size=3600))
    page, _ = report("spatialhierarchical", layer, ["v"], CLUSTERS=1500)
    assert len(without_scripts(page)) + len(json.dumps(figures(page))) < 1_500_000
