"""The list of tools."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..algorithms.applystyle import ApplyStyle
from ..algorithms.base import ICONS
from ..algorithms.compare import Compare
from ..algorithms.cuttree import CutTree
from ..algorithms.divisive import Divisive
from ..algorithms.hierarchical import Hierarchical
from ..algorithms.kmeans import KMeans
from ..algorithms.neighbours import Neighbours
from ..algorithms.pam import Pam
from ..algorithms.regionalize import Regionalize
from ..algorithms.som import Som
from ..algorithms.spatialhierarchical import SpatialHierarchical
from ..algorithms.stability import Stability

TOOLS = (
    SpatialHierarchical,
    Regionalize,
    Neighbours,
    Stability,
    Hierarchical,
    Divisive,
    KMeans,
    Pam,
    Som,
    CutTree,
    Compare,
    ApplyStyle,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "spatialclustering"

    def name(self) -> str:
        return "Spatial Clustering"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "regions.svg")

    def loadAlgorithms(self) -> None:
        for tool in TOOLS:
            self.addAlgorithm(tool())
