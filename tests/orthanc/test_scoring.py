"""The route gives what `roirisk extract` and `roirisk score` give."""

from copy import deepcopy

import highdicom
import numpy as np
import pytest
from cases import LESIONS, PHANTOM, assert_same_as_command, extracted, read_report, refusal, score, send, settings_for
from demo.cohort import train_model
from demo.server import Orthanc
from demo.study import make_segmentation, masks_of
from pydicom import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import (
    ImplicitVRLittleEndian,
    JPEGLSLossless,
    JPEGLSNearLossless,
    RLELossless,
    RTStructureSetStorage,
    generate_uid,
)


def test_risks_are_the_commands(orthanc, study, model, tmp_path):
    answer = score(orthanc, send(orthanc, study))
    assert_same_as_command(answer, model, extracted(study, tmp_path), tmp_path)
    assert [roi["name"] for roi in answer["rois"]] == LESIONS
    assert [roi["positive"] for roi in answer["rois"][:2]] == [True, False]
    assert answer["notes"] == ["segment 1 'Liver' was not scored"]
    for roi, mask in zip(answer["rois"], PHANTOM.lesions, strict=True):
        assert roi["features"]["bf_mean"] == pytest.approx(PHANTOM.maps["bf"][mask].mean(), rel=1e-4)


