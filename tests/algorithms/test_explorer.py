"""The explorer, used with mouse and keyboard."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis import gui
from qgis.core import Qgis, QgsApplication, QgsFillSymbol, QgsProject, QgsSingleSymbolRenderer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QPoint, QPointF, Qt
from qgis.PyQt.QtWidgets import QDockWidget, QStyle, QStyleOptionSlider

from datasets import dataset
from desktop import Desktop, click, double_click, drag, press, settle, wait_for
from layers import column, drawn_colours, groups, legend, make_layer, planted, squares
from running import BY_MEANS, CENTROID, COMPLETE, GOWER, SINGLE, cluster, reopen, run
from spatial_clustering import classFactory

ABC, BOSTON = ["a", "b", "c"], ["CMEDV", "CRIM", "AGE"]
Key = Qt.Key


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def desktop(plugin, project, monkeypatch):
    """A fresh plugin in a window. An error in a slot fails the test."""
    errors, window = [], Desktop()
    monkeypatch.setattr(sys, "excepthook", lambda *details: errors.append(details[1]))
    plugin.unload()
    window.plugin = classFactory(window)
    window.plugin.initGui()
    yield window
    window.plugin.unload()
    settle()
    sip.delete(window)
    plugin.initProcessing()
    if errors:
        raise errors[0]


def start(desktop, layer=None):
    """Clicks the toolbar's button, and does not wait for the layer to be read."""
    desktop.active = layer if layer is None else QgsProject.instance().addMapLayer(layer) or layer
    settle()
    click(desktop.toolbar.widgetForAction(desktop.toolbar.actions()[0]), then=tuple)
    return desktop.plugin.explorer


def explore(desktop, layer=None):
    wait_for(panel := start(desktop, layer))
    return panel


def regions(count=4, **settings):
    return cluster("spatialhierarchical", planted(noise=1)[0], ABC, count, **settings)


def level(view, count):
    return view.dendrogram.point(1.04, view.dendrogram.tree.level_of(count))


def drag_to(view, count):
    start = level(view, view.count.value())
    list(drag(view.dendrogram, start, start + QPointF(-20, 0), level(view, count)))


def cell(view, row, at=1):
    return view.table.viewport(), view.table.visualRect(view.table.model().index(row, at)).center()


def table_column(view, at):
    model = view.table.model()
    return [model.index(row, at).data() for row in range(model.rowCount())]


def selected_rows(layer):
    chosen = set(layer.selectedFeatureIds())
    return [row for row, feature in enumerate(layer.getFeatures()) if feature.id() in chosen]


def rows_of(labels, *wanted):
    return [row for row, label in enumerate(labels) if label in wanted]


def assert_shows_what_cuttree_gives(view, count):
    again = run("cuttree", view.layer, CLUSTERS=count, OUTPUT_CLUSTERS="memory:")
    labels, colours = column(again["OUTPUT"], again["CLUSTER_FIELD"]), view.cut.result.legend.colours
    assert view.count.value() == view.slider.value() == count
    if view.layer.isSpatial():
        assert drawn_colours(view.layer) == [colours[label - 1] if label else "#ffffff" for label in labels]
        assert legend(view.layer) == legend(again["OUTPUT"])
    assert (view.cut.result.legend.labels + 1).tolist() == [label or 0 for label in labels]
    assert table_column(view, 1) == column(again["OUTPUT_CLUSTERS"], "NAME")
    assert table_column(view, 2) == list(map(str, column(again["OUTPUT_CLUSTERS"], "SIZE")))
    field = view.table.model().headerData(3, Qt.Orientation.Horizontal)
    assert list(map(float, table_column(view, 3))) == pytest.approx(column(again["OUTPUT_CLUSTERS"], field), abs=0.06)
    assert f"{again['EXPLAINED']:.1%}" in view.headline.text()


@pytest.mark.parametrize(
    ("tool", "settings"),
    [
        ("spatialhierarchical", {}),
        ("spatialhierarchical", {"LINKAGE": SINGLE}),
        ("spatialhierarchical", {"WEIGHT_FIELD": "POP", "TRANSFORM": 1, "LOCATION_WEIGHT": 0.3}),
        ("hierarchical", {"LINKAGE": CENTROID}),
        ("divisive", {}),
        ("stability", {"NOISE_RUNS": 1}),
    ],
)
def test_the_map_follows_a_drag_with_the_cuts_of_cuttree(desktop, tool, settings):
    view = explore(desktop, cluster(tool, dataset("boston_tracts.gpkg"), BOSTON, 6, **settings)).view
    counts = [2, 9, 1, 30, 17]
    for count, _ in zip([*counts, 0], drag(view.dendrogram, level(view, 6), *(level(view, each) for each in counts))):
        assert_shows_what_cuttree_gives(view, count)
    assert view.layer.selectedFeatureCount() == 0


