"""The outputs of smoothing: the classes, and what changed."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Ints
from ...core.neighbours.graph import parts
from ...core.neighbours.restrictions import within_districts
from ...core.quality import explained
from ...core.wording import figure
from ..layers.columns import Column
from ..outputs.outputs import Outputs
from ..report.page import Findings, Section, Verdict
from ..report.tables import Cell, TextTable, percent, whole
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
            [Cell(title), *map(whole, (len(np.unique(labels)), count, int(np.bincount(patches).min()))), percent(fit)]
        )
    (_, *old), (_, *new) = ([cell.text for cell in row] for row in rows)
    lead = f"{int(changed.sum()):,} of the {len(study):,} features changed class."
    text = f"Patches went from {old[1]} to {new[1]}, and the variance explained from {old[3]} to {new[3]}."
    if least := result.bounds[0]:
        name, sizes = next(iter(result.size_fields.items()), ("", None))
        unit, smallest = (
            study.title_of(name) if name else "features",
            figure(float(np.bincount(patches, sizes).min()), 1),
        )
        text += f" The bound of at least {least:,.15g} {unit} is met: the smallest patch has {smallest}."
    study.reporter.log(f"{lead} {text}")
    if old[0] != new[0]:
        study.reporter.warn(f"Only {new[0]} of the {old[0]} classes are left. Lower the compactness to keep more.")
    table = TextTable(["", "Classes", "Patches", "Features in the smallest", "Variance explained"], rows)
    section = Section("What smoothing changed", ["A patch is a connected set of features of one class.", table])
    write_report(result, settings, outputs, lambda base_map: Findings([Verdict(lead, text)], [section]))
