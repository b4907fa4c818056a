"""The features that the report names: the typical ones, the borderline ones, and those that were left out."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...core.arrays import Floats, members
from ...core.wording import counted, decimals, plural
from ..results.clustering import Clustering
from .names import FeatureNames
from .page import Section
from .tables import MOST_ROWS, Cell, Entry, TextTable, cluster_cell, cluster_table, whole
from .verdicts import BORDERLINE

MOST_LISTED, MOST_EXAMPLES, MOST_WARNINGS = 15, 3, 50


def leading_members(result: Clustering, names: FeatureNames, keys: Floats) -> list[str]:
    """For each cluster that is listed, the names of its members with the lowest keys."""
    rows, found = result.study.table.rows, []
    for group in members(np.minimum(result.labels, MOST_ROWS), min(result.count, MOST_ROWS + 1))[:MOST_ROWS]:
        first = group[np.argsort(keys[group], kind="stable")]
        found.append(", ".join(names.first(rows[first], MOST_EXAMPLES)))
    return found


def members_section(result: Clustering, names: FeatureNames, typical: list[str]) -> Section:
    study, columns = result.study, [("Most typical", typical)]
    about = f"The most typical members are those whose values are nearest to their {result.noun}'s."
    sizes = dict(result.size_fields)
    if study.table.weights is not None:
        sizes = {study.settings.weight_field: study.table.weights}
    for name, values in list(sizes.items())[:1]:
        columns.append((f"Largest by {study.title_of(name)}", leading_members(result, names, -values)))
    return Section("Typical members", [about, cluster_table(result.legend, columns, text_columns=2)])


def borderline_section(result: Clustering, names: FeatureNames) -> Section:
    study, margins, legend = result.study, result.margins, result.legend
    lowest = np.argsort(margins.margin, kind="stable")[:MOST_LISTED]
    rows: list[list[Entry]] = [
        [
            names.exactly(study.table.rows[row]),
            cluster_cell(legend, result.labels[row]),
            cluster_cell(legend, margins.runner_up[row]),
            Cell(decimals(margins.margin[row], 3), margins.margin[row]),
        ]
        for row in lowest[~np.isnan(margins.margin[lowest])].tolist()
    ]
    other = f"{'other' if result.touching is None else 'adjoining'} {result.noun}"
    about = (
        f"A feature's runner-up is the {other} that it is most like. Its margin is 1 at the middle of its own "
        f"{result.noun}, 0 halfway to the runner-up, and below 0 beyond that. {(margins.margin < BORDERLINE).sum():,} "
        f"of the {counted(len(study), study.features.kind)} have a margin under {BORDERLINE}. These have the lowest."
    )
    table = TextTable([study.features.kind.capitalize(), result.noun.capitalize(), "Runner-up", "Margin"], rows)
    return Section(f"The most borderline {plural(study.features.kind)}", [about, table])


def left_out_section(result: Clustering, names: FeatureNames) -> Section:
    study = result.study
    by_reason = defaultdict(list)
    for row, reason in sorted(study.table.reasons.items()):
        by_reason[reason].append(row)
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))
    rows: list[list[Entry]] = [
        [reason, ", ".join(map(names.of, found[:8])) + (", …" if len(found) > 8 else ""), whole(len(found))]
        for reason, found in commonest[:MOST_LISTED]
    ]
    note = f"There are {len(commonest):,} reasons in all; the field LEFT_OUT has each feature's."
    table = TextTable(["Reason", "Features", "Count"], rows, 2, note=note if len(rows) < len(commonest) else "")
    warnings = study.reporter.warnings
    blocks = [table if rows else "No feature was left out.", *warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        blocks.append(f"The log has {len(warnings) - MOST_WARNINGS:,} more remarks.")
    return Section("What was left out, and other remarks", blocks)