def test_slider_fit_chart_and_number_move_the_cut(desktop):
    view = explore(desktop, regions()).view
    click(view.fit_chart, view.fit_chart.point(11))
    assert_shows_what_cuttree_gives(view, 11)
    option = QStyleOptionSlider()
    view.slider.initStyleOption(option)
    handle = view.slider.style().subControlRect(QStyle.CC_Slider, option, QStyle.SC_SliderHandle, view.slider).center()
    for _ in drag(view.slider, handle, QPoint(view.slider.width() - 1, handle.y())):
        assert view.slider.maximum() == 30
        assert_shows_what_cuttree_gives(view, 30)
    assert view.slider.maximum() == 60, "there is room to go on once the button is up"
    click(view.count, QPoint(8, 8))
    view.count.selectAll()
    press("144", Key.Key_Return)
    assert_shows_what_cuttree_gives(view, 144)


def test_only_the_smaller_part_of_a_split_changes_colour(desktop):
    layer = cluster("spatialhierarchical", dataset("boston_tracts.gpkg"), BOSTON, 12)
    own = drawn_colours(layer)
    view = explore(desktop, layer).view
    assert drawn_colours(layer) == own
    drag_to(view, 1)
    for count in range(2, 41):
        before, labels = np.array(drawn_colours(layer)), view.cut.result.legend.labels
        press(Key.Key_Down)
        changed = np.array(drawn_colours(layer)) != before
        (split,), (part,) = set(labels[changed]), set(view.cut.result.legend.labels[changed])
        assert changed.sum() == view.cut.result.sizes[part] <= (labels == split).sum() / 2
        assert len(set(drawn_colours(layer))) == count


def test_clicks_select_clusters_and_branches_on_the_map(desktop):
    layer = regions(5)
    view, labels = explore(desktop, layer).view, column(layer, "CLUSTER_ID")
    chart, tree = view.dendrogram, view.dendrogram.tree
    click(chart, chart.band(view.cut.nodes[1]).center())
    assert selected_rows(layer) == rows_of(labels, 2)
    click(chart, chart.band(view.cut.nodes[3]).center(), Qt.KeyboardModifier.ControlModifier)
    assert selected_rows(layer) == rows_of(labels, 2, 4)
    click(*cell(view, 2))
    assert selected_rows(layer) == rows_of(labels, 3)
    click(*cell(view, 0), Qt.KeyboardModifier.ControlModifier)
    assert selected_rows(layer) == rows_of(labels, 1, 3)
    for side, branch in enumerate(tree.cuts.crown.children[-1], 1):
        click(chart, chart.point(tree.xs[branch], tree.top_of(branch) - 0.04))
        assert selected_rows(layer) == rows_of([code[:3] for code in column(layer, "TREE_CODE")], f"1.{side}")
    click(chart, chart.point(0.0, 1.0))
    assert (selected_rows(layer), view.count.value()) == ([], 5)


def test_a_selection_on_the_map_shows_in_the_tree(desktop):
    layer = regions(5)
    view = explore(desktop, layer).view
    unmarked = view.dendrogram.grab().toImage()
    layer.selectByExpression("CLUSTER_ID = 4 OR $id = minimum($id, filter:=CLUSTER_ID = 2)")
    size = column(layer, "CLUSTER_ID").count(4)
    assert view.status.text() == f"{size + 1} areas selected, in regions 4 ({size}), 2 (1)."
    assert sorted(index.row() for index in view.table.selectionModel().selectedRows()) == [1, 3]
    marked = view.dendrogram.grab().toImage()
    for label, node in enumerate(view.cut.nodes):
        under = view.dendrogram.band(node).translated(0, view.dendrogram.band(node).height() + 2).toRect()
        assert (marked.copy(under.adjusted(2, 0, -2, 0)) != unmarked.copy(under.adjusted(2, 0, -2, 0))) == (
            label in (1, 3)
        )
    drag_to(view, 1)
    assert view.status.text() == f"{size + 1} areas selected, in region 1: near average."
    assert layer.selectedFeatureCount() == size + 1


def history():
    if Qgis.QGIS_VERSION_INT >= 32400:
        return [entry.entry["python_command"] for entry in gui.QgsGui.historyProviderRegistry().queryEntries()]
    from processing.core.ProcessingLog import ProcessingLog

    return [entry.text for entry in ProcessingLog.getLogEntries()]


