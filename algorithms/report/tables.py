"""The report's tables: in parts that fit a page, and as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple, Union

import numpy as np

from ...core.wording import figure, plural
from ..styles.clusters import Legend

# A table lists so many clusters at most, and on screen it opens with the first few.
MOST_ROWS, OPEN_ROWS = 500, 25
# In characters: the width of the page, the space between columns, and the length from which a cell's text wraps.
PAGE_WIDTH, GUTTER, WRAPPED = 125, 3, 22
# A spreadsheet takes a cell that starts like this for a formula.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")


class Cell(NamedTuple):
    text: str
    value: float | None = None  # the number behind the text, for the CSV
    swatch: str = ""  # a colour to show before the text
    background: str = ""


Entry = Union[Cell, str]


def whole(count: float) -> Cell:
    return Cell(f"{int(count):,}", int(count))


def amount(total: float) -> Cell:
    return Cell(f"{total:,.0f}", total) if abs(total) >= 1000 else number(total)


def percent(share: float, places: int = 1) -> Cell:
    return Cell(f"{share:.{places}%}" if isfinite(share) else "", share)


def number(value: float, spread: float = 0.0) -> Cell:
    return Cell(figure(value, spread), value)


@dataclass(frozen=True)
class TextTable:
    """The first `text_columns` are set left, and the rest, being numbers, right."""

    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    text_columns: int = 1
    total: Sequence[Entry] = ()  # a last row that is always in sight
    note: str = ""
    open_rows: int = OPEN_ROWS
    kind: str = "table"

    def parts(self) -> list[list[int]]:
        """The columns in groups that each fit the page. All start with the first column."""
        widths = [
            GUTTER + min(max(map(len, [*title.split(), "", *(_text(row[column]) for row in self.rows)])), WRAPPED)
            for column, title in enumerate(self.header)
        ]
        # Parts of equal width, so that no column is left on its own.
        ends = np.cumsum(widths[1:])
        count = 1 if widths[0] + ends[-1] <= PAGE_WIDTH else -(-ends[-1] // (PAGE_WIDTH - widths[0] - max(widths) // 2))
        owners = (ends - np.array(widths[1:]) / 2) * count // ends[-1]
        return [[0, *(1 + np.flatnonzero(owners == part)).tolist()] for part in np.unique(owners)]

    def csv(self) -> str:
        text = io.StringIO()
        rows = [self.header, *self.rows, *filter(None, [self.total])]
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_for_spreadsheet, row) for row in rows)
        return text.getvalue()


def _text(entry: Entry) -> str:
    return entry if isinstance(entry, str) else entry.text


def _for_spreadsheet(entry: Entry) -> str | float:
    if not isinstance(entry, str) and entry.value is not None and isfinite(entry.value):
        return entry.value if isinstance(entry.value, int) else float(f"{entry.value:.12g}")
    return f"'{_text(entry)}" if _FORMULA.match(_text(entry)) else _text(entry)


def cluster_cell(legend: Legend, label: int) -> Cell:
    value = legend.values[label]
    return Cell(str(value), value if isinstance(value, int) else None, legend.colours[label])


def cluster_table(
    legend: Legend,
    columns: Iterable[tuple[str, Sequence[Entry]]],
    total: Sequence[Entry] = (),
    order: Sequence[int] | None = None,
    text_columns: int = 0,
) -> TextTable:
    """A row per cluster, from each column's title and its cells for the first `MOST_ROWS` clusters."""
    titles, cells = zip(*columns)
    labels = range(len(cells[0])) if order is None else order
    rows: list[list[Entry]] = [
        [cluster_cell(legend, label), legend.names[label], *(own[label] for own in cells)] for label in labels
    ]
    note = (
        f"The first {MOST_ROWS} of the {len(legend.values):,} {plural(legend.noun)} are listed. The output "
        "“Dissolved clusters” has them all."
    )
    header, last = [legend.noun.capitalize(), "Name", *titles], ["All", "", *total] if total else []
    return TextTable(header, rows, 2 + text_columns, last, note if len(legend.values) > MOST_ROWS else "")
