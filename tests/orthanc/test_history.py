"""One report for each distinct scoring, and each names the one before it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import PHANTOM, corrected, read_report, refusal, reports, score, send, settings_for
from demo.cohort import train_model
from demo.server import Orthanc
from demo.study import make_segmentation
from pydicom import Dataset, dcmread


def assert_follows(orthanc, later, earlier):
    assert (later["report"]["new"], later["report"]["predecessor"]) == (True, earlier["report"]["uid"])
    new, old = read_report(orthanc, later), read_report(orthanc, earlier)
    (study,) = new.PredecessorDocumentsSequence
    (series,) = study.ReferencedSeriesSequence
    (instance,) = series.ReferencedSOPSequence
    named = study.StudyInstanceUID, series.SeriesInstanceUID, instance.ReferencedSOPInstanceUID
    assert named == (old.StudyInstanceUID, old.SeriesInstanceUID, old.SOPInstanceUID)
    assert (new.SeriesInstanceUID, new.InstanceNumber) == (old.SeriesInstanceUID, old.InstanceNumber + 1)


def test_requests_at_once_store_one_report(orthanc, study):
    study_id = send(orthanc, study)
    with ThreadPoolExecutor(8) as pool:
        kept = [answer["report"] for answer in pool.map(lambda _: score(orthanc, study_id), range(8))]
    assert sum(report["new"] for report in kept) == 1
    assert list({report["id"] for report in kept}) == reports(orthanc)
    assert all(report["predecessor"] is None for report in kept)


def test_a_deleted_report_is_made_again(orthanc, study):
    study_id = send(orthanc, study)
    first = score(orthanc, study_id)["report"]
    orthanc.call("DELETE", f"/instances/{first['id']}")
    assert score(orthanc, study_id)["report"] == first
    assert reports(orthanc) == [first["id"]]


def test_restarts_add_a_report_only_for_a_new_model_or_setting(study, cohort, model, tmp_path):
    with Orthanc(tmp_path, Roirisk=settings_for(model)) as orthanc:
        study_id = send(orthanc, study)
        first = score(orthanc, study_id)
    with Orthanc(tmp_path, Roirisk=settings_for(model)) as orthanc:
        assert score(orthanc, study_id)["report"] == first["report"] | {"new": False}
    newer = train_model(cohort, tmp_path / "newer.model", "--no-validation", features="bf_mean")
    with Orthanc(tmp_path, Roirisk=settings_for(newer)) as orthanc:
        second = score(orthanc, study_id)
        assert_follows(orthanc, second, first)
    with Orthanc(tmp_path, Roirisk=settings_for(newer, Alpha=0.8)) as orthanc:
        assert_follows(orthanc, third := score(orthanc, study_id), second)
    with Orthanc(tmp_path, Roirisk=settings_for(model)) as orthanc:
        assert_follows(orthanc, score(orthanc, study_id), third)
        assert not score(orthanc, study_id)["report"]["new"]
        assert len(reports(orthanc)) == 4


def test_a_report_of_the_first_release_is_followed_by_one_more(orthanc, study):
    """That release's plugin wrote the file, on such a study under other UIDs."""
    old = dcmread(Path(__file__).with_name("first_release_report.dcm"))
    old.StudyInstanceUID = study.segmentation.StudyInstanceUID
    study_id, stored = send(orthanc, study), orthanc.upload([old])
    new = score(orthanc, study_id)
    assert_follows(orthanc, new, {"report": {"id": stored["ID"], "uid": old.SOPInstanceUID}})
    assert score(orthanc, study_id)["report"] == new["report"] | {"new": False}
    assert len(reports(orthanc)) == 2


