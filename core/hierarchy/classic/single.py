"""Single linkage: the links of the minimum spanning tree from short to long (Gower and Ross 1969).

The tree is found by Borůvka's algorithm: in each round, every group of points takes its shortest link out. Each point's
list of nearest points nearly always shows that link. A search is needed only for points whose list has run out while
their bound is below the group's best. The largest group sits each round out, which spares most searches. Equal lengths
can close a ring, whose last link the linkage matrix passes over. Memory is linear.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ...components import components
from ...distances import Space
from ...progress import Progress, stage
from ..merges import Merges
from .lists import Lists
from .search import LowerBounds, Search, nearest_points


def single_merges(space: Space, progress: Progress) -> Merges:
    search = Search(LowerBounds(space), lambda: progress(0.0))
    lists = nearest_points(space, stage(progress, 0, 0.6))
    groups: Ints = np.arange(len(space))
    batches, count, done = [], len(space), 0.6
    while count > 1:
        start, done = done, done + (1 - done) / 4
        batches.append(links := _shortest_links(search, lists, groups, stage(progress, start, done)))
        groups = components(count, groups[links.left], groups[links.right])[groups]
        count = int(groups.max()) + 1
    return Merges.concatenated(batches).by_height()


def _shortest_links(search: Search, lists: Lists, groups: Ints, progress: Progress) -> Merges:
    """The shortest link out of each group but the largest."""
    search.keep_apart(groups)
    progress(0.0)
    points = np.flatnonzero(groups != np.bincount(groups).argmax())
    owners = groups[points]
    others, lengths = _first_outside(lists, groups, points)
    best = np.full(groups.max() + 1, np.inf)
    np.minimum.at(best, owners, lengths)
    progress(0.0)
    unsure = np.flatnonzero(lists.bounds[points] < best[owners])
    # Where no link out is known yet, a sample goes first, to show the others how far they need to look.
    sample = unsure[best[owners[unsure]] == np.inf][64::64]
    for places, report in ((sample, stage(progress, 0, 0.1)), (unsure, stage(progress, 0.1, 1))):
        places = places[lists.bounds[points[places]] < best[owners[places]]]
        lists[points[places]] = found = search.nearest(points[places], report, best[owners[places]])
        others[places], lengths[places] = found.near[:, 0], found.costs[:, 0]
        np.minimum.at(best, owners[places], lengths[places])
    shortest = np.flatnonzero(lengths == best[owners])
    chosen = shortest[np.unique(owners[shortest], return_index=True)[1]]
    return Merges(points[chosen], others[chosen], lengths[chosen])


def _first_outside(lists: Lists, groups: Ints, points: Ints) -> tuple[Ints, Floats]:
    """For each point, the nearest listed one of another group, and its distance or else infinity."""
    is_outside = groups[lists.near.take(points, axis=0)] != groups[points, None]
    columns = is_outside.argmax(axis=1)
    is_found = is_outside[np.arange(len(points)), columns]
    return lists.near[points, columns], np.where(is_found, lists.costs[points, columns], np.inf)
