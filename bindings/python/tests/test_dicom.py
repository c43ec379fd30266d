"""Files, DICOM instances and shapes. tests/measure/samples/make.py describes the samples."""

import pickle

import numpy as np
import pytest
import roirisk
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from roirisk import Ellipse, Image, Polygon, Segment, Sphere, measure

SAMPLES = ROOT / "tests/measure/samples"
I, J, K = np.indices((16, 12, 4))
VALUES = (37 * I + 11 * J * J + 301 * K + 13 * I * J * K) % 2000 - 500
CT = Image(VALUES, np.diag([1, 1, 2, 1]), "LPS")
BOXES = np.s_[1:5, 2:6, :2], np.s_[9:15, 6:11, 2:]


def sample(name):
    return (SAMPLES / f"{name}.dcm").read_bytes()


@pytest.fixture(scope="module")
def ct_model():
    """Simulated."""
    random, labels = np.random.default_rng(0), np.arange(120) % 3 == 0
    table = {"ct_mean": random.normal(300 + 200 * labels, 400), "psa": random.normal(5 + 3 * labels, 2)}
    return roirisk.train(table | {"patient": np.arange(120) // 2, "label": labels}, method="lda", validate=False)


@pytest.mark.parametrize("ct", [SAMPLES / "jpeg.dcm", sample("jpeg_2000"), [sample("jpeg_ls")], CT], ids=type)
@pytest.mark.parametrize("rois", [str(SAMPLES / "seg.dcm"), sample("rtstruct")], ids=type)
def test_paths_instances_and_arrays_mix(ct, rois):
    table = measure({"ct": ct}, rois).table
    assert list(table["roi"]) == ["Läsion", "Node"]
    assert_allclose(table["ct_mean"], [VALUES[box].mean() for box in BOXES])
    assert_allclose(table["volume_mm3"], [2 * VALUES[box].size for box in BOXES])
    assert ct is CT or table["map_units"][0] == "ct=HU"


def test_shapes_hold_the_centres_within_them():
    def square(low, high):
        return Polygon([(low, low, 2), (high, low, 2), (high, high, 2), (low, high, 2)], "LPS", depth=2)

    segments = [
        Segment("ring", [square(0.5, 5.5), square(1.5, 4.5)], tracking_uid="1.2.3"),
        Segment("ball", Sphere((-11, -5, 2), 2.1, "RAS")),
        Segment("oval", Ellipse((6, 9, 6), [(3.5, 0, 0), (0, 1.2, 0)], "LPS", depth=2)),
    ]
    masks = [
        (np.maximum(abs(I - 3), abs(J - 3)) == 2) & (K == 1),
        (I - 11) ** 2 + (J - 5) ** 2 + (2 * K - 2) ** 2 <= 2.1**2,
        (((I - 6) / 3.5) ** 2 + ((J - 9) / 1.2) ** 2 <= 1) & (K == 3),
    ]
    measured = measure({"ct": sample("rle")}, segments)
    assert_allclose(measured.table["ct_mean"], [VALUES[mask].mean() for mask in masks])
    for row, mask in enumerate(masks):
        assert_array_equal(measured.voxels(row, CT), mask)
        assert mask[tuple(np.round(measured.inside[row] / [1, 1, 2]).astype(int))]
    edges = sorted((loop.min(), loop.max()) for loop in measured.outlines(0, CT, 1))
    assert edges == [(0.5, 5.5), (1.5, 4.5)] and measured.outlines(0, CT, 2) == []
    assert measured.ids[:2] == ["1.2.3", measure({"ct": sample("rle")}, segments[1:]).ids[0]]


def test_a_report_has_the_risks_of_scoring_and_follows_the_last(ct_model):
    def measured(*related):
        return measure({"ct": sample("native")}, sample("seg"), related=related)

    first = measured().report(ct_model, features={"psa": 6}, alpha=0.8)
    scores = ct_model.score({**measured().table, "psa": [6, 6]}, one_patient=True)
    assert_allclose([roi["risk"] for roi in first.result["rois"]], scores.risk)
    assert first.is_new and first.dicom[128:132] == b"DICM" and first.result["alpha"] == 0.8
    assert not measured(first.dicom).report(ct_model, features={"psa": [6, 6]}, alpha=0.8).is_new
    second = measured(first.dicom).report(ct_model, features={"psa": 6}, known={"2.25.72": True})
    assert second.result["rois"][1]["risk"] == 1 and second.result["report"]["predecessor"] == first.uid
    with pytest.raises(roirisk.Error, match="no ROI has the identity"):
        measured().report(ct_model, features={"psa": 6}, known={"Node": True})
    with pytest.raises(roirisk.Error, match="DICOM images"):
        measure({"ct": CT}, sample("seg")).report(ct_model, features={"psa": 6})


def test_a_pickled_measurement_keeps_its_table():
    copy = pickle.loads(pickle.dumps(measure({"ct": CT}, sample("seg"))))
    assert copy.ids == ["2.25.71", "2.25.72"] and len(copy.table["ct_mean"]) == 2
    with pytest.raises(roirisk.Error, match="measure again"):
        copy.voxels(0, CT)


@pytest.mark.parametrize(
    ("ct", "rois", "options", "message"),
    [
        (sample("native")[:-9], sample("seg"), {}, "map 'ct'.*cut short"),
        (sample("native"), sample("native"), {}, "not a DICOM SEG"),
        (sample("native"), sample("seg"), {"volume": {"CT": 1}}, "holds 1 volume.*`volume`"),
        (sample("native"), sample("seg"), {"unit": {"ct": "SUVbw"}}, "they are in HU"),
        (CT, sample("seg"), {"volume": {"ct": 0}}, "no map in files"),
        (CT, [Segment("a", Sphere((1, 2), 1, "LPS"))], {}, "x, y and z"),
        (CT, [Segment("a", Ellipse((1, 2, 2), (1, 0, 0), "LPS"))], {}, "two semi-axes"),
        (CT, [Segment("a", Sphere((1, 2, 2), 1, "LPS"), value=2)], {}, "only for an Image"),
    ],
    ids=range(8),
)
def test_mistakes_are_named(ct, rois, options, message):
    with pytest.raises(roirisk.Error, match=message):
        measure({"ct": ct}, rois, **options)
