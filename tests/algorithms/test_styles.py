"""What the styles draw."""

import numpy as np
import pytest
from qgis.core import QgsMapRendererSequentialJob, QgsMapSettings, QgsProject
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor, QPainter

from layers import column, drawn_colours, groups, legend, make_layer, planted, points, squares
from running import cluster, refusal, reopen, run, save
from spatial_clustering.core.colours import contrasts

ABC = ["a", "b", "c"]
SHAPES = {
    "area": squares(1, 6),
    "line": [f"LineString({x} 0,{x + 1} {x % 2},{x + 2} 0)" for x in range(0, 12, 2)],
    "point": points((x, x % 2) for x in range(6)),
}


def rendered(layer):
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputSize(QSize(300, 300))
    settings.setExtent(layer.extent().buffered(layer.extent().width() / 10))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    return [image.pixelColor(x, y).name() for x in range(300) for y in range(300)]


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("suffix", [None, "gpkg", "shp"])
def test_both_styles_hold(kind, suffix, tmp_path):
    names = ("OUTPUT", "OUTPUT_DISTANCE")
    files = {name: tmp_path / f"{name}.{suffix}" if suffix else "memory:" for name in names}
    result = run("spatialhierarchical", make_layer(SHAPES[kind], v=[1, 2, 5, 20, 22, None]), ["v"], CLUSTERS=2, **files)
    clusters, distance = (reopen(result[name]) if suffix else result[name] for name in names)
    assert legend(clusters) == [f"1: low v (3 {kind}s)", f"2: high v (2 {kind}s)", f"Left out (1 {kind})"]
    assert groups(drawn_colours(clusters)) == [0, 0, 0, 1, 1, 2]
    assert None not in drawn_colours(clusters) + drawn_colours(distance)
    assert set(drawn_colours(clusters)[:5]) <= set(rendered(clusters))
    greys = [QColor(colour) for colour in drawn_colours(distance)[:5]]
    assert all(grey.saturation() == 0 for grey in greys)
    assert greys[0].lightness() > greys[3].lightness() > greys[2].lightness()
    assert distance.blendMode() == QPainter.CompositionMode.CompositionMode_Multiply


@pytest.mark.parametrize("count", [9, 40, 400])
def test_touching_regions_differ_at_any_count(count):
    layer = make_layer(squares(30, 30), v=np.random.default_rng(0).normal(size=900))
    output = cluster("spatialhierarchical", layer, ["v"], count)
    labels, colours = np.reshape(column(output, "CLUSTER_ID"), (30, 30)), np.reshape(drawn_colours(output), (30, 30))
    for these, those in [(np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]), (np.s_[1:, 1:], np.s_[:-1, :-1])]:
        border = labels[these] != labels[those]
        assert contrasts(tuple(colours[these][border]), tuple(colours[those][border])).diagonal().min() > 12
    assert len(set(colours.ravel())) >= min(count, 40)
    assert len(legend(output)) <= 120


def test_hierarchy_style_shades_the_branches(tmp_path):
    output = cluster("spatialhierarchical", planted()[0], ABC, 2)
    plain = drawn_colours(output)
    assert output.styleManager().setCurrentStyle("Hierarchy")
    shades, codes = np.array(drawn_colours(output)), np.array(column(output, "TREE_CODE"))
    assert len(set(shades)) == 10
    for shade, hue in zip(shades, plain):
        assert abs(QColor(shade).hue() - QColor(hue).hue()) <= 2
    for label, shade in zip(
        legend(output), (item.symbol().color().name() for item in output.renderer().legendSymbolItems())
    ):
        assert (np.char.startswith(codes, label.split()[1]) == (shades == shade)).all()
    stored = reopen(cluster("spatialhierarchical", planted()[0], ABC, 2, OUTPUT=tmp_path / "out.gpkg"))
    assert sorted(stored.listStylesInDatabase()[2]) == ["Clusters", "Hierarchy"]
    assert drawn_colours(stored) == plain


@pytest.mark.parametrize("kind", SHAPES)
def test_medoids_stand_out(kind):
    layer = make_layer(SHAPES[kind], v=[1, 2, 3, 20, 21, 22])
    stars, none = (rendered(cluster(tool, layer, ["v"], 2)).count("#000000") for tool in ("pam", "kmeans"))
    assert stars > none


