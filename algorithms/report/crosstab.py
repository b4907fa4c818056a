"""A table of the features by two sets of classes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...core.arrays import Ints
from ..styles.measures import AGREED
from .tables import Cell, Entry, TextTable, amount

MOST_CLASSES = 20


def crosstab(
    corner: str, rows: Sequence[Entry], columns: Sequence[str], counts: sparse.csr_matrix, partners: Ints
) -> TextTable:
    """`partners` has each column's own row, or -1. The cells where they meet are shaded, and lie on the diagonal."""
    largest = np.sort(np.argsort(-np.asarray(counts.sum(axis=1)).ravel(), kind="stable")[:MOST_CLASSES])
    shown = np.argsort(np.where(np.isin(partners, largest), partners, len(rows)), kind="stable")[:MOST_CLASSES].tolist()

    def cell(value: float, is_own: bool) -> Cell:
        return (amount(value) if value else Cell("", 0))._replace(background=AGREED if is_own else "")

    cells = [
        [rows[row], *(cell(value, bool(partners[column] == row)) for column, value in zip(shown, values))]
        for row, values in zip(largest.tolist(), counts[largest][:, shown].toarray().tolist())
    ]
    is_cut_short = max(counts.shape) > MOST_CLASSES
    note = f"Only the {MOST_CLASSES} largest rows, and as many columns, are shown." if is_cut_short else ""
    return TextTable([corner, *(columns[column] for column in shown)], cells, note=note)
