import numpy as np
import pandas as pd
import pytest
import roirisk
from numpy.testing import assert_array_equal

QUICK = {"method": "additive", "validate": False}


@pytest.fixture
def lesions():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": np.arange(300) // 3, "label": rng.integers(0, 2, 300)})
    table["size"] = rng.normal(table.label, 2)
    table["zone"] = np.where(rng.random(300) < 0.2 + 0.6 * table.label, "PZ", "TZ")
    table["spiculated"] = rng.random(300) < 0.2 + 0.6 * table.label
    table["pirads"] = pd.Categorical(rng.integers(2, 5, 300) + table.label)
    return table


def test_text_truth_values_and_categoricals_are_categories(lesions):
    model = roirisk.train(lesions, **QUICK)
    levels = {feature["name"]: feature["levels"] for feature in model.card["features"]}
    assert levels == {"size": [], "zone": ["PZ", "TZ"], "spiculated": ["False", "True"], "pirads": list("2345")}
    as_objects = {name: column.tolist() for name, column in lesions.items()}
    assert roirisk.train(as_objects, categories="pirads", **QUICK).fingerprint == model.fingerprint


def test_a_level_goes_by_its_name_in_any_type_of_column(lesions):
    model, gap = roirisk.train(lesions, **QUICK), lesions.index == 4
    expected = model.score(lesions.assign(zone=lesions.zone.mask(gap))).risk
    for change in [
        {"zone": pd.Categorical(lesions.zone, categories=["unused", "TZ", "PZ"])},
        {"zone": (" " + lesions.zone.str.lower()).astype("string")},
        {"spiculated": lesions.spiculated.map({True: "yes", False: "no"})},
        {"spiculated": lesions.spiculated.astype("boolean")},
        {"spiculated": lesions.spiculated.astype(int), "pirads": lesions.pirads.astype(float)},
    ]:
        table = lesions.assign(**change)
        assert_array_equal(model.score(table.assign(zone=table.zone.mask(gap))).risk, expected)
    with pytest.warns(roirisk.Note, match='never saw.*"CZ"'):
        scores = model.score(lesions.assign(zone=lesions.zone.mask(gap, "CZ")))
    assert_array_equal(scores.risk, expected)
    assert "unseen-level" in scores.flags[4]


def test_truth_values_still_serve_a_feature_that_was_trained_as_numbers(lesions):
    numbers = lesions.astype({"spiculated": float})
    model = roirisk.train(numbers, **QUICK)
    assert_array_equal(model.score(lesions).risk, model.score(numbers).risk)
