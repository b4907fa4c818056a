"""The links between the features that take part."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from ...core.arrays import Ints, by_size, pair_keys
from ...core.geometry.wkb import POLYGON
from ...core.neighbours.cell_borders import cell_borders
from ...core.neighbours.crowds import CROWD
from ...core.neighbours.graph import Graph, links, parts
from ...core.neighbours.lengths import shared_lengths
from ...core.neighbours.near_misses import NearMisses, suggest_tolerance
from ...core.neighbours.rules import CONTACT_RULES, find_neighbours
from ...core.wording import counted, figure, listed
from ..layers.ground import is_known
from ..layers.places import Places
from ..layers.restrictions import Restrictions
from ..settings import NeighbourSettings

# A map has fallen apart through slivers if they break this share of its links. A few narrow straits break far fewer.
SLIVER_SHARE = 0.1


@dataclass
class Neighbourhood:
    settings: NeighbourSettings  # with the rule that was used in place of "automatic"
    restrictions: Restrictions
    places: Places
    rows: Ints  # the feature of each node of the graphs
    by_rule: Graph
    allowed: Graph  # those of its links that cross no district's boundary and no barrier
    added: Graph | None = None  # the links that join its parts
    has_crowds: bool = False  # whether some spots hold too many features to link them all

    @cached_property
    def graph(self) -> Graph:
        return self.allowed if self.added is None else self.allowed + self.added

    @cached_property
    def part_labels(self) -> Ints:
        """Each feature's part before any linking, largest part first."""
        return by_size(parts(self.allowed)[1], self.rows)[0]

    @property
    def part_count(self) -> int:
        return int(self.part_labels.max()) + 1

    @cached_property
    def shared_borders(self) -> csr_matrix | None:
        """The metres of border for each pair of polygons that touch, linked or not; None if touching does not count."""
        places, rule = self.places, self.settings.rule
        if rule not in ("file", *CONTACT_RULES) or not places.located[self.rows].all():
            return None
        if places.shapes.dimension != POLYGON:
            return None
        shapes, ground = places.of(self.rows), places.ground.or_plane()
        touching = find_neighbours(shapes, ground, "queen", progress=places.tick) if rule == "file" else self.by_rule
        lengths = shared_lengths(shapes, ground, touching, self.settings.tolerance, places.tick)
        return csr_matrix((lengths, links(touching)), touching.shape)

    def border_lengths(self, of_cells_too: bool) -> csr_matrix | None:
        """What a search that weighs shape pays for cutting each link. A link of no length holds no region together."""
        places, ends = self.places, links(self.graph)
        if of_cells_too and self.settings.rule == "thiessen":
            metres = places.anchors_in_metres(self.rows)
            return csr_matrix((cell_borders(metres, np.array(ends), places.tick), ends), self.graph.shape)
        shared = self.shared_borders
        if shared is None or self.settings.rule != "file" or not shared.data.any():
            return shared
        # The file's links between polygons that do not touch, such as ferries, are meant to count.
        pairs = shared.tocoo()
        is_apart = ~np.isin(pair_keys(*ends), pair_keys(pairs.row.astype(np.intp), pairs.col.astype(np.intp)))
        return shared + csr_matrix((is_apart * np.median(shared.data[shared.data > 0]), ends), shared.shape)

    @cached_property
    def near_misses(self) -> NearMisses | None:
        places, rule = self.places, self.settings.rule
        if rule not in CONTACT_RULES or parts(self.by_rule)[0] < 2:
            return None
        return suggest_tolerance(self.by_rule, places.of(self.rows), places.ground, rule, places.tick)

    @property
    def meets_barriers(self) -> bool:
        districts_alone = replace(self.restrictions, barriers=None)
        return districts_alone.applied(self.by_rule, self.places, self.rows, self.places.tick).nnz != self.allowed.nnz

    @property
    def has_slivers(self) -> bool:
        misses = self.near_misses
        return misses is not None and misses.count >= SLIVER_SHARE * (misses.count + self.by_rule.nnz / 2)

    def district_of(self, node: int) -> str:
        """As words that follow the mention of a feature; "" without districts."""
        districts, names = self.restrictions.districts, self.restrictions.names
        return "" if districts is None else f" (district “{names[districts[self.rows[node]]]}”)"

    def describe(self) -> str:
        settings = self.settings
        within = f" within {figure(settings.tolerance)} {self._unit}" if settings.tolerance else ""
        band = f"{settings.band:,.15g} {self._unit}"
        rule = {
            "queen": f"queen contiguity{within}",
            "rook": f"rook contiguity{within}",
            "thiessen": "Thiessen cells" + (f", up to {band} apart" if settings.band else ""),
            "band": f"a band of {band}",
            "nearest": f"the {settings.nearest} nearest",
            "file": f"the file {Path(settings.weights_file).name}",
        }[settings.rule]
        if self.has_crowds:
            rule += f", thinned on spots of over {CROWD} features"
        if settings.within:
            rule += f", within the districts of {settings.within}"
        if settings.barriers:
            rule += ", clear of the barriers"
        if settings.within or settings.barriers:
            rule += f" ({counted((self.by_rule.nnz - self.allowed.nnz) // 2, 'link')} dropped)"
        shape = "in one part" if self.part_count == 1 else f"in {self.part_count:,} detached parts"
        linked = "" if self.added is None else f", joined across their shortest gaps: {self._describe_added()}"
        return f"{counted(self.allowed.nnz // 2, 'link')} by {rule}, {shape}{linked}"

    def describe_gaps(self) -> str:
        """With a space after it; "" if no parts nearly touch."""
        if not (misses := self.near_misses):
            return ""
        return (
            f"Parts nearly touch in {counted(misses.count, 'place')}, with gaps of up to {figure(misses.gap)} "
            f"{self._unit}; a tolerance (TOLERANCE) of {misses.tolerance:g} would close them. "
        )

    @property
    def _unit(self) -> str:
        return "m" if is_known(self.places.features.crs) else "layer units"

    def _describe_added(self) -> str:
        """Each added link from its smaller part to its larger, the largest islands first."""
        sizes, mention = np.bincount(self.part_labels)[self.part_labels], self.places.features.mention
        ends = np.column_stack(links(self.added))
        ends = np.take_along_axis(ends, np.argsort(sizes[ends], kind="stable"), 1)
        texts = [
            f"{mention(self.rows[small])} (in a part of {sizes[small]:,}) to {mention(self.rows[large])}"
            for small, large in ends[np.argsort(-sizes[ends[:, 0]], kind="stable")].tolist()
        ]
        return listed(texts, 8)
