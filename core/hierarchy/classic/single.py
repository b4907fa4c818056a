"""Single linkage: the minimum spanning tree, by Borůvka's rounds, with its links taken from short to long.

In a round every group takes its shortest link out. Each point's list of nearest points nearly always shows it; a
search is needed only for points whose list has run out while their bound is below the group's best. The largest group
may sit a round out, which spares most searches. Memory is linear.
"""

from __future__ import annotations

from array import array

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...arrays import Floats, Ints, blocks
from ...distances import Space
from ...progress import Progress, stage
from .lists import Lists
from .search import Search, nearest_points

SAMPLE_STEP = 64


def single_merges(space: Space, progress: Progress) -> tuple[Ints, Floats]:
    count = len(space)
    search = Search.of_points(space, lambda: progress(0.0))
    lists = nearest_points(space, stage(progress, 0, 0.6))
    groups, links, done = np.arange(count), [], 0.6
    while groups.any():
        start, done = done, done + (0.9 - done) / 4
        one, other, lengths = _shortest_links(search, lists, groups, stage(progress, start, done))
        links.append((one, other, lengths))
        joins = sparse.coo_matrix((np.ones(len(one)), (groups[one], groups[other])), shape=(groups.max() + 1,) * 2)
        groups = connected_components(joins, directed=False)[1][groups]
    one, other, lengths = (np.concatenate(part) for part in zip(*links))
    return merge_along(one, other, lengths, count, stage(progress, 0.9, 1))


def _shortest_links(search: Search, lists: Lists, groups: Ints, progress: Progress) -> tuple[Ints, Ints, Floats]:
    """The ends and length of the shortest link out of each group but the largest."""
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
    sample = unsure[best[owners[unsure]] == np.inf][SAMPLE_STEP::SAMPLE_STEP]
    for places, report in ((sample, stage(progress, 0, 0.1)), (unsure, stage(progress, 0.1, 1))):
        places = places[lists.bounds[points[places]] < best[owners[places]]]
        lists[points[places]] = found = search.nearest(points[places], report, best[owners[places]])
        others[places], lengths[places] = found.near[:, 0], found.costs[:, 0]
        np.minimum.at(best, owners[places], lengths[places])
    shortest = np.flatnonzero(lengths == best[owners])
    chosen = shortest[np.unique(owners[shortest], return_index=True)[1]]
    return points[chosen], others[chosen], lengths[chosen]


def _first_outside(lists: Lists, groups: Ints, points: Ints) -> tuple[Ints, Floats]:
    """For each point, the nearest listed one of another group, and its distance or else infinity."""
    is_outside = groups[lists.near.take(points, axis=0)] != groups[points, None]
    columns = is_outside.argmax(axis=1)
    is_found = is_outside[np.arange(len(points)), columns]
    return lists.near[points, columns], np.where(is_found, lists.costs[points, columns], np.inf)


def merge_along(one: Ints, other: Ints, lengths: Floats, count: int, progress: Progress) -> tuple[Ints, Floats]:
    """Kruskal's merges. Links that close a ring, as equal lengths can, are passed over."""
    progress(0.0)
    order = np.argsort(lengths, kind="stable")
    progress(0.0)
    above, sides, taken, node = array("q", range(2 * count - 1)), array("q"), array("q"), count
    for rows in blocks(len(order), 8):
        progress(rows.start / len(order))
        for link, left, right in zip(order[rows].tolist(), one[order[rows]].tolist(), other[order[rows]].tolist()):
            while left != (parent := above[left]):
                above[left] = left = above[parent]
            while right != (parent := above[right]):
                above[right] = right = above[parent]
            if left != right:
                above[left] = above[right] = node
                node += 1
                sides.extend((left, right))
                taken.append(link)
    return np.array(sides).reshape(-1, 2), lengths[np.array(taken)]
