"""The chosen fields as a clean table: what is missing, constant or categorical is settled here."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.checks import LARGEST_VALUE
from ...core.errors import ClusteringError
from ...core.progress import Progress
from ..call import Call
from ..parameters.values import DECIMAL_MARK, DISTANCE, MISSING, category_fields, field_weights
from ..wording import counted, listed
from .columns import as_text
from .features import NO_GEOMETRY, Features
from .numbers import WordsError, read_numbers

# Each category becomes a column of its own.
MAX_CATEGORIES = 500
MAX_CATEGORY_CELLS = 200_000_000


@dataclass(frozen=True)
class Variable:
    name: str
    weight: float
    values: Floats  # for categories, their positions in `categories`
    categories: list[str] | None = None

    def category_counts(self, codes: Floats, labels: Ints, count: int) -> Ints:
        """How often each category occurs in each of `count` groups."""
        width = len(self.categories or ())
        return np.bincount(labels * width + codes.astype(np.intp), minlength=count * width).reshape(count, width)


@dataclass(frozen=True)
class Table:
    variables: list[Variable]  # without gaps, and only for `rows`
    rows: Ints  # the features that take part
    reasons: dict[int, str]  # why each of the others does not

    @property
    def numeric(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.categories is None]

    def numbers(self) -> Floats:
        """The numeric fields in their own units, one column each."""
        return np.column_stack([np.empty((len(self.rows), 0)), *(variable.values for variable in self.numeric)])

    def without(self, unwanted: Bools, reason: str) -> Table:
        variables = [replace(variable, values=variable.values[~unwanted]) for variable in self.variables]
        reasons = {**self.reasons, **dict.fromkeys(self.rows[unwanted].tolist(), reason)}
        return Table(variables, self.rows[~unwanted], reasons)


def read_table(call: Call, features: Features, excluded: dict[int, str], progress: Progress) -> Table:
    """`excluded` has the rows that are left out whatever their values, with the reasons."""
    weights = {name: weight for name, weight in field_weights(call).items() if weight > 0}
    variables = []
    for name, weight in weights.items():
        variables.append(_read_variable(call, features, name, weight))
        progress(len(variables) / len(weights))
    is_excluded = np.isin(np.arange(len(features)), list(excluded))
    table = replace(Table(variables, np.arange(len(features)), {}).without(is_excluded, ""), reasons=dict(excluded))
    if features.kind == NO_GEOMETRY:
        table = _without_total(call, features, table)
    # A constant field is ignored, and so are its gaps. Leaving features out can make another field constant.
    table = _without_constants(call, features, table)
    return _without_constants(call, features, _without_gaps(call, features, table))


def _without_total(call: Call, features: Features, table: Table) -> Table:
    """Spreadsheets often end in a row of totals, which would be clustered as one more, enormous feature."""
    numbers = table.numbers()
    filled = np.flatnonzero(np.isfinite(numbers).sum(axis=1))
    if len(filled) < (5 if numbers.shape[1] > 1 else 20):
        return table
    last, sums = numbers[filled[-1]], np.nansum(numbers[: filled[-1]], axis=0)
    # Shown figures are rounded. In a small table, or in sparse fields, a row can equal the sum by chance.
    is_sum = np.allclose(last, sums, rtol=1e-3, atol=0)
    if not is_sum or not (np.abs(last) > 1.5 * np.abs(np.nan_to_num(numbers[: filled[-1]])).max(axis=0)).any():
        return table
    call.warn(
        f"The last row, {features.mention(table.rows[filled[-1]])}, is the total of the others, so it is left out."
    )
    return table.without(np.arange(len(numbers)) == filled[-1], "the total of the other rows")


def _read_variable(call: Call, features: Features, name: str, weight: float) -> Variable:
    if name.lower() not in category_fields(call):
        try:
            values = read_numbers(features, name, call[DECIMAL_MARK])
        except WordsError:
            if call[DISTANCE] != "gower":
                raise
        else:
            for row in np.flatnonzero(np.abs(values) > LARGEST_VALUE / 1e50)[:1]:
                raise ClusteringError(
                    f"In the field “{name}”, {features.mention(row)} has the value {values[row]:g}, which is too "
                    "large to work with. If it stands for “no data”, replace it with NULL."
                )
            return Variable(name, weight, values)
    codes, categories = read_categories(features, name)
    if len(categories) > min(MAX_CATEGORIES, MAX_CATEGORY_CELLS // len(features)):
        raise ClusteringError(
            f"The field “{name}” has {len(categories):,} different categories; the limit for this layer is "
            f"{min(MAX_CATEGORIES, MAX_CATEGORY_CELLS // len(features)):,}. Leave out names and ids, or group them."
        )
    call.log(f"“{name}” is taken as categories: {listed(categories)}.")
    return Variable(name, weight, np.where(codes < 0, np.nan, codes), categories)


def read_categories(features: Features, name: str) -> tuple[Ints, list[str]]:
    """Each feature's position in the list of categories, or -1 if it is blank; and that list, in natural order."""
    texts = list(map(as_text, features.column(name)))
    categories = sorted(set(texts) - {""}, key=lambda text: (len(text) if text.isdigit() else 99, text))
    positions = {text: position for position, text in enumerate(categories)}
    return np.array([positions.get(text, -1) for text in texts]), categories