def implicit_signed_with_stray_bits(study):
    for image in study.maps["ps"]:
        values = (image.pixel_array // 16).astype(np.int16) - 1000
        image.set_pixel_data(values, "MONOCHROME2", bits_stored=12)
        image.PixelData = ((values & 0x0FFF) | 0x5000).tobytes()
        image.RescaleSlope, image.RescaleIntercept = "+0.006", "6"
        image.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian


def run_length_encoded(study):
    for image in study.maps["bf"]:
        image.compress(RLELossless)


def real_world_mapped(study):
    for image in study.maps["bf"]:
        mapping = Dataset()
        mapping.RealWorldValueSlope, mapping.RealWorldValueIntercept = 0.0101, 2.0
        mapping.add_new("RealWorldValueFirstValueMapped", "US", 0)
        mapping.add_new("RealWorldValueLastValueMapped", "US", 27000)
        image.RealWorldValueMappingSequence = [mapping]


def fractional(study):
    masks = masks_of(PHANTOM)
    shares = np.stack([0.7 * mask + 0.2 * np.roll(mask, 1, axis=1) for mask in masks.values()], axis=-1)
    study.segmentation = make_segmentation(study.maps["bf"], masks, pixel_array=shares, segmentation_type="FRACTIONAL")


def label_map(study):
    masks = dict(zip(LESIONS, PHANTOM.lesions, strict=True))
    study.segmentation = make_segmentation(study.maps["bf"], masks, segmentation_type="LABELMAP")


def structure_set(study):
    """A contour around each row of each lesion's pixels."""
    first, contours = study.maps["bf"][0], Dataset()
    contours.file_meta = deepcopy(first.file_meta)
    contours.PatientID, contours.StudyInstanceUID = first.PatientID, first.StudyInstanceUID
    contours.Modality, contours.SOPClassUID = "RTSTRUCT", RTStructureSetStorage
    contours.SeriesInstanceUID, contours.SOPInstanceUID = generate_uid(), generate_uid()
    contours.StructureSetROISequence, contours.ROIContourSequence, contours.RTROIObservationsSequence = [], [], []
    for number, (name, mask) in enumerate(zip(LESIONS, PHANTOM.lesions, strict=True), 1):
        roi, drawn, observation, code = Dataset(), Dataset(), Dataset(), Dataset()
        roi.ROINumber, roi.ROIName, roi.ReferencedFrameOfReferenceUID = number, name, first.FrameOfReferenceUID
        code.CodeValue, code.CodingSchemeDesignator, code.CodeMeaning = "52988006", "SCT", "Lesion"
        observation.ReferencedROINumber, observation.RTROIIdentificationCodeSequence = number, [code]
        drawn.ReferencedROINumber, drawn.ContourSequence = number, []
        for k, j in np.argwhere(mask.any(axis=2)):
            left, right = np.flatnonzero(mask[k, j])[[0, -1]] + [-0.5, 0.5]
            corners = np.array([(left, j - 0.5, k), (right, j - 0.5, k), (right, j + 0.5, k), (left, j + 0.5, k)])
            drawn.ContourSequence.append(contour := Dataset())
            contour.ContourGeometricType = "CLOSED_PLANAR"
            contour.ContourData = [f"{mm:.4f}" for mm in (corners * PHANTOM.spacing + PHANTOM.origin).ravel()]
        contours.StructureSetROISequence.append(roi)
        contours.ROIContourSequence.append(drawn)
        contours.RTROIObservationsSequence.append(observation)
    study.segmentation = contours


def parametric_map(study):
    values = PHANTOM.maps["bf"].astype(np.float32)
    values[PHANTOM.lesions[3]] = np.nan
    unit = Code("1", "UCUM", "no units")
    image = highdicom.pm.ParametricMap(
        study.maps["bf"],
        values,
        *(generate_uid(), 1, generate_uid(), 1, "roirisk", "phantom", "1", "0"),
        contains_recognizable_visual_features=False,
        real_world_value_mappings=[highdicom.pm.RealWorldValueMapping("bf", "bf", unit, (0.0, 1e4), 1.0, 0.0)],
        voi_lut_transformations=[highdicom.VOILUTTransformation(window_center=150, window_width=300)],
        series_description="Blood flow",
    )
    study.maps["bf"] = [image]


@pytest.mark.parametrize(
    "change",
    [implicit_signed_with_stray_bits, run_length_encoded, real_world_mapped, fractional, label_map, parametric_map],
)
def test_other_encodings_give_the_commands_risks(orthanc, study, model, tmp_path, change):
    change(study)
    answer = score(orthanc, send(orthanc, study))
    assert_same_as_command(answer, model, extracted(study, tmp_path), tmp_path)


def test_a_structure_set_gives_the_risks_of_its_masks(orthanc, study):
    masks = score(orthanc, send(orthanc, study))
    orthanc.call("DELETE", f"/instances/{masks['segmentation']}")
    structure_set(study)
    contours = score(orthanc, send(orthanc, study))
    assert [roi["risk"] for roi in contours["rois"]] == pytest.approx([roi["risk"] for roi in masks["rois"]])


def test_an_outline_on_a_multi_frame_map_names_its_frame(orthanc, study):
    parametric_map(study)
    report = read_report(orthanc, score(orthanc, send(orthanc, study)))
    region = highdicom.sr.MeasurementReport.from_sequence([report]).get_planar_roi_measurement_groups()[0].roi
    frame = region.ContentSequence[0].ReferencedSOPSequence[0].ReferencedFrameNumber
    groups = study.maps["bf"][0].PerFrameFunctionalGroupsSequence[frame - 1]
    assert groups.PlanePositionSequence[0].ImagePositionPatient[2] == 0


def test_lossless_compression_changes_nothing_and_lossy_is_refused(orthanc, study):
    study_id = send(orthanc, study)
    first = score(orthanc, study_id)
    image = study.maps["bf"][2]
    image.compress(JPEGLSLossless, generate_instance_uid=False)
    orthanc.upload([image])
    again = score(orthanc, study_id)
    assert (again["rois"], again["report"]["new"]) == (first["rois"], False)
    image.decompress(generate_instance_uid=False)
    image.compress(JPEGLSNearLossless, jls_error=3, generate_instance_uid=False)
    orthanc.upload([image])
    assert "map 'bf': its lossy compression" in refusal(orthanc, study_id)


@pytest.mark.parametrize("has_recipe", [False, True])
def test_settings_reach_the_library_from_the_configuration_or_the_model(study, cohort, tmp_path, has_recipe):
    recipe = "maps=bf, ps; segments=SCT:52988006; split=yes; min volume=1000" if has_recipe else ""
    table = [row | {"roi_recipe": recipe} for row in cohort]
    model = train_model(table, tmp_path / "own.model", "--no-validation", features="bf_mean,ps_mean")
    speck = np.zeros_like(PHANTOM.liver)
    speck[2, 25, 40] = True
    masks = {"All lesions": np.any([*PHANTOM.lesions, speck], axis=0)}
    study.segmentation = make_segmentation(study.maps["bf"], masks)
    chosen = {"Segments": None} if has_recipe else {"Segments": ["SCT:52988006"], "Split": True, "MinVolume": 1000}
    settings = settings_for(model, Alpha=0.9, Prevalence=0.2, **chosen)
    with Orthanc(tmp_path, Roirisk=settings) as orthanc:
        answer = score(orthanc, send(orthanc, study))
    assert len(answer["rois"]) == 5
    rows = extracted(study, tmp_path, "--split", "--min-volume=1000")
    # A model with no recipe gets every statistic.
    assert ("bf_sd" in answer["rois"][0]["features"]) != has_recipe
    for roi in answer["rois"]:
        roi["features"] = {name: roi["features"][name] for name in ("bf_mean", "ps_mean")}
    assert_same_as_command(answer, model, rows, tmp_path, "--alpha=0.9", "--prevalence=0.2")


def test_radiomics_are_measured_as_in_training(study, cohort, tmp_path):
    name, parameters = "bf_wavelet-LLH_firstorder_Entropy", tmp_path / "params.yaml"
    parameters.write_text("{setting: {binCount: 12}, imageType: {Wavelet: {}}}")
    rows = extracted(study, tmp_path, f"--radiomics={parameters}")
    settings = {key: cell for key, cell in rows[0].items() if key.startswith("diagnostics")}
    values = np.random.default_rng(0).normal(float(rows[0][name]), 0.3, len(cohort))
    table = [row | settings | {name: value} for row, value in zip(cohort, values, strict=True)]
    model = train_model(table, tmp_path / "own.model", "--no-validation", features=f"bf_mean,{name}")
    with Orthanc(tmp_path, Roirisk=settings_for(model)) as orthanc:
        answer = score(orthanc, send(orthanc, study))
    assert_same_as_command(answer, model, rows, tmp_path)
    assert answer["notes"] == ["segment 1 'Liver' was not scored"]
