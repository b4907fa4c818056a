"""The `pam` tool."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ... import core
from ..parameters.arguments import Arguments
from ..parameters.outputs import (
    CLUSTER_OUTPUTS,
    CLUSTER_RESULTS,
    OUTPUT_MODEL,
    OUTPUT_REPORT,
    output_settings,
)
from ..parameters.values import (
    CATEGORY_FIELDS,
    CLUSTERS,
    DISTANCE,
    FIELDS,
    INPUT,
    POWER,
    PREPARATION,
    SEED,
    input_layer,
    value_settings,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs


class Pam(Tool):
    """Groups features round the real features that represent them best.

    It minimises the sum of distances from each feature to its cluster's medoid, with any lexical distance. Outliers
    sway it less than k-means, and with Gower distance it takes categories.

    Medoids have IS_MEDOID = 1 and a star on the map.
    """

    key = "pam"
    title = "K-medoids clustering (PAM)"
    group_key = "classes"
    icon_name = "medoids"
    keywords = "pam, medoids, robust, gower, typology"
    parameters = (
        INPUT,
        FIELDS,
        CLUSTERS,
        replace(DISTANCE, advanced=False),
        POWER,
        CATEGORY_FIELDS,
        *PREPARATION,
        SEED,
        *CLUSTER_OUTPUTS,
        OUTPUT_MODEL,
        OUTPUT_REPORT,
    )
    results = CLUSTER_RESULTS
    checks = (value_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        from ...core.selection import Trials
        from .. import pipeline

        study, output = pipeline.read_study(input_layer(given), value_settings(given), reporter), output_settings(given)
        pipeline.check_count(study, given[CLUSTERS], output)
        pam = partial(core.pam, seed=given[SEED])
        trials = Trials.of_fit(study.space, lambda space, count, progress: pam(space, count, progress=progress).labels)
        count = pipeline.chosen_count(study, given[CLUSTERS], trials)
        fit = pam(study.space, count, progress=reporter.stage("Clustering", 0.5))
        reporter.log(f"Sum of the distances to the medoids: {fit.loss:,.7g}.")
        result = pipeline.Clustering(
            study, "K-medoids (PAM)", fit.labels, lambda: trials, short_method="PAM", medoids=fit.medoids
        )
        pipeline.publish(result, output, outputs)
