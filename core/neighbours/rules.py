"""Builds the neighbour graph by the chosen rule."""

from __future__ import annotations

import math

from ..checks import check_choice
from ..choices import NEIGHBOUR_RULES
from ..errors import ClusteringError
from ..progress import Progress, stage
from .contiguity import touching
from .graph import Graph, from_links, links
from .ground import Ground
from .points import Spots, nearest_spots, within_band
from .shapes import Shapes
from .thiessen import thiessen_spots
from .wkb import POINT, POLYGON

CONTACT_RULES = ("queen", "rook")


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
    progress: Progress | None = None,
) -> Graph:
    """The graph of the features, which must all be usable. `band` and `tolerance` are ground metres."""
    rule = resolve_rule(rule, shapes.dimension)
    _check_settings(rule, band, nearest, tolerance)
    if not shapes.usable.all():
        raise ClusteringError(f"The feature in row {shapes.usable.argmin()} has no finite coordinates. Leave it out.")
    if len(shapes) < 2:
        return Graph((len(shapes), len(shapes)), dtype=bool)
    if rule in CONTACT_RULES:
        return touching(shapes, ground, rule == "rook", tolerance, stage(progress))

    if rule == "nearest" or not band:
        ground = ground.or_plane()
    spots = Spots.of(shapes, ground, stage(progress, 0, 0.2))
    reach = ground.chord(band) + spots.rounding
    report = stage(progress, 0.2, 1)
    if rule == "band":
        return spots.spread(within_band(spots, reach, report))
    if rule == "nearest":
        return spots.spread(nearest_spots(spots, nearest, report))
    graph = thiessen_spots(spots, ground, report)
    if band:
        these, those = links(graph)
        is_short = ((spots.places[these] - spots.places[those]) ** 2).sum(axis=1) ** 0.5 <= reach
        graph = from_links(len(spots), these[is_short], those[is_short])
    return spots.spread(graph)


def _check_settings(rule: str, band: float, nearest: int, tolerance: float) -> None:
    if rule == "file":
        raise ClusteringError("Neighbours from a weights file are read, not found: call read_weights.")
    for name, metres in (("distance band", band), ("tolerance", tolerance)):
        if not 0 <= metres < math.inf:
            raise ClusteringError(f"The {name} must be 0 metres or more, and finite, not {metres}.")
    if rule == "band" and not band:
        raise ClusteringError("The distance band is 0 metres. Enter the distance within which features are neighbours.")
    if rule == "nearest" and nearest < 1:
        raise ClusteringError(f"The number of nearest neighbours must be 1 or more, not {nearest}.")
