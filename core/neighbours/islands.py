"""Joins the detached parts of a graph by their shortest gaps, within districts and clear of barriers.

This is Boruvka's method. In each round every part but the largest of its district takes its shortest gap to another
part, so the parts at least halve, and the links form a minimum spanning tree of each district.
"""

from __future__ import annotations

import math

import numpy as np

from ..arrays import ArrayLike, Floats, Ints, least_of_each
from ..components import components
from ..geometry.barriers import BarrierIndex
from ..geometry.boxes import BoxTree
from ..geometry.ground import STRAIGHT_LENGTH, Ground
from ..geometry.segments import SegmentChains
from ..geometry.shapes import Shapes
from ..progress import Progress, rising, stage
from .detours import Detours
from .gaps import GapSearch
from .graph import Graph, parts
from .restrictions import district_numbers, within_districts
from .spanning import spanning_links


def joining_links(
    graph: Graph,
    shapes: Shapes,
    ground: Ground,
    progress: Progress | None = None,
    *,
    districts: ArrayLike | None = None,
    barriers: Shapes | None = None,
) -> tuple[Ints, Ints]:
    """The features at the two ends of the links that join the parts. The features must all be usable.

    No link is added that `within_districts` or `clear_of_barriers` would drop, so some parts may stay apart.
    """
    report = rising(stage(progress))
    numbers = np.zeros(len(shapes), np.intp) if districts is None else district_numbers(districts, len(shapes))
    labels = parts(graph if districts is None else within_districts(graph, numbers))[1]
    # Only districts in several parts need a search, and the box tree wants them one after another.
    is_split = np.bincount(numbers[np.unique(labels, return_index=True)[1]]) > 1
    rows = np.flatnonzero(is_split[numbers])
    if not len(rows):
        return rows, rows
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    numbers, labels = (np.unique(values[rows], return_inverse=True)[1] for values in (numbers, labels))
    chains = _chains_on_ground(shapes if districts is None else shapes.take(rows), ground, stage(report, 0, 0.1))
    detours = None
    if barriers is not None and len(barriers.xy):
        index, tick = BarrierIndex(barriers, shapes, ground, stage(report, 0.1, 0.2)), stage(report, 0, 0)
        detours = Detours(chains, numbers, lambda ends: index.crossed(rows[ends[0]], rows[ends[1]], tick), tick)
    tails, heads = rows[_join(chains, numbers, labels, detours, stage(report, 0.2))]
    return tails, heads


def _chains_on_ground(shapes: Shapes, ground: Ground, progress: Progress) -> SegmentChains:
    ground = ground.or_plane()
    if not ground.is_flat:
        shapes = shapes.densified(STRAIGHT_LENGTH / ground.unit)
    places = ground.places(shapes.xy, progress)
    # The last digits of a sine differ between versions of numpy. To the millimetre, they break no tie.
    return SegmentChains(shapes, places if ground.is_flat else places.round(3))


def _join(chains: SegmentChains, districts: Ints, labels: Ints, detours: Detours | None, progress: Progress) -> Ints:
    tree = BoxTree(chains.boxes[0], chains.boxes[1], districts[chains.features], stage(progress, 0, 0))
    first_count = int(labels.max()) + 1
    open_parts: Ints = np.arange(first_count)
    found = []
    while (limits := _limits(chains, districts, labels, open_parts)).max() > 0:
        done = 1 - math.log(len(open_parts), first_count)
        report = stage(progress, done, done + math.log(2, first_count))
        gaps, ends = GapSearch(chains, tree, labels, limits).run(*tree.siblings(), report)
        if detours:
            detours.mend(labels, gaps, ends)
        is_found = ends[0] >= 0
        gaps, ends = gaps[is_found], ends[:, is_found]
        found.append(ends[:, spanning_links(len(limits), labels[ends], gaps, lambda: progress(0))])
        merged = components(len(limits), *labels[found[-1]])
        # A part that looked and found nothing does not look again.
        open_parts = np.unique(merged[open_parts[(is_found | (limits < 0))[open_parts]]])
        labels = merged[labels]
    return np.hstack(found)


def _limits(chains: SegmentChains, districts: Ints, labels: Ints, open_parts: Ints) -> Floats:
    """No limit for the open parts, but -1 for the largest of them in each district, and for all others."""
    sizes = np.bincount(labels[chains.features])
    part_districts = np.empty_like(sizes)
    part_districts[labels] = districts
    limits = np.full(len(sizes), -1.0)
    limits[open_parts] = np.inf
    limits[open_parts[least_of_each(part_districts[open_parts], -1.0 * sizes[open_parts])]] = -1
    return limits
