"""Reads the chosen fields into a table, as numbers or as categories."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import ClusteringError
from ...core.nodata import suspect_codes
from ...core.table import Table, Variable
from ...core.totals import totals_row
from ...core.wording import counted, listed
from ..reporter import Reporter
from ..settings import CellSettings, ValueSettings
from .columns import as_text
from .features import Features
from .numbers import CategoriesError, missing_texts, read_numbers

# Each category becomes a column of its own.
MAX_CATEGORIES, MAX_CATEGORY_CELLS = 500, 200_000_000
# Beyond this, squares of differences overflow.
LARGEST_VALUE = 1e50
# In a table of up to this many rows, the fields that were not chosen are searched for totals too.
SPREADSHEET_ROWS = 10_000


def read_table(features: Features, settings: ValueSettings, reporter: Reporter) -> Table:
    progress, variables = reporter.stage("Reading values", 0.06), []
    for name in settings.field_weights:
        variables.append(read_variable(features, name, settings, reporter))
        progress(len(variables) / len(settings.field_weights))
    if all(features.field(name).isNumeric() for name in settings.field_weights):
        reporter.idle("DECIMAL_MARK", "no chosen field is text")
    for name in (each.name for each in variables if each.categories and settings.method.transform != "none"):
        if name in (settings.method.transform_fields or ()):
            raise ClusteringError(f"The field “{name}” holds categories, which cannot be transformed. Untick it there.")
    return Table.of(variables)


def with_weights(table: Table, features: Features, settings: ValueSettings, reporter: Reporter) -> Table:
    """A feature without a weight is left out, unless gaps are to be filled: it is then placed, but pulls nothing."""
    name, missing = settings.weight_field, settings.method.missing
    if not name:
        return table
    try:
        weights = read_measurements(features, name, settings.cells, reporter)[table.rows]
    except CategoriesError as error:
        raise ClusteringError(f"The weight field “{name}” holds words. Choose a field of numbers.") from error
    is_empty = np.isnan(weights)
    for unusable, flaw in ((weights < 0, "negative"), (is_empty & (missing == "stop" or is_empty.all()), "empty")):
        if unusable.any():
            raise ClusteringError(
                f"The weight field “{name}” is {flaw} in {int(unusable.sum()):,} of the features, first in "
                f"{features.mention(int(table.rows[unusable].min()))}. Give each a weight from 0 up."
            )
    if is_empty.any():
        fate = "left out" if missing == "omit" else "given the weight 0"
        reporter.warn(f"The weight field “{name}” has no value in {counted(int(is_empty.sum()), 'feature')}: {fate}.")
    table = replace(table, weights=np.nan_to_num(weights))
    return table.without(is_empty & (missing == "omit"), lambda position: f"no weight in {name}")


def read_variable(features: Features, name: str, settings: ValueSettings, reporter: Reporter) -> Variable:
    if features.field(name).name() in features.source.key_fields:
        reporter.warn(f"The field “{name}” is the layer's key, which says nothing about a feature. Leave it out.")
    if name not in settings.category_fields:
        try:
            return Variable(
                name, settings.field_weights[name], read_measurements(features, name, settings.cells, reporter)
            )
        except CategoriesError:
            if settings.method.distance != "gower":
                raise
    codes, categories = read_categories(features, name, settings.cells)
    if len(categories) > (most := min(MAX_CATEGORIES, MAX_CATEGORY_CELLS // len(features))):
        raise ClusteringError(
            f"The field “{name}” has {len(categories):,} different categories; the limit for this layer is {most:,}. "
            "Leave out names and ids, or group them."
        )
    reporter.log(f"“{name}” is taken as categories: {listed(categories)}.")
    return Variable(name, settings.field_weights[name], np.where(codes < 0, np.nan, codes), categories)


def read_measurements(features: Features, name: str, cells: CellSettings, reporter: Reporter) -> Floats:
    """A field's numbers, unless some of them look like a code for "no data"."""
    values = read_numbers(features, name, cells, reporter.warn)
    if codes := [] if cells.trusts_suspects else suspect_codes(values):
        # Cut and not rounded, since the largest float would round to infinity.
        shown = "; ".join(re.sub(r"(\.\d{3})\d+e", r"\1e", f"{code:.10g}") for code in codes)
        rows = np.flatnonzero(np.isin(values, codes))
        raise ClusteringError(
            f"In the field “{name}”, {features.mention(rows[0])} has the value {values[rows[0]]:.10g}, which looks "
            f"like a code for “no data” ({counted(len(rows), 'feature')} in all). If it is, put {shown} in “Codes for "
            "no data” (NO_DATA), under the advanced parameters. If it is real, put the word none there."
        )
    for row in np.flatnonzero(np.abs(values) > LARGEST_VALUE)[:1]:
        raise ClusteringError(
            f"In the field “{name}”, {features.mention(row)} has the value {values[row]:g}, which is too large to "
            "work with. Divide the field by a constant, or name the value in “Codes for no data” (NO_DATA)."
        )
    return values


def read_categories(features: Features, name: str, cells: CellSettings | None = None) -> tuple[Ints, list[str]]:
    """Each feature's position in the list of categories, or -1 if it has none; and that list, in natural order."""
    texts = list(map(as_text, features.column(name)))
    codes = missing_texts(cells or CellSettings())
    known = [text for text in set(texts) if text.lower() not in codes]
    categories = sorted(known, key=lambda text: (len(text) if text.isdigit() else 99, text))
    positions = {text: position for position, text in enumerate(categories)}
    return np.array([positions.get(text, -1) for text in texts]), categories


def without_totals(table: Table, features: Features, cells: CellSettings, reporter: Reporter) -> Table:
    if all(map(features.wkbs.__getitem__, table.rows.tolist())):
        return table
    others: list[Floats] = [np.empty((len(table), 0))]
    chosen = {features.field(variable.name).name() for variable in table.variables}
    for name in set(features.fields.names()) - chosen if len(features) <= SPREADSHEET_ROWS else ():
        with suppress(ClusteringError):
            others.append(read_numbers(features, name, cells)[table.rows])
    found = totals_row(table.numbers(), np.column_stack(others))
    if found is None or features.wkbs[table.rows[found]]:
        return table
    reporter.warn(f"One row, {features.mention(table.rows[found])}, is the total of the others, so it is left out.")
    return table.without(np.arange(len(table)) == found, lambda position: "the total of the other rows")
