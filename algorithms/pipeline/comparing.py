"""Compares the clusterings in several fields, and writes where they agree."""

from __future__ import annotations

from ...core.comparison import Comparison, compare_all
from ...core.errors import ClusteringError
from ...core.wording import counted
from ..layers.columns import Column, label_column
from ..layers.features import Features
from ..layers.places import Places
from ..layers.variables import read_categories
from ..outputs.outputs import Outputs
from ..report.comparison import Labelling, comparison_page
from ..reporter import Reporter
from ..results.titles import run_title
from ..styles.measures import agreement_style
from ..styles.symbols import Symbols
from .publishing import can_report

MAX_CLASSES = 50_000


def compare_fields(
    features: Features, names: list[str], script: str, outputs: Outputs, reporter: Reporter
) -> Comparison:
    """Returns the comparison of the first two fields."""
    labellings = [_read_labelling(features, name, reporter) for name in names]
    agreement = compare_all([labelling.labels for labelling in labellings], reporter.check_cancelled)
    for (left, right), pair in agreement.pairs.items():
        if not pair.compared:
            raise ClusteringError(
                f"No feature has a cluster in both “{names[left]}” and “{names[right]}”. Choose fields that class "
                "the same features."
            )
        reporter.log(
            f"{names[left]} and {names[right]}: {pair.differing:,} of {pair.compared:,} features differ; adjusted "
            f"Rand index {pair.adjusted_rand:.3f}."
        )
    classes = [int(text) if text.isdecimal() and str(int(text)) == text else text for text in labellings[0].classes]
    matched = [label_column(f"MATCHED_{n}", classes, labels) for n, labels in enumerate(agreement.matched[1:], 2)]
    field = outputs.extend("OUTPUT", features, [Column("AGREEMENT", float, agreement.shares), *matched])[0]
    outputs.style("OUTPUT", agreement_style(Symbols(features.kind, len(features)), field, agreement.shares))
    outputs.title = run_title(features, "comparison", counted(len(names), "clustering"))
    if can_report(outputs, reporter):
        reporter.stage("Writing the report", 1.0)
        places = Places(features, reporter.check_cancelled)
        page = comparison_page(outputs.title, places, labellings, agreement, reporter.warnings, script)
        outputs.save("OUTPUT_REPORT", page.write)
    return agreement.pairs[0, 1]


def check_class_count(name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise ClusteringError(
            f"The field “{name}” has {count:,} different values; the limit is {MAX_CLASSES:,}. "
            "Choose a field of cluster numbers or names, not of ids or measurements."
        )


def _read_labelling(features: Features, name: str, reporter: Reporter) -> Labelling:
    labels, classes = read_categories(features, name)
    if not classes:
        raise ClusteringError(f"The field “{name}” has no values at all. Choose fields of cluster numbers or names.")
    check_class_count(name, len(classes))
    if empty := int((labels < 0).sum()):
        reporter.warn(f"“{name}” is empty for {empty:,} of the features, which it is not compared on.")
    return Labelling(features.field(name).alias() or name, labels, classes)
