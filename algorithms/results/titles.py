"""The name of a run, which its layers and its report carry."""

from __future__ import annotations

import re

from ..layers.features import Features

# How the name of a layer ends if one of our tools has made it.
_EARLIER_RUN = re.compile(r", [^,]+, [\d,]+ (cluster|region|class|territor|group|part)\w*(: [^:,]+)?$")


def run_title(features: Features, method: str, outcome: str) -> str:
    """Such as "tracts, Ward, 8 regions", also if the input is the result of an earlier run."""
    return f"{_EARLIER_RUN.sub('', features.layer_name)}, {method.replace(',', '')}, {outcome}"
