"""Checks a tree against the definition of greedy merging. Any way of breaking ties passes."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

OVER_PAIRS = {"single": np.minimum, "complete": np.maximum, "average": np.add}


def replay(data, linkage, merges, neighbours=None, tolerance=1e-9, weights=None):
    """Assert that each merge joined two neighbouring clusters, at the stated height, when no pair was closer.

    For Ward, centroid and median, `data` is the n x p values and heights are Euclidean. For the other linkages it is
    the n x n distance matrix; a table of any other form is taken as values, with Euclidean distance.
    Time and memory are quadratic: a few thousand rows take about a second.
    """
    data = np.array(data, float).reshape(len(data), -1)
    count = len(data)
    clusters = _Pairs(data, linkage) if linkage in OVER_PAIRS else _Centres(data, linkage)
    if weights is not None:
        clusters.weigh(np.array(weights, float))
    members = np.ones(count)
    touching = np.ones((count, count), bool) if neighbours is None else sparse.csr_matrix(neighbours).toarray() != 0
    touching = (touching | touching.T) & ~np.eye(count, dtype=bool)
    heights = np.array([np.where(touching[row], clusters.heights(row), np.inf) for row in range(count)])
    least = heights.min(axis=1)
    noise = 1e-3 * tolerance * heights[touching].max(initial=0.0)
    rows = dict(enumerate(range(count)))
    for step, (left, right, stated, size) in enumerate(np.asarray(merges).tolist()):
        assert left != right, f"step {step} merges a cluster with itself"
        assert {left, right} <= rows.keys(), f"step {step} merges a cluster that does not exist then"
        kept, gone = rows.pop(left), rows.pop(right)
        rows[count + step] = kept
        height = heights[kept, gone]
        assert touching[kept, gone], f"step {step} merges clusters that are not neighbours"
        assert abs(stated - height) <= tolerance * height + noise, f"step {step} is at {height}, not {stated}"
        assert height <= least.min() * (1 + tolerance) + noise, f"step {step} is at {height}, above {least.min()}"
        clusters.merge(kept, gone)
        members[kept] += members[gone]
        assert size == members[kept], f"step {step} has {members[kept]} members, not {size}"

        changed = touching[kept] | touching[gone]
        stale = changed & (np.minimum(heights[kept], heights[gone]) == least)
        changed[[kept, gone]] = False
        touching[kept] = touching[:, kept] = changed
        touching[gone] = touching[:, gone] = False
        heights[kept] = heights[:, kept] = np.where(changed, clusters.heights(kept), np.inf)
        heights[gone] = heights[:, gone] = np.inf
        least = np.minimum(least, heights[kept])
        stale[[kept, gone]] = True
        least[stale] = heights[stale].min(axis=1)
    assert not touching.any(), "neighbouring clusters were left unmerged"


class _Centres:
    def __init__(self, values, linkage):
        self.centres, self.linkage, self.sizes = values - values[0], linkage, np.ones(len(values))

    def weigh(self, weights):
        self.sizes = weights

    def merge(self, kept, gone):
        weights = [1, 1] if self.linkage == "median" else self.sizes[[kept, gone]]
        self.centres[kept] = np.average(self.centres[[kept, gone]], axis=0, weights=weights)
        self.sizes[kept] += self.sizes[gone]

    def heights(self, row):
        apart = cdist(self.centres[[row]], self.centres)[0]
        if self.linkage == "ward":
            return apart * np.sqrt(2 * self.sizes[row] * self.sizes / (self.sizes[row] + self.sizes))
        return apart


class _Pairs:
    """The least, greatest or summed distance over all pairs of members, for every two clusters."""

    def __init__(self, data, linkage):
        is_matrix = data.shape[0] == data.shape[1] and np.allclose(data, data.T) and np.allclose(data.diagonal(), 0)
        distances = data if is_matrix else cdist(data, data)
        # Old SciPy rounds the two halves differently, and the replay compares them exactly.
        self.totals, self.linkage, self.sizes = np.maximum(distances, distances.T), linkage, np.ones(len(data))

    def weigh(self, weights):
        self.sizes = weights
        if self.linkage == "average":
            self.totals = self.totals * np.outer(weights, weights)

    def merge(self, kept, gone):
        self.totals[kept] = self.totals[:, kept] = OVER_PAIRS[self.linkage](self.totals[kept], self.totals[gone])
        self.sizes[kept] += self.sizes[gone]

    def heights(self, row):
        return self.totals[row] / (self.sizes[row] * self.sizes if self.linkage == "average" else 1)
