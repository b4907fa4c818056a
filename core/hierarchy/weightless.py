"""Features of weight 0, which pull nothing. Each follows a *host*: a feature with a weight, whose cluster it shares.

Without neighbours, the host is the most alike of all. With them, the links are taken from the most alike to the least,
as long as they join no two hosts. A detached part without any weight stays whole, round its first feature.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats, Ints, blocks, tops
from ..components import components
from ..distances import Space
from ..duplicates import distinct_rows
from ..neighbours.graph import Graph, links
from ..neighbours.spanning import spanning_links
from ..pairwise import paired_norms
from ..progress import Progress, Tick, stage
from .merges import Merges, linkage_matrix
from .tree import Tree


class Followers:
    """`hosts` are rows, and `host_of` gives each row's place among them."""

    def __init__(self, space: Space, graph: Graph | None, tick: Tick) -> None:
        weights, self.space = np.asarray(space.weights), space
        ends = _to_most_alike(space, tick) if graph is None else _along_links(space, graph, tick)
        self._joins = Merges(ends[0], ends[1], np.zeros(ends.shape[1]))
        tick()
        groups = components(len(space), *ends)
        by_weight = np.argsort(weights == 0, kind="stable")
        host_of_group = by_weight[np.unique(groups[by_weight], return_index=True)[1]]
        self.hosts: Ints = np.sort(host_of_group)
        self.host_of: Ints = np.searchsorted(self.hosts, host_of_group[groups])

    def host_space(self) -> Space:
        """A host without weight has no neighbours, so any weight will do for it."""
        hosts = self.space.take(self.hosts)
        weights = np.asarray(hosts.weights)
        return Space(hosts.points, hosts.order, hosts.squared, np.where(weights > 0, weights, weights.max()))

    def tree(self, of_hosts: Tree, progress: Progress) -> Tree:
        """The followers join their hosts first, at height 0, so no cut of the hosts' tree parts them."""
        count = len(self.space)
        first = Tree(self._joins.matrix(count, stage(progress, 0, 0.5)), count)
        nodes = np.append(tops(first.parents)[self.hosts], first.n_nodes + np.arange(len(of_hosts.merges)))
        pairs = np.vstack([first.merges[:, :2].astype(np.intp), nodes[of_hosts.merges[:, :2].astype(np.intp)]])
        matrix = linkage_matrix(pairs, np.append(first.heights, of_hosts.heights), count, stage(progress, 0.5))
        progress(1.0)
        return Tree(matrix, count, self.space.weights)


def has_weightless(weights: Floats | None) -> bool:
    return weights is not None and not weights.all()


def with_values_of_hosts(table: Floats, weights: Floats | None, graph: Graph, tick: Tick) -> Floats:
    """For the methods that keep every feature in their graph."""
    if not has_weightless(weights):
        return table
    followers = Followers(Space(table, weights=weights), graph, tick)
    return table[followers.hosts[followers.host_of]]


def _to_most_alike(space: Space, tick: Tick) -> Ints:
    weights = np.asarray(space.weights)
    weighted, followers = np.flatnonzero(weights), np.flatnonzero(weights == 0)
    weighted = weighted[distinct_rows(space.points[weighted], tick)[0]]
    index, nearest = cKDTree(space.points[weighted]), np.empty(len(followers), np.intp)
    for block in blocks(len(followers), space.points.shape[1] ** 3):
        tick()
        nearest[block] = index.query(space.points[followers[block]], p=space.order)[1]
    return np.array([weighted[nearest], followers])


def _along_links(space: Space, graph: Graph, tick: Tick) -> Ints:
    """A minimum spanning forest of the links, with all weighted features taken as one node."""
    weights, ends = np.asarray(space.weights), np.array(links(graph))
    ends = ends[:, (weights[ends] == 0).any(axis=0)]
    nodes = np.where(weights[ends] == 0, ends, len(space))
    return ends[:, spanning_links(len(space) + 1, nodes, paired_norms(space, *ends), tick)]
