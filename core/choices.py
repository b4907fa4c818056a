"""The choices, and which of them go together. Each maps a name to its label, in the order of the tools' lists."""

from __future__ import annotations

from typing import NamedTuple

from .errors import ClusteringError

DISTANCES = {
    "euclidean": "Euclidean",
    "sqeuclidean": "Squared Euclidean",
    "manhattan": "Manhattan",
    "mahalanobis": "Mahalanobis",
    "minkowski": "Minkowski",
    "chord": "Chord",
    "pearson": "Pearson (1 - r)",
    "spearman": "Spearman (1 - rho)",
    "gower": "Gower (numbers and categories)",
}
LINKAGES = {
    "ward": "Ward",
    "complete": "Complete",
    "average": "Average",
    "single": "Single",
    "centroid": "Centroid",
    "median": "Median",
}
SPATIAL_LINKAGES = {**LINKAGES, "touching": "Touching pairs"}
CENTRE_LINKAGES = ("ward", "centroid", "median")
SCALINGS = {"zscore": "Z-score", "none": "None", "range": "Range 0 to 1", "robust": "Robust (median and MAD)"}
TRANSFORMS = {"none": "None", "log": "Logarithm", "ranks": "Ranks"}
MISSING_RULES = {
    "omit": "Leave the feature out",
    "mean": "Use the field's mean",
    "stop": "Stop with an error",
    "estimate": "Estimate from the other fields",
}
NEIGHBOUR_RULES = {
    "automatic": "Automatic",
    "queen": "Queen (shared border or corner)",
    "rook": "Rook (shared border)",
    "thiessen": "Thiessen cells",
    "band": "Distance band",
    "nearest": "Nearest neighbours",
    "file": "Weights file (GAL or GWT)",
}
SKATER_METHODS = {
    "skater": "SKATER",
    "ward": "REDCAP, full-order Ward",
    "complete": "REDCAP, full-order complete",
    "average": "REDCAP, full-order average",
    "single": "REDCAP, full-order single",
}
VARIATIONS = {
    "linkage": "Linkage",
    "distance": "Distance",
    "neighbours": "Neighbour rule",
    "fields": "One field left out",
    "noise": "Noise",
}
DEFAULT_COMPACTNESS = 0.5
MAX_POWER = 20
CODE_STEPS = 60


class Method(NamedTuple):
    """How to prepare the values."""

    missing: str = "omit"
    scaling: str = "zscore"
    distance: str = "euclidean"
    power: float = 2.0
    transform: str = "none"
    transform_fields: frozenset[str] | None = None  # None leaves the choice to `Preprocessor.fit`
    location_weight: float = 0.0


USUAL_METHOD = Method()


def norm_order(distance: str, power: float) -> float:
    """The order of the Minkowski norm behind a distance: 2 if it is Euclidean at heart."""
    return {"manhattan": 1.0, "gower": 1.0, "minkowski": float(power)}.get(distance, 2.0)


def check_linkage_fits(linkage: str, is_euclidean: bool) -> None:
    if linkage in CENTRE_LINKAGES and not is_euclidean:
        raise ClusteringError(
            f"{linkage.capitalize()} linkage works with cluster centres, which Manhattan, Minkowski and Gower "
            "distance do not have. Choose complete, average or single linkage, or Euclidean distance."
        )


def check_code_depth(digits: float) -> None:
    if not 0 <= digits <= CODE_STEPS or digits != int(digits):
        raise ClusteringError(f"A cut by code takes a whole number of digits from 0 to {CODE_STEPS}, not {digits:g}.")
