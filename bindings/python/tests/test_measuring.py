import numpy as np
import pytest
import roirisk
from numpy.testing import assert_allclose
from roirisk import Image, Segment, measure

AFFINE = np.array([[0, -0.8, 0, 30], [0.6, 0, 0.4, -12], [0, 0, 2.5, 5], [0, 0, 0, 1]])
VOXELS = np.random.default_rng(0).integers(0, 100, (12, 10, 7))
LABELS = np.zeros(VOXELS.shape, np.uint8)
LABELS[1:4, 2:6, 1:3], LABELS[6:11, 5:8, 3:6], LABELS[9:11, 0:2, 0:1] = 2, 5, 5


def lps(voxels):
    return Image(voxels, AFFINE, "LPS")


def assert_row(table, row, mask):
    values = VOXELS[mask]
    found = [table[name][row] for name in ("t2_mean", "t2_sd", "t2_p90", "volume_mm3")]
    assert_allclose(found, [values.mean(), values.std(), np.percentile(values, 90), mask.sum() * 1.2])
    assert_allclose([table[axis][row] for axis in "xyz"], (AFFINE @ [*np.argwhere(mask).mean(0), 1])[:3])


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda voxels: voxels[::-1].copy()[::-1],
    "gaps": lambda voxels: np.stack([voxels, voxels * 0], -1)[..., 0],
    "permuted": lambda voxels: voxels.transpose(1, 0, 2).copy().transpose(1, 0, 2),
    **{
        kind: lambda voxels, kind=kind: voxels.astype(kind)
        for kind in ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", ">i2", ">f8"]
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_array_gives_numpys_statistics(layout):
    measured = measure({"t2": lps(LAYOUTS[layout](VOXELS))}, lps(LAYOUTS[layout](LABELS)))
    assert measured.segments == [2, 5] and list(measured.table["roi"]) == ["2", "5"]
    for row, value in enumerate(measured.segments):
        assert_row(measured.table, row, LABELS == value)


def test_ras_and_lps_images_align():
    t2 = Image(VOXELS, np.diag([-1, -1, 1, 1]) @ AFFINE, "RAS")
    assert_row(measure({"t2": t2}, lps(LABELS)).table, 0, LABELS == 2)


def test_segments_may_overlap_share_a_label_map_or_hold_fractions():
    labels = lps(LABELS)
    segments = [Segment("all", lps(LABELS > 0)), Segment("none", labels, value=9), Segment("five", labels, value=5)]
    segments.append(Segment("soft", lps(LABELS / 5), fractional=1))
    with pytest.warns(roirisk.Note, match="segment 2 is empty"):
        measured = measure({"t2": lps(VOXELS)}, segments)
    assert measured.segments == [1, 3, 4] and list(measured.table["roi"]) == ["all", "five", "soft"]
    for row, mask in enumerate([LABELS > 0, LABELS == 5, LABELS == 5]):
        assert_row(measured.table, row, mask)
    assert "encloses" in measured.table["roi_flags"][0] and "fractional" in measured.table["roi_flags"][2]


def test_segments_are_chosen_and_split():
    assert list(measure({}, lps(LABELS), segments=[5], split=True).table["roi"]) == ["5#1", "5#2"]
    with pytest.warns(roirisk.Note, match="left out"):
        assert measure({}, lps(LABELS), split=True, min_volume=10).segments == [2, 5]


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (lps(VOXELS[:8]), "outside the map"),
        (lps(VOXELS[0]), "3-D"),
        (lps(VOXELS.astype(complex)), "complex"),
        (lps(VOXELS.astype(np.float16)), "float16"),
        (Image(VOXELS, AFFINE.T, "LPS"), "transposed"),
        (Image(VOXELS, AFFINE, "ras"), "'RAS' or 'LPS'"),
    ],
)
def test_bad_images_are_refused_by_name(image, message):
    with pytest.raises(roirisk.Error, match=message):
        measure({"t2": image}, lps(LABELS))


def test_radiomics_come_from_defaults_a_dictionary_or_a_file(tmp_path):
    def table(radiomics):
        return measure({"t2": lps(VOXELS)}, lps(LABELS), radiomics=radiomics).table

    assert sum(name.startswith("t2_original_") for name in table(True)) == 107
    (tmp_path / "params.yaml").write_text("setting:\n  binWidth: 10\n")
    shares = np.bincount(VOXELS[LABELS == 5] // 10) / (LABELS == 5).sum()
    for given in (tmp_path / "params.yaml", str(tmp_path / "params.yaml"), {"setting": {"binWidth": np.int64(10)}}):
        assert_allclose(table(given)["t2_original_firstorder_Uniformity"][1], (shares**2).sum())
    with pytest.raises(roirisk.Error, match="gldm_a"):
        table({"setting": {"gldm_a": 1}})


def test_a_model_asks_for_its_own_radiomics():
    labels = np.indices((6, 5, 4)).reshape(3, -1).T.dot([1, 6, 30]).reshape(6, 5, 4) + 1
    labels = labels.repeat(3, 0).repeat(3, 1).repeat(3, 2)
    voxels = np.random.default_rng(1).normal(0, 30 + 5 * (labels % 2))
    table = measure({"t2": lps(voxels)}, lps(labels), radiomics={"setting": {"binWidth": 7}}).table
    name, rows = "t2_original_glcm_Contrast", np.arange(120)
    with pytest.warns(roirisk.Note, match="free of disease"):
        model = roirisk.train(table | {"patient": rows // 3, "label": rows % 2}, features=[name], method="lda")
    shares = []
    again = measure({"t2": lps(voxels)}, lps(labels), model=model, progress=shares.append).table
    assert model.maps == ["t2"] and [own for own in again if "original" in own] == [name] and shares[-1] == 1
    assert list(again[name]) == list(table[name])
    assert np.isfinite(model.score(again, one_patient=True).risk).all()
    assert model.card["recipe"]["split"] is False and "t2_mean" not in again
    with pytest.raises(roirisk.Error, match="'split' is yes"):
        measure({"t2": lps(voxels)}, lps(labels), model=model, split=True)
