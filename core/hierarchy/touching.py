"""Linkage over touching pairs: two clusters are as far apart as their two most alike members that are neighbours.

This is REDCAP's first-order single linkage (Guo 2008). Taking the links from short to long, and merging whenever one
joins two clusters, is Kruskal's method, so the merges are the links of the minimum spanning forest, and are exact. A
sharp break stays uncrossed to the end, however alike distant members on its two sides are. Time is links x log links.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..distances import Space
from ..neighbours.graph import Graph, links
from ..neighbours.spanning import spanning_links
from ..pairwise import paired_norms
from ..progress import Progress, stage
from .merges import Merges


def touching_merges(space: Space, graph: Graph, progress: Progress) -> Floats:
    """A SciPy linkage matrix with rising heights, and one row fewer for each further detached part."""
    ends = np.array(links(graph))
    norms = paired_norms(space, *ends)
    progress(0.2)
    chosen = spanning_links(len(space), ends, norms, lambda: progress(0.2))
    merges = Merges(ends[0, chosen], ends[1, chosen], space.from_norm(norms[chosen]))
    return merges.by_height().matrix(len(space), stage(progress, 0.6))
