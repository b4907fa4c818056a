"""The outputs of smoothing: the classes, and what changed."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Ints
from ...core.neighbours.graph import parts
from ...core.neighbours.restrictions import within_districts
from ...core.quality import explained
from ..layers.columns import Column
from ..outputs.outputs import Outputs
from ..report.page import Section, TextTable
from ..results.clustering import Clustering
from ..settings import OutputSettings
from .publishing import write_layers, write_report


def publish_smoothing(
    result: Clustering, before: Ints, after: Ints, settings: OutputSettings, outputs: Outputs
) -> None:
    """`before` and `after` number the classes alike."""
    study, changed = result.study, before != after
    write_layers(result, settings, outputs, [Column("CHANGED", int, changed.astype(int))])
    outputs.results["CHANGED_COUNT"] = int(changed.sum())
    rows = []
    for title, labels in (("Before", before), ("After", after)):
        count, patches = parts(within_districts(study.graph, labels))
        fit = explained(study.prepared.scaled, labels, study.weights)
        rows.append(
            [title, f"{len(np.unique(labels)):,}", f"{count:,}", f"{np.bincount(patches).min():,}", f"{fit:.1%}"]
        )
    summary = (
        f"{int(changed.sum()):,} of the {len(study):,} features changed class. Patches went from {rows[0][2]} to "
        f"{rows[1][2]}, and the variance explained from {rows[0][4]} to {rows[1][4]}."
    )
    study.reporter.log(summary)
    if rows[0][1] != rows[1][1]:
        study.reporter.warn(
            f"Only {rows[1][1]} of the {rows[0][1]} classes are left. Lower the compactness to keep more."
        )
    header = ["", "Classes", "Patches", "Features in the smallest", "Variance explained"]
    table = TextTable(header, [list(row) for row in rows])
    write_report(result, settings, outputs, lambda: [Section("What smoothing changed", [summary, table])])