def _without_gaps(call: Call, features: Features, table: Table) -> Table:
    gaps = np.column_stack([np.isnan(variable.values) for variable in table.variables])
    names = [variable.name for variable in table.variables]
    remedy = "left out" if call[MISSING] == "omit" else "given the field's mean, or its commonest category"
    for name, gap in zip(names, gaps.T):
        if not gap.any():
            continue
        found = f"The field “{name}” has no value in {counted(int(gap.sum()), 'feature')}"
        if call[MISSING] == "stop":
            raise ClusteringError(
                f"{found}, first in {features.mention(table.rows[gap.argmax()])}. Fill in the values, or set "
                "“Missing values” to leave such features out or to use the field's mean."
            )
        call.warn(f"{found}: {remedy}.")
    if call[MISSING] == "mean":
        return replace(table, variables=[_filled(variable) for variable in table.variables])
    incomplete = gaps.sum(axis=1) > 0
    complete = table.without(incomplete, "")
    for row, pattern in zip(table.rows[incomplete].tolist(), gaps[incomplete].tolist()):
        complete.reasons[row] = "no value in " + listed([name for name, gap in zip(names, pattern) if gap], 3)
    return complete


def _filled(variable: Variable) -> Variable:
    gap = np.isnan(variable.values)
    known = variable.values[~gap]
    usual = known.mean() if variable.categories is None else np.bincount(known.astype(np.intp)).argmax()
    return replace(variable, values=np.where(gap, usual, variable.values))


def _without_constants(call: Call, features: Features, table: Table) -> Table:
    if len(table.rows) < 2:
        remedy = " The log says why the others are left out." if table.reasons else ""
        raise ClusteringError(
            f"Clustering needs at least 2 features, but only {len(table.rows)} of {len(features):,} can take part."
            f"{remedy} Add features, check the selection, or choose fields with fewer missing values."
        )
    varying = []
    for variable in table.variables:
        known = variable.values[~np.isnan(variable.values)]
        if not len(known):
            raise ClusteringError(f"The field “{variable.name}” has no values at all. Leave it out, or fill it in.")
        # A computed constant, such as a sum of shares, differs in its last digits; scaling would blow that up.
        if np.ptp(known) > 4 * np.finfo(float).eps * np.abs(known).max():
            varying.append(variable)
        else:
            call.warn(f"The field “{variable.name}” is constant, so it is ignored.")
    if not varying:
        names = listed([variable.name for variable in table.variables])
        raise ClusteringError(f"Every chosen field is constant ({names}). Choose a field in which the features differ.")
    return replace(table, variables=varying)
