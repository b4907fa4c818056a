"""The steps that the tools are made of: read, prepare, link, cluster, publish."""

from ..layers.features import read_features
from ..results.clustering import Clustering
from .changes import publish_classes, read_earlier
from .classifying import classify, read_for_model
from .comparing import compare_fields
from .counting import check_count, chosen_count
from .given_names import with_names
from .grouping import existing_groups, publish_groups
from .hierarchies import check_cut, cut_tree, grow_tree
from .link_layers import write_gal_file, write_links, write_parts
from .linking import link_layer
from .neuron_map import publish_som
from .publishing import publish
from .reading import read_classes, read_sizes, read_study
from .regions import cut_spanning_tree, search_regions
from .reopening import reopen_tree
from .restyling import build_style, style_in_place
from .smoothing import publish_smoothing
from .stability_layers import publish_stability, try_variants
from .zoning import count_territories, publish_territories, read_centres, read_places_study

__all__ = [
    "Clustering", "build_style", "check_count", "check_cut", "chosen_count", "classify", "compare_fields",
    "count_territories", "cut_spanning_tree", "cut_tree", "existing_groups", "grow_tree", "link_layer", "publish",
    "publish_classes", "publish_groups", "publish_smoothing", "publish_som", "publish_stability",
    "publish_territories", "read_centres", "read_classes", "read_earlier", "read_features", "read_for_model",
    "read_places_study", "read_sizes", "read_study", "reopen_tree", "search_regions", "style_in_place", "try_variants",
    "with_names", "write_gal_file", "write_links", "write_parts",
]  # fmt: skip
