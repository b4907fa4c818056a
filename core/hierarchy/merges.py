"""From the merges that an engine found to a SciPy linkage matrix.

Merges come as an m x 2 array of nodes, with their heights. Leaves are nodes 0..n-1 and merge i makes node n + i.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..progress import Progress, silent


def in_height_order(pairs: Ints, heights: Floats, leaves: int) -> tuple[Ints, Floats]:
    """The merges sorted by height and renumbered. No merge may be lower than one below it, even by rounding."""
    order = np.argsort(heights, kind="stable")
    names = np.arange(leaves + len(order))
    names[leaves + order] = np.arange(leaves, len(names))
    return names[pairs[order]], heights[order]


def linkage_matrix(pairs: Ints, heights: Floats, leaves: int, progress: Progress = silent) -> Floats:
    sizes = [1] * leaves
    for rows in blocks(len(pairs), 2):
        progress(rows.start / len(pairs))
        for one, other in zip(*pairs[rows].T.tolist()):
            sizes.append(sizes[one] + sizes[other])
    return np.column_stack([np.minimum(*pairs.T), np.maximum(*pairs.T), heights, sizes[leaves:]])
