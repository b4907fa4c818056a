"""Links the features by the chosen rule, and explains why a map falls into parts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core.arrays import Ints, by_size
from ...core.errors import ClusteringError
from ...core.neighbours.graph import Graph, from_links, parts
from ...core.neighbours.islands import joining_links
from ...core.neighbours.near_misses import suggest_tolerance
from ...core.neighbours.rules import CONTACT_RULES, find_neighbours, resolve_rule
from ...core.neighbours.weights import declared_id_field, read_weights
from ...core.progress import Progress, stage
from ..call import Call
from ..layers.features import Features
from ..layers.places import Places
from ..parameters.neighbours import BAND, ID_FIELD, ISLANDS, NEAREST, NEIGHBOURS, TOLERANCE, WEIGHTS_FILE
from ..wording import counted, figure, listed


@dataclass
class Neighbourhood:
    call: Call
    features: Features
    places: Places
    rows: Ints
    rule: str
    natural: Graph  # by the rule alone
    added: Graph | None = None  # the links that join its parts

    @cached_property
    def graph(self) -> Graph:
        return self.natural if self.added is None else self.natural + self.added

    @cached_property
    def part_labels(self) -> Ints:
        """Each feature's part before any linking, largest part first."""
        return by_size(parts(self.natural)[1])[0]

    @property
    def part_count(self) -> int:
        return int(self.part_labels.max()) + 1

    @property
    def cluster_floor(self) -> int:
        return self.part_count if self.added is None else 1

    @property
    def unit(self) -> str:
        return "m" if self.features.crs.isValid() else "layer units"

    def describe(self) -> str:
        call = self.call
        within = f" within {figure(call[TOLERANCE])} {self.unit}" if call[TOLERANCE] else ""
        band = f"{call[BAND]:,.15g} {self.unit}"
        rule = {
            "queen": f"queen contiguity{within}",
            "rook": f"rook contiguity{within}",
            "thiessen": "Thiessen cells" + (f", up to {band} apart" if call[BAND] else ""),
            "band": f"a band of {band}",
            "nearest": f"the {call[NEAREST]} nearest",
            "file": f"the file {Path(call[WEIGHTS_FILE]).name}",
        }[self.rule]
        shape = "in one part" if self.part_count == 1 else f"in {self.part_count:,} detached parts"
        linked = "" if self.added is None else ", joined across their shortest gaps"
        return f"{counted(self.natural.nnz // 2, 'link')} by {rule}, {shape}{linked}"

    def explain_too_few(self, count: int) -> str:
        sizes = listed([str(size) for size in np.bincount(self.part_labels).tolist()], 7)
        return (
            f"The features fall into {self.part_count:,} parts with no neighbours between them (sizes {sizes}), so "
            f"{counted(count, 'connected cluster')} cannot cover them. {self.explain_parts()}"
            f"Ask for {self.part_count:,} clusters or more, or set “{ISLANDS.label}” (ISLANDS) to link them. "
            "The tool “Show neighbours” maps the parts."
        )

    def explain_parts(self) -> str:
        """Likely causes, each with its remedy and a space after it."""
        call, hints = self.call, ""
        everyone = np.arange(len(self.features)) if self.rule == "file" else np.flatnonzero(self.places.located)
        if len(everyone) > len(self.rows):
            whole = _by_rule(call, self.features, self.places, everyone, call.check_cancelled)
            if len(np.unique(parts(whole)[1][np.isin(everyone, self.rows)])) < self.part_count:
                hints += (
                    f"Leaving out {counted(len(everyone) - len(self.rows), 'feature')} with missing values split the "
                    "map; “Missing values” (MISSING) can use the field's mean instead. "
                )
        if self.rule in CONTACT_RULES:
            shapes = self.places.of(self.rows)
            if misses := suggest_tolerance(self.natural, shapes, self.places.ground, self.rule, call.check_cancelled):
                hints += (
                    f"Parts nearly touch in {counted(misses.count, 'place')}, with gaps of up to "
                    f"{figure(misses.gap)} {self.unit}; a tolerance (TOLERANCE) of {misses.tolerance:g} would close "
                    "them. "
                )
        elif self.rule != "file":
            hints += "More nearest neighbours" if self.rule == "nearest" else "A longer distance band"
            hints += " would give fewer parts. "
        return hints


def link_features(call: Call, features: Features, places: Places, rows: Ints, progress: Progress) -> Neighbourhood:
    natural = _by_rule(call, features, places, rows, stage(progress, 0, 0.8))
    rule = "file" if call[NEIGHBOURS] == "file" else resolve_rule(call[NEIGHBOURS], places.shapes.dimension)
    neighbourhood = Neighbourhood(call, features, places, rows, rule, natural)
    if call[ISLANDS] == "link" and neighbourhood.part_count > 1:
        for row in rows[~places.located[rows]][:1]:
            raise ClusteringError(
                f"Detached parts are linked by their places, but {features.mention(row)} has no geometry. "
                "Keep the parts apart, or link them in the weights file."
            )
        joins = joining_links(natural, places.of(rows), neighbourhood.places.ground, stage(progress, 0.8))
        neighbourhood.added = from_links(len(rows), *joins)
    return neighbourhood


def report_neighbours(neighbourhood: Neighbourhood) -> None:
    call = neighbourhood.call
    for parameter, rules in ((BAND, ("band", "thiessen")), (TOLERANCE, CONTACT_RULES)):
        if call[parameter] and neighbourhood.rule not in rules:
            call.warn(f"“{parameter.label}” is set, but these neighbours do not use it.")
    if call[WEIGHTS_FILE] and neighbourhood.rule != "file":
        call.warn("A weights file is given but not used. To use it, set “Neighbours” to “Weights file”.")
    if neighbourhood.rule in ("thiessen", "nearest") and not neighbourhood.places.ground.is_measurable:
        call.warn("The coordinates do not fit the layer's CRS, so they are taken as plane coordinates. Check the CRS.")
    call.log(f"Neighbours: {neighbourhood.describe()}.")


def require_geometry(features: Features, places: Places) -> None:
    if not places.located.any():
        raise ClusteringError(
            f"The layer “{features.layer_name}” has no geometry, so its features have no neighbours. Choose a layer "
            "with geometry, give a weights file, or use a tool that clusters by values only."
        )


def _by_rule(call: Call, features: Features, places: Places, rows: Ints, progress: Progress) -> Graph:
    if call[NEIGHBOURS] == "file":
        return _from_file(call, features, progress)[rows][:, rows]
    return find_neighbours(
        places.of(rows),
        places.ground,
        call[NEIGHBOURS],
        band=call[BAND],
        nearest=call[NEAREST],
        tolerance=call[TOLERANCE],
        progress=progress,
    )


def _from_file(call: Call, features: Features, progress: Progress) -> Graph:
    path = Path(call[WEIGHTS_FILE])
    declared = declared_id_field(path) or ""
    id_field = call[ID_FIELD] or (declared if features.fields.lookupField(declared) >= 0 else "")
    return read_weights(path, features.column(id_field) if id_field else None, count=len(features), progress=progress)