def test_a_kept_cut_has_the_names_and_colours_and_enters_the_history(desktop, project, tmp_path):
    import processing
    from processing.core.ProcessingResults import resultsList

    layer = reopen(regions(OUTPUT=tmp_path / "regions.gpkg"))
    stored, name = (tmp_path / "regions.gpkg").read_bytes(), """Bob's; "old" <b>town</b>"""
    panel = explore(desktop, layer)
    view = panel.view
    double_click(*cell(view, 0))
    press(name, Key.Key_Return)
    drag_to(view, 11)
    assert table_column(view, 1).count(name) == 1, "the larger part inherits it"
    click(view.keep_button)
    wait_for(panel)

    kept, explored = (node.layer() for node in project.layerTreeRoot().findLayers())
    assert explored is layer
    assert kept.name() in panel.message.text()
    assert (legend(kept), drawn_colours(kept)) == (legend(layer), drawn_colours(layer))
    assert "&lt;b&gt;town" in Path(resultsList.getResults()[-1].filename).read_text(encoding="utf-8")
    assert resultsList.getResults()[-1].name == kept.name()
    (command,) = (entry for entry in history() if str(tmp_path) in entry)
    repeated = eval(command, {"processing": processing})["OUTPUT"]
    assert (legend(repeated), drawn_colours(repeated)) == (legend(kept), drawn_colours(kept))

    shown = legend(kept), drawn_colours(kept)
    drag_to(view, 3)
    assert not project.layerTreeRoot().findLayer(kept).isVisible()
    assert explore(desktop, kept).layer is kept
    assert (legend(kept), drawn_colours(kept)) == shown
    assert not layer.isModified()
    assert (tmp_path / "regions.gpkg").read_bytes() == stored


def test_the_results_viewer_names_our_reports_for_their_runs(desktop, tmp_path):
    from processing.core.ProcessingResults import resultsList

    def listed(path):
        resultsList.addResult(None, "Report", None, str(path))
        return resultsList.getResults()[-1].name

    source = planted()[0]
    source.setName("Bob & <Jo>")
    cluster("kmeans", source, ABC, 3, OUTPUT_REPORT=tmp_path / "ours.html")
    (tmp_path / "other.html").write_text("<title>Another tool</title>")
    assert listed(tmp_path / "ours.html") == "Bob & &lt;Jo>, k-means, 3 clusters"
    assert listed(tmp_path / "other.html") == listed(tmp_path / "gone.html") == "Report"
    desktop.plugin.unload()
    assert listed(tmp_path / "ours.html") == "Report"


def test_keyboard_alone(desktop, project):
    layer = regions()
    panel = explore(desktop, layer)
    view = panel.view
    press(Key.Key_Down, Key.Key_Down, Key.Key_Up, Key.Key_Right, Key.Key_Right)
    assert_shows_what_cuttree_gives(view, 5)
    labels = column(cluster("cuttree", layer, None, 5), "CLUSTER_2")
    from_left = list(dict.fromkeys(label for _, label in sorted(zip(column(layer, "TREE_LEAF"), labels))))
    assert selected_rows(layer) == rows_of(labels, from_left[1])
    press(Key.Key_Escape, Key.Key_Tab, Key.Key_Right, Key.Key_Left, Key.Key_Tab, Key.Key_Down, Key.Key_Down)
    assert selected_rows(layer) == rows_of(labels, 3)
    press(Key.Key_F2, "Coast", Key.Key_Return, Key.Key_Down)
    generated = table_column(view, 1)[3]
    press(Key.Key_F2, "Hills", Key.Key_Return, Key.Key_F2, Key.Key_Delete, Key.Key_Return)
    assert table_column(view, 1)[2:4] == ["Coast", generated]
    press(Key.Key_Tab, Key.Key_Space)
    wait_for(panel)
    assert "Coast" in legend(project.layerTreeRoot().findLayers()[0].layer())[2]


def test_the_layers_own_style_comes_back_and_is_the_one_that_is_saved(desktop, project, tmp_path):
    layer = reopen(regions(OUTPUT=tmp_path / "regions.gpkg"))
    layer.renderer().updateCategoryLabel(0, "my own label")
    own = legend(layer), drawn_colours(layer)
    panel = explore(desktop, layer)
    drag_to(panel.view, 9)
    project.write(str(tmp_path / "saved.qgz"))
    assert len(legend(layer)) == 9
    panel.close()
    assert (legend(layer), drawn_colours(layer)) == own
    assert explore(desktop).view.count.value() == 9

    project.read(str(tmp_path / "saved.qgz"))
    (layer,) = project.mapLayers().values()
    assert (legend(layer), drawn_colours(layer)) == own
    drag_to(explore(desktop).view, 7)
    assert_shows_what_cuttree_gives(panel.view, 7)


