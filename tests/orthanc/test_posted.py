"""Features that the caller measures."""

import numpy as np
import pytest
from cases import LESIONS, assert_same_as_command, extracted, read_report, refusal, reports, score, send, settings_for
from demo.cohort import train_model
from demo.server import Orthanc

CONTRASTS = dict(zip(LESIONS, [2.5, -0.25, None, 0, 1], strict=True))
FEATURES = {roi: {"Contrast": value, "unused": 1} for roi, value in CONTRASTS.items()}


@pytest.fixture(scope="module")
def model(cohort, tmp_path_factory):
    noise = np.random.default_rng(0).normal(size=len(cohort))
    rows = [
        row | {"contrast": (row["label"] == "tumour") + shift, "PARAMS_BinSize": "25"}
        for row, shift in zip(cohort, noise, strict=True)
    ]
    path = tmp_path_factory.mktemp("model") / "posted.model"
    return train_model(rows, path, "--no-validation", features="bf_mean,contrast")


@pytest.fixture(scope="module")
def shared_orthanc(model, tmp_path_factory):
    with Orthanc(tmp_path_factory.mktemp("orthanc"), Roirisk=settings_for(model)) as server:
        yield server


def test_posted_features_give_the_commands_risks_and_are_recorded(orthanc, study, model, tmp_path):
    answer = score(orthanc, send(orthanc, study), {"features": FEATURES})
    cells = {roi: "" if value is None else str(value) for roi, value in CONTRASTS.items()}
    rows = [row | {"Contrast": cells[row["roi"]]} for row in extracted(study, tmp_path)]
    assert_same_as_command(answer, model, rows, tmp_path)
    assert "missing-values" in answer["rois"][2]["flags"]
    assert "the model does not use 1 of the posted features" in answer["notes"]
    assert "Contrast=-0.25" in [item.value for item in read_report(orthanc, answer).iterall()]


def test_only_a_feature_that_counts_makes_a_new_report(orthanc, study):
    study_id = send(orthanc, study)
    first = score(orthanc, study_id, {"features": FEATURES})["report"]
    score(orthanc, study_id, {"features": FEATURES | {"Lesion 1": {"Contrast": 2.5, "unused": 9}}})
    assert reports(orthanc) == [first["id"]]
    changed = score(orthanc, study_id, {"features": FEATURES | {"Lesion 1": {"Contrast": 2}}})["report"]
    assert (changed["new"], changed["predecessor"]) == (True, first["uid"])


def test_the_extractors_settings_are_checked(orthanc, study):
    study_id = send(orthanc, study)
    other = {"features": FEATURES, "extractor": {"PARAMS_BinSize": "10"}}
    assert "trained with PARAMS_BinSize '25'" in refusal(orthanc, study_id, other)
    same = {"features": FEATURES, "extractor": {"params_binsize": "25.0"}}
    assert not any("nothing confirms" in note for note in score(orthanc, study_id, same)["notes"])
    assert any("nothing confirms" in note for note in score(orthanc, study_id, {"features": FEATURES})["notes"])


def test_mistaken_requests_are_refused(orthanc, study):
    study_id = send(orthanc, study)
    assert "contrast" in refusal(orthanc, study_id)
    measured_too = {roi: values | {"bf_mean": 100} for roi, values in FEATURES.items()}
    assert "bf_mean" in refusal(orthanc, study_id, {"features": measured_too})
    for body, expected in [
        ({"features": FEATURES | {"Lesion 9": {}}}, "'Lesion 9' is none of Lesion 1"),
        ({"features": {"Lesion 1": {"contrast": 1}}}, "'Lesion 2' lacks it"),
        ({"features": {"Lesion 1": {"contrast": "1"}}}, "numbers or null"),
        ({"features": {"Lesion 1": {"contrast": True}}}, "numbers or null"),
        ({"features": [1]}, "numbers or null"),
        ({"Features": FEATURES}, "It holds 'Features'"),
        ({"segmentation": 3}, "in quotes"),
        ({"extractor": {"PARAMS_BinSize": 25}}, "texts by name"),
        (b'{"features": {}, "features": {}}', "no key twice"),
        (b'{"features": {"Lesion 1": {"contrast": NaN}}}', "null for NaN"),
        (b"[" * 100_000, "JSON object"),
        (b" " * (2**24 + 1), "limit of 16 MiB"),
    ]:
        assert expected in refusal(orthanc, study_id, body, status=400)
