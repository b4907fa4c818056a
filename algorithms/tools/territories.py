"""The `territories` tool."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ... import core
from ..parameters.arguments import Arguments
from ..parameters.kinds import Fields, Number
from ..parameters.layers import POINTS, OptionalInput
from ..parameters.neighbours import FOLDED_NEIGHBOURHOOD, neighbour_settings
from ..parameters.outputs import (
    ALL_DISTANCES,
    CLUSTER_COUNT,
    CLUSTER_FIELD,
    FIELD_NAME,
    OUTPUT,
    OUTPUT_AREAS,
    OUTPUT_CLUSTERS,
    OUTPUT_REPORT,
    output_settings,
)
from ..parameters.values import (
    CLUSTERS,
    DECIMAL_MARK,
    LABEL_FIELD,
    NO_DATA,
    SEED,
    SPATIAL_INPUT,
    cell_settings,
    input_layer,
)
from ..reporter import Reporter
from .base import Tool

if TYPE_CHECKING:
    from ..outputs.outputs import Outputs

TERRITORIES = replace(
    CLUSTERS, label="Number of territories", help="Not used with a target size or with centres, which give the number."
)
TARGET_SIZE = Number(
    "TARGET_SIZE",
    "Target size (0 for none)",
    "Makes as many territories as bring their mean size nearest to this, in the first field to balance or in features.",
    default=0.0,
)
BALANCE_FIELDS = Fields(
    "BALANCE_FIELDS",
    "Totals to balance",
    "Each territory gets an equal share of each of these fields. Without any, it gets an equal number of features.",
    optional=True,
)
IMBALANCE = Number(
    "IMBALANCE",
    "Imbalance allowed (%)",
    "How far a total may lie above or below the mean. With 0, the totals are made as even as they can be.",
    default=5.0,
    most=1000.0,
)
CENTRES = OptionalInput(
    "CENTRES",
    "Centres, such as depots",
    "Points in any CRS. Each gets one territory, which has its row number and holds the feature nearest to it.",
    kinds=(POINTS,),
)
OUTPUT_TERRITORIES = replace(
    OUTPUT,
    label="Territories",
    help="Every input feature with its territory, and in METRES the distance to its middle.",
)


class Territories(Tool):
    """Divides a map into compact, connected zones of equal size, from location alone.

    Use it for sales territories, delivery rounds, canvassing or voting districts, on polygons, points or streets.
    Give the number of territories, a target size, or a layer of depots. Size is the number of features, or one or
    several totals such as population and workload. The balance is met, or the run stops and says why.

    For points and streets, the output “Areas” has a polygon round each territory.
    """

    key = "territories"
    title = "Equal territories"
    group_key = "regions"
    icon_name = "territories"
    keywords = "districts, zones, balanced, sales, redistricting, depots, equal size, partition"
    parameters = (
        SPATIAL_INPUT,
        TERRITORIES,
        TARGET_SIZE,
        BALANCE_FIELDS,
        IMBALANCE,
        CENTRES,
        *FOLDED_NEIGHBOURHOOD,
        NO_DATA,
        DECIMAL_MARK,
        SEED,
        FIELD_NAME,
        ALL_DISTANCES,
        LABEL_FIELD,
        OUTPUT_TERRITORIES,
        OUTPUT_CLUSTERS,
        OUTPUT_AREAS,
        OUTPUT_REPORT,
    )
    results = (CLUSTER_COUNT, CLUSTER_FIELD)
    checks = (neighbour_settings, output_settings)

    def work(self, given: Arguments, outputs: Outputs, reporter: Reporter) -> None:
        import numpy as np

        from .. import pipeline

        fields, depots, output = given[BALANCE_FIELDS], given[CENTRES], output_settings(given)
        study = pipeline.read_places_study(
            input_layer(given), cell_settings(given), neighbour_settings(given), reporter, fields
        )
        sizes = pipeline.read_sizes(study, fields)
        centres, names = pipeline.read_centres(study, depots) if depots else (None, None)
        count = pipeline.count_territories(study, sizes, given[TERRITORIES], given[TARGET_SIZE], len(names or ()))
        pipeline.check_count(study, count, output)
        with study.naming_features():
            zones = core.territories(
                study.space.points,
                study.graph,
                count,
                sizes=np.column_stack(list(sizes.values())) if sizes else None,
                imbalance=given[IMBALANCE],
                centres=centres,
                border_lengths=study.border_lengths(),
                seed=given[SEED],
                progress=reporter.stage("Drawing territories", 0.6),
            )
        numbers = range(1, len(names) + 1) if names else None
        result = pipeline.Clustering(
            study,
            self.title,
            zones.labels,
            short_method="equal size",
            own_noun="territory",
            size_fields=sizes,
            classes=numbers,
            given_names=names,
        )
        pipeline.publish_territories(result, given[IMBALANCE], output, outputs)
