"""The last few thousand clusters of complete and average linkage, with all their costs in a matrix.

By then the centres say little about the costs, and one pass over all pairs of features is the quickest way. Following
a chain of cheapest partners until it turns back finds each merge in linear time.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ...progress import Progress
from .clusters import Complete, OverMembers
from .record import Record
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


def finish_in_matrix(clusters: OverMembers, nodes: Ints, record: Record, progress: Progress) -> None:
    """Add the remaining merges to the `record`, in which the clusters are `nodes`."""
    costs = _all_costs(clusters, progress)
    sizes, nodes = clusters.sizes.copy(), nodes[:, None].copy()
    is_gone, chain = np.zeros(len(clusters)), [0]
    for _ in range(len(clusters) - 1):
        clusters.tick()
        while True:
            row = costs[chain[-1]] + is_gone
            nearest = int(row.argmin())
            if len(chain) > 1 and row[chain[-2]] <= row[nearest]:
                break
            chain.append(nearest)
        one, other = chain.pop(), chain.pop()
        costs[one] = costs[:, one] = clusters.joined(row, costs[other], row[other], sizes[one], sizes[other], sizes)
        is_gone[other] = np.inf
        sizes[one] += sizes[other]
        nodes[one] = record.add(nodes[one], nodes[other], row[other])
        chain = chain or [one]


def _all_costs(clusters: OverMembers, progress: Progress) -> Floats:
    costs = np.full((len(clusters), len(clusters)), np.inf)
    for cluster in range(len(clusters) - 1):
        progress(1 - (1 - clusters.members.starts[cluster] / len(clusters.space)) ** 2)
        costs[cluster, cluster + 1 :] = costs[cluster + 1 :, cluster] = clusters.onward(cluster)
    return costs
