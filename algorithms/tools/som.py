"""The `som` tool."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ... import core
from ..parameters.arguments import Arguments
from ..parameters.kinds import Choice, Integer
from ..parameters.layers import POLYGONS, Sink
from ..parameters.outputs import (
    CLUSTER_OUTPUTS,
    CLUSTER_RESULTS,
    OUTPUT_MODEL,
    OUTPUT_REPORT,
    output_settings,
)
from ..parameters.values import (
    CLUSTERS,
    FIELDS,
    INPUT,
    PREPARATION,
    SEED,
    input_layer,
    value_settings,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

MODEL = Choice(
    "MODEL",
    "Model",
    "The map shows how the classes lie to each other. One neuron per class only finds their centres.",
    options={"map": "Two-dimensional map", "classes": "One neuron per class"},
)
ROWS = Integer(
    "ROWS", "Rows of neurons (0 chooses)", "The height of the two-dimensional map.", advanced=True, default=0
)
COLUMNS = Integer(
    "COLUMNS", "Columns of neurons (0 chooses)", "The width of the two-dimensional map.", advanced=True, default=0
)
TOPOLOGY = Choice(
    "TOPOLOGY",
    "Grid",
    "A hexagonal neuron has six neighbours, a rectangular one four sides.",
    advanced=True,
    options={"hexagonal": "Hexagonal", "rectangular": "Rectangular"},
)
TRAINING = Choice(
    "TRAINING",
    "Training",
    "Batch learns from all features at once and is quicker. Online learns from one after another, at a falling rate.",
    advanced=True,
    options={"batch": "Batch", "online": "Online"},
)
EPOCHS = Integer(
    "EPOCHS",
    "Epochs",
    "How many times the network sees the features.",
    advanced=True,
    default=20,
    least=1,
    most=100_000,
)
OUTPUT_MAP = Sink(
    "OUTPUT_MAP",
    "Neuron map",
    "The grid of neurons as polygons, with class, hits, U-matrix value and weights in the fields' own units. "
    "It has no place on Earth: use Zoom to Layer. Its second style shows the U-matrix.",
    default=False,
    kind=POLYGONS,
)


class Som(Tool):
    """Groups features with a Kohonen network, and lays them out on a grid of neurons.

    On the two-dimensional map, similar features land on nearby neurons, and each neuron takes the class of the
    nearest class centre. SOM_BORDER marks the features whose neuron touches another class. With one neuron per
    class, each neuron simply moves to the centre of its class.

    The report shows the class map, the U-matrix, a plane for each field and the learning curve.
    """

    key = "som"
    title = "Self-organising map"
    group_key = "classes"
    icon_name = "som"
    keywords = "som, kohonen, neural network, u-matrix"
    parameters = (
        INPUT,
        FIELDS,
        CLUSTERS,
        MODEL,
        ROWS,
        COLUMNS,
        TOPOLOGY,
        TRAINING,
        EPOCHS,
        *PREPARATION,
        SEED,
        *CLUSTER_OUTPUTS,
        OUTPUT_MAP,
        OUTPUT_MODEL,
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from ...core.selection import Trials, fit_kmeans
        from .. import pipeline

        study, output = pipeline.read_study(input_layer(given), value_settings(given), reporter), output_settings(given)
        pipeline.check_count(study, given[CLUSTERS], output)
        if given[MODEL] == "classes":
            reporter.idle("ROWS COLUMNS", "there is one neuron per class")
        trials = Trials.of_fit(
            study.space, partial(fit_kmeans, seed=given[SEED]), "k-means, which finds the class centres"
        )
        network = core.som(
            study.space.points,
            pipeline.chosen_count(study, given[CLUSTERS], trials),
            model=given[MODEL],
            rows=given[ROWS],
            columns=given[COLUMNS],
            topology=given[TOPOLOGY],
            training=given[TRAINING],
            epochs=given[EPOCHS],
            seed=given[SEED],
            sample_weight=study.weights,
            progress=reporter.stage("Training", 0.4),
        )
        method = f"Self-organising map, {MODEL.options[given[MODEL]].lower()}"
        neurons = network.weights, network.neuron_classes
        result = pipeline.Clustering(
            study, method, network.labels, lambda: trials, short_method="SOM", own_noun="class", neurons=neurons
        )
        pipeline.publish_som(result, network, output, outputs)