def test_styles_that_the_user_chooses_meanwhile_are_kept(desktop):
    layer = regions()
    own, styles = legend(layer), layer.styleManager()
    panel = explore(desktop, layer)
    drag_to(panel.view, 9)
    styles.setCurrentStyle("Hierarchy")
    hierarchy = legend(layer)
    drag_to(panel.view, 7)
    styles.setCurrentStyle("Clusters")
    assert legend(layer) == own
    drag_to(panel.view, 6)
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple({"color": "#123456"})))
    drag_to(panel.view, 5)
    panel.close()
    assert set(drawn_colours(layer)) == {"#123456"}
    styles.setCurrentStyle("Hierarchy")
    assert legend(layer) == hierarchy


@pytest.mark.parametrize("moment", ["reading", "exploring", "renaming", "keeping"])
@pytest.mark.parametrize("ending", ["remove", "clear", "unload", "close"])
def test_ending_at_any_moment_is_safe(desktop, project, ending, moment):
    layer = cluster("spatialhierarchical", planted(40, noise=1)[0], ABC, 4)
    own, panel = legend(layer), start(desktop, layer)
    if moment != "reading":
        wait_for(panel)
        drag_to(panel.view, 9)
    if moment == "renaming":
        double_click(*cell(panel.view, 0))
        press("half a na")
    if moment == "keeping":
        click(panel.view.keep_button, then=tuple)
    assert panel.job.is_busy == (moment in ("reading", "keeping"))
    endings = {"clear": project.clear, "unload": desktop.plugin.unload, "close": panel.close}
    endings.get(ending, lambda: project.removeMapLayer(layer))()
    settle()
    if ending in ("remove", "clear"):
        assert (panel.view, project.count()) == (None, 0)
        assert "Run “Spatial hierarchical clustering”" in panel.message.text()
        assert explore(desktop, regions(3)).view.count.value() == 3
    else:
        assert (legend(layer), project.count()) == (own, 1)
        layer.selectAll()
        project.clear()
    if ending == "unload":
        assert desktop.toolbar.actions() == desktop.menu.actions() == desktop.findChildren(QDockWidget) == []


def test_reading_shows_progress_and_can_be_cancelled(desktop):
    panel = explore(desktop)
    values = []
    panel.job.progress.valueChanged.connect(values.append)
    start(desktop, regions())
    assert panel.job.isVisible()
    panel.job.cancel_button.click()
    settle()
    assert (panel.view, panel.message.text()) == (None, "Cancelled.")
    values.clear()
    click(panel.retry_button)
    wait_for(panel)
    assert panel.view.count.value() == 4
    assert len({value for value in values if 0 < value < 100}) > 3


def test_a_changed_layer_gets_a_message_and_no_tree(desktop):
    layer = regions()
    own, panel = legend(layer), explore(desktop, layer)
    drag_to(panel.view, 7)

    def read_again():
        assert (panel.view, panel.message.text(), legend(layer)) == (None, "The layer has changed.", own)
        settle()
        click(panel.retry_button)
        wait_for(panel)
        return panel.message.text()

    layer.setSubsetString("a > 0")
    assert "without a filter" in read_again()
    layer.setSubsetString("")
    layer.startEditing()
    layer.changeAttributeValue(5, 0, 99.0)
    assert "the values of “a” have changed" in read_again()
    layer.rollBack()
    assert read_again() == ""
    assert_shows_what_cuttree_gives(panel.view, 7)


def test_it_finds_the_result_and_offers_the_others(desktop, project):
    first = run("spatialhierarchical", planted()[0], ABC, CLUSTERS=3, OUTPUT_DISTANCE="memory:", OUTPUT_TREE="memory:")
    second = regions(6)
    project.addMapLayers([cluster("kmeans", planted()[0], ABC, 2)])
    for layer in (second, first["OUTPUT"], first["OUTPUT_TREE"]):
        project.addMapLayer(layer)
    panel = explore(desktop, first["OUTPUT_DISTANCE"])
    assert (panel.layer, panel.layers.count()) == (first["OUTPUT"], 2)
    assert desktop.active is panel.layer, "so that a selection on the map is one of its features"
    panel.layers.setFocus()
    press(Key.Key_Down)
    wait_for(panel)
    assert (panel.layer, panel.view.count.value()) == (second, 6)


