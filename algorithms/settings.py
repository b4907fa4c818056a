"""What the shared parameters become. Everything below the tools sees these, and never a parameter."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..core.choices import Method
from .sources import Source


class CellSettings(NamedTuple):
    """How to read the cells of a field."""

    decimal_mark: str = "automatic"
    no_data: tuple[str, ...] = ()  # the numbers and words that mean "missing", as the user typed them
    trusts_suspects: bool = False  # whether a value that only looks like a code for "no data" is real


class ValueSettings(NamedTuple):
    field_weights: Mapping[str, float]  # the fields to cluster by, each with a weight above 0
    category_fields: frozenset[str]  # those of them whose numbers are codes
    cells: CellSettings
    method: Method
    weight_field: str = ""


class NeighbourSettings(NamedTuple):
    rule: str
    band: float
    islands: str
    nearest: int
    tolerance: float
    weights_file: str
    id_field: str
    within: str = ""  # the field of the districts that no link leaves
    barriers: Source | None = None
    had_barriers: bool = False  # of a saved tree, which does not keep them


class CutSettings(NamedTuple):
    by: str
    clusters: int
    threshold: float


class OutputSettings(NamedTuple):
    field_name: str
    all_distances: bool
    script: str  # the call that repeats the run
