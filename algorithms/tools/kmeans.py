"""The `kmeans` tool."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ... import core
from ..parameters.arguments import Arguments
from ..parameters.kinds import Integer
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

STARTS = Integer(
    "STARTS",
    "Number of starts",
    "The best of this many random starts is kept. Beyond 1,000 clusters, the starts are fewer in proportion.",
    advanced=True,
    default=10,
    least=1,
    most=100_000,
)
MAX_ITERATIONS = Integer(
    "MAX_ITERATIONS",
    "Most iterations",
    "A start that has not settled after this many iterations stops there.",
    advanced=True,
    default=300,
    least=1,
)


class KMeans(Tool):
    """Groups features round the means that fit them best.

    It minimises the sum of squared distances from each feature to its cluster's mean, trying several starts. It is
    the quickest method and suits compact clusters of similar spread. Outliers pull the means; “K-medoids clustering
    (PAM)” resists them.
    """

    key = "kmeans"
    title = "K-means clustering"
    group_key = "classes"
    icon_name = "centres"
    keywords = "kmeans, k-means, centres, typology"
    parameters = (
        INPUT,
        FIELDS,
        CLUSTERS,
        *PREPARATION,
        STARTS,
        MAX_ITERATIONS,
        SEED,
        *CLUSTER_OUTPUTS,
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
        trials = Trials.of_fit(study.space, partial(fit_kmeans, seed=given[SEED]))
        fit = core.kmeans(
            study.space.points,
            pipeline.chosen_count(study, given[CLUSTERS], trials),
            starts=given[STARTS],
            max_iterations=given[MAX_ITERATIONS],
            seed=given[SEED],
            sample_weight=study.weights,
            progress=reporter.stage("Clustering", 0.3),
        )
        if not fit.converged:
            reporter.warn(f"K-means had not settled after {given[MAX_ITERATIONS]:,} iterations. Allow more iterations.")
        result = pipeline.Clustering(
            study, "K-means", fit.labels, lambda: trials, short_method="k-means", centres=fit.centres
        )
        pipeline.publish(result, output, outputs)
