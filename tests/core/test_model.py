"""Saved models: the same answers after a round trip, and a clear error for any damage."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import NearestCentroid

from spatial_clustering.core import ClusteringError, Model, Preprocessor, kmeans

RANDOM = np.random.default_rng(0)
VALUES, PLACES = RANDOM.lognormal(size=(60, 3)), RANDOM.random((60, 2))
VALUES[::7, 1] = np.nan


def model_of(**options):
    fitted = Preprocessor.fit(VALUES, missing="estimate", places=PLACES, location_weight=0.2, **options)
    labels = kmeans(fitted.transform(VALUES, PLACES).points, 3).labels
    return Model.fit(fitted, VALUES, labels, places=PLACES)


SAVED = [model_of(transform="log", distance="mahalanobis").to_json(), model_of(transform="ranks").to_json()]


def test_new_rows_go_to_the_nearest_mean_in_the_saved_scaling():
    old, new = RANDOM.normal([0, 50], [1, 20], (200, 2)), RANDOM.normal([1, 80], [2, 40], (100, 2))
    labels, fitted = RANDOM.permutation(200) % 4, Preprocessor.fit(old)
    model = Model.from_json(Model.fit(fitted, old, labels).to_json())
    peer = NearestCentroid().fit(old / old.std(axis=0), labels)
    assert model.classify(new).labels.tolist() == peer.predict(new / old.std(axis=0)).tolist()


@pytest.mark.parametrize("text", SAVED, ids=["log", "ranks"])
def test_a_round_trip_changes_nothing(text):
    assert Model.from_json(text).to_json() == text


@settings(max_examples=400)
@given(st.sampled_from(SAVED), st.data())
def test_any_edit_gives_a_model_that_works_or_a_clear_error(text, data):
    saved = json.loads(text)
    holder, key = None, None
    part = saved
    while isinstance(part, (dict, list)) and part and (holder is None or data.draw(st.integers(0, 5))):
        holder, key = part, data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        part = holder[key]
    if data.draw(st.booleans()):
        del holder[key]
    else:
        holder[key] = data.draw(st.sampled_from([None, "x", -1, 0, 1e99, True, [], [1], [[1, 2]], {}, float("nan")]))
    try:
        found = Model.from_json(json.dumps(saved)).classify(VALUES, PLACES)
    except ClusteringError:
        return
    assert len(found.labels) == len(VALUES)
    assert not np.isnan(found.margins.own_distance).any()
