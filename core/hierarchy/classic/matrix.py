"""The last few thousand clusters of complete and average linkage, with all their costs in a matrix.

By then the centres say little about the costs, and one pass over all pairs of features is the quickest way. Following
a chain of cheapest partners until it turns back finds each merge in linear time.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ...progress import Progress
from .clusters import Complete, OverMembers
from .search import TREE_FIELDS

# 72 MB and 288 MB. The more fields, the sooner the centres stop telling near clusters from far ones.
MATRIX_CLUSTERS, MATRIX_CLUSTERS_MANY_FIELDS = 3000, 6000
# Beyond this many rows of few fields, pruning finds the greatest distances sooner than a pass over all pairs.
COMPLETE_ROWS = 40_000


def matrix_size(clusters: OverMembers) -> int:
    """How many clusters to leave to the matrix; 0 if it does not pay."""
    count, fields = clusters.space.points.shape
    if fields > TREE_FIELDS:
        return MATRIX_CLUSTERS_MANY_FIELDS
    return 0 if isinstance(clusters, Complete) and count > COMPLETE_ROWS else MATRIX_CLUSTERS


def matrix_merges(clusters: OverMembers, nodes: Ints, floors: Floats, progress: Progress) -> tuple[Ints, Floats]:
    """The remaining merges, each after those below it. The clusters are `nodes`, made at the heights `floors`."""
    count = len(clusters)
    costs = _all_costs(clusters, progress)
    sizes, names, levels = clusters.sizes.tolist(), nodes.tolist(), floors.tolist()
    first_node = 2 * len(clusters.space) - count
    is_gone = np.zeros(count)
    pairs, heights, chain = [], [], [0]
    while len(pairs) < count - 1:
        one = chain[-1]
        row = costs[one] + is_gone
        other = int(row.argmin())
        if len(chain) == 1 or row[other] < row[chain[-2]]:
            chain.append(other)
            continue
        clusters.tick()
        chain.pop()
        other = chain.pop()
        costs[one] = costs[:, one] = clusters.joined(row, costs[other], row[other], sizes[one], sizes[other], row)
        is_gone[other] = np.inf
        levels[one] = max(row[other], levels[one], levels[other])
        sizes[one] += sizes[other]
        pairs.append((names[one], names[other]))
        heights.append(levels[one])
        names[one] = first_node + len(pairs) - 1
        chain = chain or [one]
    return np.array(pairs, np.intp).reshape(-1, 2), np.array(heights)


def _all_costs(clusters: OverMembers, progress: Progress) -> Floats:
    costs = np.full((len(clusters), len(clusters)), np.inf)
    for cluster in range(len(clusters) - 1):
        progress(1 - (1 - clusters.members.starts[cluster] / len(clusters.space)) ** 2)
        costs[cluster, cluster + 1 :] = costs[cluster + 1 :, cluster] = clusters.onward(cluster)
    return costs
