"""The outputs of a self-organising map."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...core.arrays import Floats, Ints
from ...core.partitioning.som import Som
from ..layers.columns import Column
from ..layers.features import POLYGONS
from ..layers.neurons import border_sides, neuron_cells
from ..outputs.outputs import Outputs
from ..report.page import Findings
from ..report.som import som_sections
from ..results.clustering import Clustering
from ..settings import OutputSettings
from ..styles.clusters import neuron_style
from ..styles.measures import umatrix_style
from ..styles.symbols import Symbols
from .publishing import write_layers, write_report


def publish_som(result: Clustering, network: Som, settings: OutputSettings, outputs: Outputs) -> None:
    network = replace(network, labels=result.labels, neuron_classes=np.asarray(result.neurons and result.neurons[1]))
    write_layers(result, settings, outputs, _neuron_columns(network, network.winners))
    weights = result.study.prepared.preprocessor.inverse(network.weights)
    if "OUTPUT_MAP" in outputs:
        _write_map(result, network, weights, outputs)
    topographic = "" if network.topographic_error is None else f", topographic error {network.topographic_error:.3f}"
    result.study.reporter.log(
        f"{network.grid.rows} x {network.grid.columns} neurons. Error after the first and the last epoch: "
        f"{network.errors[0]:,.6g} and {network.errors[-1]:,.6g}. "
        f"Quantisation error {network.quantisation_error:.4g}{topographic}."
    )
    write_report(result, settings, outputs, lambda base_map: Findings([], som_sections(result, network, weights)))


def _neuron_columns(network: Som, neurons: Ints) -> list[Column]:
    rows, columns = np.divmod(neurons, network.grid.columns)
    is_border = network.border_neurons()[neurons].astype(int)
    return [Column("SOM_ROW", int, rows + 1), Column("SOM_COL", int, columns + 1), Column("SOM_BORDER", int, is_border)]


def _write_map(result: Clustering, network: Som, weights: Floats, outputs: Outputs) -> None:
    grid, u_matrix = network.grid, network.u_matrix()
    sides = border_sides(grid, network.neuron_classes)
    fields = [
        Column(outputs.results["CLUSTER_FIELD"], int, network.neuron_classes + 1),
        Column("U_MATRIX", float, u_matrix),
        Column("SIDES", int, sides @ 2 ** np.arange(sides.shape[1])),
        *_neuron_columns(network, np.arange(len(grid))),
        Column("HITS", int, network.hits()),
        *(Column(variable.name, float, values) for variable, values in zip(result.study.table.numeric, weights.T)),
    ]
    no_crs = QgsCoordinateReferenceSystem()
    names = outputs.create("OUTPUT_MAP", QgsWkbTypes.Type.Polygon, no_crs, neuron_cells(grid), fields)
    symbols = Symbols(POLYGONS, len(grid), "neuron")
    legend = replace(result.legend, symbols=symbols, labels=network.neuron_classes)
    outputs.style("OUTPUT_MAP", neuron_style(legend, names[0], names[2]), umatrix_style(symbols, names[1], u_matrix))
