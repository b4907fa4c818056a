"""Parameters for what is clustered: the layer, its fields, and how they are scaled and compared."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...core.choices import DISTANCES, MAX_POWER, MISSING_RULES, SCALINGS, TRANSFORMS, Method
from ...core.errors import ClusteringError
from ..settings import CellSettings, ValueSettings
from ..sources import Source
from .arguments import Arguments
from .kinds import Choice, Field, Fields, Integer, Number, Parameter, Text
from .layers import ANY_GEOMETRY, Input

INPUT = Input("INPUT", "Input layer", "The features to cluster: any layer, or a table. It is never changed.")
SPATIAL_INPUT = replace(
    INPUT, help="Polygons, lines or points. Invalid polygons are fine. The layer is never changed.", kind=ANY_GEOMETRY
)
LABEL_FIELD = Field(
    "LABEL_FIELD",
    "Field that names the features",
    "Used in the report and in messages. Without it, features go by their ids.",
    advanced=True,
)
FIELDS = Fields(
    "FIELDS",
    "Fields to cluster by",
    "Features with similar values in these fields end up together. Text fields that hold numbers count. "
    "Rates and shares usually work better than counts, which mostly measure size.",
)
CLUSTERS = Integer(
    "CLUSTERS",
    "Number of clusters (0 chooses it)",
    "How many clusters to make. With 0, the tool tries 2 to 20 and takes the number that separates them best.",
    default=5,
)
SCALING = Choice(
    "SCALING",
    "Scaling",
    "Without scaling, the field with the largest numbers decides everything. Choose none only if all fields share "
    "a unit. Robust scaling keeps a few extreme values from squeezing the rest of their field together.",
    advanced=True,
    options=SCALINGS,
)
FIELD_WEIGHTS = Text(
    "FIELD_WEIGHTS",
    "Field weights, such as income=2; age=0.5",
    "Multiplies each named field after scaling. Other fields have weight 1, and weight 0 drops a field.",
    advanced=True,
)
MISSING = Choice(
    "MISSING",
    "Missing values",
    "What to do where a field is NULL, blank, NaN or infinite. A feature that is left out is still written, "
    "with the reason in LEFT_OUT. An estimate comes from a regression on the feature's other fields, and is flagged "
    "in ESTIMATED.",
    advanced=True,
    options=MISSING_RULES,
)
WEIGHT_FIELD = Field(
    "WEIGHT_FIELD",
    "Weight field, such as population",
    "A feature counts as this many features: in the scaling, the clusters, the means and the fit. Weights may be "
    "fractions, and their unit does not matter. A feature of weight 0 gets a cluster but pulls nothing.",
    advanced=True,
)
TRANSFORM = Choice(
    "TRANSFORM",
    "Transform",
    "For skewed fields, in which a few large values would each become a cluster. The logarithm compares ratios, and "
    "takes zeros and negative values too. Ranks keep only the order. Means stay in the fields' own units.",
    advanced=True,
    options=TRANSFORMS,
    is_optional=True,
)
TRANSFORM_FIELDS = Fields(
    "TRANSFORM_FIELDS",
    "Fields to transform",
    "Without any, the logarithm goes to the fields that are strongly skewed to the right, and ranks go to all.",
    advanced=True,
    optional=True,
)
LOCATION_WEIGHT = Number(
    "LOCATION_WEIGHT",
    "Weight of location (0 to 1)",
    "The share of the total variance that position on the ground gets. It draws clusters together on the map. The "
    "variance explained and the profiles are still about the fields alone.",
    advanced=True,
    default=0.0,
    most=1.0,
    is_optional=True,
)
NO_DATA = Text(
    "NO_DATA",
    "Codes for no data, such as -9999; -8888",
    "Numbers or words that mean “missing”. The run stops at a value that looks like such a code and is not named "
    "here; the word none says that it is real.",
    advanced=True,
)
DECIMAL_MARK = Choice(
    "DECIMAL_MARK",
    "Decimal mark in text fields",
    "Needed only if every value of a text field can be read in two ways, as 1,234 can.",
    advanced=True,
    options={"automatic": "Automatic", "point": "Point (1,234.5)", "comma": "Comma (1.234,5)"},
)
DISTANCE = Choice(
    "DISTANCE",
    "Lexical distance",
    "How the difference between two features' values is measured. Manhattan is less swayed by outliers. "
    "Mahalanobis discounts correlated fields. Chord, Pearson and Spearman compare the shape of a profile and not "
    "its level. Gower takes categories as well as numbers.",
    advanced=True,
    options=DISTANCES,
)
POWER = Number(
    "POWER",
    "Minkowski power",
    "For Minkowski distance: 1 is Manhattan, 2 is Euclidean, and higher powers stress the largest difference.",
    advanced=True,
    default=2.0,
    least=1.0,
    most=MAX_POWER,
)
CATEGORY_FIELDS = Fields(
    "CATEGORY_FIELDS",
    "Fields whose numbers are category codes",
    "For Gower distance: those of the chosen fields in which numbers stand for categories, such as land-use codes. "
    "Fields of words are categories anyway.",
    advanced=True,
    optional=True,
)
GROUP_FIELD = Field(
    "GROUP_FIELD", "Field with the classes", "Numbers or names, from any classification. They are kept.", optional=False
)
SEED = Integer("SEED", "Random seed", "The same seed gives the same result.", advanced=True, default=0)

PREPARATION = (
    WEIGHT_FIELD,
    TRANSFORM,
    TRANSFORM_FIELDS,
    SCALING,
    FIELD_WEIGHTS,
    LOCATION_WEIGHT,
    MISSING,
    NO_DATA,
    DECIMAL_MARK,
)
MEASURE: tuple[Parameter[Any], ...] = (DISTANCE, POWER, CATEGORY_FIELDS)


def input_layer(given: Arguments) -> Source:
    return replace(given[INPUT], label_field=given[LABEL_FIELD])


def cell_settings(given: Arguments) -> CellSettings:
    words = list(filter(None, map(str.strip, given[NO_DATA].split(";"))))
    codes = tuple(word for word in words if word.lower() != "none")
    return CellSettings(given[DECIMAL_MARK], codes, trusts_suspects=len(codes) < len(words))


def value_settings(given: Arguments) -> ValueSettings:
    """A tool without the parameters of MEASURE is Euclidean."""
    distance, power, coded = (
        (given[parameter] for parameter in MEASURE) if DISTANCE in given else ("euclidean", 2.0, [])
    )
    weights = {name: weight for name, weight in _field_weights(given[FIELDS], given[FIELD_WEIGHTS]).items() if weight}
    if not weights:
        raise ClusteringError("Choose at least one field to cluster by, with a weight above 0.")
    if distance in ("pearson", "spearman") and len(weights) < 2:
        raise ClusteringError(
            "Pearson and Spearman distance correlate a feature's values across its fields, so one field is not "
            "enough. Choose more fields, or another distance."
        )
    if coded and distance != "gower":
        raise ClusteringError("Only Gower distance takes categories. Choose it, or clear the category fields.")
    categories = _among_fields(coded, given[FIELDS], "category field")
    transformed = _among_fields(given[TRANSFORM_FIELDS], given[FIELDS], "field to transform")
    method = Method(
        given[MISSING], given[SCALING], distance, power, given[TRANSFORM], transformed or None, given[LOCATION_WEIGHT]
    )
    return ValueSettings(weights, categories, cell_settings(given), method, given[WEIGHT_FIELD])


def _among_fields(names: list[str], chosen: list[str], role: str) -> frozenset[str]:
    """The names as the chosen fields spell them. QGIS finds a field whatever its case."""
    for stray in (name for name in names if name.lower() not in map(str.lower, chosen)):
        raise ClusteringError(f"The {role} “{stray}” is not among the fields to cluster by. Add it there too.")
    return frozenset(name for name in chosen if name.lower() in map(str.lower, names))


def _field_weights(chosen: list[str], text: str) -> dict[str, float]:
    weights = dict.fromkeys(chosen, 1.0)
    by_lower_case = {name.strip().lower(): name for name in chosen}
    for entry in filter(str.strip, text.split(";")):
        name, _, number = (part.strip() for part in entry.rpartition("="))
        try:
            weight = float(number.replace(",", "."))
        except ValueError:
            weight = -1.0
        if not name or not 0 <= weight <= 1e9:
            raise ClusteringError(
                f"The field weight “{entry.strip()}” cannot be read. Write a field, = and a number from 0 up, "
                "with semicolons between the fields: income=2; age=0.5"
            )
        field = name if name in weights else by_lower_case.get(name.lower().strip('"'))
        if field is None:
            raise ClusteringError(
                f"The field weights name “{name}”, which is not among the fields to cluster by "
                f"({', '.join(chosen)}). Check the spelling, and put semicolons between the weights."
            )
        weights[field] = weight
    return weights
