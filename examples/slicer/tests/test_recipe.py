"""The module takes its recipe from the model."""

import numpy as np
import pytest
import roirisk
import slicer
from conftest import box
from LesionRiskLib.display import colour_of
from numpy.testing import assert_allclose
from test_logic import colour, column, is_cleared

TEXTURE = "adc_original_glcm_Contrast"


@pytest.fixture
def load(reading, tmp_path):
    """Loads a model of simulated patients, whose table has this recipe and these columns besides adc_mean."""

    def load(recipe, **columns):
        rng = np.random.default_rng(2)
        label = rng.integers(0, 2, 600)
        table = {"patient": np.arange(600) // 4, "label": label, "adc_mean": rng.normal(1000 - 200 * label, 120)}
        table |= {name: make(rng, label) for name, make in columns.items()}
        table |= {"roi_recipe": [f"maps=adc; {recipe}"] * 600}
        table |= {"diagnostics_Configuration_Settings": ["{'binWidth': 10}"] * 600}
        roirisk.train(table, method="shared", validate=False).save(tmp_path / "own.model")
        return reading.load_model(str(tmp_path / "own.model"))

    return load


def test_the_model_chooses_among_the_visible_segments(case, reading, load):
    load("segments=A, C")
    assert list(case.score(reading)["roi"]) == ["A", "C"] and "Not scored: B" in reading.summary
    reading.score({"adc": case.volume}, case.segmentation, ["B"])
    assert reading.segment_ids == ["B"]
    for unknown in ("Lesion*", "2", "label 2"):
        load(f"segments={unknown}")
        assert list(case.score(reading)["roi"]) == ["A", "B", "C"] and unknown in reading.summary[1]


def test_radiomics_are_measured_with_the_model_s_settings(case, reading, load):
    load("split=no", **{TEXTURE: lambda rng, label: rng.normal(32, 8, 600)})
    images = [roirisk.Image(voxels, case.affine, "RAS") for voxels in (case.adc, case.masks["A"])]
    want = roirisk.measure({"adc": images[0]}, images[1], radiomics={"setting": {"binWidth": 10}}).table[TEXTURE]
    assert_allclose(case.score(reading)[TEXTURE][0], want[0])


def test_each_piece_of_a_split_segment_has_its_own_biopsy(case, reading, load):
    load("split=yes; min volume=5")
    case.add_segment("D", box((1, 18, 1), (5, 23, 4)) + box((22, 1, 1), (26, 4, 3)) + box((9, 24, 12), (10, 25, 13)))
    reading.set_biopsy(case.segmentation, "D", True)
    with pytest.warns(roirisk.Note, match="under 5"):
        assert list(case.score(reading)["roi"])[3:] == ["D#1", "D#2"]
    assert column(reading, "Biopsy") == [""] * 5 and any("enter the result again" in own for own in reading.summary)
    with pytest.raises(roirisk.Error, match="several pieces"):
        reading.set_biopsy(case.segmentation, "D", True)
    reading.set_biopsy(case.segmentation, "D", True, row=4)
    assert column(reading, "Biopsy") == ["", "", "", "", "1"] and colour(case, "D") == colour_of(1)
    case.segmentation.RemoveSegment("A")
    with pytest.warns(roirisk.Note, match="under 5"):
        case.score(reading)
    assert column(reading, "Biopsy") == ["", "", "", "1"]


def test_values_are_entered_by_name_and_stay_with_their_patient(case, reading, load):
    model = load("split=no", psa_max=lambda rng, label: rng.normal(6 + 2 * label, 2))
    assert (model.maps, reading.supplied) == (["adc"], ["psa_max"])
    with pytest.raises(roirisk.Error, match="enter psa_max"):
        case.score(reading)
    reading.set_value(case.segmentation, "psa_max", "7.5")
    reading.set_value(case.segmentation, "psa_max", 4, row=1)
    reading.set_value(case.segmentation, "psa_max", "NA", row=2)
    table = reading.measured.table | {"psa_max": [7.5, 4, np.nan]}
    assert_allclose(reading.scores.risk, model.score(table, one_patient=True).risk)
    with pytest.raises(roirisk.Error, match="psa_max"):
        reading.set_value(case.segmentation, "psa_max", "high")
    assert is_cleared(case, reading)

    case.segmentation = case.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    case.add_segment("A", case.masks["A"])
    with pytest.raises(roirisk.Error, match="enter psa_max"):
        case.score(reading)


def test_a_volume_of_another_modality_is_refused(case, reading, load):
    load("modality of adc=MR")
    tree = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(case.scene)
    tree.SetItemAttribute(tree.CreateItem(tree.GetSceneItemID(), case.volume), "DICOM.Modality", "CT")
    with pytest.raises(roirisk.Error, match="is CT"):
        case.score(reading)
