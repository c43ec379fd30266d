"""An unusable study or configuration gives an error that says why. `refusal` checks that nothing is stored."""

import re
from copy import deepcopy

import pytest
from cases import PHANTOM, corrected, new_study, refusal, score, send, settings_for
from demo.server import Orthanc
from demo.study import make_segmentation
from pydicom import Dataset
from pydicom.uid import RealWorldValueMappingStorage, generate_uid


def no_map(study):
    del study.maps["ps"]
    return "absent_series: the map 'ps' is absent.*'Permeability surface\\*'.*The study has.*'Blood flow"


def map_twice(study):
    study.maps["again"] = new_study().maps["ps"]
    for image in study.maps["again"]:
        image.StudyInstanceUID, image.SeriesNumber = study.segmentation.StudyInstanceUID, 44
    return "ambiguous_series: the map 'ps' is ambiguous: 2 series.*series 44 "


def no_segmentation(study):
    study.segmentation = study.maps["bf"][0]
    return "absent_series: the segmentation is absent"


def segmentation_twice(study):
    study.maps["again"] = [corrected(study, series_description="Second reader")]
    return "ambiguous_series: the segmentation is ambiguous: 2 instances.*'Second reader'"


def only_the_organ(study):
    study.segmentation = make_segmentation(study.maps["bf"], {"Liver": PHANTOM.liver})
    return "no_candidates: .*matches Lesion.*segment 1 'Liver'"


def missing_slice(study):
    del study.maps["ps"][1]
    return "map 'ps': a slice is missing"


def other_frame_of_reference(study):
    study.segmentation.FrameOfReferenceUID = generate_uid()
    return "frame of reference"


def no_position(study):
    del study.maps["ps"][1].ImagePositionPatient
    return "map 'ps': its ImagePositionPatient"


def short_pixels(study):
    study.maps["ps"][1].PixelData = study.maps["ps"][1].PixelData[:100]
    return "unusable_data: .*map 'ps'"


def separate_value_map(study):
    first, mapping, entry, reference = study.maps["ps"][0], Dataset(), Dataset(), Dataset()
    mapping.file_meta = deepcopy(first.file_meta)
    mapping.PatientID, mapping.StudyInstanceUID = first.PatientID, first.StudyInstanceUID
    mapping.Modality, mapping.SOPClassUID = "RWV", RealWorldValueMappingStorage
    mapping.SeriesInstanceUID, mapping.SOPInstanceUID = generate_uid(), generate_uid()
    reference.ReferencedSOPInstanceUID = first.SOPInstanceUID
    entry.ReferencedImageSequence, mapping.ReferencedImageRealWorldValueMappingSequence = [reference], [entry]
    study.maps["mapping"] = [mapping]
    return "map 'ps': a real-world value map in a series of its own"


def colour(study):
    study.maps["ps"][1].PhotometricInterpretation = "PALETTE COLOR"
    return "map 'ps': it is no grey image"


def wrong_units(study):
    for image in study.maps["bf"]:
        image.RescaleSlope = 1000
    return "unusable_data: .*bf_mean.*unit"


@pytest.mark.parametrize(
    "spoil",
    [
        no_map,
        map_twice,
        no_segmentation,
        segmentation_twice,
        only_the_organ,
        missing_slice,
        other_frame_of_reference,
        no_position,
        short_pixels,
        separate_value_map,
        colour,
        wrong_units,
    ],
)
def test_an_unusable_study_is_refused_by_name(orthanc, study, spoil):
    expected = spoil(study)
    assert re.search(expected, refusal(orthanc, send(orthanc, study)))


def test_an_unknown_study_is_not_found(orthanc):
    assert refusal(orthanc, "0123-abcd", status=404).startswith("not_found")


def test_a_segmentation_named_like_a_map_is_no_map(orthanc, study):
    study.segmentation.SeriesDescription = "Blood flow segmentations"
    assert len(score(orthanc, send(orthanc, study))["rois"]) == 5


def test_two_maps_may_not_share_a_series(study, model, tmp_path):
    maps = {"bf": {"SeriesNumber": "1"}, "ps": {"SeriesDescription": "B?ood*"}}
    with Orthanc(tmp_path, Roirisk=settings_for(model, Maps=maps)) as orthanc:
        assert "the maps 'bf' and 'ps' match the same series" in refusal(orthanc, send(orthanc, study))


def test_a_report_that_orthanc_filters_out_is_an_error(study, model, tmp_path):
    script = tmp_path / "filter.lua"
    script.write_text("function ReceivedInstanceFilter(tags) return tags.Modality ~= 'SR' end")
    with Orthanc(tmp_path, Roirisk=settings_for(model), LuaScripts=[str(script)]) as orthanc:
        assert "did not keep the report" in refusal(orthanc, send(orthanc, study), status=500)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"Model": __file__}, "not a roirisk model"),
        ({"Automatik": True}, "'Automatik' is none of"),
        ({"Automatic": "yes"}, "Automatic must be true or false"),
        ({"Split": True}, "Split is not as the model was trained"),
        ({"MinVolume": 5}, "MinVolume is not as the model was trained"),
        ({"Segments": None}, "Segments must list the candidates"),
        ({"Maps": {"bf": {"SeriesDescripton": "x"}}}, "'SeriesDescripton' is no DICOM keyword"),
        ({"OutlineMap": "t2"}, "OutlineMap must be one of"),
        ({"Alpha": 1.5}, "1.5"),
    ],
)
def test_a_mistaken_configuration_stops_orthanc(model, tmp_path, change, expected):
    server = Orthanc(tmp_path, Roirisk=settings_for(model, **change))
    with pytest.raises(RuntimeError, match=f"roirisk cannot start: .*{expected}"), server:
        pass


def test_without_its_section_the_plugin_is_idle(study, tmp_path):
    with Orthanc(tmp_path) as orthanc:
        assert orthanc.request("POST", f"/studies/{send(orthanc, study)}/roirisk").status == 404
        assert "roirisk: idle" in orthanc.log.read_text()