def test_a_segmentation_that_replaces_a_deleted_one(orthanc, study):
    study_id = send(orthanc, study)
    first = score(orthanc, study_id)
    orthanc.call("DELETE", f"/instances/{first['segmentation']}")
    orthanc.upload([corrected(study)])
    second = score(orthanc, study_id)
    assert_follows(orthanc, second, first)
    assert second["rois"][0]["risk"] != first["rois"][0]["risk"]
    assert score(orthanc, study_id)["report"] == second["report"] | {"new": False}


def test_a_mistaken_segmentation_that_is_withdrawn(orthanc, study):
    study_id = send(orthanc, study)
    first, mistaken_id = score(orthanc, study_id), orthanc.upload([corrected(study)])["ID"]
    mistaken = score(orthanc, study_id, {"segmentation": mistaken_id})
    orthanc.call("DELETE", f"/instances/{mistaken_id}")
    restored = score(orthanc, study_id)
    assert_follows(orthanc, restored, mistaken)
    assert restored["rois"] == first["rois"]


def test_a_correction_that_leaves_no_lesion_withdraws_the_risks(orthanc, study):
    study_id = send(orthanc, study)
    first = score(orthanc, study_id)
    orthanc.call("DELETE", f"/instances/{first['segmentation']}")
    orthanc.upload([make_segmentation(study.maps["bf"], {"Liver": PHANTOM.liver})])
    empty = score(orthanc, study_id)
    assert_follows(orthanc, empty, first)
    assert (empty["rois"], empty["any_positive"]) == ([], None)
    values = [item.value for item in read_report(orthanc, empty).iterall()]
    assert "there is no candidate to score" in values and "Risk" not in values
    assert not score(orthanc, study_id)["report"]["new"]


def test_a_segmentation_overwritten_under_its_old_uids(orthanc, study):
    study_id = send(orthanc, study)
    first, old = score(orthanc, study_id), study.segmentation
    orthanc.upload([corrected(study, series_instance_uid=old.SeriesInstanceUID, sop_instance_uid=old.SOPInstanceUID)])
    assert_follows(orthanc, score(orthanc, study_id), first)


def test_a_segmentation_that_names_the_one_it_replaces(orthanc, study):
    study_id = send(orthanc, study)
    first, new = score(orthanc, study_id), corrected(study)
    instance, series, predecessor = Dataset(), Dataset(), Dataset()
    instance.ReferencedSOPInstanceUID = study.segmentation.SOPInstanceUID
    series.ReferencedSOPSequence, predecessor.ReferencedSeriesSequence = [instance], [series]
    new.PredecessorDocumentsSequence = [predecessor]
    orthanc.upload([new])
    assert_follows(orthanc, score(orthanc, study_id), first)


def test_a_segmentation_that_the_caller_chooses(orthanc, study):
    study_id = send(orthanc, study)
    first, new = score(orthanc, study_id), corrected(study)
    orthanc.upload([new])
    assert "ambiguous_series" in refusal(orthanc, study_id)
    assert "absent_series" in refusal(orthanc, study_id, {"segmentation": "1.2.3"})
    assert_follows(orthanc, score(orthanc, study_id, {"segmentation": new.SeriesInstanceUID}), first)


def test_the_newest_segmentation_where_the_site_says_so(study, model, tmp_path):
    study.segmentation.ContentDate, study.segmentation.ContentTime = "20200101", "230000"
    new, tied, unrelated = corrected(study), corrected(study), corrected(study, series_description="Organs")
    for seg in new, tied:
        seg.ContentDate, seg.ContentTime = "20200102", "080000"
    settings = settings_for(model, NewestSegmentation=True, Segmentation={"SeriesDescription": "*lesions"})
    with Orthanc(tmp_path, Roirisk=settings) as orthanc:
        study_id = send(orthanc, study)
        first = score(orthanc, study_id)
        new_id = orthanc.upload([unrelated, new])["ID"]
        second = score(orthanc, study_id)
        assert second["segmentation"] == new_id
        assert_follows(orthanc, second, first)
        orthanc.upload([tied])
        assert "ambiguous: 2 instances" in refusal(orthanc, study_id)
