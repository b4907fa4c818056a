"""How a tree was made, stored with the tree so that it can be cut again and matched to its layer.

The stored form is JSON, percent-encoded and split into pieces that fit a shapefile's text field. Each piece starts
with the format's version.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from qgis.core import QgsFields

from ...core.arrays import Floats, Ints
from ...core.choices import Method
from ...core.errors import ClusteringError
from ...core.hierarchy.tree import Tree
from ...core.preprocessing import usual_value
from ...core.table import Variable
from ...core.totals import decimal_step
from ..results.study import Study
from ..settings import CellSettings, NeighbourSettings, ValueSettings

# Format 2 adds the weight field, transforms, estimates and location, which a reader of format 1 would pass over.
VERSION, READABLE = "v2:", ("v1:", "v2:")
PIECE_LENGTH = 240
# A shapefile keeps at least this much of a name that it has to shorten.
KEPT_OF_NAME = 7
# The stored name of each of the neighbour settings. A tree that lacks one gets the setting's default.
_NEIGHBOUR_KEYS = {name: "NEIGHBOURS" if name == "rule" else name.upper() for name in NeighbourSettings._fields}


class MismatchError(Exception):
    """A layer is not as it was when the tree was made. The message is a clause that says how."""


@dataclass(frozen=True)
class Recipe:
    leaves: int
    merges: int
    contiguous: bool
    settings: dict[str, Any]
    # For each field: name, weight, checksum, whether it holds categories, whether it is transformed, and its rank
    # among the names that start alike.
    fields: list[dict[str, Any]]

    @classmethod
    def of(cls, study: Study, tree: Tree, linkage: str | None) -> Recipe:
        values, method, layer_fields = study.settings, study.settings.method, study.features.fields
        settings = {
            "LINKAGE": linkage or "",
            "SCALING": method.scaling,
            "MISSING": method.missing,
            "NO_DATA": ";".join(values.cells.no_data),
            "DECIMAL_MARK": values.cells.decimal_mark,
            "DISTANCE": method.distance,
            "POWER": method.power,
            "TRANSFORM": method.transform,
            "LOCATION_WEIGHT": method.location_weight,
        }

        def described(name: str, numbers: Floats) -> dict[str, Any]:
            name = study.features.field(name).name()
            total = checksum(numbers, tree.starts[: tree.n_leaves])
            return {"name": name, "rank": _alike(layer_fields, name).index(name), "checksum": total}

        if study.table.weights is not None:
            settings["WEIGHT_FIELD"] = described(values.weight_field, study.table.weights)
        if study.neighbourhood:
            neighbours = study.neighbourhood.settings
            had_barriers = neighbours.had_barriers or neighbours.barriers is not None
            settings |= zip(_NEIGHBOUR_KEYS.values(), neighbours._replace(barriers=None, had_barriers=had_barriers))
        fields = [
            {
                **described(variable.name, plainly_filled(variable)),
                "weight": variable.weight,
                "categories": variable.categories is not None,
                "transformed": variable.name in study.prepared.transformed_fields,
            }
            for variable in study.table.variables
        ]
        return cls(tree.n_leaves, len(tree.merges), study.neighbourhood is not None, settings, fields)

    def pieces(self) -> list[str]:
        return in_pieces(quote(json.dumps(asdict(self), separators=(",", ":")), safe='{}[]":,/'), PIECE_LENGTH)

    @classmethod
    def from_pieces(cls, cells: Iterable[object]) -> Recipe:
        text = from_pieces(cells)
        try:
            return cls(**json.loads(unquote(text)))
        except (ValueError, TypeError) as error:
            raise ClusteringError(
                "The tree is damaged: the RECIPE fields of its first merge are missing or changed. Remove any filter "
                "or selection, or make the tree again."
            ) from error

    @property
    def linkage(self) -> str | None:
        return self.settings["LINKAGE"] or None

    def value_settings(self, layer_fields: QgsFields) -> ValueSettings:
        """With the fields as the layer calls them now."""
        stored, fields = self.settings, {_current_name(layer_fields, field): field for field in self.fields}
        transformed = frozenset(name for name, field in fields.items() if field.get("transformed"))
        return ValueSettings(
            {name: field["weight"] for name, field in fields.items()},
            frozenset(name for name, field in fields.items() if field["categories"]),
            CellSettings(stored["DECIMAL_MARK"], tuple(stored.get("NO_DATA", "").split(";"))),
            Method(
                stored["MISSING"],
                stored["SCALING"],
                stored["DISTANCE"],
                stored["POWER"],
                stored.get("TRANSFORM", "none") if transformed else "none",
                transformed,
                stored.get("LOCATION_WEIGHT", 0.0),
            ),
            _current_name(layer_fields, stored["WEIGHT_FIELD"]) if "WEIGHT_FIELD" in stored else "",
        )

    def neighbour_settings(self) -> NeighbourSettings | None:
        stored = {name: self.settings[key] for name, key in _NEIGHBOUR_KEYS.items() if key in self.settings}
        return NeighbourSettings(**stored) if self.contiguous else None


def in_pieces(text: str, length: int) -> list[str]:
    return [VERSION + text[start : start + length] for start in range(0, len(text), length)]


def from_pieces(cells: Iterable[object]) -> str:
    """The text of those cells that hold a piece."""
    pieces = [cell for cell in cells if isinstance(cell, str)]
    if pieces and re.match(r"v\d+:", pieces[0]) and not pieces[0].startswith(READABLE):
        raise ClusteringError("The tree was saved by a newer version of Spatial Clustering. Update the plugin.")
    return "".join(piece[len(VERSION) :] for piece in pieces if piece.startswith(READABLE))


def plainly_filled(variable: Variable) -> Floats:
    """What a checksum is taken of: the values with the plain mean in each gap, however the run filled it."""
    values = variable.with_gaps()
    return np.where(np.isnan(values), usual_value(values, variable.categories is not None), values)


def fits_checksum(saved: float, values: Floats, positions: Ints, may_be_rounded: bool) -> bool:
    """Whether these values, in these dendrogram positions, are those that the tree was made from."""
    step = min(decimal_step(values), 1.0) if may_be_rounded else 0.0
    allowed = np.sqrt(len(values)) * (step + 1e-7 * values.std() + 1e-13 * np.abs(values).max())
    return bool(abs(checksum(values, positions) - saved) <= allowed)


def checksum(values: Floats, positions: Ints) -> float:
    """Changes with any value or its position, and hardly at all with the rounding of a text format."""
    return float(values @ np.cos(positions))


def _alike(layer_fields: QgsFields, name: str) -> list[str]:
    start = name.lower().encode()[:KEPT_OF_NAME]
    return [other for other in layer_fields.names() if other.lower().encode()[:KEPT_OF_NAME] == start]


def _current_name(layer_fields: QgsFields, field: dict[str, Any]) -> str:
    alike = _alike(layer_fields, field["name"])
    if field["name"] in alike:
        return field["name"]
    if field["rank"] >= len(alike):
        raise MismatchError(f"the field “{field['name']}”, from which the tree was made, is missing")
    return alike[field["rank"]]