def test_neuron_classes_have_borders():
    assert "#000000" in rendered(run("som", planted()[0], ABC, CLUSTERS=4, OUTPUT_MAP="memory:")["OUTPUT_MAP"])


@pytest.mark.parametrize(
    ("style", "tool", "output", "named"),
    [
        (0, "pam", "OUTPUT", None),
        (0, "regionalize", "OUTPUT", None),
        (1, "kmeans", "OUTPUT_DISTANCE", None),
        (2, "spatialhierarchical", "OUTPUT", "Hierarchy"),
        (3, "stability", "OUTPUT", None),
        (4, "compare", "OUTPUT", None),
        (5, "som", "OUTPUT_MAP", None),
        (6, "som", "OUTPUT_MAP", "U-matrix"),
        (7, "neighbours", "OUTPUT", None),
        (8, "neighbours", "OUTPUT_LINKS", None),
        (9, "stability", "OUTPUT_BORDERS", None),
    ],
)
def test_applystyle_restores_every_style(style, tool, output, named, tmp_path):
    layer, _ = planted(noise=1)
    count = 12 if tool == "regionalize" else 4
    original = run(tool, layer, ABC, CLUSTERS=count, **{output: "memory:"})[output]
    bare = save(original, tmp_path / "bare.geojson")
    if named:
        original.styleManager().setCurrentStyle(named)
    copy = run("applystyle", bare, STYLE=style)["OUTPUT"]
    assert drawn_colours(copy) == drawn_colours(original)
    assert rendered(copy) == rendered(original)


def test_applystyle_in_place(tmp_path):
    path = save(cluster("kmeans", cluster("kmeans", planted()[0], ABC, 4), ABC, 2), tmp_path / "bare.gpkg")
    in_project = QgsProject.instance().addMapLayer(reopen(path))
    run("applystyle", in_project, FIELD="CLUSTER_ID", OUTPUT=None)
    assert len(set(drawn_colours(in_project))) == 4
    assert len(set(drawn_colours(reopen(path)))) == 1
    QgsProject.instance().removeMapLayer(in_project)
    run("applystyle", path, OUTPUT=None)
    assert reopen(path).renderer().classAttribute() == "CLUSTER_2"
    assert "needs the field TREE_LEAF" in refusal("applystyle", path, STYLE=2)


@pytest.mark.parametrize("name", ["<script>", 'a"b', "it's", "=1+1", "a b"])
def test_odd_names_stay_text_in_styles(name):
    layer = make_layer(squares(1, 4), v=[1, 2, 8, 9], kind_of=[name, name, "other", None])
    output = cluster("spatialhierarchical", layer, ["v"], 2, FIELD_NAME=name)
    assert groups(drawn_colours(output)) == [0, 0, 1, 1]
    output.styleManager().setCurrentStyle("Hierarchy")
    assert len(set(drawn_colours(output)) - {None}) == 4
    assert None not in drawn_colours(cluster("stability", layer, ["v"], 2, FIELD_NAME=name))
    by_value = run("applystyle", output, STYLE=2, FIELD="kind_of")["OUTPUT"]
    assert any(label.startswith(name) for label in legend(by_value))
    assert len(set(drawn_colours(by_value)) - {None}) == 4


def test_applystyle_takes_its_fields_from_one_run_and_draws_everything():
    first = cluster("spatialhierarchical", planted(noise=2)[0], ABC, 4)
    both = cluster("hierarchical", first, ["a"], 3)
    first.styleManager().setCurrentStyle("Hierarchy")
    assert drawn_colours(run("applystyle", both, STYLE=2, FIELD="CLUSTER_ID")["OUTPUT"]) == drawn_colours(first)
    assert min(column(both, "MARGIN")) < 0
    assert None not in drawn_colours(run("applystyle", both, STYLE=1, FIELD="MARGIN")["OUTPUT"])
    assert None not in drawn_colours(run("applystyle", make_layer(squares(1, 2), v=["A", "A "]), FIELD="v")["OUTPUT"])
