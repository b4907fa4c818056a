"""Clustering on numpy and SciPy, without QGIS.

The functions load on first use, so that QGIS starts without importing numpy or SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import ClusteringError

if TYPE_CHECKING:
    from .hierarchy.agglomerative import agglomerate
    from .hierarchy.divisive import divide
    from .model import Model
    from .partitioning.kmeans import kmeans
    from .partitioning.pam import pam
    from .partitioning.som import som
    from .preprocessing import Preprocessor
    from .profiles import profile
    from .regions.search import regionalize
    from .regions.smoothing import smooth
    from .regions.territories import territories
    from .spanning_regions import skater

__all__ = [
    "ClusteringError",
    "Model",
    "Preprocessor",
    "agglomerate",
    "divide",
    "kmeans",
    "pam",
    "profile",
    "regionalize",
    "skater",
    "smooth",
    "som",
    "territories",
]

_MODULES = {
    "Model": ".model",
    "profile": ".profiles",
    "Preprocessor": ".preprocessing",
    "agglomerate": ".hierarchy.agglomerative",
    "divide": ".hierarchy.divisive",
    "kmeans": ".partitioning.kmeans",
    "pam": ".partitioning.pam",
    "som": ".partitioning.som",
    "regionalize": ".regions.search",
    "skater": ".spanning_regions",
    "smooth": ".regions.smoothing",
    "territories": ".regions.territories",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
