"""The routes inside QGIS: the toolbox, models and batch mode."""

import pytest
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingParameterDefinition, QgsProject
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QTextEdit

from datasets import dataset
from layers import column, drawn_colours, groups, planted
from running import cluster, reopen, run, save

ABC = ["a", "b", "c"]


@pytest.fixture
def project(monkeypatch):
    for module in ("Postprocessing", "BatchPanel"):  # they cannot use the mock that stands in for the desktop
        monkeypatch.setattr(f"processing.gui.{module}.iface", None, raising=False)
    yield QgsProject.instance()
    QgsProject.instance().removeAllMapLayers()


def tools():
    return QgsApplication.processingRegistry().providerById("spatialclustering").algorithms()


def test_every_tool_and_parameter_has_help_and_few_are_in_sight():
    assert len(tools()) == 17
    for tool in tools():
        assert len(tool.shortHelpString()) > 150
        assert not tool.icon().pixmap(24).isNull()
        parameters = tool.parameterDefinitions()
        assert all(parameter.help() for parameter in parameters)
        advanced = QgsProcessingParameterDefinition.Flag.FlagAdvanced
        assert sum(not (parameter.isDestination() or parameter.flags() & advanced) for parameter in parameters) <= 9


def test_every_tool_runs_with_its_dialog_defaults(project, tmp_path):
    import processing

    first = processing.run(
        "spatialclustering:spatialhierarchical",
        {"INPUT": planted()[0], "FIELDS": ABC, "OUTPUT": "memory:", "OUTPUT_TREE": "memory:"},
    )
    model = run("kmeans", planted()[0], ABC, OUTPUT_MODEL=tmp_path / "model.json")["OUTPUT_MODEL"]
    for tool in tools():
        ticked = [output.name() for output in tool.destinationParameterDefinitions() if output.createByDefault()]
        given = {"INPUT": first["OUTPUT"], "FIELDS": ABC, "TREE": first["OUTPUT_TREE"], "GROUP_FIELD": "CLUSTER_ID"}
        results = processing.run(tool, {**given, "MODEL_FILE": model, **dict.fromkeys(ticked, "TEMPORARY_OUTPUT")})
        assert all(results[name] for name in ["OUTPUT", *ticked])


@pytest.mark.parametrize("suffix", [None, "gpkg", "shp"])
def test_loaded_layers_are_styled(suffix, project, tmp_path):
    import processing

    layer, truth = planted()
    outputs = {
        name: str(tmp_path / f"{name}.{suffix}") if suffix else "TEMPORARY_OUTPUT"
        for name in ("OUTPUT", "OUTPUT_DISTANCE")
    }
    processing.runAndLoadResults(
        "spatialclustering:spatialhierarchical", {"INPUT": layer, "FIELDS": ABC, "CLUSTERS": 4, **outputs}
    )
    by_field = {loaded.renderer().classAttribute(): loaded for loaded in project.mapLayers().values()}
    assert set(by_field) == {"CLUSTER_ID", "LEX_DIST"}
    assert groups(drawn_colours(by_field["CLUSTER_ID"])) == groups(truth)
    assert "Hierarchy" in by_field["CLUSTER_ID"].styleManager().styles()


@pytest.mark.parametrize("to_files", [False, True])
@pytest.mark.parametrize("others", [["CMEDV", "AGE"], "CMEDV;AGE"])
def test_example_model(to_files, others, project, tmp_path):
    import processing

    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(dataset("regions.model3")))
    assert model.validate() == (True, [])
    names = [output.name() for output in model.destinationParameterDefinitions()]
    outputs = {
        name: str(tmp_path / f"{index}.gpkg") if to_files else "TEMPORARY_OUTPUT" for index, name in enumerate(names)
    }
    inputs = {"AREAS": str(dataset("boston_tracts.gpkg")), "SKEWED": "CRIM", "OTHERS": others}
    processing.runAndLoadResults(model, {**inputs, **outputs})
    regions, tracts = sorted(project.mapLayers().values(), key=len)
    assert len(tracts) == 506
    assert len(regions) == max(
        column(cluster("spatialhierarchical", tracts, ["CMEDV", "AGE", "LOGARITHM"], 0), "CLUSTER_2")
    )
    assert set(zip(column(regions, "CLUSTER_ID"), drawn_colours(regions))) == set(
        zip(column(tracts, "CLUSTER_ID"), drawn_colours(tracts))
    )


def test_batch_mode(project, tmp_path):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
    from processing.tools.dataobjects import createContext

    tool = QgsApplication.processingRegistry().createAlgorithmById("spatialclustering:spatialhierarchical")
    dialog = BatchAlgorithmDialog(tool)
    panel, source = dialog.mainWidget(), save(planted()[0], tmp_path / "in.gpkg")
    panel.addRow(1)
    context = createContext()
    for row, count in enumerate((2, 4)):
        for name, value in {"INPUT": source, "FIELDS": ABC, "CLUSTERS": count}.items():
            panel.wrappers[row][panel.parameter_to_column[name]].setParameterValue(value, context)
        panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"]).setValue(
            str(tmp_path / f"{count}.gpkg")
        )
    dialog.show()
    dialog.runAlgorithm()
    for _ in range(600):  # newer versions run the rows in the background
        if "Batch execution completed" in dialog.findChild(QTextEdit, "txtLog").toPlainText():
            break
        QTest.qWait(100)
    dialog.close()
    assert [len(set(drawn_colours(reopen(tmp_path / f"{count}.gpkg")))) for count in (2, 4)] == [2, 4]
