"""How firmly each feature belongs to its cluster rather than to the next best."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .arrays import Floats, Ints, blocks, members
from .distances import Space
from .neighbours.graph import Graph, links
from .progress import Progress, silent
from .quality import relative_gap

# Up to this many clusters, measuring every distance beats a search tree.
FEW_CLUSTERS = 64


@dataclass(frozen=True)
class Margins:
    own_distance: Floats
    runner_up: Ints  # -1 where there is no other cluster
    margin: Floats  # NaN there


def measure_margins(
    space: Space, labels: Ints, representatives: Floats, rivals: Graph | None = None, progress: Progress = silent
) -> Margins:
    """With `rivals`, a graph of clusters, the runner-up is one of the clusters linked to the feature's own."""
    if rivals is None and len(representatives) > FEW_CLUSTERS:
        runner_up = _nearest_other(space, labels, representatives, progress)
    else:
        runner_up = _nearest_rival(space, labels, representatives, rivals, progress)
    own = space.paired(space.points, representatives[labels])
    other = space.paired(space.points, representatives[runner_up])
    return Margins(own, runner_up, np.where(runner_up < 0, np.nan, relative_gap(own, other)))


def share_nearer_across(space: Space, labels: Ints, representatives: Floats, graph: Graph) -> float:
    """Of the features on a border, the share that are nearer to a region just across it than to their own."""
    ends = np.array(links(graph))
    ends = ends[:, labels[ends[0]] != labels[ends[1]]]
    rows, across = ends.ravel(), ends[::-1].ravel()
    own, other = (space.paired(space.points[rows], representatives[labels[each]]) for each in (rows, across))
    return len(np.unique(rows[other < own])) / len(np.unique(rows)) if len(rows) else float("nan")


def _nearest_other(space: Space, labels: Ints, representatives: Floats, progress: Progress) -> Ints:
    index = cKDTree(representatives)
    nearest = np.empty((len(space), 2), np.intp)
    for block in blocks(len(space), 64 * space.points.shape[1]):
        nearest[block] = index.query(space.points[block], k=2, p=space.order)[1]
        progress(block.stop / len(space))
    return np.where(nearest[:, 0] == labels, nearest[:, 1], nearest[:, 0])


def _nearest_rival(
    space: Space, labels: Ints, representatives: Floats, rivals: Graph | None, progress: Progress
) -> Ints:
    count = len(representatives)
    runner_up = np.full(len(space), -1)
    done = 0
    for label, rows in enumerate(members(labels, count)):
        if rivals is None:
            others = np.delete(np.arange(count), label)
        else:
            others = rivals.indices[rivals.indptr[label] : rivals.indptr[label + 1]]
        candidates = representatives[others]
        for block in blocks(len(rows) if len(others) else 0, len(others)):
            runner_up[rows[block]] = others[space.cross(space.points[rows[block]], candidates).argmin(axis=1)]
            progress((done + block.stop) / len(space))
        done += len(rows)
    return runner_up
