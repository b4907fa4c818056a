"""Turns a clustering into the outputs that all tools share: fields, styled layers, report and summary."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...core.arrays import Ints
from ...core.wording import counted, listed
from ..layers.columns import Column, from_one, label_column, spread
from ..outputs.outputs import Outputs
from ..packages import how_to_install, import_problem
from ..report.clustering import clustering_page
from ..report.maps import BaseMap
from ..report.page import Findings
from ..reporter import Reporter
from ..results.clustering import Clustering
from ..settings import OutputSettings
from ..styles.clusters import cluster_style, hierarchy_style
from ..styles.measures import distance_style
from ..styles.style import Style
from .counting import check_count
from .group_layers import write_clusters
from .model_file import write_model
from .tree_fields import tree_columns
from .tree_layer import write_tree


def publish(result: Clustering, settings: OutputSettings, outputs: Outputs) -> None:
    """For a method that has no outputs of its own."""
    write_layers(result, settings, outputs)
    write_report(result, settings, outputs)


def write_layers(
    result: Clustering,
    settings: OutputSettings,
    outputs: Outputs,
    own_columns: Sequence[Column] = (),
    restyle: Callable[[list[Style], str, dict[str, str]], list[Style]] = lambda styles, field, names: styles,
) -> None:
    """`restyle` may add to the usual styles. It gets the name of the cluster field too, and those of the others."""
    features, legend = result.study.features, result.legend
    columns = _columns(result, settings, own_columns)
    values = {column.name: column.values for column in columns[1:]}
    cluster_field, *others = outputs.extend("OUTPUT", features, [*columns, *tree_columns(result)])
    names = dict(zip(values, others))
    styles = [cluster_style(legend, cluster_field, names.get("IS_MEDOID", ""))]
    if result.tree is not None:
        leaves = np.asarray(values["TREE_LEAF"])
        styles.append(hierarchy_style(legend, cluster_field, names["TREE_LEAF"], leaves, list(values["TREE_CODE"])))
    outputs.style("OUTPUT", *restyle(styles, cluster_field, names))
    outputs.title = result.title
    outputs.results.update(CLUSTER_COUNT=result.count, CLUSTER_FIELD=cluster_field)
    if result.study.table.variables:
        outputs.results["EXPLAINED"] = result.explained
    write_clusters(result, cluster_field, outputs)
    if "OUTPUT_DISTANCE" in outputs:
        distance_field = outputs.extend("OUTPUT_DISTANCE", features, columns)[1]
        outputs.style("OUTPUT_DISTANCE", distance_style(legend.symbols, distance_field, np.asarray(values["LEX_DIST"])))
    if "OUTPUT_TREE" in outputs and result.tree is not None:
        write_tree(result.study, result.tree, result.linkage, outputs)
    if "OUTPUT_MODEL" in outputs:
        write_model(result, outputs)


def can_report(outputs: Outputs, reporter: Reporter) -> bool:
    if "OUTPUT_REPORT" in outputs and import_problem("jinja2"):
        reporter.warn(f"There is no report: this QGIS lacks the Python package Jinja2. {how_to_install('jinja2')}")
        return False
    return "OUTPUT_REPORT" in outputs


def write_report(
    result: Clustering,
    settings: OutputSettings,
    outputs: Outputs,
    findings: Callable[[BaseMap], Findings] = lambda base_map: Findings(),
) -> None:
    """Write the report, with the method's own findings, and end the log with a summary."""
    reporter = result.study.reporter
    if can_report(outputs, reporter):
        base_map = BaseMap(result.study.places)
        own, progress = findings(base_map), reporter.stage("Writing the report", 1.0)
        outputs.save("OUTPUT_REPORT", clustering_page(result, base_map, own, settings.script, progress).write)
    log_summary(result, outputs)


def log_summary(result: Clustering, outputs: Outputs) -> None:
    study, reporter = result.study, result.study.reporter
    for name, sums in result.totals.items():
        reporter.log(f"Sums of {name} run from {sums.min():,.10g} to {sums.max():,.10g}.")
    sizes = listed([str(size) for size in result.sizes.tolist()], 12)
    fit = f" Variance explained: {result.explained:.1%}." if study.table.variables else ""
    left_out = f" Left out: {len(study.table.reasons):,}." if study.table.reasons else ""
    reporter.log(
        f"{counted(result.count, result.noun)} of {counted(len(study), study.features.kind)}, in the field "
        f"{outputs.results['CLUSTER_FIELD']}. Sizes: {sizes}.{fit}{left_out}"
    )
    if result.tree is not None:
        reporter.log("To try other numbers of clusters on the map: Plugins > Spatial Clustering > Explore a hierarchy.")


def _columns(result: Clustering, settings: OutputSettings, own_columns: Sequence[Column]) -> list[Column]:
    """The cluster field, then LEX_DIST, then the rest."""
    study, tree, margins = result.study, result.tree, result.margins

    def cluster_column(name: str, labels: Ints) -> Column:
        return label_column(name, result.classes, labels) if result.classes else Column(name, int, from_one(labels))

    distances = margins.own_distance if tree is None else tree.join_heights()
    columns = [
        cluster_column(settings.field_name, result.labels),
        Column("LEX_DIST" if study.table.variables else "METRES", float, distances),
        cluster_column("RUNNER_UP", margins.runner_up),
        Column("MARGIN", float, margins.margin),
    ]
    if tree is not None:
        leaves = Column("TREE_LEAF", int, tree.starts[: len(study)] + 1)
        columns += [Column("TREE_CODE", str, tree.codes_of(np.arange(len(study)), study.features.tick)), leaves]
    if result.medoids is not None:
        columns.append(Column("IS_MEDOID", int, np.bincount(result.medoids, minlength=len(study))))
    columns += own_columns
    if study.settings.method.missing == "estimate":
        columns.append(Column("ESTIMATED", int, study.table.is_filled().astype(int)))
    if settings.all_distances:
        check_count(study, result.count, settings)
        classes = result.legend.values
        numbers = classes if all(type(value) is int and value >= 0 for value in classes) else range(1, len(classes) + 1)
        to_each = study.space.cross(result.representatives, study.space.points)
        columns += [Column(f"DIST_{number}", float, values) for number, values in zip(numbers, to_each)]
    total = len(study.features)
    reasons = Column("LEFT_OUT", str, list(map(study.table.reasons.get, range(total))))
    return [*(spread(column, study.table.rows, total) for column in columns), reasons]