def test_it_passes_over_the_grey_layer_of_a_second_run(desktop, project):
    again = run("cuttree", regions(), CLUSTERS=7, OUTPUT_DISTANCE="memory:")
    project.addMapLayer(again["OUTPUT"])
    panel = explore(desktop, again["OUTPUT_DISTANCE"])
    assert (panel.layer, panel.layers.count(), panel.view.count.value()) == (again["OUTPUT"], 1, 7)


def test_a_layer_from_0_1_0_is_told_how_to_get_its_tree(desktop):
    path = dataset("saved_tree_v1.gpkg")
    panel = explore(desktop, reopen(f"{path}|layername=clusters"))
    assert "“Cut a saved tree” with its Tree output" in panel.message.text()
    again = cluster("cuttree", panel.layer, None, 3, TREE=f"{path}|layername=tree")
    drag_to(explore(desktop, again).view, 6)
    assert_shows_what_cuttree_gives(panel.view, 6)


def test_a_frozen_layer_in_format_2(desktop):
    layer = reopen(f"{dataset('saved_tree_v2.gpkg')}|layername=clusters")
    view = explore(desktop, layer).view
    assert groups(drawn_colours(layer)) == groups(column(layer, "CLUSTER_ID"))
    drag_to(view, 7)
    assert_shows_what_cuttree_gives(view, 7)


def islands():
    values = np.random.default_rng(0).normal(size=70).tolist()
    shapes = [*squares(5, 8), *squares(5, 6, gap=50, left=2000)]
    return cluster("spatialhierarchical", make_layer(shapes, v=[None, *values[1:]]), ["v"], 33, ISLANDS=0)


def categories():
    table = make_layer(9, v=list(range(9)), soil=list("ababbccca"))
    return cluster("hierarchical", table, ["v", "soil"], 3, DISTANCE=GOWER, LINKAGE=COMPLETE)


AWKWARD = {
    "islands and a gap": (islands, 31, 69),
    "a table with categories": (categories, 1, 9),
    "two features": (lambda: cluster("divisive", make_layer(squares(1, 2), v=[1, 2]), ["v"], 2), 1, 2),
    "no merges": (
        lambda: cluster("spatialhierarchical", make_layer(squares(1, 3, 9), v=[1, 2, 4]), ["v"], 3, ISLANDS=0),
        3,
        3,
    ),
    "ties": (lambda: cluster("hierarchical", make_layer(squares(4, 4), v=[0, 1] * 8), ["v"], 2), 1, 16),
    "weights of 0": (
        lambda: cluster(
            "hierarchical", make_layer(squares(3, 4), v=list(range(12)), w=[0, 1, 3] * 4), ["v"], 2, WEIGHT_FIELD="w"
        ),
        1,
        8,
    ),
    "a cut by means": (lambda: regions(CUT=BY_MEANS, THRESHOLD=2.5), 1, 144),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_trees(desktop, case):
    make, fewest, most = AWKWARD[case]
    view = explore(desktop, make()).view
    assert (view.count.minimum(), view.count.maximum()) == (fewest, most)
    for count in (most, (fewest + most) // 2, fewest):
        view.count.setValue(count)
        settle()
        assert_shows_what_cuttree_gives(view, count)
        view.layer.selectAll()
        desktop.grab()
        assert re.match(rf"{view.cut.result.sizes.sum()} \w+ selected", view.status.text())


def test_it_says_that_the_run_was_not_cut_by_number(desktop):
    view = explore(desktop, regions(CUT=BY_MEANS, THRESHOLD=2.5)).view
    assert "may differ from the run's: the tree was cut wherever means differ by more than 2.5" in view.status.text()


@pytest.mark.parametrize("legacy", [False, True])
def test_the_dialog_of_cuttree_opens_with_the_right_layers(project, legacy):
    path = dataset("saved_tree_v1.gpkg" if legacy else "saved_tree_v2.gpkg")
    layer, tree = (project.addMapLayer(reopen(f"{path}|layername={name}")) for name in ("clusters", "tree"))
    project.addMapLayer(planted()[0])
    tool = QgsApplication.processingRegistry().createAlgorithmById("spatialclustering:cuttree")
    assert tool.createCustomParametersWidget(None) is None
    chosen = [tool.parameterDefinition(name).defaultValueForGui() or None for name in ("INPUT", "TREE")]
    assert chosen == [layer.id(), tree.id() if legacy else None]
