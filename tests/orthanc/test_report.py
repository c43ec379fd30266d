"""The stored report, in the eyes of other software."""

import json
import subprocess

import highdicom
import numpy as np
import pytest
from cases import PHANTOM, assert_same_as_command, extracted, read_report, report_file, score, send, with_a_speck
from demo.tools import output_of
from pydicom.sr.coding import Code

NO_XPATH_LIMITS = [f"-Djdk.xml.xpath{limit}Limit=0" for limit in ("ExprGrp", "ExprOp", "TotalOp")]
# It starts faster without the optimising compiler.
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *NO_XPATH_LIMITS]
PIXELMED = [*JAVA, "-cp", "/usr/share/java/pixelmed.jar", "com.pixelmed.validate.DicomSRValidator"]


def own(value):
    return Code(value, "99ROIRISK", "")


def texts(item, concept):
    found = highdicom.sr.utils.find_content_items(item, name=concept, recursive=True)
    return [text.TextValue for text in found]


def groups_of(report):
    return highdicom.sr.MeasurementReport.from_sequence([report]).get_planar_roi_measurement_groups()


def said_by(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return done.stdout.splitlines()


def test_validators_find_no_error(orthanc, study, tmp_path):
    """This report has outlines, a point, flags, notes and a predecessor."""
    study_id = send(orthanc, study)
    score(orthanc, study_id)
    answer = score(orthanc, study_id, {"segmentation": orthanc.upload([with_a_speck(study)])["ID"]})
    (path := tmp_path / "report.dcm").write_bytes(report_file(orthanc, answer))
    templates, modules = said_by(*PIXELMED, path), said_by("dciodvfy", path)
    # PixelMed exits with 0 whatever it finds.
    assert [line for line in templates + modules if line.startswith("Error")] == []
    assert {"Found Comprehensive3DSR IOD", "Found Root Template TID_1500 (MeasurementReport)"} <= set(templates)
    assert "Root Template Validation Complete" in templates
    assert "Comprehensive3DSR" in modules


def test_highdicom_reads_back_the_answer(orthanc, study, model):
    answer = score(orthanc, send(orthanc, study))
    report = read_report(orthanc, answer)
    for group, roi in zip(groups_of(report), answer["rois"], strict=True):
        assert group.tracking_identifier == roi["name"]
        (risk,) = group.get_measurements(name=own("risk"))
        assert (risk.value, risk.unit.value) == (100 * roi["risk"], "%")
        (label,) = group.get_qualitative_evaluations(name=own("label"))
        assert label.value.meaning == ("Positive" if roi["positive"] else "Negative")
        assert texts(group[0], own("class")) == [roi["label"]]
        assert texts(group[0], own("flag")) == roi["flags"]
    assert texts(report, Code("111001", "DCM", "")) == ["Synthetic liver perfusion"]
    assert texts(report, Code("111003", "DCM", "")) == ["7"]
    fingerprint = json.loads(output_of("inspect", model, "--json"))["fingerprint"]
    assert f"fingerprint={fingerprint}" in texts(report, Code("111002", "DCM", ""))
    (evidence,) = report.CurrentRequestedProcedureEvidenceSequence
    cited = {item.value for item in evidence.iterall() if item.keyword == "ReferencedSOPInstanceUID"}
    assert cited == {instance.SOPInstanceUID for instance in study.instances()}


def test_each_outline_encloses_its_lesions_pixels_on_the_chosen_map(orthanc, study):
    report = read_report(orthanc, score(orthanc, send(orthanc, study)))
    slices = [image.SOPInstanceUID for image in study.maps["bf"]]
    for group, mask in zip(groups_of(report), PHANTOM.lesions, strict=True):
        drawn_on = slices.index(group.roi.ContentSequence[0].referenced_sop_instance_uid)
        assert drawn_on == mask.sum(axis=(1, 2)).argmax()
        (x, y), (rows, columns) = group.roi.value.T, mask[drawn_on].nonzero()
        assert (x.min(), x.max(), y.min(), y.max()) == (columns.min(), columns.max() + 1, rows.min(), rows.max() + 1)
        assert abs(np.dot(x[:-1], y[1:]) - np.dot(x[1:], y[:-1])) / 2 == len(rows)


def test_an_unmeasured_roi_is_never_shown_as_negative(orthanc, study, model, tmp_path):
    study.segmentation = with_a_speck(study)
    answer = score(orthanc, send(orthanc, study))
    speck = answer["rois"][0]
    assert (speck["risk"], speck["label"], speck["positive"], answer["any_positive"]) == (None, None, None, None)
    assert "unmeasured" in speck["flags"]
    assert_same_as_command(answer, model, extracted(study, tmp_path), tmp_path)
    group = groups_of(read_report(orthanc, answer))[-1]
    assert group.get_measurements(name=own("risk")) == []
    assert group.get_qualitative_evaluations(name=own("label"))[0].value.meaning == "Indeterminate"
    assert texts(group[0], own("flag")) == speck["flags"]
    assert group.roi.value[0] == pytest.approx(speck["xyz_mm"])
