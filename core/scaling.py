"""Puts fields in different units on one scale."""

from __future__ import annotations

import numpy as np

from .arrays import Floats
from .checks import as_table, check_choice
from .choices import SCALINGS
from .distances import middle_values


def scale(values: object, scaling: str = "zscore") -> Floats:
    """Scale each column: `zscore` (n - 1), `none`, `range` (0 to 1) or `robust` (median and MAD).

    A constant column becomes 0. Where over half the values are equal the MAD is 0, and the mean absolute
    deviation from the median takes its place.
    """
    check_choice("scaling", scaling, SCALINGS)
    table = as_table(values)
    if scaling == "none":
        return table
    table = table - middle_values(table)
    if scaling == "zscore":
        centre, spread = table.mean(axis=0), table.std(axis=0, ddof=1)
    elif scaling == "range":
        centre, spread = table.min(axis=0), np.ptp(table, axis=0)
    else:
        centre = np.median(table, axis=0)
        deviations = np.abs(table - centre)
        spread = np.median(deviations, axis=0)
        spread = np.where(spread > 0, spread, deviations.mean(axis=0))
    return (table - centre) / np.where(spread > 0, spread, 1.0)
