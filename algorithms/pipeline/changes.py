"""The outputs of `classify`: the classes, the unusual features, and who changed class."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Bools, Ints
from ...core.errors import ClusteringError
from ...core.wording import counted, listed
from ..layers.columns import Column, label_column
from ..layers.variables import read_categories
from ..outputs.outputs import Outputs
from ..report.changes import classified_findings
from ..results.clustering import Clustering
from ..settings import OutputSettings
from ..styles.clusters import Legend, change_style, pale
from .group_layers import write_groups
from .publishing import write_layers, write_report


def read_earlier(result: Clustering, name: str) -> Ints:
    """Each feature's earlier class as one of the result's labels; -1 for none. It may be a number or a name."""
    study, legend = result.study, result.legend
    codes, found = read_categories(study.features, name, study.settings.cells)
    labels = {str(key): label for keys in (legend.names, legend.values) for label, key in enumerate(keys)}
    if strays := [text for text in found if text not in labels]:
        raise ClusteringError(
            f"The field “{name}” has classes that the model lacks: {listed(strays)}. Choose a field that this model, "
            "or the run that made it, wrote. For any other classes, use “Compare clusterings”."
        )
    if not found:
        raise ClusteringError(f"The field “{name}” is empty. Choose the field that holds the earlier classes.")
    return np.array([*map(labels.get, found), -1])[codes[study.table.rows]]


def publish_classes(
    result: Clustering, is_unusual: Bools, earlier: Ints | None, settings: OutputSettings, outputs: Outputs
) -> None:
    study, columns = result.study, [Column("UNUSUAL", int, is_unusual.astype(int))]
    outputs.results["UNUSUAL_COUNT"] = int(is_unusual.sum())
    study.reporter.log(f"Unusual: {counted(int(is_unusual.sum()), study.features.kind)}.")
    if earlier is None:
        write_layers(result, settings, outputs, columns)
    else:
        changed = np.where(earlier < 0, np.nan, earlier != result.labels)
        is_changed = np.zeros(len(study.features), bool)
        is_changed[study.table.rows] = changed == 1
        write_layers(
            result,
            settings,
            outputs,
            [*columns, Column("CHANGED", int, changed)],
            lambda styles, field, names: [*styles, change_style(result.legend, field, names["CHANGED"], is_changed)],
        )
        outputs.results["CHANGED_COUNT"] = int(is_changed.sum())
        study.reporter.log(f"Changed class: {is_changed.sum():,} of the {(earlier >= 0).sum():,} that had one.")
        if "OUTPUT_CHANGES" in outputs:
            _write_changes(result, earlier, outputs)
    write_report(result, settings, outputs, lambda base_map: classified_findings(result, is_unusual, earlier, base_map))


def _write_changes(result: Clustering, earlier: Ints, outputs: Outputs) -> None:
    legend, count = result.legend, len(result.legend.values)
    pairs, labels = np.unique((earlier + 1) * count + result.labels, return_inverse=True)
    before, after = pairs // count - 1, pairs % count
    titles, colours = [], []
    for old, new in zip(before.tolist(), after.tolist()):
        start = "stayed in" if old == new else "new in" if old < 0 else f"from {legend.values[old]} to"
        titles.append(f"{start} {legend.values[new]}")
        colours.append(pale(legend.colours[new]) if old == new else legend.colours[new])
    columns = [
        label_column("EARLIER", legend.values, before),
        label_column("NOW", legend.values, after),
        Column("CHANGED", int, np.where(before < 0, np.nan, before != after)),
    ]
    changes = Legend(legend.symbols, labels, titles, colours, "change")
    write_groups(result.study, changes, "CHANGE", columns, outputs, "OUTPUT_CHANGES")
