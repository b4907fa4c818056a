"""The neighbour rules. To add one, write its function, list it in RULES, and name it in `choices.NEIGHBOUR_RULES`."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

import numpy as np

from ..checks import check_choice
from ..choices import NEIGHBOUR_RULES
from ..errors import ClusteringError
from ..geometry.ground import Ground
from ..geometry.shapes import Shapes
from ..geometry.wkb import POINT, POLYGON
from ..progress import Progress, stage
from .contiguity import touching
from .crowds import FindTraits, Traits
from .graph import Graph, from_links, links
from .points import Spots, nearest_spots, within_band
from .thiessen import thiessen_spots


class RuleInput(NamedTuple):
    shapes: Shapes
    ground: Ground
    band: float
    nearest: int
    tolerance: float
    find_traits: FindTraits
    progress: Progress

    def spread(self, spots: Spots, graph: Graph) -> Graph:
        return spots.spread(graph, self.find_traits, stage(self.progress, 0.8))


def _thiessen(given: RuleInput) -> Graph:
    ground = given.ground if given.band else given.ground.or_plane()
    spots = Spots.of(given.shapes, ground, stage(given.progress, 0, 0.2))
    graph = thiessen_spots(spots, ground, stage(given.progress, 0.2, 0.8))
    if given.band:
        ends = np.array(links(graph))
        lengths = np.linalg.norm(spots.places[ends[0]] - spots.places[ends[1]], axis=1)
        graph = from_links(len(spots), *ends[:, lengths <= ground.chord(given.band) + spots.rounding])
    return given.spread(spots, graph)


def _band(given: RuleInput) -> Graph:
    if not given.band:
        raise ClusteringError("The distance band is 0 metres. Enter the distance within which features are neighbours.")
    spots = Spots.of(given.shapes, given.ground, stage(given.progress, 0, 0.2))
    radius = given.ground.chord(given.band) + spots.rounding
    return given.spread(spots, within_band(spots, radius, stage(given.progress, 0.2, 0.8)))


def _nearest(given: RuleInput) -> Graph:
    if given.nearest < 1:
        raise ClusteringError(f"The number of nearest neighbours must be 1 or more, not {given.nearest}.")
    spots = Spots.of(given.shapes, given.ground.or_plane(), stage(given.progress, 0, 0.2))
    return given.spread(spots, nearest_spots(spots, given.nearest, stage(given.progress, 0.2, 0.8)))


def _contact(needs_side: bool) -> Callable[[RuleInput], Graph]:
    return lambda given: touching(given.shapes, given.ground, needs_side, given.tolerance, given.progress)


class Rule(NamedTuple):
    find: Callable[[RuleInput], Graph]  # gets two or more usable features
    setting: str  # the one of "band", "nearest" and "tolerance" that it reads
    breaks_ties_by_order: bool = False  # whether the order of the features can change its graph


RULES = {
    "queen": Rule(_contact(needs_side=False), "tolerance"),
    "rook": Rule(_contact(needs_side=True), "tolerance"),
    "thiessen": Rule(_thiessen, "band"),
    "band": Rule(_band, "band"),
    "nearest": Rule(_nearest, "nearest", breaks_ties_by_order=True),
}
CONTACT_RULES = tuple(name for name, rule in RULES.items() if rule.setting == "tolerance")


def resolve_rule(rule: str, dimension: int) -> str:
    """The rule that applies to features of this dimension. Lines have no sides, so rook on lines is queen: touching."""
    check_choice("neighbour rule", rule, NEIGHBOUR_RULES)
    if rule == "automatic":
        return "thiessen" if dimension == POINT else "queen"
    if rule in CONTACT_RULES and dimension == POINT:
        raise ClusteringError(
            f"{rule.capitalize()} neighbours share a border, and points have none. "
            "Choose Thiessen, distance band or nearest neighbours."
        )
    return "queen" if rule == "rook" and dimension != POLYGON else rule


def find_neighbours(
    shapes: Shapes,
    ground: Ground,
    rule: str,
    *,
    band: float = 0.0,
    nearest: int = 6,
    tolerance: float = 0.0,
    find_traits: FindTraits = Traits,
    progress: Progress | None = None,
) -> Graph:
    """The graph of the features, which must all be usable. `band` and `tolerance` are ground metres.

    `find_traits` tells the features on crowded spots apart. By default only their rows do.
    """
    rule = resolve_rule(rule, shapes.dimension)
    if rule == "file":
        raise ClusteringError("Neighbours from a weights file are read, not found: call read_weights.")
    for name, metres in (("distance band", band), ("tolerance", tolerance)):
        if not 0 <= metres < math.inf:
            raise ClusteringError(f"The {name} must be 0 metres or more, and finite, not {metres}.")
    if not shapes.usable.all():
        raise ClusteringError(f"The feature in row {shapes.usable.argmin()} has no finite coordinates. Leave it out.")
    if len(shapes) < 2:
        return Graph((len(shapes), len(shapes)), dtype=bool)
    return RULES[rule].find(RuleInput(shapes, ground, band, nearest, tolerance, find_traits, stage(progress)))
