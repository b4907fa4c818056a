"""The list of tools."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..algorithms.tools.applystyle import ApplyStyle
from ..algorithms.tools.base import ICONS
from ..algorithms.tools.classify import Classify
from ..algorithms.tools.compare import Compare
from ..algorithms.tools.cuttree import CutTree
from ..algorithms.tools.divisive import Divisive
from ..algorithms.tools.hierarchical import Hierarchical
from ..algorithms.tools.kmeans import KMeans
from ..algorithms.tools.neighbours import Neighbours
from ..algorithms.tools.pam import Pam
from ..algorithms.tools.profile import Profile
from ..algorithms.tools.regionalize import Regionalize
from ..algorithms.tools.skater import Skater
from ..algorithms.tools.smooth import Smooth
from ..algorithms.tools.som import Som
from ..algorithms.tools.spatialhierarchical import SpatialHierarchical
from ..algorithms.tools.stability import Stability
from ..algorithms.tools.territories import Territories

TOOLS = (
    SpatialHierarchical,
    Regionalize,
    Territories,
    Skater,
    Neighbours,
    Stability,
    Hierarchical,
    Divisive,
    KMeans,
    Pam,
    Som,
    CutTree,
    Classify,
    Profile,
    Smooth,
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
