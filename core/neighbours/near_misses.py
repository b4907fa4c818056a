"""Finds parts that are detached only by small gaps, and a tolerance that closes them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, least_of_each, pair_keys
from ..components import components
from ..geometry.ground import Ground
from ..geometry.measures import diagonals
from ..geometry.outlines import Outlines
from ..geometry.shapes import Shapes
from ..progress import Progress, rising, stage
from .borders import share_border
from .graph import Graph, parts
from .rules import CONTACT_RULES, resolve_rule
from .spanning import spanning_links

# A gap is small below this share of the diagonal of a typical feature, and below so many metres: a strait is no slip.
SMALL_GAP = 0.05
WIDEST_GAP = 100.0


@dataclass(frozen=True)
class NearMisses:
    """`count` pairs of features in different parts become neighbours with `tolerance` metres.

    `gap` is the widest gap that has to be closed, in metres.
    """

    count: int
    gap: float
    tolerance: float


def suggest_tolerance(
    graph: Graph, shapes: Shapes, ground: Ground, rule: str, progress: Progress | None = None
) -> NearMisses | None:
    """None if no parts are nearly touching, or the rule has no tolerance."""
    rule = resolve_rule(rule, shapes.dimension)
    part_count, labels = parts(graph)
    if rule not in CONTACT_RULES or part_count < 2 or not ground.is_measurable:
        return None
    sample = shapes.take(np.arange(0, len(shapes), 1 + len(shapes) // 1000))
    widest = min(SMALL_GAP * float(np.median(diagonals(sample, ground))), WIDEST_GAP)
    ends, gaps = _gaps(shapes, ground, labels, rule == "rook", widest, stage(progress, 0, 0.8))
    if not len(gaps):
        return None
    needed = spanning_links(part_count, labels[ends], gaps, lambda: stage(progress)(0.8))
    gap = float(gaps[needed].max())
    tolerance = _round_up(1.5 * gap if gap > shapes.rounding * ground.unit else widest / 1000)
    if rule == "rook":
        # Two sides may come closest at one end, and need more than that to run side by side.
        rows = np.unique(ends[:, needed])
        involved = shapes.take(rows)
        while tolerance < widest:
            closed, _ = _gaps(involved, ground, labels[rows], True, tolerance, stage(progress, 0.8, 0.8))
            if components(part_count, *labels[rows[closed]]).max() < part_count - len(needed):
                break
            gap, tolerance = tolerance, _round_up(1.5 * tolerance)
    return NearMisses(int((gaps <= tolerance).sum()), gap, tolerance)


def _gaps(
    shapes: Shapes, ground: Ground, labels: Ints, is_rook: bool, tolerance: float, progress: Progress
) -> tuple[Ints, Floats]:
    """The pairs of features (2 x n) in different parts that a tolerance links, and the metres between them."""
    outlines = Outlines(shapes, ground, tolerance, stage(progress, 0, 0.2))
    report = rising(stage(progress, 0.2, 1))
    ends: list[Ints] = [np.empty((2, 0), np.intp)]
    gaps: list[Floats] = [np.empty(0)]
    for pairs in outlines.candidates(lambda tails, heads: labels[tails] != labels[heads], report):
        is_ruled_out = ~share_border(outlines, pairs, report) if is_rook else np.zeros(pairs.shape[1], bool)
        for contacts in outlines.contacts(pairs, is_ruled_out, report):
            best = least_of_each(contacts.rows, contacts.gaps)
            ends.append(outlines.features[pairs[:, contacts.rows[best]]])
            gaps.append(contacts.gaps[best] * outlines.metres)
    all_ends, all_gaps = np.hstack(ends), np.concatenate(gaps)
    best = least_of_each(pair_keys(*all_ends), all_gaps)
    # The last digits of the scale differ between versions of numpy. In single precision, they break no tie.
    return all_ends[:, best], all_gaps[best].astype(np.float32)


def _round_up(metres: float) -> float:
    """The next of 1, 2 or 5 times a power of ten."""
    exponent = math.floor(math.log10(metres))
    return next(value for digit in (1, 2, 5, 10) if (value := float(f"{digit}e{exponent}")) >= metres)
