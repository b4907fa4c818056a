"""Estimates of hidden values on real layers, against the field's mean."""

import numpy as np
import pytest

from datasets import dataset
from layers import column
from running import reopen
from spatial_clustering.core import Preprocessor

LAYERS = {
    "boston_tracts.gpkg": "CMEDV CRIM INDUS NOX RM AGE DIS TAX PTRATIO",
    "nc_sids.gpkg": "BIR74 SID74 NWBIR74 BIR79 SID79",
    "columbus.gpkg": "HOVAL INC CRIME PLUMB DISCBD",
    "baltimore.gpkg": "PRICE NROOM NBATH AGE LOTSZ SQFT",
    "guerry.gpkg": "Crm_prs Crm_prp Litercy Donatns Infants Suicids",
    "us_counties_nat.gpkg": "HR90 RD90 PS90 UE90 DV90 MA90",
}


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("hidden", [0.05, 0.2])
def test_estimates_beat_the_mean(name, hidden):
    layer = reopen(dataset(name))
    truth = np.column_stack([column(layer, field) for field in LAYERS[name].split()]).astype(float)
    errors = {"estimate": 0.0, "mean": 0.0}
    for seed in range(10):
        gappy = np.where(np.random.default_rng(seed).random(truth.shape) < hidden, np.nan, truth)
        for missing in errors:
            filled = Preprocessor.fit(gappy, missing=missing).fill(gappy)
            errors[missing] += (((filled - truth) / truth.std(axis=0)) ** 2).sum()
    ratio = np.sqrt(errors["estimate"] / errors["mean"])
    assert ratio < 1
