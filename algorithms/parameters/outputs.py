"""What the clustering tools return."""

from __future__ import annotations

from ...core.errors import ClusteringError
from ..settings import OutputSettings
from .arguments import Arguments
from .kinds import Flag, Result, Text
from .layers import POINTS, POLYGONS, FileSink, Sink
from .values import LABEL_FIELD

FIELD_NAME = Text(
    "FIELD_NAME",
    "Name of the cluster field",
    "If the layer has a field of this name, the new one gets a number. No field is overwritten.",
    advanced=True,
    default="CLUSTER_ID",
)
ALL_DISTANCES = Flag(
    "ALL_DISTANCES",
    "Write the distance to every cluster",
    "Adds DIST_1, DIST_2 and so on: the lexical distance from each feature to each cluster's representative.",
    advanced=True,
    default=False,
)
OUTPUT = Sink(
    "OUTPUT",
    "Clusters",
    "Every input feature with its cluster, its runner-up cluster and its margin, coloured by cluster. "
    "Cluster 1 is the largest.",
)
OUTPUT_DISTANCE = Sink(
    "OUTPUT_DISTANCE",
    "Lexical distance",
    "The same features in grey: light where a feature is like its cluster, dark where it deviates. "
    "Laid over the clusters, it shades them.",
    default=True,
)
OUTPUT_CLUSTERS = Sink(
    "OUTPUT_CLUSTERS",
    "Dissolved clusters",
    "One feature per cluster, with its name, size and shape, and its means in the fields' own units.",
    default=False,
)
OUTPUT_AREAS = Sink(
    "OUTPUT_AREAS",
    "Areas round the clusters",
    "For points and lines: one polygon per cluster that holds its members, with the fields of the dissolved clusters. "
    "The polygons do not overlap, and cover only the ground that the features do.",
    default=False,
    kind=POLYGONS,
)
OUTPUT_TREE = Sink(
    "OUTPUT_TREE",
    "Tree",
    "One point per merge, with its height, size and means. Keep it to cut the tree again without clustering again.",
    default=False,
    kind=POINTS,
)
OUTPUT_REPORT = FileSink(
    "OUTPUT_REPORT",
    "Report",
    "One HTML page that explains the result. It opens without a network and prints well.",
    default=True,
    file_filter="HTML files (*.html)",
)
OUTPUT_MODEL = FileSink(
    "OUTPUT_MODEL",
    "Model",
    "The classes as a rule, with which “Classify with a saved model” classes other features or another year.",
    default=False,
    file_filter="Clustering models (*.json)",
)
CLUSTER_COUNT = Result("CLUSTER_COUNT", "Number of clusters")
CLUSTER_FIELD = Result("CLUSTER_FIELD", "Name of the cluster field", is_text=True)
EXPLAINED = Result("EXPLAINED", "Share of the variance explained, 0 to 1")
CHANGED_COUNT = Result("CHANGED_COUNT", "Number of features that changed class")

CLUSTER_OUTPUTS = (FIELD_NAME, ALL_DISTANCES, LABEL_FIELD, OUTPUT, OUTPUT_DISTANCE, OUTPUT_CLUSTERS)
REGION_OUTPUTS = (*CLUSTER_OUTPUTS, OUTPUT_AREAS)
CLUSTER_RESULTS = (CLUSTER_COUNT, CLUSTER_FIELD, EXPLAINED)


def output_settings(given: Arguments) -> OutputSettings:
    if not given[FIELD_NAME].strip():
        raise ClusteringError("The cluster field needs a name, such as CLUSTER_ID.")
    return OutputSettings(given[FIELD_NAME].strip(), given[ALL_DISTANCES], given.script())
