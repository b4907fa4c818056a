"""The names and colours that a user gives to clusters."""

from __future__ import annotations

import csv
from collections.abc import Sequence

from qgis.PyQt.QtGui import QColor

from ...core.errors import ClusteringError
from .arguments import Arguments
from .kinds import Text

NAMES = Text(
    "NAMES",
    "Names of the clusters, such as Centre; ; Coast",
    "For the legend, the report and NAME, from cluster 1 on. A cluster without one gets a generated name. Put a name "
    "that holds a semicolon in double quotes.",
    advanced=True,
)
COLOURS = Text(
    "COLOURS",
    "Colours of the clusters, such as #56b4e9; ; gold",
    "From cluster 1 on. A cluster without one gets a colour that differs from those given.",
    advanced=True,
)


def given_names(given: Arguments) -> list[str]:
    return _entries(given, NAMES)


def given_colours(given: Arguments) -> list[str]:
    """As #rrggbb."""
    entries = _entries(given, COLOURS)
    for entry in (entry for entry in entries if entry and not QColor(entry).isValid()):
        raise ClusteringError(
            f"“{entry}” is not a colour. Write #56b4e9 or an English name, with semicolons between the colours."
        )
    return [entry and QColor(entry).name() for entry in entries]


def as_list(entries: Sequence[str]) -> str:
    """The value of NAMES or COLOURS that gives these entries."""
    quoted = ['"{}"'.format(entry.replace('"', '""')) if {*entry} & {*';"'} else entry for entry in entries]
    return "; ".join(quoted).rstrip("; ")


def _entries(given: Arguments, parameter: Text) -> list[str]:
    line = " ".join(given[parameter].split()).rstrip("; ")
    try:
        return [entry.strip() for entry in next(csv.reader([line], delimiter=";", skipinitialspace=True))]
    except csv.Error as error:
        raise ClusteringError(f"{parameter.name} cannot be read ({error}). Put semicolons between entries.") from error
